"""Puts readings of any frequency into a panel's periods."""

import numpy as np
import pandas as pd
from scipy.interpolate import CubicSpline

from app.domain.arrays import Floats, Ints
from app.domain.periods import FREQUENCIES, Calendar
from app.domain.recipes import MAX_HORIZONS
from app.forecasting.panel import Panel, Reading
from app.forecasting.windows import ratio

_SPLINE_KNOTS = 4


def align_readings(panel: Panel, readings: pd.DataFrame) -> dict[str, Reading]:
    """`readings` has a row for each location, variable, frequency and period, with these columns:

    location, variable, frequency, first_day, last_day, value, and measured (false for a forecast).
    """
    locations = pd.Index([series.location for series in panel.series])
    places = locations.unique()
    readings = readings.assign(place=places.get_indexer(readings["location"]))
    readings = readings[readings["place"] >= 0]
    rows = places.get_indexer(locations)
    aligned = {
        str(name): _align_variable(panel, own, rows)
        for name, own in readings.groupby("variable", observed=True)
    }
    return {name: aligned[name] for name in sorted(aligned) if np.isfinite(aligned[name].values).any()}


def _align_variable(panel: Panel, readings: pd.DataFrame, places: Ints) -> Reading:
    calendar = panel.calendar
    reach = int(calendar.periods(readings["last_day"].max())) - panel.origin
    width = panel.length + int(np.clip(reach, 0, MAX_HORIZONS[calendar.frequency]))
    values, ready = np.full((places.max() + 1, width), np.nan), np.arange(width)
    for frequency in reversed(FREQUENCIES):  # the finest is written last, and wins
        own = readings[readings["frequency"] == frequency]
        if own.empty:
            continue
        if FREQUENCIES.index(frequency) > FREQUENCIES.index(calendar.frequency):
            own = pd.concat([_spread(part, calendar) for _, part in own.groupby("place")])
            column = own["period"].to_numpy() - panel.first_period
        else:
            column = calendar.periods((own["first_day"] + own["last_day"]) // 2) - panel.first_period
        inside = (column >= 0) & (column < width)
        own, column = own[inside], column[inside]
        means = _means(own["place"].to_numpy() * width + column, own["value"].to_numpy(), values.size)
        values = np.where(np.isfinite(means), means, values.ravel()).reshape(values.shape)
        np.maximum.at(ready, column, calendar.periods(own["last_day"]) - panel.first_period)
    delayed = (ready > np.arange(width)).any()
    return Reading(values[places], _lead(panel, readings, places), ready if delayed else None)


def _means(cells: Ints, values: Floats, size: int) -> Floats:
    return ratio(np.bincount(cells, values, size).astype(float), np.bincount(cells, None, size).astype(float))


def _lead(panel: Panel, readings: pd.DataFrame, places: Ints) -> int:
    """How far whole periods of measured values run past the cases, for the typical series."""
    newest_days = readings[readings["measured"]].groupby("place")["last_day"].max().reindex(places)
    known = newest_days.notna().to_numpy() & (panel.points > 0)
    if not known.any():
        return 0
    leads = panel.calendar.periods(newest_days[known] + 1) - 1 - panel.last_observed[known]
    return int(np.quantile(leads, 0.5, method="lower"))


def _spread(readings: pd.DataFrame, calendar: Calendar) -> pd.DataFrame:
    """Spreads one place's coarse readings over finer periods, by a cubic spline that uses no later one."""
    readings = readings.sort_values("first_day")
    first, last, values = (readings[name].to_numpy() for name in ("first_day", "last_day", "value"))
    periods = np.arange(int(calendar.periods(first[0])), int(calendar.periods(last[-1])) + 1)
    middles = (calendar.first_days(periods) + calendar.last_days(periods)) // 2
    source = np.searchsorted(first, middles, side="right") - 1
    covered = (source >= 0) & (middles <= last[source])
    periods, middles, source = periods[covered], middles[covered], source[covered]
    # A knot stands at each reading's last day, so the spline interpolates and never extrapolates.
    window = source[:, None] + np.arange(1 - _SPLINE_KNOTS, 1)
    unbroken = (window[:, 0] >= 0) & (first[window[:, 1:].clip(0)] == last[window[:, :-1].clip(0)] + 1).all(1)
    position = _SPLINE_KNOTS - 1 - (last[source] - middles) / (last[source] - first[source] + 1)
    weights = CubicSpline(np.arange(_SPLINE_KNOTS), np.eye(_SPLINE_KNOTS), bc_type="natural")(position)
    knots = values[window.clip(0)]
    spread = np.where(unbroken, (weights * knots).sum(axis=1), values[source])
    spread = np.where((knots >= 0).all(axis=1), spread.clip(0), spread)  # a temperature may stay negative
    place = readings["place"].iloc[0]
    return pd.DataFrame({"place": place, "period": periods, "last_day": last[source], "value": spread})
