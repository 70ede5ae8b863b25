"""What the newest counts looked like on earlier days that were like today."""

from dataclasses import dataclass

import numpy as np

from casecast.domain.arrays import Floats, Ints
from casecast.series_math.days_off import days_off_between
from casecast.series_math.newest import Newest
from casecast.series_math.panel import Panel, Reports

_FEWEST_WEEKS = 6  # of daily reports, before a day is compared only with those of its own weekday
_MOST_DAYS_OFF = 2
_DAYS = 1 << 23  # more than all the days of the calendar, so that a cell and a day make one number


@dataclass(frozen=True)
class Releases:
    """Each series has its own today: the day of its newest report."""

    ago: Ints  # the periods from each release to today, least first
    counts: Floats  # ages x series x releases, where age 0 was then the newest period; NaN if unknown
    days_off: Floats  # series x releases: the holidays since that period began, less today's


def earlier_releases(panel: Panel, newest: Newest, ages: int) -> Releases | None:
    """None if no report was ever revised, leaving aside history that was loaded in bulk."""
    if (live := _live_reports(panel, newest)) is None:
        return None
    calendar, ago = panel.calendar, np.arange(newest.columns.shape[1] - ages + 1)
    if calendar.frequency == "daily":
        ago = ago[::7] if np.ptp(live.column) >= 7 * _FEWEST_WEEKS else ago[: 7 * _FEWEST_WEEKS]
    columns = newest.columns[:, -1:] - ago
    starts, ends = (days(panel.first_period + columns) for days in (calendar.first_days, calendar.last_days))
    today = ends[:, 0].copy()
    np.maximum.at(today, live.row, live.known)
    days = ends + today[:, None] - ends[:, :1]
    days_off = days_off_between(panel, starts, days + 1).clip(max=_MOST_DAYS_OFF)

    days += (ends - starts) // 3  # reports do not come on the same day each time
    columns = columns[:, 1:] - np.arange(ages)[:, None, None]
    cells = np.arange(len(today))[:, None] * panel.length + columns
    reported = live.row * panel.length + live.column
    at = np.searchsorted(reported * _DAYS + live.known, cells * _DAYS + days[:, 1:], side="right") - 1
    found = (at >= 0) & (reported[at] == cells) & (columns >= 0)
    # If the period that was due is missing, there was no release, and the others are older than they seem.
    counts = np.where(found & found[0], live.cases[at] * newest.unit, np.nan)
    return Releases(ago[1:], counts, days_off[:, 1:] - days_off[:, :1])


def _live_reports(panel: Panel, newest: Newest) -> Reports | None:
    """Those of the newest periods whose first report was not loaded in bulk, if any was revised."""
    reports = panel.reports
    if reports is None or reports.bulk.all():
        return None
    reports = reports.where(np.flatnonzero(reports.column >= newest.columns[:, 0][reports.row]))
    first = np.diff(reports.row * panel.length + reports.column, prepend=-1) != 0
    live = ~reports.bulk[first][first.cumsum() - 1]
    return reports.where(np.flatnonzero(live)) if (live & ~first).any() else None
