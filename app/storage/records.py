"""Plain access to tables whose rows are used as they are."""

from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from app.domain.errors import NotFound, quoted
from app.storage.bulk import chunks

Record = sa.Row[*tuple[Any, ...]]


def add(connection: sa.Connection, table: sa.Table, /, **values: Any) -> Record:
    return connection.execute(table.insert().values(values).returning(table)).one()


def first(connection: sa.Connection, table: sa.Table, /, **equal_to: Any) -> Record | None:
    return connection.execute(table.select().filter_by(**equal_to).limit(1)).first()


def newest(
    connection: sa.Connection, table: sa.Table, limit: int, before: int | None = None, /, **equal_to: Any
) -> list[Record]:
    """Rows by falling `key`, from below `before`. A value of None matches any."""
    query = table.select().filter_by(**{name: value for name, value in equal_to.items() if value is not None})
    if before is not None:
        query = query.where(table.c.key < before)
    return list(connection.execute(query.order_by(table.c.key.desc()).limit(limit)))


def update(connection: sa.Connection, table: sa.Table, row_id: str, /, **values: Any) -> Record:
    return connection.execute(table.update().filter_by(id=row_id).values(values).returning(table)).one()


def get(connection: sa.Connection, table: sa.Table, what: str, row_id: str, /, **equal_to: Any) -> Record:
    """`what` is the row as users know it, such as `model`."""
    if (row := first(connection, table, id=row_id, **equal_to)) is None:
        route = f"{what}es" if what.endswith("ch") else f"{what}s"
        raise NotFound(f"There is no {what} {quoted(row_id)}. GET /{route} lists those that exist.")
    return row


def counts_by_status(connection: sa.Connection, table: sa.Table) -> dict[str, int]:
    query = sa.select(table.c.status, sa.func.count().label("rows")).group_by(table.c.status)
    return {row.status: row.rows for row in connection.execute(query)}


def matching_any(
    connection: sa.Connection,
    query: sa.Select[*tuple[Any, ...]],
    column: sa.Column[Any],
    values: Iterable[Any],
) -> list[Record]:
    """The query's rows that have one of these values in a column, however many values there are."""
    return [row for chunk in chunks(values) for row in connection.execute(query.where(column.in_(chunk)))]
