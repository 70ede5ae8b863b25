"""Populations that came with a batch of counts. Each row keeps the one that it replaced, for an undo."""

from collections.abc import Mapping

import sqlalchemy as sa

from casecast.storage import tables

_table = sa.Table(
    "replaced_populations",
    tables.metadata,
    sa.Column("series", sa.Integer, sa.ForeignKey("series.key", ondelete="CASCADE"), primary_key=True),
    sa.Column("batch", sa.Integer, primary_key=True),
    sa.Column("population", sa.BigInteger),  # null if the series had none of its own
)
_series = tables.series


def add(connection: sa.Connection, people: Mapping[int, int], batch: int) -> None:
    """`people` is by series."""
    its = _series.c.key == sa.bindparam("its_key")
    present = sa.select(_series.c.key, sa.literal(batch), _series.c.population).where(its)
    if rows := [{"its_key": key, "people": number} for key, number in people.items()]:
        connection.execute(_table.insert().from_select(_table.c.keys(), present), rows)
        connection.execute(_series.update().where(its).values(population=sa.bindparam("people")), rows)


def undo(connection: sa.Connection, batch: int) -> list[int]:
    """Returns the series that the batch gave a population. One that a later batch gave stays."""
    undone, later = _table.alias(), _table.alias()

    def replaced(series: sa.ColumnElement[int]) -> sa.ScalarSelect[int]:
        return sa.select(undone.c.population).filter_by(series=series, batch=batch).scalar_subquery()

    def next_batch(series: sa.ColumnElement[int]) -> sa.ScalarSelect[int]:
        following = (later.c.series == series) & (later.c.batch > batch)
        return sa.select(sa.func.min(later.c.batch)).where(following).scalar_subquery()

    given = sa.select(undone.c.series).filter_by(batch=batch)
    # The next batch takes over what this one replaced, so that batches can be undone in any order.
    heirs = _table.update().where(_table.c.series.in_(given), _table.c.batch == next_batch(_table.c.series))
    connection.execute(heirs.values(population=replaced(_table.c.series)))
    newest = _series.update().where(_series.c.key.in_(given), next_batch(_series.c.key).is_(None))
    connection.execute(newest.values(population=replaced(_series.c.key)))
    return list(connection.scalars(_table.delete().filter_by(batch=batch).returning(_table.c.series)))


def forget(connection: sa.Connection, series: int) -> None:
    """Once someone has set its population by hand, no undo may change it."""
    connection.execute(_table.delete().filter_by(series=series))
