"""Observations and forecasts, summed into longer periods."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from casecast.domain.arrays import Floats
from casecast.domain.errors import InvalidInput, Notice, quoted
from casecast.domain.periods import FREQUENCIES, Calendar, Weekday
from casecast.domain.series import Series
from casecast.forecasting.analysis.paths import late_paths
from casecast.forecasting.analysis.totals import Total, forecast_totals, holding_periods, parts_of
from casecast.forecasting.model import Outlook
from casecast.replies import forecast_points
from casecast.series_math.panel import Panel

Longer = Literal["weekly", "monthly", "yearly"]


class NoTotal(InvalidInput):
    """The series' periods do not add up, or every total in the horizon would lack some of its parts."""


@dataclass(frozen=True)
class TotalPoints:
    points: list[dict[str, Any]]
    left_out: list[Notice]
    totals: list[Total]

    def summed(self, paths: Floats) -> Floats:
        """Paths over the series' own periods, as paths over these points."""
        return np.column_stack([total.observed + paths[:, total.steps].sum(axis=1) for total in self.totals])


def longer_calendar(series: Series, frequency: Longer, week_start: Weekday = "sunday") -> Calendar:
    calendar = series.calendar
    if series.measure == "proportion" and frequency != calendar.frequency:
        raise NoTotal(f"{quoted(series.id)} holds proportions, which do not add up. Leave out `aggregate`.")
    if FREQUENCIES.index(frequency) < FREQUENCIES.index(calendar.frequency):
        raise InvalidInput(
            f"These data are {calendar.frequency}, so they have no {frequency} totals. "
            "Choose a longer period for `aggregate`, or leave it out."
        )
    return calendar if frequency == calendar.frequency else Calendar(frequency, week_start)


def periods_to_end(calendar: Calendar, period: int, frequency: Longer) -> int:
    """From this period to the end of the longer one that holds it."""
    if FREQUENCIES.index(frequency) <= FREQUENCIES.index(calendar.frequency):
        return 1
    longer = Calendar(frequency)
    [holder] = holding_periods(calendar, np.array([period]), longer)
    return int(parts_of(holder, longer, calendar)[-1]) - period + 1


def observed_totals(table: pd.DataFrame, calendar: Calendar, longer: Calendar) -> pd.DataFrame:
    """Columns, in and out: period, cases, reported, complete. A total is complete if all its parts are."""
    holders = holding_periods(calendar, table["period"].to_numpy(np.int64), longer)
    totals = table.groupby(holders).agg({"cases": "sum", "reported": "max", "complete": "sum"})
    parts = [len(parts_of(period, longer, calendar)) for period in totals.index]
    return totals.assign(period=totals.index, complete=totals["complete"] == parts)


def with_late_reports(outlook: Outlook, row: int, paths: Floats, longer: Calendar) -> Floats:
    """The paths' first step gains what is yet to be reported of the longer period that it falls in."""
    panel, origin = outlook.panel, outlook.panel.origins[row]
    [running] = holding_periods(panel.calendar, np.array([origin + 1]), longer)
    parts = parts_of(running, longer, panel.calendar)
    [late] = late_paths(panel, [row], parts[parts <= origin], paths[None])
    return np.column_stack([paths[:, 0] + late.sum(axis=1), paths[:, 1:]])


def total_points(
    outlook: Outlook, row: int, steps: range, paths: Floats, levels: Sequence[float], longer: Calendar
) -> TotalPoints:
    """Like `forecast_points.points`, for the longer periods that hold these steps.

    A total that would lack some of its parts is left out, and named in a warning.
    """
    series = outlook.panel.series[row]
    panel = outlook.panel.select([series]).until(int(outlook.panel.origins[row]))
    first = int(holding_periods(panel.calendar, np.array([panel.origin + 1 + steps.start]), longer)[0])
    totals = forecast_totals(panel, paths, longer)
    whole = [total for total in totals if total.period >= first and not total.periods_missing]
    reasons = [
        _why_left_out(total, panel, steps, longer)
        for total in totals
        if total.period >= first and total.periods_missing
    ]
    if not whole:
        raise NoTotal(" ".join(reasons))
    quantiles = np.array([total.quantiles for total in whole])
    # Only the first and the last total can lack parts, so the whole ones follow each other.
    points = forecast_points.distribution_points(series, quantiles, longer, whole[0].period, levels)
    for point, total in zip(points, whole, strict=True):
        point["alerts"] = []  # thresholds are set for the series' own periods
        point["parts"] = {
            "observed_cases": total.observed,
            "observed": total.periods_observed,
            "forecast": total.periods_forecast,
        }
    return TotalPoints(points, [Notice("total_left_out", reason) for reason in reasons], whole)


def _why_left_out(total: Total, panel: Panel, steps: range, longer: Calendar) -> str:
    calendar, opening = panel.calendar, f"The {longer.unit} of {longer.start(total.period)} has no total"
    parts = parts_of(total.period, longer, calendar)
    if unreported := int((parts <= panel.origin).sum()) - total.periods_observed:
        return f"{opening}: it lacks the cases of {calendar.counted(unreported)}. Send them."
    horizon = parts[-1] - panel.origin - steps.start
    return (
        f"{opening}: it ends past the horizon. Ask for a horizon of {horizon}, and train for that if need be."
    )
