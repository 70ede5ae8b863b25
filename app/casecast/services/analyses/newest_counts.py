"""The newest counts and trends of many groups. They are kept, and only what changed is read again."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial
from math import expm1
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sqlalchemy import Connection

from casecast.domain import reports
from casecast.domain.arrays import Floats
from casecast.domain.blocks import Block
from casecast.domain.periods import Calendar
from casecast.domain.series import Series
from casecast.replies import situation
from casecast.replies.group_history import GroupHistory, history_from
from casecast.series_math.batches import stride_of
from casecast.series_math.windows import values_at
from casecast.services.context import Context
from casecast.services.forecasts.serving import size_to_split
from casecast.storage import groups, observations, revision_log
from casecast.surveillance.nowcast import periods_read

_RECENT = {"daily": 56, "weekly": 26, "monthly": 24, "yearly": 12}
_STEP = 8  # reading starts at a multiple of this, so that series share a query and the start seldom moves
_DIRECTIONS = {
    "growing": "rising",
    "likely_growing": "rising",
    "not_changing": "steady",
    "likely_declining": "falling",
    "declining": "falling",
}


class Counts(NamedTuple):
    last: int  # the newest complete period
    recent: Floats
    so_far: dict[str, Any] | None
    trend: dict[str, Any] | None


@dataclass(frozen=True)
class _Kept:
    """The newest counts of some groups that share a calendar, by series key."""

    revisions: dict[str, str]
    starts: dict[int, int]  # the first period read
    versions: pd.DataFrame
    counts: dict[int, Counts]

    def size(self) -> int:
        return 60 * len(self.versions) + 1500 * len(self.counts)


def newest_counts(
    context: Context, connection: Connection, calendar: Calendar, members: dict[int, Series]
) -> dict[int, Counts]:
    """By key, for the series that have a complete period. `members` are whole groups."""
    every = groups.revisions(connection)
    revisions = {member.group: every[member.group] for member in members.values()}
    name = "overview", calendar, frozenset(revisions)

    def brought_up_to_date() -> _Kept:
        old = context.memo.peek(name) or _Kept({}, {}, observations.load(connection, []), {})
        newest = observations.newest_periods(connection)
        length = periods_read(calendar) + 2 * calendar.usual_delay
        starts = {key: (newest[key] - length) // _STEP * _STEP for key in members.keys() & newest.keys()}
        changed = {
            key: member
            for key, member in members.items()
            if key in starts and old.revisions.get(member.group) != revisions[member.group]
        }
        firsts = _firsts_to_read(connection, old, changed, starts)
        keep_before = dict.fromkeys(starts, np.inf) | {
            key: first if first > starts[key] else -np.inf for key, first in firsts.items()
        }
        still_true = old.versions[old.versions["period"] < old.versions["series"].map(keep_before)]
        versions = pd.concat([still_true, _versions(connection, calendar, firsts)], ignore_index=True)
        versions = versions.sort_values("series", kind="stable")
        counts = {key: old.counts[key] for key in (starts.keys() & old.counts.keys()) - changed.keys()}
        for history in _histories(connection, changed, starts, versions):
            counts |= _counts(history)
        return _Kept(revisions, starts, versions, counts)

    return context.memo.get(name, brought_up_to_date, _Kept.size, version=revisions).counts


def _firsts_to_read(
    connection: Connection, old: _Kept, changed: Mapping[int, Series], starts: Mapping[int, int]
) -> dict[int, int]:
    """For each series whose counts may have changed, the first period that may have."""

    @cache
    def changed_from(group: str, calendar: Calendar) -> int | None:
        day = revision_log.since(connection, group, old.revisions[group]).counts_from
        return None if day is None else int(calendar.periods(day))

    firsts = {}
    for key, series in changed.items():
        if series.sum_of or old.starts.get(key) != starts[key]:  # the log has only what happened to the parts
            firsts[key] = starts[key]
        elif (first := changed_from(series.group, series.calendar)) is not None:
            firsts[key] = max(first, starts[key])
    return firsts


def _versions(connection: Connection, calendar: Calendar, firsts: Mapping[int, int]) -> pd.DataFrame:
    by_first = defaultdict(list)
    for key, first in firsts.items():
        by_first[first].append(key)
    posted = [observations.load(connection, keys, first) for first, keys in by_first.items()]
    return reports.versions(pd.concat(posted or [observations.load(connection, [])]), calendar)


def _histories(
    connection: Connection, members: Mapping[int, Series], starts: Mapping[int, int], versions: pd.DataFrame
) -> Iterator[GroupHistory]:
    """Series with revisions have the company that they have in a forecast. The rest learn nothing from it."""
    revised = members.keys() & versions["series"][~reports.starts_run(versions, reports.PERIOD)].unique()
    apart = {members[key].group for key in revised}
    size_of = cache(partial(size_to_split, connection, model_id=None))

    def pool(key: int, series: Series) -> str:
        if series.sum_of and key in revised:
            return f"total {key}"
        if series.sum_of or series.group not in apart:
            return f"from {starts[key]}"
        return f"block {Block.of(series.id, size_of(series.group)).number} of {series.group}"

    pools = {key: pool(key, series) for key, series in members.items()}
    for _, part in versions.groupby(versions["series"].map(pools)):
        rows, keys = pd.factorize(part["series"])
        yield history_from({key: members[key] for key in keys.tolist()}, part.assign(series=rows))


def _counts(history: GroupHistory) -> dict[int, Counts]:
    panel, calendar, running = history.panel, history.panel.calendar, history.running
    if not panel.length:
        return {}
    rows, last = np.arange(len(panel.series)), panel.last_observed
    columns = (last - panel.first_period)[:, None] + np.arange(1 - _RECENT[calendar.frequency], 1)
    recent, stride = values_at(panel.cases, rows[:, None], columns), stride_of(calendar)
    so_far = {
        row: {"period_start": calendar.start(period), "cases": cases}
        for row, period, cases in zip(
            running.row.tolist(), running.period.tolist(), running.cases.tolist(), strict=True
        )
    }
    return {
        key: Counts(
            int(last[row]), recent[row], so_far.get(row), _in_brief(situation.trend(history, row), stride)
        )
        for row, key in enumerate(history.keys)
        if panel.points[row]
    }


def _in_brief(trend: dict[str, Any] | None, periods: int) -> dict[str, Any] | None:
    """Adds the same trend as a direction, and as a change over this many periods."""
    return trend and trend | {
        "direction": _DIRECTIONS[trend["category"]],
        "change": round(expm1(trend["growth_rate"] * periods), 4),
        "periods": periods,
    }
