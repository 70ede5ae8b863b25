"""Each series' share of a backtest. The scores of the whole group are in its job's result."""

import zlib
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from casecast.storage import tables

backtest_series = sa.Table(
    "backtest_series",
    tables.metadata,
    sa.Column("job_id", sa.Text, sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("series", sa.Integer, sa.ForeignKey("series.key", ondelete="CASCADE"), primary_key=True),
    sa.Column("scores", sa.JSON, nullable=False),
    sa.Column("predictions", sa.LargeBinary, nullable=False),  # CSV lines with no header, deflated
)


def add(
    connection: sa.Connection, job_id: str, shares: dict[int, tuple[list[dict[str, Any]], bytes]]
) -> None:
    """`shares` has each series' scores and its packed predictions, by key."""
    rows = [
        {"job_id": job_id, "series": key, "scores": scores, "predictions": predictions}
        for key, (scores, predictions) in shares.items()
    ]
    if rows:
        connection.execute(backtest_series.insert(), rows)


def packed(lines: str) -> bytes:
    return zlib.compress(lines.encode())


def scores(connection: sa.Connection, job_id: str, series_id: str | None) -> list[dict[str, Any]]:
    shares = connection.scalars(_shares(backtest_series.c.scores, job_id, series_id))
    return [row for share in shares for row in share]


def predictions(connection: sa.Connection, job_id: str, series_id: str | None) -> Iterator[tuple[int, bytes]]:
    """With each series' key. Read at once, and unpacked a series at a time."""
    query = _shares(backtest_series.c.predictions, job_id, series_id).add_columns(backtest_series.c.series)
    return ((key, zlib.decompress(lines)) for lines, key in connection.execute(query).all())


def delete(connection: sa.Connection, job_id: str) -> None:
    connection.execute(tables.jobs.delete().filter_by(id=job_id, kind="backtest"))


def _shares(column: sa.Column[Any], job_id: str, series_id: str | None) -> sa.Select[Any]:
    query = sa.select(column).join(tables.series).where(backtest_series.c.job_id == job_id)
    if series_id is not None:
        query = query.where(tables.series.c.id == series_id)
    return query.order_by(tables.series.c.id)
