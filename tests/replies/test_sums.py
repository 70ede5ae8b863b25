from datetime import date

import numpy as np
import pandas as pd
import pytest

from casecast.domain.moments import MICROSECONDS_PER_DAY
from casecast.domain.periods import Calendar
from casecast.domain.reports import WHOLE_PERIOD
from casecast.domain.series import Series
from casecast.replies.forecast_reply import reply
from casecast.replies.forecast_request import ForecastRequest
from casecast.replies.group_forecasts import GroupForecasts, fallback
from casecast.replies.group_history import history_from
from casecast.replies.totals import TOTAL, Counted, sum_of
from tests.late_feeds import delayed
from tests.simulated import seasonal_cases


def late_group(shares, countries=("US",) * 3):
    panel = delayed(seasonal_cases(30, level=200, series=3), shares)
    reports = panel.reports
    versions = pd.DataFrame(
        {
            "series": reports.row,
            "period": panel.first_period + reports.column,
            "cases": reports.cases,
            "reported": reports.known * MICROSECONDS_PER_DAY,
        }
    ).assign(day=WHOLE_PERIOD, part=False, complete=True, timed=True, batch=1)
    series = {row: Series(f"s{row}", Calendar("weekly"), country=code) for row, code in enumerate(countries)}
    return GroupForecasts(history_from(series, versions), fallback(), [])


def total_of(group):
    return sum_of([Counted(group, series) for series in group.rows])


def nowcast(group, series):
    return reply(group, series, ForecastRequest(), date(2024, 6, 3))["nowcast"]


def test_a_totals_nowcast_is_the_sum_of_its_parts():
    group = late_group([0.4, 0.8])
    total, parts = nowcast(total_of(group), TOTAL), [nowcast(group, series) for series in group.rows]
    assert [entry["horizon"] for entry in total] == [-1, 0]
    for entry, *own in zip(total, *parts, strict=True):
        assert entry["period_start"] == own[0]["period_start"]
        for name in ("reported", "expected"):
            assert entry[name] == sum(part[name] for part in own)
        assert entry["median"] == pytest.approx(entry["expected"], rel=0.02)
        widths = [np.ptp(list(each["quantiles"].values())) for each in (entry, *own)]
        assert max(widths[1:]) < widths[0] <= sum(widths[1:])


def test_a_total_of_parts_that_are_never_revised_has_no_nowcast():
    assert nowcast(total_of(late_group([1])), TOTAL) == []


@pytest.mark.parametrize(("countries", "shared"), [(["US"] * 3, "US"), (["US", "US", "CA"], None)])
def test_a_total_keeps_the_country_that_its_parts_share(countries, shared):
    assert total_of(late_group([1], countries)).panel.series[0].country == shared
