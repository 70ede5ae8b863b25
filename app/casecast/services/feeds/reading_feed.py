"""Posting weather, pollutant and search readings."""

import difflib
from datetime import datetime
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import Connection

from casecast.domain.errors import Notice, quoted
from casecast.domain.names import variable_name
from casecast.domain.periods import Calendar
from casecast.domain.series import shared_time
from casecast.domain.suspicion import scale_shift
from casecast.intake.readings import check_readings
from casecast.services.context import Context
from casecast.services.feeds import batches
from casecast.storage import readings
from casecast.storage import series as series_store
from casecast.storage.revision_log import Reach

_STREAM = ["location", "variable"]


def post(
    context: Context,
    table: pd.DataFrame,
    calendar: Calendar,
    idempotency_key: str | None = None,
    dry_run: bool = False,
) -> dict[str, Any]:
    """`table` is as `check_readings` takes it."""
    posted, notices = check_readings(table, calendar, local_now(context, table).date())
    content = batches.fingerprint(table, calendar)
    preview = table.rename(columns=variable_name)
    preview = preview.loc[:, ~preview.columns.duplicated()]
    plan = partial(_plan, posted=posted, calendar=calendar, notices=notices, preview=preview)
    return batches.apply(context, "readings", content, idempotency_key, plan, dry_run)


def local_now(context: Context, table: pd.DataFrame) -> datetime:
    """In the zone of the series that these readings serve."""
    with context.db.reading() as connection:
        users = series_store.find_any(connection, "location", table["location"].dropna().unique())
    return shared_time(users.values(), context.now())


def _plan(
    connection: Connection,
    posted: pd.DataFrame,
    calendar: Calendar,
    notices: list[Notice],
    preview: pd.DataFrame,
) -> batches.Plan:
    """The plan's counts are of values, not of rows."""
    codes = posted.groupby(_STREAM, sort=False).ngroup().to_numpy()
    pairs = pd.MultiIndex.from_frame(posted[_STREAM].drop_duplicates())
    locations = posted["location"].cat.categories.tolist()

    def stream_keys() -> np.ndarray:
        """For each pair of location and variable; -1 where there is no stream yet."""
        keys = {pair: key for key, pair in readings.streams(connection, locations).get(calendar, {}).items()}
        return np.array([keys.get(pair, -1) for pair in pairs], np.int64)

    known = stream_keys()
    rows = posted[["period", "value", "measured"]]
    span = (int(rows["period"].min()), int(rows["period"].max())) if len(rows) else (0, 0)
    stored = readings.current(connection, known[known >= 0].tolist(), *span)
    both = rows.assign(stream=known[codes], pair=codes).merge(
        stored, on=["stream", "period"], suffixes=("", "_stored")
    )
    same = int(
        ((both["value"] == both["value_stored"]) & (both["measured"] == both["measured_stored"])).sum()
    )

    def write(batch: int) -> None:
        readings.add_streams(connection, pairs[known < 0], calendar)
        readings.add(connection, rows.assign(stream=stream_keys()[codes], batch=batch))

    users = series_store.find_any(connection, "location", locations).values()
    warnings = [
        *notices,
        *_scale_shifts(both, pairs),
        *_new_variables({variable for _, variable in pairs}, readings.variables(connection)),
    ]
    if unused := sorted(set(locations) - {series.location for series in users}):
        detail = (
            f"No series has the location {quoted(unused[0])} yet. Give it to those that should use these."
        )
        warnings.append(Notice("unused_location", detail, {"location": unused[0]}))
    groups = {series.group for series in users}
    days = calendar.days_covered(*span) if len(rows) else ()
    reach, about = Reach(readings_from=min(days, default=None)), batches.about(locations, days)
    # If a later batch holds one of these values, undoing it must not bring back what came in between.
    newest = int(both["batch"].to_numpy().max(initial=0))
    counts = len(rows) - len(both), len(both) - same, same
    return batches.Plan(*counts, warnings, groups, reach, about, write, preview, newest_batch=newest)


def _scale_shifts(both: pd.DataFrame, pairs: pd.MultiIndex) -> list[Notice]:
    """Search volumes are scaled anew with each download, so a partial one no longer fits the older values."""
    measured = both[both["measured_stored"]]
    revised = measured.loc[measured["value"] != measured["value_stored"], "pair"]
    notices = []
    for pair, rows in measured[measured["pair"].isin(revised)].groupby("pair"):
        if factor := scale_shift(rows["value_stored"].to_numpy(), rows["value"].to_numpy()):
            location, variable = pairs[pair]
            detail = (
                f"{variable} at {quoted(location)} is about {factor:.2g} times what was stored for the same "
                "dates, so its scale has shifted. Send its whole history on one scale, or undo this batch."
            )
            notices.append(Notice("scale_shift", detail))
    return notices


def _new_variables(posted: set[str], known: set[str]) -> list[Notice]:
    notices = []
    for name in sorted(posted - known):
        hint = "".join(f" Was {near} meant?" for near in difflib.get_close_matches(name, known, 1, 0.8))
        notices.append(Notice("new_variable", f"{name} is a variable that has not been seen before.{hint}"))
    return notices
