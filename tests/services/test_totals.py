"""Series that are the sum of others, through an API with no worker."""

import numpy as np
import pytest

from casecast.services.alerts.evaluation import evaluate
from casecast.services.models.retraining import queue_due_training
from casecast.services.models.training_queue import standing_recipe
from tests.in_process import finish_background_work, opened, run_queued, served
from tests.service import dated, only_on, warning_codes
from tests.simulated import seasonal_cases

CASES = seasonal_cases(40, series=3)
SPAN = {"from": "2020-01-05", "through": "2020-03-28"}


@pytest.fixture
def api(context):
    with served(context) as admin:
        yield admin


def put(api, series, cases=(), **fields):
    stored = api.ok("PUT", f"/series/{series}", {"frequency": "weekly", **fields})
    if len(cases):
        api.post_cases(series, dated(cases))
    return stored


def train(api, context, group):
    api.ok("POST", "/train", {"group": group, "forecaster": "pretrained", "activate": "always"})
    run_queued(context)


def means(forecast):
    return np.array([point["mean"] for point in forecast["points"]])


def test_a_totals_counts_are_its_parts_at_every_time_through_revisions_and_undos(api):
    random, batches = np.random.default_rng(1), []
    for part in "abc":
        put(api, part)
    put(api, "ab", sum_of=["a", "b"])
    put(api, "abc", sum_of=["ab", "c"], group="a")

    def known(series, **query):
        rows = api.ok("GET", f"/series/{series}/observations", **query)["rows"]
        return {row["period_start"]: (row["cases"], row["complete"]) for row in rows}

    def check(**query):
        parts = [known(part, **query) for part in "abc"]
        expected = {
            week: (sum(part[week][0] for part in parts), all(part[week][1] for part in parts))
            for week in set.intersection(*map(set, parts))
        }
        assert known("abc", **query) == expected
        return expected

    for turn in range(15):
        rows = [
            row | {"reported": str(np.datetime64(row["date"]) + random.integers(2, 25))}
            for row in dated(random.integers(0, 4, 6).tolist())
            if random.random() < 0.5
        ]
        if rows:
            batches.append(api.post_cases("abc"[turn % 3], rows)["batch"])
        if turn % 4 == 3:
            api.ok("DELETE", f"/batches/{batches.pop(random.integers(len(batches)))}")
        check()
    seen = [check(as_of=str(np.datetime64("2020-01-10") + days)) for days in range(0, 60, 6)]
    assert {complete for sums in seen for _, complete in sums.values()} == {True, False}


@only_on("sqlite")
def test_a_total_adds_up_its_parts_forecasts_and_changes_none(api, context):
    for part, cases, group in zip("abc", CASES, ("flu", "flu", "other"), strict=True):
        put(api, part, cases, group=group)
    train(api, context, "flu")
    before = api.forecast("a")["points"]
    put(api, "ab", sum_of=["a", "b"], group="flu")
    put(api, "all", sum_of=["ab", "c"])
    train(api, context, "flu")
    assert api.forecast("a")["points"] == before

    a, b, c, ab, everything = (api.forecast(series, samples=100) for series in ("a", "b", "c", "ab", "all"))
    assert (ab["model"], everything["model"]["forecaster"]) == (a["model"], "sum")
    assert means(everything) == pytest.approx(means(a) + means(b) + means(c), abs=0.001)
    assert [part["series"] for part in everything["sum_of"]] == ["ab", "c"]
    assert everything["sum_of"][0]["means"] == pytest.approx(means(ab))
    assert everything["samples"] == np.sum([part["samples"] for part in (a, b, c)], axis=0).tolist()
    medians = [point["median"] for point in everything["points"]]
    assert np.median(everything["samples"], axis=0) == pytest.approx(medians, rel=0.03)
    assert "fallback_model" in warning_codes(everything)
    assert [row["series"] for row in api.ok("GET", "/forecasts", group="flu")["rows"]] == ["a", "ab", "b"]

    later = api.forecast("all", start=everything["points"][2]["period_start"], samples=100)
    assert np.array(later["samples"])[:, :2].tolist() == np.array(everything["samples"])[:, 2:].tolist()
    monthly = api.forecast("all", aggregate="monthly", samples=100)
    assert np.median(monthly["samples"], axis=0) == pytest.approx(
        [point["median"] for point in monthly["points"]], rel=0.03
    )

    train(api, context, "other")  # a new model in another group reaches the total at once
    assert "fallback_model" not in warning_codes(api.forecast("all"))
    finish_background_work(context)
    api.post_cases("a", dated([*CASES[0], 500]))
    behind = api.forecast("all")
    assert (behind["last_observed"], "parts_behind" in warning_codes(behind)) == (a["last_observed"], True)
    assert means(behind)[0] == pytest.approx(500 + means(api.forecast("b"))[0] + means(api.forecast("c"))[0])
    for part, cases in zip("bc", CASES[1:], strict=True):
        api.post_cases(part, dated([*cases, 50]))
    finish_background_work(context)
    assert api.ok("GET", "/series/all/performance")["by_horizon"][0]["points"] == 1


def test_a_rise_that_no_part_shows_alerts_on_the_total_until_it_is_undone(api, context):
    for part in "abcd":
        put(api, part, [10] * 30, group="flu")
    put(api, "all", sum_of=list("abcd"))
    api.ok("POST", "/alert-rules", {"name": "many", "kind": "count", "value": 50})
    evaluate(context, "all")
    rows = [{"series": part, "date": "2020-08-02", "cases": 17} for part in "abcd"]
    batch = api.ok("POST", "/observations", {"rows": rows})["batch"]

    def alerts():
        for group in ("flu", "all"):
            evaluate(context, group)
        return [(row["series"], row["status"]) for row in api.ok("GET", "/alerts", rule="many")["rows"]]

    assert alerts() == [("all", "open")]
    assert api.ok("GET", "/series/all/signals")["rows"][-1]["flagged"]
    assert api.ok("DELETE", f"/batches/{batch}")["warnings"] == []
    assert ("all", "open") not in alerts()


@only_on("sqlite")
def test_a_group_of_totals_is_not_trained(deployment):
    with opened(deployment, retrain_quiet_seconds=0) as context, served(context) as api:
        put(api, "a", CASES[0])
        put(api, "all", sum_of=["a"])
        api.ok("PUT", "/series/all", {"population": 9000})
        queue_due_training(context)
        assert [job["group"] for job in api.ok("GET", "/jobs")["rows"]] == ["a"]
        assert "only totals" in api.refused(422, "POST", "/train", {"group": "all"})["detail"]


def test_what_would_make_a_total_wrong_is_refused(api):
    put(api, "a", [1, 2])
    put(api, "b")
    put(api, "days", frequency="daily")
    put(api, "rates", measure="rate")
    put(api, "inner", sum_of=["a"])
    put(api, "outer", sum_of=["inner", "b"])
    for status, series, fields, reason in [
        (422, "new", {"sum_of": ["new"]}, "part of itself"),
        (422, "inner", {"sum_of": ["outer"]}, "part of itself"),
        (422, "new", {"sum_of": ["a", "a"]}, "twice"),
        (422, "new", {"sum_of": ["a", "outer"]}, "twice"),
        (422, "inner", {"sum_of": ["a", "b"]}, "twice"),
        (422, "new", {"sum_of": ["a", "days"]}, "one calendar"),
        (422, "b", {"week_start": "monday"}, "one calendar"),
        (422, "new", {"sum_of": ["rates"]}, "Only counts"),
        (422, "new", {"sum_of": ["nowhere"]}, "do not exist"),
        (409, "a", {"sum_of": ["b"]}, "cases of its own"),
    ]:
        problem = api.refused(status, "PUT", f"/series/{series}", {"frequency": "weekly", **fields})
        assert reason in problem["detail"]
    row = {"date": "2020-01-05"}
    for status, method, path, body, reason in [
        (409, "POST", "/observations", {"rows": [row | {"series": "inner", "cases": 1}]}, "its parts"),
        (409, "POST", "/cases", {"series": "outer", "rows": [row]}, "its parts"),
        (409, "DELETE", "/series/a", None, "is a part of"),
        (422, "POST", "/forecast", {"series": "inner", "readings": [row | {"pm10": 3}]}, "is a total"),
        (422, "POST", "/forecast", {"series": "outer"}, "all of its parts"),
        (422, "POST", "/forecast", {"series": "a", "samples": 0}, "from 1 to"),
    ]:
        assert reason in api.refused(status, method, path, body)["detail"]
    assert (api.cases("inner"), api.series_ids()) == ([1, 2], {"a", "b", "days", "rates", "inner", "outer"})
    api.ok("PUT", "/series/outer", {"sum_of": ["inner"]})
    assert api.cases("outer") == [1, 2]
    assert api.ok("PUT", "/series/inner", {"sum_of": None})["sum_of"] is None
    assert api.cases("inner") == api.cases("outer") == []


def test_an_undone_upload_leaves_the_series_that_a_total_names(api):
    file = "series,date,cases\n" + "".join(f"{s},2020-01-{day:02},3\n" for s in "ab" for day in (5, 12, 19))
    batch = api.upload("/observations", file, create=True)["batch"]
    put(api, "all", sum_of=["a"])
    assert api.ok("DELETE", f"/batches/{batch}")["removed_series"] == ["b"]
    assert api.cases("all") == []


@only_on("sqlite")
def test_an_undo_removes_only_the_archived_forecasts_that_rested_on_it(api, context):
    for part in "ab":
        put(api, part, [10] * 30, group="flu")
        put(api, f"sum-{part}", sum_of=[part], group="flu")
    places = api.ok("POST", "/locations", {"rows": [{"id": "b", "name": "Bath"}]})["batch"]
    counts = api.post_cases("a", dated([10] * 31))["batch"]
    api.ok("GET", "/forecasts", group="flu")
    finish_background_work(context)

    def archived():
        return {name for name in api.series_ids() if api.ok("GET", f"/series/{name}/forecasts")["rows"]}

    api.ok("DELETE", f"/batches/{places}")
    assert archived() == {"a", "b", "sum-a", "sum-b"}
    api.ok("DELETE", f"/batches/{counts}")
    assert archived() == {"b", "sum-b"}


@only_on("sqlite")
def test_a_related_group_that_has_only_totals_left_is_no_longer_learned_from(api, context):
    put(api, "a", [10] * 30)
    put(api, "b", [10] * 30, group="other")
    put(api, "all", sum_of=["b"], group="other")
    api.ok("POST", "/train", {"group": "a", "forecaster": "naive", "learn_from": ["other"]})
    run_queued(context)

    def related():
        with context.db.reading() as connection:
            return standing_recipe(connection, "a").learn_from

    assert related() == ["other"]
    put(api, "b", group="b")
    assert related() == []


def test_a_total_is_withheld_as_far_as_its_parts_are(api):
    put(api, "town")
    put(api, "all", sum_of=["town"])
    reader = api.with_scope("read")
    cases = [{"date": "2020-03-02", "district": district} for district in ("North", *["South"] * 4)]
    api.ok("POST", "/cases", {"series": "town", "rows": cases, "by_district": True, **SPAN})
    assert sum(reader.cases("all")) == 5
    assert {row["reported"] for row in reader.ok("GET", "/series/all/observations")["rows"]} == {None}
    reader.refused(403, "GET", "/series/all/observations", as_of="2021-01-01")

    assert put(api, "north", sum_of=["town-north"])["withheld"] == "everything"
    put(api, "beside", [1] * 12, group="north")
    put(api, "above", sum_of=["beside"])  # its forecast would load the hidden group
    assert reader.series_ids() == {"town", "all"}
    api.refused(409, "POST", "/series/north/publish")
    api.refused(409, "PUT", "/series/north", {"sum_of": ["beside"]})
    api.refused(409, "DELETE", "/series/town")
    assert (
        "own districts"
        in api.refused(422, "PUT", "/series/all", {"sum_of": ["town", "town-north"]})["detail"]
    )
    api.ok("POST", "/series/town/publish")
    assert (sum(reader.cases("north")), reader.series_ids()) == (1, api.series_ids())
    api.ok("POST", "/series/town/unpublish")
    assert reader.series_ids() == {"town", "all"}


@only_on("sqlite")
def test_totals_expect_the_late_reports_of_their_reported_parts(api):
    weeks = dated([200] * 42)  # the last three are October's first
    reports = [
        week | {"cases": cases, "reported": str(np.datetime64(week["date"]) + days)}
        for week in weeks
        for cases, days in ((100, 8), (200, 15))
    ]
    put(api, "late")
    api.post_cases("late", reports[:-1])
    put(api, "behind", [10] * 41)
    put(api, "all", sum_of=["late", "behind"])
    assert api.forecast("all")["points"][0]["median"] == pytest.approx(210, abs=15)
    [october] = api.forecast("late", aggregate="monthly")["points"]
    assert october["parts"] == {"observed_cases": 500, "observed": 3, "forecast": 1}
    assert october["median"] == pytest.approx(800, abs=30)
