"""Alerts, and how far each group has been evaluated."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Column, ForeignKey

from casecast.domain.alert_episodes import Basis, Ending, Status, urgency
from casecast.storage import tables
from casecast.storage.bulk import chunks
from casecast.storage.records import Records
from casecast.storage.tables import Moment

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
    # Undos and rule changes not yet evaluated. A count, so that an evaluation clears only those it saw.
    Column("doubts", sa.Integer, nullable=False),
    Column("severity", sa.JSON(none_as_null=True)),
    Column("announced_in", sa.Text),  # the group whose webhooks were told of it, and must be told of its end
    Column("told_cases", sa.Double),  # its count over the threshold, when that was last news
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
    Column("last_batch", sa.BigInteger),  # the newest with counts that it saw
)


@dataclass(frozen=True)
class AlertRow:
    key: int
    id: str
    series: str
    group: str
    rule: str
    status: Status
    active: bool
    basis: Basis
    notify: bool
    summary: str
    evidence: dict[str, Any]
    opening_evidence: dict[str, Any]
    opened_at: datetime
    updated_at: datetime
    observed_at: datetime | None
    acknowledged_at: datetime | None
    acknowledged_by: str | None
    note: str | None
    closed_at: datetime | None
    closed_because: str | None
    opened_origin: int
    held_origin: int
    doubts: int
    severity: dict[str, Any] | None
    announced_in: str | None
    told_cases: float | None

    @property
    def urgency(self) -> float:
        return _urgency(self)

    @property
    def rank(self) -> str:
        """Text that sorts the most urgent first, and among equals the most unusual."""
        score = self.severity["score"] if self.severity else 0
        return f"{1 / (1 + self.urgency):.15f} {1 / (1 + score):.15f} {self.id}"

    def described(self) -> dict[str, Any]:
        """The fields that users see."""
        bookkeeping = ("key", "opened_origin", "held_origin", "doubts", "announced_in", "told_cases")
        shown = {name: value for name, value in vars(self).items() if name not in bookkeeping}
        return shown | {"urgency": self.urgency}


@dataclass(frozen=True)
class BriefAlert:
    """An alert without its evidence, which is most of its size."""

    id: str
    rule: str
    status: Status
    basis: Basis
    notify: bool
    severity: dict[str, Any] | None
    urgency: float  # 0 unless it notifies


@dataclass(frozen=True)
class ActiveAlert:
    """What an evaluation needs to know of it."""

    id: str
    series: str
    rule: str
    notify: bool
    observed_at: datetime | None
    opened_origin: int
    held_origin: int
    doubts: int
    announced_in: str | None
    told_cases: float | None


rows = Records(table, AlertRow)


def _urgency(alert: AlertRow | sa.Row[*tuple[Any, ...]]) -> float:
    return urgency(alert.rule, alert.basis, alert.evidence, alert.severity) if alert.notify else 0


def active_in(connection: sa.Connection, group: str) -> list[ActiveAlert]:
    members = sa.select(tables.series.c.id).filter_by(group_id=group)
    query = sa.select(*(table.c[field.name] for field in fields(ActiveAlert)))
    return [
        ActiveAlert(*row)
        for row in connection.execute(query.where(table.c.active, table.c.series.in_(members)))
    ]


def active_in_brief(connection: sa.Connection) -> dict[str, list[BriefAlert]]:
    """By series id, in order of rule."""
    brief = (table.c[name] for name in ("series", "id", "rule", "status", "basis", "notify", "severity"))
    query = sa.select(*brief, sa.case((table.c.notify, table.c.evidence)).label("evidence"))
    found = defaultdict(list)
    for row in connection.execute(query.where(table.c.active).order_by(table.c.rule)):
        found[row.series].append(
            BriefAlert(row.id, row.rule, row.status, row.basis, row.notify, row.severity, _urgency(row))
        )
    return found


def add(connection: sa.Connection, new: list[dict[str, Any]]) -> list[AlertRow]:
    return rows.read(connection, table.insert().returning(table), new) if new else []


def update(connection: sa.Connection, changes: list[dict[str, Any]]) -> None:
    """Each change sets the same columns, and has `alert`, the alert's id, and `doubts_seen`."""
    doubts = table.c.doubts - sa.bindparam("doubts_seen")
    if changes:
        connection.execute(
            table.update().where(table.c.id == sa.bindparam("alert")).values(doubts=doubts), changes
        )


def set_on_active(connection: sa.Connection, ids: Iterable[str], **values: Any) -> list[AlertRow]:
    """Returns those of these alerts that were still active."""
    update = table.update().where(table.c.active).values(values).returning(table)
    return [
        alert
        for chunk in chunks(ids)
        if chunk
        for alert in rows.read(connection, update.where(table.c.id.in_(chunk)))
    ]


def close(connection: sa.Connection, ids: Iterable[str], end: Ending, now: datetime) -> list[AlertRow]:
    return set_on_active(
        connection, ids, status=end.status, active=False, closed_at=now, closed_because=end.reason
    )


def doubt_since(connection: sa.Connection, groups: Iterable[str], posted_at: datetime) -> None:
    """Marks the alerts that opened after an undone batch, to be withdrawn unless they still trigger."""
    for chunk in chunks(groups):
        _doubt(connection, table.c.group.in_(chunk), table.c.opened_at >= posted_at)


def doubt_rule(connection: sa.Connection, rule: str) -> None:
    _doubt(connection, table.c.rule == rule)


def _doubt(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> None:
    connection.execute(table.update().where(table.c.active, *conditions).values(doubts=table.c.doubts + 1))


def evaluated_states(connection: sa.Connection) -> dict[str, str]:
    return {row.group_id: row.state for row in connection.execute(evaluations.select())}


def evaluated(connection: sa.Connection, group: str) -> tuple[str | None, int | None]:
    """The state and the last batch."""
    row = connection.execute(evaluations.select().filter_by(group_id=group)).first()
    return (row.state, row.last_batch) if row else (None, None)


def mark_evaluated(connection: sa.Connection, group: str, state: str, last_batch: int) -> None:
    connection.execute(evaluations.delete().filter_by(group_id=group))
    connection.execute(evaluations.insert().values(group_id=group, state=state, last_batch=last_batch))
