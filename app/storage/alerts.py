"""Alerts, and how far each group has been evaluated."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Column, ForeignKey

from app.storage import tables
from app.storage.bulk import chunks
from app.storage.records import Record
from app.storage.tables import Moment

_ACTIVE = sa.text("active")
table = sa.Table(
    "alerts",
    tables.metadata,
    Column("key", sa.Integer, primary_key=True),
    Column("id", sa.Text, nullable=False, unique=True),
    Column("series", sa.Text, ForeignKey("series.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("group", sa.Text, nullable=False, index=True),
    Column("rule", sa.Text, nullable=False),
    Column("status", sa.Text, nullable=False),
    Column("active", sa.Boolean, nullable=False),
    Column("basis", sa.Text, nullable=False),
    Column("notify", sa.Boolean, nullable=False),
    Column("summary", sa.Text, nullable=False),
    Column("evidence", sa.JSON, nullable=False),
    Column("opening_evidence", sa.JSON, nullable=False),
    Column("opened_at", Moment, nullable=False),
    Column("updated_at", Moment, nullable=False),
    Column("observed_at", Moment),
    Column("acknowledged_at", Moment),
    Column("acknowledged_by", sa.Text),
    Column("note", sa.Text),
    Column("closed_at", Moment),
    Column("closed_because", sa.Text),
    Column("opened_origin", sa.Integer, nullable=False),
    Column("held_origin", sa.Integer, nullable=False),
    # Counted, not flagged, so that an evaluation clears only those that it saw.
    Column("doubts", sa.Integer, nullable=False),
    sa.Index(
        "one_active_alert_per_series_and_rule",
        "series",
        "rule",
        unique=True,
        sqlite_where=_ACTIVE,
        postgresql_where=_ACTIVE,
    ),
)

evaluations = sa.Table(
    "alert_evaluations",
    tables.metadata,
    Column("group_id", sa.Text, ForeignKey("groups.id", ondelete="CASCADE"), primary_key=True),
    Column("state", sa.Text, nullable=False),  # the group's revision and the date, when last evaluated
)


def active_in(connection: sa.Connection, group: str) -> list[Record]:
    members = sa.select(tables.series.c.id).filter_by(group_id=group)
    return list(connection.execute(table.select().where(table.c.active, table.c.series.in_(members))))


def active_in_brief(connection: sa.Connection) -> list[Record]:
    """Without their evidence, which is most of their size."""
    query = sa.select(*table.c["id", "series", "rule", "status", "basis", "notify"]).where(table.c.active)
    return list(connection.execute(query.order_by(table.c.rule)))


def add(connection: sa.Connection, rows: list[dict[str, Any]]) -> list[Record]:
    return list(connection.execute(table.insert().returning(table), rows)) if rows else []


def update(connection: sa.Connection, rows: list[dict[str, Any]]) -> None:
    """Each row has the same new values, with `alert`, its id, and `doubts_seen`."""
    doubts = table.c.doubts - sa.bindparam("doubts_seen")
    if rows:
        connection.execute(
            table.update().where(table.c.id == sa.bindparam("alert")).values(doubts=doubts), rows
        )


def doubt_since(connection: sa.Connection, groups: Iterable[str], posted_at: datetime) -> None:
    """For a batch that is undone: the alerts that opened after it must earn their place afresh."""
    for chunk in chunks(groups):
        _doubt(connection, table.c.group.in_(chunk), table.c.opened_at >= posted_at)


def doubt_rule(connection: sa.Connection, rule: str) -> None:
    _doubt(connection, table.c.rule == rule)


def _doubt(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> None:
    connection.execute(table.update().where(table.c.active, *conditions).values(doubts=table.c.doubts + 1))


def evaluated_states(connection: sa.Connection) -> dict[str, str]:
    return {row.group_id: row.state for row in connection.execute(evaluations.select())}


def evaluated_state(connection: sa.Connection, group: str) -> str | None:
    return connection.scalar(sa.select(evaluations.c.state).filter_by(group_id=group))


def mark_evaluated(connection: sa.Connection, group: str, state: str) -> None:
    connection.execute(evaluations.delete().filter_by(group_id=group))
    connection.execute(evaluations.insert().values(group_id=group, state=state))
