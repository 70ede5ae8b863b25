"""The data of one group. Cutting a panel at an origin is the only way a forecaster gets data."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol, Self, TypeVar

import numpy as np

from casecast.domain.arrays import Flags, Floats, Ints
from casecast.domain.periods import Calendar
from casecast.domain.series import Series
from casecast.series_math.windows import values_at

Value = TypeVar("Value")


@dataclass(frozen=True)
class Reading:
    """One variable. Its columns start with the panel's and may end before or after them."""

    values: Floats  # series x periods
    lead: int = 0  # periods by which measured values run ahead of the cases; negative if behind
    # For each column, the column at which its value became known. A week's value that is spread from a
    # monthly reading is not known until the month ends.
    ready: Ints | None = None
    # In a what-if: the cells that it gave, and what they really hold. Both have the shape of `values`.
    supposed: tuple[Flags, Floats] | None = None

    def real(self) -> Self:
        """Without what a what-if gave."""
        if self.supposed is None:
            return self
        return replace(self, values=np.where(*self.supposed, self.values), supposed=None)

    def known_through(self, column: Ints) -> Ints:
        """The newest column whose value had become known by each of these."""
        if self.ready is None:
            return column
        return np.searchsorted(np.maximum.accumulate(self.ready), column, side="right") - 1

    def of_rows(self, rows: Ints) -> Self:
        """A row of -1 has no values."""
        supposed = self.supposed and (self.supposed[0][rows] & (rows[:, None] >= 0), self.supposed[1][rows])
        return replace(self, values=_picked(self.values, rows), supposed=supposed)

    def through(self, width: int) -> Floats:
        """The first `width` columns, missing where the reading has none."""
        values = np.full((len(self.values), width), np.nan)
        values[:, : self.values.shape[1]] = self.values[:, :width]
        return values

    def known_at(self, column: int) -> Self:
        width = max(column + self.lead + 1, 0)
        if self.ready is None:
            return replace(self, values=self.values[:, :width])
        ready = self.ready[:width]
        return replace(self, values=np.where(ready < width, self.values[:, :width], np.nan), ready=ready)


@dataclass(frozen=True)
class Reports:
    """Every complete report behind a panel's cases, ordered by row, column and time of report."""

    row: Ints
    column: Ints
    cases: Floats
    known: Ints  # the day it counts as known; for history loaded in bulk, its period's last day
    bulk: Flags  # a first report that was loaded in bulk, so it says nothing about reporting delays

    def where(self, keep: Flags | Ints) -> "Reports":
        return Reports(self.row[keep], self.column[keep], self.cases[keep], self.known[keep], self.bulk[keep])

    def newest(self, shape: tuple[int, int]) -> Floats:
        cell = self.row * shape[1] + self.column
        last = np.diff(cell, append=-1) != 0
        cases = np.full(shape, np.nan)
        cases.flat[cell[last]] = self.cases[last]
        return cases

    def arrival(self, column: int) -> int:
        """The median day on which a series first reported this column or a later one."""
        later = self.column >= column
        if not later.any():
            return int(self.known.max(initial=0))
        firsts = np.flatnonzero(np.diff(self.row[later], prepend=-1))
        return int(np.quantile(np.minimum.reduceat(self.known[later], firsts), 0.5, method="lower"))


class Arrivals(Protocol):
    """When a panel's readings arrived. See `ReadingArrivals`."""

    first_days: dict[str, int]  # by reading

    def known_on(self, day: int, panel: "Panel") -> dict[str, Reading]: ...


@dataclass(frozen=True)
class Panel:
    calendar: Calendar
    first_period: int
    series: tuple[Series, ...]
    cases: Floats  # series x periods, NaN where missing or incomplete
    readings: Mapping[str, Reading] = field(default_factory=dict)
    reports: Reports | None = None  # None: each count was known when its period ended, and never revised
    arrivals: Arrivals | None = None  # None, and before a reading's first day: it ran as far ahead as today
    summed: frozenset[str] = frozenset()  # the readings that add up over time
    # For each series, the column that its forecast starts from. None: the last, as in a backtest.
    own_ends: Ints | None = None
    # The cache of `from_cases`. A copy made with `replace` starts with an empty one.
    _derived: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    @property
    def length(self) -> int:
        return self.cases.shape[1]

    @property
    def origin(self) -> int:
        """The newest period."""
        return self.first_period + self.length - 1

    @cached_property
    def ends(self) -> Ints:
        """Each series' origin, as a column. Horizon 1 is the one after it."""
        return np.full(len(self.series), self.length - 1) if self.own_ends is None else self.own_ends

    @cached_property
    def origins(self) -> Ints:
        """The same, as periods."""
        return self.first_period + self.ends

    @cached_property
    def ids(self) -> list[str]:
        return [series.id for series in self.series]

    @cached_property
    def is_count(self) -> Flags:
        return np.array([series.measure == "count" for series in self.series])

    @cached_property
    def points(self) -> Ints:
        """How many periods each series has reported."""
        return np.isfinite(self.cases).sum(axis=1)

    @cached_property
    def last_observed(self) -> Ints:
        """Each series' newest reported period; `first_period - 1` if it has none."""
        numbered = np.isfinite(self.cases) * np.arange(1, self.length + 1)
        return self.first_period + numbered.max(axis=1, initial=0) - 1

    def first_days(self, ahead: int = 0) -> Ints:
        """The first day of each column, and of `ahead` periods more."""
        return self.calendar.first_days(self.first_period + np.arange(self.length + ahead))

    def reading(self, name: str) -> Reading:
        """One that the panel lacks has no values."""
        return self.readings.get(name) or Reading(np.empty((len(self.series), 0)))

    def from_cases(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Caches `compute()` on the panel. The result must not depend on readings, or be mutated."""
        if key not in self._derived:
            self._derived[key] = compute()
        return self._derived[key]

    def with_readings(self, readings: Mapping[str, Reading]) -> Self:
        """A copy with other readings. It shares the `from_cases` cache, since the cases are the same."""
        if readings is self.readings:
            return self
        panel = replace(self, readings=readings)
        object.__setattr__(panel, "_derived", self._derived)
        return panel

    def from_newest_reports(self) -> Self:
        """For live forecasts: each series' origin is its own newest report."""
        if self.own_ends is not None:
            return self
        ends = np.where(self.points > 0, self.last_observed - self.first_period, self.length - 1)
        return self.from_cases("live", lambda: replace(self, own_ends=ends)).with_readings(self.readings)

    def up_to_ends(self, values: Floats) -> Floats:
        """Moves each row of an array like `cases` along, so that its origin is the last column."""
        if (self.ends == self.length - 1).all():
            return values
        columns = self.ends[:, None] + np.arange(1 - self.length, 1)
        return values_at(values, np.arange(len(values))[:, None], columns)

    def followed_by(self, cases: Floats) -> Self:
        """As if these cases, series x steps, had been reported after each origin."""
        steps = cases.shape[1]
        longer = np.pad(self.cases, ((0, 0), (0, steps)), constant_values=np.nan)
        np.put_along_axis(longer, self.ends[:, None] + np.arange(1, steps + 1), cases, axis=1)
        return replace(self, cases=longer, reports=None, own_ends=self.ends + steps)

    def known_at(self, origin: int, day: int | None = None) -> Self:
        """What a forecaster would have been given on the day that `origin` was reported, or on `day`."""
        cut = self.until(origin)
        column = origin - self.first_period
        readings = {name: reading.known_at(column) for name, reading in self.readings.items()}
        if self.reports is None or cut.reports is None:
            return replace(cut, readings=readings)
        day = self.reports.arrival(column) if day is None else day
        reports = cut.reports.where(cut.reports.known <= day)
        cases = reports.newest((len(self.series), cut.length))
        known = replace(cut, cases=cases, reports=reports)
        arrived = self.arrivals.known_on(day, known) if self.arrivals else {}
        return replace(known, readings=readings | arrived, arrivals=None)

    def assumed_leads(self, origin: int) -> dict[str, int]:
        """The readings that `known_at` lets run ahead of this origin only because they do so today."""
        leads = {name: reading.lead for name, reading in self.readings.items() if reading.lead > 0}
        if self.arrivals is None or self.reports is None:
            return leads
        day = self.reports.arrival(origin - self.first_period)
        return {name: lead for name, lead in leads.items() if self.arrivals.first_days[name] > day}

    def until(self, origin: int) -> Self:
        """Today's knowledge, less the cases after `origin`. For live forecasts; backtests use `known_at`."""
        if origin == self.origin and (self.ends == self.length - 1).all():
            return self
        width = origin - self.first_period + 1
        reports = self.reports and self.reports.where(self.reports.column < width)
        return replace(self, cases=self.cases[:, :width], reports=reports, own_ends=None)

    def select(self, series: Sequence[Series]) -> Self:
        """These series in this order. One that the panel lacks comes back with no data."""
        if [wanted.id for wanted in series] == self.ids:
            return self
        position = {series_id: row for row, series_id in enumerate(self.ids)}
        rows = np.array([position.get(wanted.id, -1) for wanted in series], np.int64)

        reports = self.reports
        if reports is not None:
            new_row = np.full(len(self.series), -1)
            new_row[rows[rows >= 0]] = np.flatnonzero(rows >= 0)
            reports = reports.where(np.flatnonzero(new_row[reports.row] >= 0))
            reports = replace(reports, row=new_row[reports.row])
            reports = reports.where(np.argsort(reports.row, kind="stable"))
        return replace(
            self,
            series=tuple(
                self.series[r] if r >= 0 else wanted for r, wanted in zip(rows, series, strict=True)
            ),
            cases=_picked(self.cases, rows),
            readings={name: reading.of_rows(rows) for name, reading in self.readings.items()},
            reports=reports,
            own_ends=None if self.own_ends is None else np.where(rows >= 0, self.ends[rows], self.length - 1),
        )


def _picked(values: Floats, rows: Ints) -> Floats:
    return np.where(rows[:, None] >= 0, values[rows], np.nan)
