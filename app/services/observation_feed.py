"""Posting case counts."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import Connection

from app.domain import reports
from app.domain.errors import Busy, Conflict, Notice, quoted
from app.domain.moments import microseconds
from app.domain.periods import Frequency
from app.domain.reports import CELL, PERIOD, WHOLE_PERIOD, ends_run, in_order, starts_run, with_summed_day
from app.domain.series import Series
from app.domain.suspicion import NEIGHBOURS
from app.intake.columns import refuse
from app.intake.observations import HOW_TO_POST_DAYS, check_observations
from app.services import batches
from app.services.context import Context
from app.services.count_notices import blanks_over_counts, change_notices, days_outranked, large_revisions
from app.services.series import check_groups, create_all
from app.storage import cases as cases_store
from app.storage import observations
from app.storage import series as series_store
from app.storage.records import Record
from app.storage.revision_log import Reach

_NEW_BATCH = np.iinfo(np.int64).max  # sorts after every stored one


def post(
    context: Context,
    table: pd.DataFrame,
    frequency: Frequency | None,
    idempotency_key: str | None = None,
    dry_run: bool = False,
    create: Sequence[Series] = (),
) -> dict[str, Any]:
    """`table` is as `check_observations` takes it. The series in `create` are stored with the batch."""
    with context.db.reading() as connection:
        checked_for = series_store.find_any(connection, "id", table["series"].dropna().unique())
    new = dict(enumerate(create, -len(create)))  # under keys that no stored series has
    posted, blanks = check_observations(table, checked_for | new, frequency, context.now())

    def plan(connection: Connection) -> batches.Plan:
        series = series_store.find_any(connection, "id", [own.id for own in (checked_for | new).values()])
        if _shapes(series) != _shapes(checked_for):
            raise Busy("A series changed while this batch was being read. Post it again.")
        for key in cases_store.fed_by_cases(connection, series):
            raise Conflict(
                f"{quoted(series[key].id)} is counted from case lists, and a series is fed by counts or by "
                "cases, not both. Post to /cases, or use another series."
            )
        check_groups(connection, create)
        planned = _plan(connection, table, posted, series, new)
        planned.warnings.extend(blanks_over_counts(connection, blanks, posted, series))
        return planned

    content = batches.fingerprint(table, frequency)
    return batches.apply(context, "observations", content, idempotency_key, plan, dry_run)


def _shapes(series: Mapping[int, Series]) -> dict[int, object]:
    return {key: (own.calendar, own.measure) for key, own in series.items()}


def _plan(
    connection: Connection,
    table: pd.DataFrame,
    posted: pd.DataFrame,
    existing: dict[int, Series],
    create: dict[int, Series],
) -> batches.Plan:
    series = existing | create

    def write(batch: int) -> None:
        keys = {key: key for key in existing} | create_all(connection, create)
        observations.add(connection, posted.assign(series=posted["series"].map(keys), batch=batch))

    def repeat(batch: Record) -> None:
        """Rows with no `reported` are confirmed as of now, so no report from before now may displace them."""
        first_posted = microseconds(batch.posted_at)
        again = posted[~posted["timed"] & (posted["reported"] > first_posted)]
        observations.delete_confirmations(
            connection, again["series"].unique().tolist(), batch.key, first_posted
        )
        observations.add(connection, again.assign(batch=batch.key))

    # Each calendar numbers its periods differently, so each is looked up on its own.
    inserted = revised = 0
    days: list[int] = []
    warnings: list[Notice] = []
    for calendar in dict.fromkeys(own.calendar for own in series.values()):
        new = posted[posted["series"].isin([key for key, own in series.items() if own.calendar == calendar])]
        if new.empty:
            continue
        first, last = int(new["period"].min()), int(new["period"].max())
        days += [int(calendar.first_days(first)), int(calendar.last_days(last))]
        stored = observations.load(connection, new["series"].unique().tolist(), first - 4 * NEIGHBOURS, last)
        _refuse_other_dates(new, stored[stored["period"] >= first], series)
        both = pd.concat([stored, new.assign(batch=_NEW_BATCH)], ignore_index=True)
        changes = _changes(both)
        inserted += int(changes["inserted"].sum())
        revised += int((~changes["inserted"]).sum())
        current = reports.current(reports.versions(both, calendar))
        warnings += large_revisions(new, changes, series)
        warnings += [*change_notices(current, changes, series), *days_outranked(current, changes, series)]
    return batches.Plan(
        inserted,
        revised,
        len(table) - inserted - revised,
        warnings,
        {own.group for own in series.values()},
        Reach(counts_from=min(days, default=None)),
        batches.about((own.id for own in series.values()), days),
        write,
        table,
        [own.id for own in create.values()],
        repeat=repeat,
    )


def _refuse_other_dates(new: pd.DataFrame, stored: pd.DataFrame, series: Mapping[int, Series]) -> None:
    """Tuesday's count must not replace Monday's as the week's."""
    dated = new[~new["part"] & (new["day"] != WHOLE_PERIOD)]
    earlier = stored.loc[stored["day"] != WHOLE_PERIOD, [*PERIOD, "day", "part"]].drop_duplicates()
    pairs = (
        dated.reset_index(names="row").merge(earlier, on=PERIOD, suffixes=("", "_stored")).set_index("row")
    )

    def message(at: int) -> str:
        own, period = series[int(pairs["series"].iloc[at])], int(pairs["period"].iloc[at])
        day = own.calendar.start(period) + pd.Timedelta(days=int(pairs["day_stored"].iloc[at]))
        return (
            f"{quoted(own.id)} already has a count dated {day} in this {own.calendar.unit}. "
            f"{HOW_TO_POST_DAYS} To revise the whole of it, date the row {own.calendar.label(period)}."
        )

    refuse(pairs["day"].rename("date"), (pairs["day"] != pairs["day_stored"]) | pairs["part_stored"], message)


def _changes(both: pd.DataFrame) -> pd.DataFrame:
    """The new reports that add or alter a value. One that a stored report outranks alters nothing."""
    table = in_order(with_summed_day(both), [*CELL, "reported", "batch"])
    is_new, position = (table["batch"] == _NEW_BATCH).to_numpy(), np.arange(len(table))
    # For each row, the next stored report and the end of its cell, as positions.
    next_stored, cell_end = (
        np.minimum.accumulate(np.where(marks, position, len(table))[::-1])[::-1]
        for marks in (~is_new, ends_run(table, CELL))
    )
    differs = starts_run(table, [*CELL, "cases", "complete"])
    before = np.roll(table["cases"].to_numpy(), 1)
    return table.assign(inserted=starts_run(table, CELL), cases_before=before)[
        is_new & differs & (next_stored > cell_end)
    ]
