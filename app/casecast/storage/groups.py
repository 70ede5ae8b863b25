"""Groups and their revisions. Whatever could change a forecast bumps the revision in its own transaction."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import uuid4

import sqlalchemy as sa

from casecast.storage import changes, public_view, revision_log, tables, totals
from casecast.storage.bulk import chunks

_table = tables.groups

_TRAINING = sa.select(tables.jobs.c.group_id).where(
    tables.jobs.c.kind == "train", tables.jobs.c.status.in_(["queued", "running"])
)
_AWAITING = sa.select(_table.c.id).where(_table.c.changed_at.is_not(None), _table.c.id.not_in(_TRAINING))
_DUE = _AWAITING.where(
    (_table.c.changed_at <= sa.bindparam("quiet_since"))
    | (_table.c.untrained_since <= sa.bindparam("waiting_since"))
).order_by(_table.c.untrained_since)


@dataclass(frozen=True)
class GroupSummary:
    id: str
    pinned: bool
    frequency: str
    series: int
    active_version: int | None


def ensure(connection: sa.Connection, group: str) -> None:
    if revision(connection, group) is None:
        connection.execute(_table.insert().values(id=group, revision=uuid4().hex, pinned=False))


def revision(connection: sa.Connection, group: str) -> str | None:
    return connection.scalar(sa.select(_table.c.revision).filter_by(id=group))


def with_shown_relatives(connection: sa.Connection, request: dict[str, Any]) -> dict[str, Any]:
    """A recipe or a backtest's request. For a read key, its `learn_from` names no hidden group."""
    if not (public_view.active.get() and request.get("learn_from")):
        return request
    return request | {"learn_from": [name for name in request["learn_from"] if revision(connection, name)]}


def revisions(connection: sa.Connection) -> dict[str, str]:
    """The revision of every group that has a series."""
    query = sa.select(_table.c.id, _table.c.revision).where(
        _table.c.id.in_(sa.select(tables.series.c.group_id))
    )
    return {row.id: row.revision for row in connection.execute(query)}


def time_zones(connection: sa.Connection) -> dict[str, list[str | None]]:
    """By group, those of its series."""
    zones, series = defaultdict(list), tables.series.c
    for group, zone in connection.execute(sa.select(series.group_id, series.time_zone).distinct()):
        zones[group].append(zone)
    return zones


def summaries(connection: sa.Connection) -> list[GroupSummary]:
    """A summary of every group that has a series, in order of id."""
    active = sa.select(tables.models.c.version).filter_by(group_id=_table.c.id, active=True).scalar_subquery()
    query = sa.select(
        _table.c.id,
        _table.c.pinned,
        sa.func.min(tables.series.c.frequency).label("frequency"),
        sa.func.count().label("series"),
        active.label("active_version"),
    )
    rows = connection.execute(query.join_from(_table, tables.series).group_by(_table.c.id, _table.c.pinned))
    return sorted((GroupSummary(*row) for row in rows), key=lambda group: group.id)


def bump(
    connection: sa.Connection,
    groups: Iterable[str],
    data_changed_at: datetime | None = None,
    reach: revision_log.Reach = revision_log.NO_DATA,
) -> set[str]:
    """With `data_changed_at`, the groups also become due for retraining.

    Groups whose totals rest on them get a new revision too. Returns all that got one.
    """
    groups = set(groups)
    above = totals.follow(connection, groups)
    _revise(connection, groups, data_changed_at, reach)
    _revise(connection, above, None, revision_log.NO_DATA)
    changes.mark(connection)
    return groups | above


def _revise(
    connection: sa.Connection, groups: set[str], data_changed_at: datetime | None, reach: revision_log.Reach
) -> None:
    update = _table.update().values(revision=uuid4().hex)
    if data_changed_at is not None:
        since = sa.func.coalesce(_table.c.untrained_since, sa.literal(data_changed_at, tables.Moment))
        update = update.values(changed_at=data_changed_at, untrained_since=since)
    for chunk in chunks(groups):
        revision_log.add(connection, chunk, reach)
        connection.execute(update.where(_table.c.id.in_(chunk)))


def is_pinned(connection: sa.Connection, group: str) -> bool:
    return bool(connection.scalar(sa.select(_table.c.pinned).filter_by(id=group)))


def set_pinned(connection: sa.Connection, group: str, pinned: bool) -> None:
    connection.execute(_table.update().filter_by(id=group).values(pinned=pinned))


def due_for_training(connection: sa.Connection, quiet_since: datetime, waiting_since: datetime) -> list[str]:
    """Groups with new data and no training under way, whose feed has paused or that have waited long."""
    return list(connection.scalars(_DUE, {"quiet_since": quiet_since, "waiting_since": waiting_since}))


def awaits_training(connection: sa.Connection, group: str) -> bool:
    """Whether it has new data and no training under way."""
    return connection.scalar(_AWAITING.filter_by(id=group)) is not None


def set_due(connection: sa.Connection, group: str, moment: datetime | None) -> None:
    """As though its data last changed at this moment. With None, it has nothing new to train on."""
    connection.execute(_table.update().filter_by(id=group).values(untrained_since=moment, changed_at=moment))
