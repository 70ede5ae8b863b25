"""The table of models."""

from datetime import datetime

import sqlalchemy as sa

from app.storage import records, tables
from app.storage.records import Record

_table = tables.models


def get(connection: sa.Connection, model_id: str) -> Record:
    return records.get(connection, _table, "model", model_id)


def active(connection: sa.Connection, group: str) -> Record | None:
    return records.first(connection, _table, group_id=group, active=True)


def all_active(connection: sa.Connection) -> list[Record]:
    return list(connection.execute(_table.select().filter_by(active=True)))


def paths(connection: sa.Connection) -> set[str]:
    return set(connection.scalars(sa.select(_table.c.path)))


def next_version(connection: sa.Connection, group: str) -> int:
    return (connection.scalar(sa.select(sa.func.max(_table.c.version)).filter_by(group_id=group)) or 0) + 1


def deactivate(connection: sa.Connection, group: str) -> None:
    connection.execute(_table.update().filter_by(group_id=group, active=True).values(active=False))


def activate(connection: sa.Connection, model: Record, now: datetime) -> Record:
    deactivate(connection, model.group_id)
    return records.update(connection, _table, model.id, active=True, activated_at=now)


def delete_surplus(connection: sa.Connection, keep: int, created_before: datetime) -> list[str]:
    """Spares each group's newest `keep`, and the two last activated. Returns the paths of the others."""
    by_version = sa.over(sa.func.row_number(), _table.c.group_id, _table.c.version.desc())
    by_activation = sa.over(
        sa.func.row_number(), _table.c.group_id, _table.c.activated_at.desc().nulls_last()
    )
    ranks = sa.select(_table.c.key, by_version.label("version"), by_activation.label("activation")).subquery()
    surplus = sa.select(ranks.c.key).where(ranks.c.version > keep, ranks.c.activation > 2)
    delete = _table.delete().where(
        _table.c.key.in_(surplus), ~_table.c.active, _table.c.created_at < created_before
    )
    return list(connection.scalars(delete.returning(_table.c.path)))
