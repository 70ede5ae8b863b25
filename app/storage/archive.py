"""Forecasts as they were issued: the latest for each series, origin and model."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

import numpy as np
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from app.domain.arrays import Floats
from app.domain.quantiles import LEVELS
from app.storage import tables
from app.storage.records import Record, matching_any

_table = tables.issued_forecasts


def packed(quantiles: Floats) -> bytes:
    return quantiles.astype("<f8").tobytes()


def unpacked(content: bytes) -> Floats:
    return np.frombuffer(content, "<f8").reshape(-1, len(LEVELS))


def save(connection: sa.Connection, rows: list[dict[str, Any]]) -> None:
    insert = (sqlite if connection.dialect.name == "sqlite" else postgresql).insert(_table)
    newer = {column.name: insert.excluded[column.name] for column in _table.c if not column.primary_key}
    connection.execute(insert.on_conflict_do_update(index_elements=_table.primary_key, set_=newer), rows)


def load(connection: sa.Connection, series: Iterable[int], first_origin: int | None = None) -> list[Record]:
    """By series, origin and time of issue."""
    query = _table.select().order_by(_table.c.series, _table.c.origin, _table.c.issued_at)
    if first_origin is not None:
        query = query.where(_table.c.origin >= first_origin)
    return matching_any(connection, query, _table.c.series, series)


def of_revision(connection: sa.Connection, series: Iterable[int], revision: str) -> list[Record]:
    query = _table.select().filter_by(revision=revision)
    return matching_any(connection, query, _table.c.series, series)


def delete_series(connection: sa.Connection, series: int) -> None:
    connection.execute(_table.delete().filter_by(series=series))


def delete_issued_before(connection: sa.Connection, moment: datetime) -> None:
    connection.execute(_table.delete().where(_table.c.issued_at < moment))
