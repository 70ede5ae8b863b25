"""Posted reports of cases. They go with their batch or series, or when cases or totals are recounted."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import pandas as pd
import sqlalchemy as sa

from casecast.domain.moments import microseconds
from casecast.storage import batches, repeats, tables
from casecast.storage.bulk import chunks, insert_numbers, matching_any, select_numbers, select_span

_table = tables.observations
_NOT_TOTALS = sa.select(tables.series.c.key).where(tables.series.c.sum_of.is_(None))


@dataclass(frozen=True)
class NewestReport:
    reported: int  # microseconds since 1970
    batch: str | None  # its id; None for a count that was made from case lists


def load(
    connection: sa.Connection, series: Iterable[int], first: int | None = None, last: int | None = None
) -> pd.DataFrame:
    """The reports of these series, for the periods from `first` to `last`."""
    return select_span(connection, _table.c.series, series, first, last)


def load_newest(connection: sa.Connection, series: Iterable[int], first: int, last: int) -> pd.DataFrame:
    """As `load`, but only each date's newest report, so that revisions cost nothing."""
    cell, parts = [_table.c.series, _table.c.period, _table.c.day], []
    for chunk in chunks(series):
        newest = sa.select(*cell, sa.func.max(_table.c.reported)).group_by(*cell)
        newest = newest.where(_table.c.series.in_(chunk), _table.c.period.between(first, last))
        parts.append(
            select_numbers(
                connection,
                _table.select().where(sa.tuple_(*cell, _table.c.reported).in_(newest.correlate(None))),
            )
        )
    return pd.concat(parts, ignore_index=True)


def load_through_batch(connection: sa.Connection, series: Collection[int], last_batch: int) -> pd.DataFrame:
    """Reports up to a batch. Includes set-aside repeats, whose kept row may be of a later batch."""
    owners = (_table.c.series, tables.repeated_observations.c.series)
    reports = pd.concat([select_span(connection, owner, series, None, None) for owner in owners])
    reports = reports[reports["batch"] <= last_batch]
    if (following := batches.first_after(connection, last_batch)) is None:
        return reports
    # A batch that is posted again gains rows under its old key, reported at that later time.
    return reports[reports["timed"] | (reports["reported"] <= microseconds(following.posted_at))]


def add(connection: sa.Connection, reports: pd.DataFrame) -> None:
    insert_numbers(connection, _table, reports)


def bring_back_repeats(connection: sa.Connection, series: Iterable[int], batch: int) -> None:
    """Restores set-aside repeats next to a new batch's back-dated reports, which may fall between them."""
    new, other = _table.c, _table.alias().c
    back_dated = sa.exists().where(
        other.series == new.series, other.period == new.period, other.reported > new.reported
    )
    for chunk in chunks(series):
        repeats.OF_COUNTS.bring_back_beside(connection, new.series.in_(chunk), new.batch == batch, back_dated)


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
    """How many periods the group's longest series has reported, leaving totals aside."""
    members = _NOT_TOTALS.filter_by(group_id=group)
    count = sa.func.count(_table.c.period.distinct())
    query = sa.select(count).where(_table.c.series.in_(members), _table.c.complete).group_by(_table.c.series)
    return connection.scalar(query.order_by(count.desc()).limit(1)) or 0


def later_repeats(connection: sa.Connection, batch: int) -> list[batches.BatchRow]:
    """A few later batches that repeat a value which this one was the first to give."""
    undone, before, after = _table.alias(), _table.alias(), _table.alias()

    def same_period(other: sa.FromClause) -> sa.ColumnElement[bool]:
        return (
            (other.c.series == undone.c.series)
            & (other.c.period == undone.c.period)
            & (other.c.day == undone.c.day)
        )

    known_before = sa.exists().where(
        same_period(before), before.c.batch < batch, before.c.cases == undone.c.cases
    )
    later = sa.select(after.c.batch).join_from(
        undone, after, same_period(after) & (after.c.cases == undone.c.cases)
    )
    later = later.where(undone.c.batch == batch, after.c.batch > batch, ~known_before)
    later = later.where(undone.c.series.in_(_NOT_TOTALS))
    return batches.rows.read(
        connection, tables.batches.select().where(tables.batches.c.key.in_(later)).limit(3)
    )


def first_periods(connection: sa.Connection, batch: int) -> dict[int, int]:
    """For each series of a batch, the first period that the batch has."""
    query = sa.select(_table.c.series, sa.func.min(_table.c.period)).filter_by(batch=batch)
    return dict(connection.execute(query.group_by(_table.c.series)).all())


def delete_batch(connection: sa.Connection, batch: int) -> set[int]:
    """Returns the series that it touched."""
    series = set(first_periods(connection, batch))
    for chunk in chunks(series):
        connection.execute(_table.delete().where(_table.c.series.in_(chunk), _table.c.batch == batch))
    return series


def delete_confirmations(connection: sa.Connection, series: Iterable[int], batch: int, after: int) -> None:
    """Deletes the rows that a batch gained by being posted again, if reported later than `after`."""
    later = _table.delete().filter_by(batch=batch, timed=False).where(_table.c.reported > after)
    for chunk in chunks(series):
        connection.execute(later.where(_table.c.series.in_(chunk)))


def delete_series(connection: sa.Connection, series: Collection[int]) -> None:
    repeats.OF_COUNTS.forget_owners(connection, series)
    for chunk in chunks(series):
        connection.execute(_table.delete().where(_table.c.series.in_(chunk)))


def delete_from(connection: sa.Connection, series: int, first: int) -> None:
    connection.execute(_table.delete().filter_by(series=series).where(_table.c.period >= first))


def highest(connection: sa.Connection, series: Iterable[int]) -> dict[int, float]:
    """For each series with reports, the highest of them all, even those since revised."""
    query = sa.select(_table.c.series, sa.func.max(_table.c.cases)).group_by(_table.c.series)
    return {row[0]: row[1] for row in matching_any(connection, query, _table.c.series, series)}


def newest_reports(
    connection: sa.Connection, series: Iterable[int], period: int | None
) -> dict[int, NewestReport]:
    """By series, its latest report for this period or a later one."""
    reports = _table.c
    batch = sa.select(tables.batches.c.id).where(tables.batches.c.key == reports.batch).scalar_subquery()
    query = sa.select(reports.series, reports.reported, batch)
    if period is not None:
        query = query.where(reports.period >= period)
    rows = matching_any(connection, query.order_by(reports.reported, reports.batch), reports.series, series)
    return {key: NewestReport(reported, batch_id) for key, reported, batch_id in rows}
