"""A group's reports and readings as a panel, with warnings about the data. Knows no database."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from casecast.domain import reports
from casecast.domain.arrays import Floats
from casecast.domain.errors import Notice
from casecast.domain.series import Series
from casecast.series_math.alignment import readings_for
from casecast.series_math.assembly import assemble
from casecast.series_math.counts_so_far import CountsSoFar
from casecast.series_math.panel import Panel
from casecast.series_math.reading_grid import ReadingGrid
from casecast.surveillance.trend import Trends, trends_of


@dataclass(frozen=True)
class GroupHistory:
    panel: Panel
    keys: list[int]  # each row's series
    versions: pd.DataFrame  # as `reports.versions`, with rows for series
    left_out: dict[str, Floats] = field(default_factory=dict)  # by reading, its last implausible periods

    @cached_property
    def so_far(self) -> CountsSoFar:
        return CountsSoFar.of(self.versions, self.panel.calendar)

    @cached_property
    def running(self) -> CountsSoFar:
        """The counts so far of periods after their series' newest complete one."""
        newest = np.where(self.panel.points > 0, self.panel.last_observed, -np.inf)
        return self.so_far.where(self.so_far.period > newest[self.so_far.row])

    @cached_property
    def trends(self) -> Trends:
        """From the panel that forecasts use, so that its nowcast is worked out once."""
        return trends_of(self.panel.from_newest_reports(), self.running)

    @cached_property
    def _newest_running(self) -> dict[int, int]:
        return dict(zip(self.running.row.tolist(), self.running.period.tolist(), strict=True))

    def notices(self, row: int) -> Iterator[Notice]:
        calendar = self.panel.calendar
        if row in self._newest_running:
            period = f"The {calendar.unit} of {calendar.start(self._newest_running[row])}"
            floor = ", as at least its count so far" if self.panel.is_count[row] else ""
            yield Notice("incomplete_period", f"{period} is only partly reported, so it is forecast{floor}.")
        for name, periods in self.left_out.items():
            if periods[row] >= self.panel.origin - calendar.usual_delay:
                yield Notice(
                    "suspicious_value",
                    f"{name} has an implausible value in the {calendar.unit} of "
                    f"{calendar.start(int(periods[row]))}, which is left out. Send the right one.",
                )


def history_of(
    series: Mapping[int, Series], posted: pd.DataFrame, stored_readings: pd.DataFrame | None = None
) -> GroupHistory:
    return history_from(series, versions_by_row(series, posted), stored_readings)


def versions_by_row(series: Mapping[int, Series], posted: pd.DataFrame) -> pd.DataFrame:
    """As `reports.versions`, with each series' position in place of its key."""
    rows = pd.Index(list(series)).get_indexer(posted["series"])
    return reports.versions(posted.assign(series=rows), next(iter(series.values())).calendar)


def history_from(
    series: Mapping[int, Series], versions: pd.DataFrame, stored_readings: pd.DataFrame | None = None
) -> GroupHistory:
    members = list(series.values())
    panel = assemble(members, reports.learnable(versions, members[0].calendar), stored_readings)
    return GroupHistory(panel, list(series), versions)


def with_readings(history: GroupHistory, grids: Mapping[str, ReadingGrid]) -> GroupHistory:
    if not history.panel.length:
        return history
    panel = replace(history.panel, readings=readings_for(history.panel, grids))
    left_out = {name: grid.newest(grid.left_out) for name, grid in sorted(grids.items())}
    return replace(history, panel=panel, left_out=left_out)
