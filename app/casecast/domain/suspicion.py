"""Values that look like mistakes. They are stored and used, but always named."""

import re
from itertools import islice

import numpy as np
import pandas as pd

from casecast.domain.arrays import Flags, Floats, Ints
from casecast.domain.errors import Notice, quoted
from casecast.domain.series import Series
from casecast.domain.variables import is_direction

NEIGHBOURS = 7  # a week of daily data, so that a quiet Sunday is no fall

# An extra or missing digit is a factor of ten. This is lower, since the series may also have moved.
_FACTOR = 7
_SMALLEST_COUNT = 30
_LARGE_COUNT, _LARGE_FACTOR = 100, 4  # large counts move more smoothly, so a smaller rise stands out
_BATCH_FACTOR = 3  # how far a batch's cases per period may be from those of the reports around it
_LONG_RISE = 20  # periods
_ROWS_JUDGED, _SERIES_JUDGED = 100_000, 50
_SHIFT = 1.15  # above the sampling noise between two downloads of search volumes

_POLLUTANTS = ("pm25", "pm10", "o3", "no2", "so2", "aqi")
_PLAUSIBLE_READINGS = {
    "temperature": (-90, 135),  # Celsius or Fahrenheit
    "humidity": (0, 100),
    "precipitation": (0, 10_000),
    "rainfall": (0, 10_000),
    "wind_speed": (0, 400),
    **dict.fromkeys(_POLLUTANTS, (-10, 5_000)),  # in clean air, instruments read a little under zero
}
# What instruments write for "no value". The positive ones could be real, so they are stored and named.
NO_VALUE_CODES = (-99.9, -99.99, -999, -999.9, -999.99, -9999, -9999.9, -99999)
_DOUBTFUL_CODES = (9999, 9999.9, 99999)
_PRESSURE = re.compile("pres|slp|hpa|baro")  # 999.9 also means "no value", except for air pressure


def jump_notices(series: Series, periods: Ints, cases: Floats, wanted: Ints | None = None) -> list[Notice]:
    """Names the values, among the `wanted` periods, that are far from all of the few before them."""
    if not len(cases):
        return []
    padded = np.concatenate([np.full(NEIGHBOURS, np.nan), cases])
    before = padded[np.arange(len(cases))[:, None] + np.arange(NEIGHBOURS)]
    highest, lowest = np.fmax.reduce(before, axis=1), np.fmin.reduce(before, axis=1)
    if series.measure == "count":
        factor = np.where(highest >= _LARGE_COUNT, _LARGE_FACTOR, _FACTOR)
        odd = cases >= np.maximum(factor * highest, _SMALLEST_COUNT)
        odd |= lowest >= np.maximum(_FACTOR * cases, _SMALLEST_COUNT)
        if odd.any():
            odd[odd] = ~_in_usual_batches(periods, cases, np.flatnonzero(odd))
        odd |= cases > series.ceiling
    else:
        odd = (lowest > 0) & ((cases >= _FACTOR * highest) | (lowest >= _FACTOR * cases))
    if wanted is not None and odd.any():
        odd &= np.isin(periods, wanted)
    return [
        Notice(
            "suspicious_value",
            f"{quoted(series.id)} has {cases[at]:.10g} for {series.calendar.start(periods[at])}, "
            + (
                "more than its population. "
                if cases[at] > series.ceiling
                else f"after {cases[at - 1]:.10g} in the report before. "
            )
            + "If that is a mistake, send the right value or undo its batch.",
        )
        for at in np.flatnonzero(odd)
    ]


def _in_usual_batches(periods: Ints, cases: Floats, positions: Ints) -> Flags:
    """Whether each is a sum, or a zero before one, that is ordinary once shared among its periods."""
    reports = np.flatnonzero(cases > 0)
    covered = np.diff(periods[reports], prepend=periods[0] - 1)
    shares, usual = cases[reports] / covered, np.zeros(len(positions), bool)
    for position, at in enumerate(np.searchsorted(reports, positions)):
        if at == len(reports) or covered[at] == 1:
            continue
        around = np.r_[shares[max(at - NEIGHBOURS, 0) : at], shares[at + 1 : at + 1 + NEIGHBOURS]]
        # Under one case a period, zeros are real counts, and a sum after them is news.
        if len(around) and (level := np.median(around)) > 1:
            usual[position] = level / _BATCH_FACTOR <= shares[at] <= level * _BATCH_FACTOR
    return usual


def is_odd_revision(old: float, new: float, neighbours: Floats) -> bool:
    """Whether a count changes by a digit or more, other than towards its neighbours, as a correction does."""
    if max(old, new) < max(_FACTOR * min(old, new), _SMALLEST_COUNT):
        return False
    level = np.log1p(np.median(neighbours) if len(neighbours) else old)
    return bool(abs(np.log1p(new) - level) > abs(np.log1p(old) - level))


def look_cumulative(cases: Floats) -> bool:
    """Whether consecutive counts only climb, as running totals do, but for an occasional fresh start.

    A curve that was drawn by a formula climbs too, but not in such uneven steps.
    """
    steps = np.diff(cases)
    rises, falls, restarts = map(np.count_nonzero, (steps > 0, steps < 0, 3 * cases[1:] < cases[:-1]))
    climbs = rises >= _LONG_RISE and falls - restarts <= 0.02 * rises and restarts <= 0.2 * rises
    return bool(climbs and np.sum(np.diff(steps) < -1) >= 0.2 * rises)


def mostly_cumulative(table: pd.DataFrame) -> bool:
    """Whether half of a table's series look like running totals. Its `date` must sort in order of time."""
    known = table[table["cases"].notna()].head(_ROWS_JUDGED)
    # Judge only each period's newest report, since successive revisions of one count also climb.
    known = known.sort_values(list(known.columns.drop("cases")))
    by_series = known.drop_duplicates(["series", "date"], keep="last").groupby("series")["cases"]
    verdicts = [look_cumulative(cases.to_numpy()) for _, cases in islice(by_series, _SERIES_JUDGED)]
    return 2 * sum(verdicts) >= len(verdicts) > 0


def _plausible(variable: str) -> tuple[float, float]:
    """Stations write 990 or 999 for a wind that has no direction."""
    return (-180, 360) if is_direction(variable) else _PLAUSIBLE_READINGS.get(variable, (-np.inf, np.inf))


def implausible_readings(variable: str, values: Floats) -> Ints:
    """The positions of values that this variable cannot take, or that usually stand for 'missing'."""
    low, high = _plausible(variable)
    codes = [*NO_VALUE_CODES, *_DOUBTFUL_CODES] + ([] if _PRESSURE.search(variable) else [999.9])
    return np.flatnonzero((values < low) | (values > high) | np.isin(values, codes))


def scale_shift(stored: Floats, posted: Floats) -> float | None:
    """The factor by which most values for the same periods have moved, if they moved together."""
    positive = (stored > 0) & (posted > 0)
    ratios = posted[positive] / stored[positive]
    together = max(np.sum(ratios > _SHIFT), np.sum(ratios < 1 / _SHIFT))
    return float(np.median(ratios)) if together >= max(2, 0.75 * len(ratios)) else None


def impossible_readings(variable: str, values: Floats) -> Ints:
    """The positions of values that cannot be true, though an instrument might give them."""
    low, high = _plausible(variable)
    low = 0 if variable in _POLLUTANTS else low
    return np.flatnonzero(((values < low) | (values > high)) & ~np.isin(values, NO_VALUE_CODES))
