"""Readings. A stream is one variable at one location in one calendar; the latest arrival wins."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import sqlalchemy as sa

from app.domain.periods import Calendar
from app.domain.reports import ends_run, in_order
from app.storage import tables
from app.storage.bulk import insert_numbers, select_span
from app.storage.records import matching_any

_table, _streams = tables.readings, tables.reading_streams


def streams(connection: sa.Connection, locations: Iterable[str]) -> pd.DataFrame:
    """Indexed by key, with location, variable, frequency and week_start."""
    rows = matching_any(connection, _streams.select(), _streams.c.location, set(locations))
    return pd.DataFrame(rows, columns=_streams.columns.keys()).astype({"key": np.int64}).set_index("key")


def add_streams(connection: sa.Connection, pairs: Iterable[tuple[str, str]], calendar: Calendar) -> None:
    """`pairs` are of location and variable."""
    if rows := [{"location": location, "variable": variable} for location, variable in pairs]:
        values = _streams.insert().values(frequency=calendar.frequency, week_start=calendar.week_start)
        connection.execute(values, rows)


def variables(connection: sa.Connection) -> set[str]:
    return set(connection.scalars(sa.select(_streams.c.variable).distinct()))


def current(
    connection: sa.Connection, stream_keys: Iterable[int], first: int | None = None, last: int | None = None
) -> pd.DataFrame:
    """Stream, period, value and measured, for the periods from `first` to `last`."""
    rows = in_order(
        select_span(connection, _table.c.stream, stream_keys, first, last), ["stream", "period", "batch"]
    )
    return rows[ends_run(rows, ["stream", "period"])].drop(columns="batch").reset_index(drop=True)


def load(
    connection: sa.Connection, locations: Iterable[str], first_day: int | None = None, before: int = 0
) -> pd.DataFrame | None:
    """Current values as `align_readings` takes them, or None if these places have none.

    Each stream starts `before` of its own periods ahead of `first_day`.
    """
    parts = []
    own = streams(connection, locations)
    if own.empty:
        return None
    names = own[["location", "variable", "frequency"]].astype("category")
    for (frequency, week_start), alike in own.groupby(["frequency", "week_start"]):
        calendar = Calendar(frequency, week_start)
        first = None if first_day is None else int(calendar.periods(first_day)) - before
        rows = current(connection, alike.index.tolist(), first)
        parts.append(
            names.take(names.index.get_indexer(rows["stream"]))
            .reset_index(drop=True)
            .assign(
                first_day=calendar.first_days(rows["period"]),
                last_day=calendar.last_days(rows["period"]),
                value=rows["value"],
                measured=rows["measured"],
            )
        )
    return pd.concat(parts, ignore_index=True)


def add(connection: sa.Connection, rows: pd.DataFrame) -> None:
    insert_numbers(connection, _table, rows)


def delete_batch(connection: sa.Connection, batch: int) -> set[str]:
    """Returns the locations that it touched."""
    touched = _streams.c.key.in_(sa.select(_table.c.stream).filter_by(batch=batch))
    locations = set(connection.scalars(sa.select(_streams.c.location).where(touched)))
    connection.execute(_table.delete().filter_by(batch=batch))
    connection.execute(_streams.delete().where(~sa.exists().where(_table.c.stream == _streams.c.key)))
    return locations
