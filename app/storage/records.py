"""Plain access to tables whose rows are used as they are."""

from typing import Any

import sqlalchemy as sa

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
