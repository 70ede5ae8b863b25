"""Outbreak detection through the running service, from the first post and with no model."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from tests.service import dated, unique, wait_for

QUIET = np.random.default_rng(0).poisson(20, 260).tolist()


def notifying(api, series):
    return api.ok("GET", "/alerts", series=series, notify=True, active=True)["rows"]


def test_each_reported_period_has_a_row_and_an_outbreak_is_flagged(api):
    series = api.new_series([*QUIET[:100], None, 60, 19])
    rows = api.ok("GET", f"/series/{series}/signals")["rows"]
    assert len(rows) == 102
    assert rows[0] == {
        "tested": None,
        "period_start": "2020-01-05",
        "period_end": "2020-01-11",
        "cases": QUIET[0],
        "complete": True,
        "expected": None,
        "upper": None,
        "score": 0,
        "flagged": False,
    }
    assert [row["cases"] for row in rows if row["flagged"]] == [60]
    assert (rows[-2]["expected"], rows[-2]["upper"]) == (pytest.approx(20, 0.15), pytest.approx(35, 0.15))

    span = {"from": rows[90]["period_end"], "to": rows[99]["period_start"], "limit": 6}
    first = api.ok("GET", f"/series/{series}/signals", **span)
    rest = api.ok("GET", f"/series/{series}/signals", **span, cursor=first["next"])
    assert first["rows"] + rest["rows"] == rows[90:100]


@pytest.mark.parametrize("method", ["auto", "farrington", "ears"])
def test_every_method_answers_for_any_length_of_history(sqlite_api, method):
    for cases in ([], [3], [*QUIET, 90]):
        rows = sqlite_api.ok("GET", f"/series/{sqlite_api.new_series(cases)}/signals", method=method)["rows"]
        assert [row["flagged"] for row in rows[-1:]] == [count == 90 for count in cases[-1:]]


@pytest.mark.parametrize(
    ("query", "mend"),
    [
        ({"method": "cusum"}, "farrington"),
        ({"from": "last week"}, "not a date"),
        ({"from": "2021-01-01", "to": "2020-01-01"}, "Swap"),
        ({"false_alarm_rate": 5}, "0.2"),
    ],
)
def test_a_bad_query_is_refused_with_the_mend(sqlite_api, query, mend):
    path = f"/series/{sqlite_api.new_series([3])}/signals"
    assert mend in sqlite_api.refused(422, "GET", path, **query)["detail"]


def test_a_seasonal_rules_threshold_is_the_detectors_bound_at_its_false_alarm_rate(api):
    series, name = api.new_series(QUIET), unique("rule")
    api.ok(
        "POST", "/alert-rules", {"name": name, "kind": "seasonal", "series": series, "false_alarm_rate": 0.1}
    )
    thresholds = {alert["name"]: alert["threshold"] for alert in api.forecast(series)["points"][0]["alerts"]}
    assert thresholds[name] < thresholds["seasonal"]

    api.post_cases(series, dated([*QUIET, thresholds[name] + 1])[-1:])
    for rule, query in (("seasonal", {}), (name, {"false_alarm_rate": 0.1})):
        row = api.ok("GET", f"/series/{series}/signals", **query)["rows"][-1]
        assert (row["upper"], row["flagged"]) == (thresholds[rule], rule == name)
    assert name in [alert["rule"] for alert in wait_for(lambda: notifying(api, series))]


def test_an_outbreak_in_the_running_week_alerts_and_is_the_least_that_is_forecast(api):
    today, series = datetime.now(UTC).date(), api.new_series()
    rows = dated([*QUIET, 600], today - timedelta(weeks=260))
    api.post_cases(series, rows[:-1])
    api.train(series)
    api.post_cases(series, rows[-1:])

    [alert] = wait_for(lambda: [alert for alert in notifying(api, series) if alert["rule"] == "seasonal"])
    assert (alert["basis"], alert["evidence"]["complete"], alert["severity"]["observed"]) == (
        "observed",
        False,
        600,
    )
    assert "600 so far" in alert["summary"]
    this_week, next_week, *_ = api.forecast(series)["points"]
    assert this_week["quantiles"]["0.01"] == 600 < this_week["median"]
    assert next_week["quantiles"]["0.975"] > 600
    [glance] = api.ok("GET", "/overview", group=series)["rows"]
    assert (glance["trend"]["direction"], glance["so_far"]["cases"]) == ("rising", 600)
    row = api.ok("GET", f"/series/{series}/signals")["rows"][-1]
    assert (row["cases"], row["complete"], row["flagged"]) == (600, False, True)

    api.post_cases(series, [rows[-1] | {"cases": 6}])
    assert api.forecast(series)["points"][0]["median"] == pytest.approx(20, abs=3)
    wait_for(lambda: not notifying(api, series))


def test_alerts_say_how_large_an_excess_is_and_can_be_ranked_by_urgency(api):
    group = unique("g")
    series = [api.new_series([*QUIET, count], group=group) for count in (60, 200, 45)]

    def ranked(**query):
        return api.ok("GET", "/alerts", group=group, rule="seasonal", sort="severity", **query)

    wait_for(lambda: len(ranked()["rows"]) == 3)
    first = ranked(limit=2)
    alerts = first["rows"] + ranked(cursor=first["next"])["rows"]
    assert [alert["series"] for alert in alerts] == [series[1], series[0], series[2]]
    severity = alerts[0]["severity"]
    assert (severity["observed"], severity["extra_cases"]) == (200, pytest.approx(200 - severity["expected"]))
    assert severity["score"] == api.ok("GET", f"/series/{series[1]}/signals")["rows"][-1]["score"]
