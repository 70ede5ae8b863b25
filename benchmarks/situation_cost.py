"""The processor time that the nowcast, the trend and the season add to forecasting a simulated group.

python -m benchmarks.situation_cost

It runs from the panel to the reply's JSON, with `auto` and the default alert rules.
"""

import gc
import time
from contextlib import nullcontext
from dataclasses import replace
from datetime import date
from unittest.mock import patch

import numpy as np
import orjson
from threadpoolctl import threadpool_limits

from benchmarks.situation import FEEDS
from casecast.domain.alert_rules import DEFAULT_RULES
from casecast.domain.recipes import Recipe, permitted_horizon
from casecast.forecasting.model import train
from casecast.replies import forecast_reply, situation
from casecast.replies.forecast_request import ForecastRequest
from casecast.replies.group_forecasts import GroupForecasts, Source
from casecast.replies.group_history import GroupHistory
from tests.late_feeds import NOTHING, delayed
from tests.simulated import seasonal_cases

# The series, the years and the feed. A larger group is forecast in blocks of at most 500.
GROUPS = {
    "52 weekly": (52, 10, FEEDS["weekly, 40% at first"]),
    "52 daily": (52, 5, FEEDS["daily, 5 days late on average"]),
    "500 weekly": (500, 10, FEEDS["weekly, 40% at first"]),
}
YEARS = {"weekly": 52.18, "daily": 365.25}
LIVE = 200  # periods before these were loaded in bulk, and never revised
REPEATS = 9


def simulated(series, years, feed):
    frequency, shares = feed
    year = YEARS[frequency]
    final = seasonal_cases(round(years * year), year, 5000 / year, series)
    live = np.arange(final.shape[1])[:, None] >= final.shape[1] - LIVE
    panel = delayed(final, np.where(live, shares, 1), frequency, country="US", population=10**6)
    plain = replace(panel, cases=final, reports=None)
    model, _ = train(Recipe("auto", permitted_horizon(panel.calendar, None)), plain, DEFAULT_RULES, folds=[])
    return model, plain, panel


def forecast(model, panel):
    history = GroupHistory(replace(panel), list(range(len(panel.series))), None)
    vars(history)["so_far"] = NOTHING
    group = GroupForecasts(history, Source({"id": 1}, model.fitted.horizon, model), DEFAULT_RULES)
    return orjson.dumps(forecast_reply.replies(group, set(panel.ids), ForecastRequest(), date(2024, 6, 3)))


def without_figures():
    return patch.multiple(situation, **dict.fromkeys(("nowcast", "trend", "season"), lambda *_: None))


def milliseconds(model, panel, context=nullcontext):
    with context():
        started = time.process_time()
        forecast(model, panel)
        return 1000 * (time.process_time() - started)


def compare(name, model, plain, late):
    """Forecasts of a late feed start from its nowcast, so that is estimated even where it is not shown."""
    gc.freeze()
    runs = (plain, without_figures), (plain,), (late, without_figures), (late,)
    times = np.array([[milliseconds(model, *run) for run in runs] for _ in range(REPEATS)]).T
    added = (f"{np.median(times[a] / times[b]) - 1:.0%}" for a, b in ((1, 0), (3, 2), (2, 0)))
    print(name, f"{np.median(times[0]):.0f}", *added, sep=" | ", flush=True)


if __name__ == "__main__":
    gc.set_threshold(50_000)  # as the service does
    print("Group | Without the figures, ms | They add | On a late feed | Being late adds")
    with threadpool_limits(1):
        for name, group in GROUPS.items():
            compare(name, *simulated(*group))
