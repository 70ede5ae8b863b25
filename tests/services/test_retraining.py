"""When a group is trained by itself. The model is `naive`, which is quick."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from casecast.domain.errors import InvalidInput
from casecast.domain.periods import Calendar
from casecast.jobs.worker import MOST_ATTEMPTS, Worker
from casecast.replies.forecast_request import ForecastRequest
from casecast.services.feeds import batches, observation_feed, reading_feed, series
from casecast.services.forecasts import serving
from casecast.services.jobs import ClaimLost, RunningJob, cancel
from casecast.services.models import activation, refits, retraining
from casecast.services.models.training_queue import request_training
from casecast.storage import groups, jobs, registry
from tests.in_process import run_queued
from tests.service import dated, only_on, warning_codes
from tests.services.training import train_now

CASES = [60, 66, 58, 63, 70, 64] * 10
WEATHER = np.random.default_rng(0).normal(20, 5, 7 * len(CASES)).round(1)


def post_cases(context, rows, name="flu", frequency=None):
    return observation_feed.post(context, pd.DataFrame(rows).assign(series=name), frequency)["batch"]


def post_weather(context, values, variable="temperature"):
    table = pd.DataFrame(dated(values, days=1)).rename(columns={"cases": variable}).assign(location="flu")
    reading_feed.post(context, table, Calendar("daily"))


def start(context, name="flu", cases=CASES):
    series.put(context, name, {"frequency": "weekly"})
    batch = post_cases(context, dated(cases), name)
    train_now(context, name, "naive")
    return batch


def queue_after(context, **time):
    context.shift += timedelta(**time)
    retraining.queue_due_training(context)


def trainings_after(context, **time):
    queue_after(context, **time)
    return run_queued(context)


def active(context, group="flu"):
    with context.db.reading() as connection:
        return registry.active(connection, group)


NEXT_SUNDAY = dated([*CASES, 9])[-1:]
CHANGES = {
    "one weather value": (lambda context: post_weather(context, [WEATHER[0] + 10]), 0),
    "weather ahead of the counts": (lambda context: post_weather(context, [*WEATHER, *WEATHER[:30]]), 0),
    "a day of the running week": (lambda context: post_cases(context, NEXT_SUNDAY, frequency="daily"), 0),
    "a new week": (lambda context: post_cases(context, NEXT_SUNDAY), 1),
    "a revised count": (lambda context: post_cases(context, dated([61])), 1),
    "weather in another unit": (lambda context: post_weather(context, WEATHER * 1.8 + 32), 1),
    "a new variable": (lambda context: post_weather(context, WEATHER, "pm10"), 1),
    "a population": (lambda context: series.put(context, "flu", {"population": 5000}), 1),
}


@only_on("sqlite")
@pytest.mark.parametrize("change", CHANGES)
def test_a_group_is_retrained_only_after_a_change_that_a_model_could_learn_from(context, change):
    post_weather(context, WEATHER)
    start(context)
    make, trainings = CHANGES[change]
    make(context)
    assert [trainings_after(context, minutes=1), trainings_after(context, days=1)] == [trainings, 0]


@only_on("sqlite")
def test_counts_from_before_the_years_that_forecasts_read_are_noticed_too(context):
    context.shift = timedelta(days=14 * 365)
    start(context, cases=CASES * 12)
    post_cases(context, dated(CASES * 12 + [9])[-1:], frequency="daily")
    assert trainings_after(context, minutes=1) == 0
    post_cases(context, dated([61]))
    assert trainings_after(context, minutes=1) == 1


def test_a_feed_that_revises_all_day_is_retrained_every_four_hours_and_its_last_change_is_not_lost(context):
    start(context)
    trainings = []
    for half_hour in range(16):
        post_cases(context, dated([100 + half_hour]))
        trainings.append(trainings_after(context, minutes=30))
    assert trainings == [1] * 6 + [0] * 7 + [1] + [0] * 2
    assert [trainings_after(context, hours=hours) for hours in (2, 2, 24)] == [0, 1, 0]


def test_a_recipe_with_a_lost_option_stops_only_its_own_group_which_is_told_and_can_be_mended(context):
    for name in ("flu", "tb"):
        start(context, name)
    old = active(context)
    with context.db.writing() as connection:
        registry.rows.update(connection, old.id, recipe=old.recipe | {"options": {"gone": 1}})
    for name in ("flu", "tb"):
        post_cases(context, NEXT_SUNDAY, name)
    queue_after(context, minutes=1)
    with pytest.raises(InvalidInput, match="Option 'gone' of naive"):  # what its failed job would say
        run_queued(context)
    assert (run_queued(context), active(context, "tb").version) == (1, 2)

    def is_told(name):
        return "recipe_out_of_date" in warning_codes(serving.forecast(context, name, ForecastRequest()))

    assert (is_told("flu"), is_told("tb")) == (True, False)
    with context.db.reading() as connection:
        [stuck] = jobs.rows.all(connection, status="running")
    cancel(context, stuck.id)
    request_training(context, "flu", "seasonal_naive")
    run_queued(context)
    assert (active(context).forecaster, is_told("flu")) == ("seasonal_naive", False)


@only_on("sqlite")
def test_a_cancelled_refit_does_not_release_the_choice_of_a_model(context):
    batch = start(context)
    activation.activate_by_hand(context, active(context).id)
    batches.undo(context, batch)
    job = refits.request_refit(context, active(context).id)
    with context.db.writing() as connection:
        claim = jobs.claim(connection, "train", context.now())
    cancel(context, job.id)
    with pytest.raises(ClaimLost):
        refits.run_refit(RunningJob(context, claim, "flu", job.request))
    with context.db.reading() as connection:
        assert groups.is_pinned(connection, "flu")


@only_on("sqlite")
def test_an_automatic_training_whose_workers_all_died_says_so_and_is_tried_again_later(context):
    start(context)
    post_cases(context, NEXT_SUNDAY)
    queue_after(context, minutes=1)
    survivor = Worker(context)
    for _ in range(MOST_ATTEMPTS):
        with context.db.writing() as connection:
            claim = jobs.claim(connection, "train", context.now())
        for _ in range(int(context.settings.job_lease_seconds) + 1):
            survivor._beat()
    with context.db.reading() as connection:
        error = jobs.rows.get(connection, "job", claim.id).error
    assert "tried 3 times; the last time, its worker stopped answering" in error
    assert [trainings_after(context, minutes=minutes) for minutes in (5, 6, 60)] == [0, 1, 0]
