"""Forecasts as they were issued: the latest for each series, origin and model.

Only the last one from each origin is scored. Those that it superseded are removed by the hourly upkeep.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from casecast.domain.arrays import Floats
from casecast.domain.quantiles import LEVELS
from casecast.storage import tables
from casecast.storage.bulk import matching_any

_table = tables.issued_forecasts


@dataclass(frozen=True)
class IssuedForecast:
    series: int
    origin: int
    model_id: str
    model_version: int | None
    forecaster: str
    revision: str
    issued_at: datetime
    quantiles: bytes  # see `packed`
    naive_quantiles: bytes


def packed(quantiles: Floats) -> bytes:
    return quantiles.astype("<f8").tobytes()


def unpacked(content: bytes) -> Floats:
    return np.frombuffer(content, "<f8").reshape(-1, len(LEVELS))


def save(connection: sa.Connection, forecasts: list[IssuedForecast]) -> None:
    rows = [vars(forecast) for forecast in forecasts]
    insert = (sqlite if connection.dialect.name == "sqlite" else postgresql).insert(_table)
    newer = {column.name: insert.excluded[column.name] for column in _table.c if not column.primary_key}
    connection.execute(insert.on_conflict_do_update(index_elements=_table.primary_key, set_=newer), rows)


def load(
    connection: sa.Connection, series: Iterable[int], origins: range | None = None
) -> list[IssuedForecast]:
    """By series, origin and time of issue."""
    in_time = _table.c.issued_at, _table.c.model_version.nulls_first()  # a read key may see only the day
    query = _table.select().order_by(_table.c.series, _table.c.origin, *in_time)
    if origins is not None:
        query = query.where(_table.c.origin >= origins.start, _table.c.origin < origins.stop)
    return [IssuedForecast(*row) for row in matching_any(connection, query, _table.c.series, series)]


def of_revision(connection: sa.Connection, series: Iterable[int], revision: str) -> list[IssuedForecast]:
    query = _table.select().filter_by(revision=revision)
    return [IssuedForecast(*row) for row in matching_any(connection, query, _table.c.series, series)]


def delete_series(connection: sa.Connection, series: int) -> None:
    connection.execute(_table.delete().filter_by(series=series))


def issued_since(connection: sa.Connection, series: Iterable[int], moment: datetime) -> set[int]:
    """Those of these series that have a forecast from this moment or later."""
    query = sa.select(_table.c.series).where(_table.c.issued_at >= moment).distinct()
    return {key for (key,) in matching_any(connection, query, _table.c.series, series)}


def delete_issued(connection: sa.Connection, since: datetime, until: Mapping[int, datetime]) -> None:
    """`until` is by series."""
    issued = _table.c.issued_at.between(since, sa.bindparam("until"))
    if spans := [{"key": key, "until": moment} for key, moment in until.items()]:
        connection.execute(_table.delete().filter_by(series=sa.bindparam("key")).where(issued), spans)


def superseded_origins(connection: sa.Connection) -> list[tuple[int, int]]:
    """Each series and origin with several forecasts. The table's key is enough to find them."""
    place = _table.c.series, _table.c.origin
    query = sa.select(*place).group_by(*place).having(sa.func.count() > 1)
    return [(series, origin) for series, origin in connection.execute(query)]


def delete_superseded(connection: sa.Connection, origins: Iterable[tuple[int, int]]) -> None:
    here: dict[str, object] = {name: sa.bindparam(f"its_{name}") for name in ("series", "origin")}
    other = _table.alias()
    last = sa.select(sa.func.max(other.c.issued_at)).filter_by(**here).scalar_subquery()
    if places := [{"its_series": series, "its_origin": origin} for series, origin in origins]:
        connection.execute(_table.delete().filter_by(**here).where(_table.c.issued_at < last), places)
