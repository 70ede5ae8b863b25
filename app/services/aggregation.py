"""Observations and forecasts, summed into longer periods."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from app.domain.errors import InvalidInput, Notice
from app.domain.periods import FREQUENCIES, Calendar, Weekday
from app.forecasting.analysis.totals import forecast_totals, holding_periods, parts_of
from app.forecasting.model import Outlook
from app.services import forecast_points

Longer = Literal["weekly", "monthly", "yearly"]


def longer_calendar(calendar: Calendar, frequency: Longer, week_start: Weekday = "sunday") -> Calendar:
    if FREQUENCIES.index(frequency) < FREQUENCIES.index(calendar.frequency):
        raise InvalidInput(
            f"These data are {calendar.frequency}, so they have no {frequency} totals. "
            "Choose a longer period for `aggregate`, or leave it out."
        )
    return calendar if frequency == calendar.frequency else Calendar(frequency, week_start)


def observed_totals(table: pd.DataFrame, calendar: Calendar, longer: Calendar) -> pd.DataFrame:
    """Both tables have period, cases, reported and complete. A total is complete if all its parts are."""
    holders = holding_periods(calendar, table["period"].to_numpy(np.int64), longer)
    totals = table.groupby(holders).agg({"cases": "sum", "reported": "max", "complete": "sum"})
    parts = [len(parts_of(period, longer, calendar)) for period in totals.index]
    return totals.assign(period=totals.index, complete=totals["complete"] == parts)


def total_points(
    outlook: Outlook, row: int, steps: range, levels: Sequence[float], longer: Calendar
) -> tuple[list[dict[str, Any]], list[Notice]]:
    """Like `forecast_points.points`, for the longer periods that hold these steps, with their warnings."""
    series = outlook.panel.series[row]
    panel, is_count = outlook.panel.select([series]), series.measure == "count"
    first = int(holding_periods(panel.calendar, np.array([panel.origin + 1 + steps.start]), longer)[0])
    totals = forecast_totals(panel, outlook.quantiles[row, : steps.stop], longer)
    totals = [total for total in totals if total.period >= first]
    quantiles = np.array([total.quantiles for total in totals])
    points = forecast_points.distribution_points(quantiles, longer, first, levels, is_count)
    for point, total in zip(points, totals, strict=True):
        point |= {
            "per_100k": point["median"] * 100_000 / series.population
            if is_count and series.population
            else None,
            "alerts": [],  # thresholds are set for the series' own periods
            "complete": total.periods_missing == 0,
            "parts": {
                "observed_cases": total.observed,
                "observed": total.periods_observed,
                "forecast": total.periods_forecast,
                "missing": total.periods_missing,
            },
        }
    notices = [
        Notice(
            "partial_total",
            f"The {longer.unit} of {longer.start(total.period)} leaves out {total.periods_missing} of its "
            f"{panel.calendar.unit}s, which are neither reported nor within the horizon, so it is too low.",
        )
        for total in totals
        if total.periods_missing
    ]
    return points, notices
