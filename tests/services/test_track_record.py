"""The archive of issued forecasts as it ages."""

from datetime import date, timedelta

import pandas as pd

from casecast.domain.periods import Calendar
from casecast.replies.forecast_request import ForecastRequest
from casecast.services.feeds import batches, observation_feed, reading_feed, series
from casecast.services.forecasts import serving, track_record
from casecast.services.operations import upkeep
from casecast.storage import archive
from tests.in_process import finish_background_work, served
from tests.service import dated, only_on, warning_codes
from tests.services.training import train_now


def post(context, cases, weeks):
    tables = [pd.DataFrame(dated(values)[weeks]).assign(series=name) for name, values in cases.items()]
    return observation_feed.post(context, pd.concat(tables, ignore_index=True), None)


def issue(context, name):
    reply = serving.forecast(context, name, ForecastRequest())
    finish_background_work(context)
    return reply


def test_superseded_forecasts_are_pruned_and_the_scored_ones_never_are(context):
    cases = {"flu": [100, 104] * 35}
    series.put(context, "flu", {"frequency": "weekly"})
    post(context, cases, slice(60))
    for week in (60, 61):
        for forecaster in ("seasonal_naive", "naive"):
            train_now(context, "flu", forecaster)
            issue(context, "flu")
        post(context, cases, slice(week, week + 1))

    def versions():
        return [row["model"]["version"] for row in track_record.issued_forecasts(context, "flu")]

    scores = track_record.performance(context, "flu")
    assert (versions(), scores["points"]) == ([1, 2, 3, 4], 3)
    context.shift = timedelta(days=20 * 365)
    upkeep.prune(context)
    assert (versions(), track_record.performance(context, "flu")) == ([2, 4], scores)


def test_an_undo_removes_the_forecasts_that_rested_on_its_batch_and_no_others(context):
    cases = {"flu": [100, 104] * 30 + [1040, 104, 100]}
    series.put(context, "flu", {"frequency": "weekly"})
    post(context, cases, slice(60))
    train_now(context, "flu", "naive")
    issue(context, "flu")
    posted = []
    for week, weeks_later in ((60, 1), (61, 2), (62, 8)):
        context.shift = timedelta(weeks=weeks_later)
        posted.append(post(context, cases, slice(week, week + 1)))
        issue(context, "flu")
    batches.undo(context, posted[0]["batch"])
    left = [str(row["last_observed"]) for row in track_record.issued_forecasts(context, "flu")]
    assert left == [dated(cases["flu"])[week]["date"] for week in (59, 62)]


@only_on("sqlite")
def test_a_forecast_reads_only_its_own_series_record_and_each_gets_its_own_warning(context, monkeypatch):
    # A year ago is a poor guide only to the series that has since tripled.
    cases = {"calm": [100, 104] * 40, "tripled": [100, 104] * 35 + [300, 304] * 5, "twin": [100, 104] * 40}
    for name in cases:
        series.put(context, name, {"frequency": "weekly", "group": "all"})
    post(context, cases, slice(72))
    train_now(context, "all", "seasonal_naive")
    for week in range(72, 79):
        issue(context, "calm")
        post(context, cases, slice(week, week + 1))
    members = serving.matching(context, series.SeriesFilter(group="all"))
    replies, _ = serving.forecast_many(context, members, ForecastRequest())
    assert ["worse_than_naive" in warning_codes(reply) for reply in replies] == [False, True, False]

    finish_background_work(context)  # which archives the eighth origin
    read, load = [], archive.load
    monkeypatch.setattr(archive, "load", lambda *arguments: read.extend(found := load(*arguments)) or found)
    post(context, cases, slice(79, 80))
    assert ("worse_than_naive" in warning_codes(issue(context, "tripled")), len(read)) == (True, 8)


def origins_left(context, name):
    """As weeks from the first."""
    issued = track_record.issued_forecasts(context, name)
    return [(row["last_observed"] - date(2020, 1, 5)).days // 7 for row in issued]


def post_weekly(context, *histories):
    """Posts each history whole, a week after the one before, and forecasts. Returns the batches."""
    posted = []
    for cases in histories:
        context.shift += timedelta(weeks=1)
        posted.append(post(context, cases, slice(None))["batch"])
        for name in cases:
            issue(context, name)
    return posted


CALM = [100, 104] * 10


def test_an_undo_leaves_the_record_of_a_series_that_its_batch_only_repeated(context):
    for name in ("flu", "tb"):
        series.put(context, name, {"frequency": "weekly"})
    _, slip = post_weekly(context, {"flu": CALM, "tb": CALM}, {"flu": [*CALM, 1040], "tb": CALM})
    post_weekly(context, {"tb": [*CALM, 100]})
    batches.undo(context, slip)
    assert (origins_left(context, "flu"), origins_left(context, "tb")) == ([19], [19, 20])


@only_on("sqlite")
def test_an_undo_leaves_the_forecasts_from_after_a_correction_and_those_whose_counts_stay(context):
    for name in ("flu", "tb"):
        series.put(context, name, {"frequency": "weekly"})
    right = [*CALM, 104, 100]
    slip, _ = post_weekly(context, {"flu": [*CALM, 1040], "tb": right[:-1]}, {"flu": right, "tb": right})
    batches.undo(context, slip)
    assert (origins_left(context, "flu"), origins_left(context, "tb")) == ([21], [20, 21])


@only_on("sqlite")
def test_undoing_an_old_file_that_brought_a_slip_back_removes_only_what_was_issued_since(context):
    series.put(context, "flu", {"frequency": "weekly"})
    histories = [*CALM, 1040], [*CALM, 104, 100], [*CALM, 1040, 100, 104]
    batches.undo(context, post_weekly(context, *({"flu": cases} for cases in histories))[-1])
    assert origins_left(context, "flu") == [20, 21]


@only_on("sqlite")
def test_undoing_readings_removes_no_forecast(context):
    series.put(context, "flu", {"frequency": "weekly"})
    weather = pd.DataFrame({"location": ["flu"], "date": "2020-01-05", "temperature": 4})
    batch = reading_feed.post(context, weather, Calendar("daily"))["batch"]
    post_weekly(context, {"flu": CALM})
    batches.undo(context, batch)
    assert origins_left(context, "flu") == [19]


@only_on("sqlite")
def test_undoing_a_case_list_leaves_the_record_of_the_districts_that_it_did_not_change(context):
    def post_list(*rows):
        span = {"from": "2020-01-05", "through": "2020-05-23"}
        return api.ok("POST", "/cases", {"series": "tb", "rows": rows, "by_district": True, **span})["batch"]

    names = "tb", "tb-east", "tb-west"
    series.put(context, "tb", {"frequency": "weekly"})
    with served(context) as api:
        post_list(*({"id": name, "date": "2020-02-01", "district": name} for name in ("East", "West")))
        batch = post_list({"id": "slip", "date": "2020-05-20", "district": "East"})
    for name in names:
        issue(context, name)
    batches.undo(context, batch)
    assert [origins_left(context, name) for name in names] == [[], [], [19]]
