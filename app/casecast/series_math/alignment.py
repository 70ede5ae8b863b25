"""Puts readings of any frequency into a group's periods, and then into its panel."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from casecast.domain.arrays import Flags, Floats, Ints
from casecast.domain.periods import FREQUENCIES, Calendar
from casecast.domain.recipes import MAX_HORIZONS
from casecast.domain.series import Series
from casecast.domain.suspicion import implausible_readings
from casecast.domain.variables import bearing, east_and_north, is_direction
from casecast.series_math.panel import Panel, Reading
from casecast.series_math.reading_grid import ReadingGrid
from casecast.series_math.spreading import spread
from casecast.series_math.windows import ratio


@dataclass(frozen=True)
class _Values:
    place: Ints
    first_day: Ints
    last_day: Ints
    value: Floats
    measured: Flags

    def where(self, keep: Flags | Ints) -> "_Values":
        return _Values(*(column[keep] for column in vars(self).values()))


def align_readings(panel: Panel, readings: pd.DataFrame) -> dict[str, Reading]:
    """`readings` is described in `grid_readings`."""
    span = range(panel.first_period, panel.origin + 1)
    return readings_for(panel, grid_readings(panel.series, readings, span, panel.summed))


def grid_readings(
    series: Sequence[Series], readings: pd.DataFrame, span: range, summed: Container[str]
) -> dict[str, ReadingGrid]:
    """For the periods in `span`, and as many more as can be forecast. All but the `summed` are averaged.

    `readings` has a row for each location, variable, frequency and period, with these columns:
    location, variable, frequency, first_day, last_day, value, and measured (false for a forecast).
    """
    calendar = series[0].calendar
    span = range(span.start, span.stop + MAX_HORIZONS[calendar.frequency])
    rows, places = pd.factorize(np.array([member.location for member in series], object))
    place = _positions(readings["location"], places)
    fineness = _positions(readings["frequency"], FREQUENCIES)
    variable, names = pd.factorize(readings["variable"], sort=True)
    values = _Values(
        place, *(readings[name].to_numpy() for name in ("first_day", "last_day", "value", "measured"))
    )
    grids, wanted = {}, (place >= 0) & (values.first_day < calendar.first_days(span.stop))
    for code, name in enumerate(names):
        selected = np.flatnonzero((variable == code) & wanted)
        implausible = np.zeros(len(selected), bool)
        implausible[implausible_readings(name, values.value[selected])] = True
        if not len(selected):
            continue
        grid_of = partial(
            _grid,
            fineness=fineness[selected],
            implausible=implausible,
            rows=rows,
            calendar=calendar,
            span=span,
            adds_up=name in summed,
        )
        its = values.where(selected)
        if (
            grid := _of_directions(its, grid_of)
            if is_direction(name) and name not in summed
            else grid_of(its)
        ):
            grids[str(name)] = grid
    return grids


def readings_for(panel: Panel, grids: Mapping[str, ReadingGrid]) -> dict[str, Reading]:
    readings, most = {}, panel.origin + 1 + MAX_HORIZONS[panel.calendar.frequency]
    last_observed = np.where(panel.points > 0, panel.last_observed, np.nan)
    for name, grid in sorted(grids.items()):
        span = range(panel.first_period, max(min(grid.span.stop, most), panel.origin + 1))
        values, _, _, ready = grid.columns(span)
        if np.isnan(values).all():
            continue
        leads = np.sort(grid.newest(grid.measured) - last_observed)
        known = np.isfinite(leads).sum()
        lead = int(leads[(known - 1) // 2]) if known else 0  # the median over the series
        ready -= panel.first_period
        readings[name] = Reading(values, lead, ready if (ready > np.arange(len(span))).any() else None)
    return readings


def _positions(column: pd.Series, among: Sequence[str]) -> Ints:
    """-1 for a value that is not among them."""
    codes, names = pd.factorize(column)
    position = {name: at for at, name in enumerate(among)}
    return np.array([position.get(name, -1) for name in names.tolist()], np.int64)[codes]


def _of_directions(values: _Values, grid_of: Callable[[_Values], ReadingGrid | None]) -> ReadingGrid | None:
    east, north = (grid_of(replace(values, value=part)) for part in east_and_north(values.value))
    return east and north and replace(east, values=bearing(east.values, north.values))


def _grid(
    values: _Values,
    fineness: Ints,
    implausible: Flags,
    rows: Ints,
    calendar: Calendar,
    span: range,
    adds_up: bool,
) -> ReadingGrid | None:
    """`rows` gives each series' place, numbered as in `values.place`."""
    # One period early, since `whole` below can mark the period before a reading.
    first = max(span.start, int(calendar.periods(values.first_day.min())) - 1)
    width = min(span.stop, int(calendar.periods(values.last_day.max())) + 1) - first
    if width <= 0:
        return None
    places = int(rows.max()) + 1

    def marks(which: Flags, periods: Ints) -> Flags:
        """Series x periods. A period past the span counts as its last."""
        marked, which = np.zeros((places, width), bool), which & (periods >= first)
        marked[values.place[which], np.minimum(periods[which] - first, width - 1)] = True
        return marked[rows]

    left_out = marks(implausible, calendar.periods(values.last_day))
    whole = marks(values.measured & ~implausible, calendar.periods(values.last_day + 1) - 1)
    values, fineness = values.where(~implausible), fineness[~implausible]
    cells, merits, ready = np.full(places * width, np.nan), np.zeros(places * width), first + np.arange(width)
    lengths = np.tile(calendar.last_days(ready) - calendar.first_days(ready) + 1, places)
    for level in np.unique(fineness)[::-1]:
        at_level = values.where(fineness == level)
        if level > FREQUENCIES.index(calendar.frequency):
            periods, at_level = _spread_by_place(at_level, calendar)
        else:
            periods = calendar.periods((at_level.first_day + at_level.last_day) // 2)
        inside = (periods >= first) & (periods < first + width)
        at_level, column = at_level.where(inside), periods[inside] - first
        counts, sums, days, measured = (
            np.bincount(at_level.place * width + column, each, len(cells)).astype(float)
            for each in (None, at_level.value, at_level.last_day - at_level.first_day + 1, at_level.measured)
        )
        # Where frequencies compete, prefer the one that covers most of the period, then a measured value over
        # a forecast, then the finer frequency.
        merit = (counts > 0) * (1 + 2 * (2 * days > lengths) + (measured > 0))
        # An amount is scaled from the days that were read to the period's, so a missing day is not a dry one.
        combined = sums * ratio(lengths, days) if adds_up else ratio(sums, counts)
        cells = np.where((merit > 0) & (merit >= merits), combined, cells)
        merits = np.maximum(merits, merit)
        np.maximum.at(ready, column, calendar.periods(at_level.last_day))
    return ReadingGrid(first, cells.reshape(places, width)[rows], whole, left_out, ready)


def _spread_by_place(values: _Values, calendar: Calendar) -> tuple[Ints, _Values]:
    values = values.where(np.lexsort([values.first_day, values.place]))
    parts = []
    for of_place in np.split(np.arange(len(values.place)), np.flatnonzero(np.diff(values.place)) + 1):
        periods, source, curve = spread(
            values.first_day[of_place], values.last_day[of_place], values.value[of_place], calendar
        )
        parts.append((periods, of_place[source], curve))
    periods, sources, curve = map(np.concatenate, zip(*parts, strict=True))
    return periods, replace(values.where(sources), value=curve)
