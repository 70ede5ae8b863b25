"""Posted reports of cases. They go only with their batch or series, or when case lists are recounted."""

from collections.abc import Collection, Iterable

import pandas as pd
import sqlalchemy as sa

from app.storage import repeats, tables
from app.storage.bulk import chunks, insert_numbers, select_span
from app.storage.records import Record, matching_any

_table = tables.observations


def load(
    connection: sa.Connection, series: Iterable[int], first: int | None = None, last: int | None = None
) -> pd.DataFrame:
    """The reports of these series, for the periods from `first` to `last`."""
    return select_span(connection, _table.c.series, series, first, last)


def add(connection: sa.Connection, reports: pd.DataFrame) -> None:
    insert_numbers(connection, _table, reports)


def bring_back_repeats(connection: sa.Connection, series: Iterable[int], batch: int) -> None:
    """For a new batch, whose reports may be dated between repeats that were set aside."""
    own, other = _table.c, _table.alias().c
    back_dated = sa.exists().where(
        other.series == own.series, other.period == own.period, other.reported > own.reported
    )
    for chunk in chunks(series):
        repeats.OF_COUNTS.bring_back_beside(connection, own.series.in_(chunk), own.batch == batch, back_dated)


def newest_periods(connection: sa.Connection, group: str | None = None) -> dict[int, int]:
    """For each series with data, the newest period that has a complete report or a complete day."""
    newest = sa.select(_table.c.period).where(_table.c.series == tables.series.c.key, _table.c.complete)
    query = sa.select(tables.series.c.key, newest.order_by(_table.c.period.desc()).limit(1).scalar_subquery())
    if group is not None:
        query = query.where(tables.series.c.group_id == group)
    return {key: period for key, period in connection.execute(query) if period is not None}


def has_any(connection: sa.Connection, series: int) -> bool:
    return connection.scalar(sa.select(_table.c.period).filter_by(series=series).limit(1)) is not None


def most_periods(connection: sa.Connection, group: str) -> int:
    """How many periods the group's longest series has reported."""
    members = sa.select(tables.series.c.key).filter_by(group_id=group)
    count = sa.func.count(_table.c.period.distinct())
    query = sa.select(count).where(_table.c.series.in_(members), _table.c.complete).group_by(_table.c.series)
    return connection.scalar(query.order_by(count.desc()).limit(1)) or 0


def later_repeats(connection: sa.Connection, batch: int) -> list[Record]:
    """A few later batches that repeat a value which this one was the first to give."""
    own, before, after = _table.alias(), _table.alias(), _table.alias()

    def same_period(other: sa.FromClause) -> sa.ColumnElement[bool]:
        return (
            (other.c.series == own.c.series) & (other.c.period == own.c.period) & (other.c.day == own.c.day)
        )

    known_before = sa.exists().where(
        same_period(before), before.c.batch < batch, before.c.cases == own.c.cases
    )
    later = sa.select(after.c.batch).join_from(
        own, after, same_period(after) & (after.c.cases == own.c.cases)
    )
    later = later.where(own.c.batch == batch, after.c.batch > batch, ~known_before)
    batches = tables.batches.select().where(tables.batches.c.key.in_(later))
    return list(connection.execute(batches.limit(3)))


def delete_batch(connection: sa.Connection, batch: int) -> set[int]:
    """Returns the series that it touched."""
    series = set(connection.scalars(sa.select(_table.c.series).filter_by(batch=batch).distinct()))
    for chunk in chunks(series):
        connection.execute(_table.delete().where(_table.c.series.in_(chunk), _table.c.batch == batch))
    return series


def delete_confirmations(connection: sa.Connection, series: Iterable[int], batch: int, after: int) -> None:
    """The rows that a batch gained by being posted again, if reported after this time."""
    later = _table.delete().filter_by(batch=batch, timed=False).where(_table.c.reported > after)
    for chunk in chunks(series):
        connection.execute(later.where(_table.c.series.in_(chunk)))


def delete_series(connection: sa.Connection, series: Collection[int]) -> None:
    repeats.OF_COUNTS.forget_owners(connection, series)
    for chunk in chunks(series):
        connection.execute(_table.delete().where(_table.c.series.in_(chunk)))


def newest_reports(connection: sa.Connection, series: Iterable[int], period: int) -> dict[int, Record]:
    """By series, the time (`reported`) and `batch` of its latest report for this period or a later one."""
    reports, batches = _table.c, tables.batches.c
    batch = sa.select(batches.id).where(batches.key == reports.batch).scalar_subquery()  # none for case lists
    query = sa.select(reports.series, reports.reported, batch.label("batch")).where(reports.period >= period)
    query = query.order_by(reports.reported, reports.batch)
    return {row.series: row for row in matching_any(connection, query, reports.series, series)}
