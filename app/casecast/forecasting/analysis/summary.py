"""The description of one series that a study opens with."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
from scipy.signal import find_peaks

from casecast.domain.arrays import Floats, Ints
from casecast.domain.periods import Calendar, day_date
from casecast.domain.variables import bearing, east_and_north, is_direction
from casecast.forecasting.analysis.totals import holding_periods, parts_of
from casecast.series_math.autocorrelation import Correlogram, correlogram
from casecast.series_math.panel import Panel

CORRELOGRAM_LAGS = {"daily": 35, "weekly": 60, "monthly": 36, "yearly": 12}
_PEAK_PROMINENCE = 0.2  # of the range of the seasonal profile
_PERCENTILES = (0, 5, 25, 50, 75, 95, 100)


@dataclass(frozen=True)
class Year:
    year: int
    total: float | None
    per_100k: float | None
    periods_reported: int
    complete: bool


@dataclass(frozen=True)
class Month:
    """Mean cases per period in this month of the year, and that over the mean of the months."""

    month: int
    mean: float | None
    index: float | None


@dataclass(frozen=True)
class Gap:
    period_start: date
    period_end: date
    periods: int


@dataclass(frozen=True)
class Spread:
    name: str
    periods: int
    mean: float
    sd: float | None
    min: float
    p5: float
    p25: float
    median: float
    p75: float
    p95: float
    max: float


@dataclass(frozen=True)
class Summary:
    total: float
    cases: Spread
    years: list[Year]
    seasonal_profile: list[Month]
    peak_months: list[int]  # highest first
    gaps: list[Gap]
    autocorrelation: Correlogram
    readings: list[Spread]


def describe(panel: Panel) -> Summary:
    """Of the panel's only series, which has at least one reported period."""
    cases, calendar = panel.cases[0], panel.calendar
    periods = panel.first_period + np.arange(panel.length)
    profile = [] if calendar.frequency == "yearly" else _profile(cases, periods, calendar)
    readings = {name: reading.through(panel.length)[0] for name, reading in panel.readings.items()}
    return Summary(
        total=float(np.nansum(cases)),
        cases=_spread("cases", cases),
        years=_years(panel, periods),
        seasonal_profile=profile,
        peak_months=_peaks(np.array([month.mean for month in profile], float)),
        gaps=_gaps(cases, periods, calendar),
        autocorrelation=correlogram(cases, CORRELOGRAM_LAGS[calendar.frequency]),
        readings=[_spread(name, values) for name, values in readings.items() if np.isfinite(values).any()],
    )


def _years(panel: Panel, periods: Ints) -> list[Year]:
    series, yearly, years = panel.series[0], Calendar("yearly"), []
    holders = holding_periods(panel.calendar, periods, yearly)
    for year in np.unique(holders).tolist():
        cases = panel.cases[0, holders == year]
        reported = int(np.isfinite(cases).sum())
        total = float(np.nansum(cases)) if reported else None
        rate = None if total is None else series.per_100k(total)
        complete = reported == len(parts_of(year, yearly, panel.calendar))
        years.append(Year(yearly.start(year).year, total, rate, reported, complete))
    return years


def _profile(cases: Floats, periods: Ints, calendar: Calendar) -> list[Month]:
    months = holding_periods(calendar, periods, Calendar("monthly")) % 12
    means = pd.Series(cases).groupby(months).mean().reindex(range(12))
    return [
        Month(month, None, None)
        if np.isnan(mean)
        else Month(month, mean, mean / means.mean() if means.mean() else None)
        for month, mean in enumerate(means.tolist(), 1)
    ]


def _peaks(means: Floats) -> list[int]:
    if not len(means) or np.isnan(means).any():
        return []
    # Three years in a row, so that a peak in December or January has both of its sides.
    places, _ = find_peaks(np.tile(means, 3), prominence=_PEAK_PROMINENCE * np.ptp(means) + 1e-9)
    return sorted(
        (int(place) - 11 for place in places if 12 <= place < 24), key=lambda month: -means[month - 1]
    )


def _gaps(cases: Floats, periods: Ints, calendar: Calendar) -> list[Gap]:
    reported = periods[np.isfinite(cases)]
    breaks = np.flatnonzero(np.diff(reported) > 1)
    return [
        Gap(calendar.start(before + 1), day_date(int(calendar.last_days(after - 1))), after - before - 1)
        for before, after in zip(reported[breaks].tolist(), reported[breaks + 1].tolist(), strict=True)
    ]


def _spread(name: str, values: Floats) -> Spread:
    known = values[np.isfinite(values)]
    deviation = float(known.std(ddof=1)) if len(known) > 1 else None
    mean = bearing(*np.mean(east_and_north(known), axis=1)) if is_direction(name) else known.mean()
    return Spread(name, len(known), float(mean), deviation, *np.percentile(known, _PERCENTILES).tolist())
