"""Posting case counts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import pandas as pd
from sqlalchemy import Connection

from casecast.domain.errors import Busy, Conflict, quoted
from casecast.domain.locations import located
from casecast.domain.moments import microseconds
from casecast.domain.periods import Frequency
from casecast.domain.series import Series
from casecast.intake.observations import check_observations, refuse_running_totals
from casecast.services.context import Context
from casecast.services.feeds import batches
from casecast.services.feeds.count_effects import effect_of
from casecast.services.feeds.count_notices import blanks_over_counts, revision_rows
from casecast.services.feeds.series import check_groups, create_all
from casecast.services.feeds.totals import refuse_counts
from casecast.storage import cases as cases_store
from casecast.storage import locations, observations, populations
from casecast.storage import series as series_store
from casecast.storage.batches import BatchRow
from casecast.storage.revision_log import ALL_DATA, Reach


def post(
    context: Context,
    table: pd.DataFrame,
    frequency: Frequency | None,
    idempotency_key: str | None = None,
    dry_run: bool = False,
    create: Sequence[Series] = (),
    may_be_totals: bool = False,
    people: Mapping[str, int] | None = None,
) -> dict[str, Any]:
    """`table` is as `check_observations` takes it.

    The series in `create` are stored with the batch, and so are the populations in `people`, by series id.
    """
    with context.db.reading() as connection:
        checked_for = series_store.find_any(connection, "id", table["series"].dropna().unique())
        places = locations.current(connection, [series.location for series in create]) if create else {}
    # Under keys that no stored series has. With a population, a count above it gets its warning.
    new = dict(enumerate((located(series, places.get(series.location)) for series in create), -len(create)))
    posted, blanks = check_observations(table, checked_for | new, frequency, context.now())
    if may_be_totals:
        refuse_running_totals(posted, checked_for)

    def plan(connection: Connection) -> batches.Plan:
        series = series_store.find_any(
            connection, "id", [member.id for member in (checked_for | new).values()]
        )
        if _shapes(series) != _shapes(checked_for):
            raise Busy("A series changed while this batch was being read. Send it again.")
        for key in cases_store.fed_by_cases(connection, series):
            raise Conflict(
                f"{quoted(series[key].id)} is counted from case lists, and a series is fed by counts or by "
                "cases, not both. Send a case list, or use another series. POST /cases takes one."
            )
        refuse_counts(series.values())
        check_groups(connection, create)
        planned = _plan(connection, table, posted, series, new, people or {})
        planned.warnings.extend(blanks_over_counts(connection, blanks, posted, series))
        return planned

    content = batches.fingerprint(table, frequency, *sorted((people or {}).items()))
    return batches.apply(context, "observations", content, idempotency_key, plan, dry_run)


def _shapes(series: Mapping[int, Series]) -> dict[int, object]:
    return {key: (member.calendar, member.measure, member.time_zone) for key, member in series.items()}


def _plan(
    connection: Connection,
    table: pd.DataFrame,
    posted: pd.DataFrame,
    existing: dict[int, Series],
    create: dict[int, Series],
    people: Mapping[str, int],
) -> batches.Plan:
    series, effects = existing | create, []
    given = {key: people[member.id] for key, member in series.items() if member.id in people}
    repopulates = any(series[key].population != number for key, number in given.items())
    series |= {key: replace(series[key], population=number) for key, number in given.items()}
    # Each calendar numbers its periods differently, so each is looked up on its own.
    for calendar in dict.fromkeys(member.calendar for member in series.values()):
        new = posted[
            posted["series"].isin([key for key, member in series.items() if member.calendar == calendar])
        ]
        if len(new):
            effects.append(effect_of(connection, new, calendar, series))

    def write(batch: int) -> None:
        keys = {key: key for key in existing} | create_all(connection, create, batch)
        observations.add(connection, posted.assign(series=posted["series"].map(keys), batch=batch))
        populations.add(connection, {keys[key]: number for key, number in given.items()}, batch)
        if posted["timed"].any():
            observations.bring_back_repeats(connection, existing, batch)

    def repeat(batch: BatchRow) -> None:
        """Rows with no `reported` are confirmed as of now, so no report from before now may displace them."""
        first_posted = microseconds(batch.posted_at)
        again = posted[~posted["timed"] & (posted["reported"] > first_posted)]
        # Rows left by the previous repeat can be deleted, unless they outrank another report.
        times = (effect.versions.loc[effect.versions["batch"] == batch.key, "reported"] for effect in effects)
        needed = max([first_posted, *chain.from_iterable(times)])
        observations.delete_confirmations(connection, existing, batch.key, needed)
        observations.add(connection, again.assign(batch=batch.key))

    inserted, revised = sum(effect.inserted for effect in effects), sum(effect.revised for effect in effects)
    days = [day for effect in effects for day in effect.days]
    return batches.Plan(
        inserted,
        revised,
        len(table) - inserted - revised,
        [warning for effect in effects for warning in effect.warnings],
        {member.group for member in series.values()},
        ALL_DATA if repopulates else Reach(counts_from=min(days, default=None)),
        batches.about((member.id for member in series.values()), days),
        write,
        table,
        [member.id for member in create.values()],
        changes_more=repopulates,
        newest_batch=max((effect.outranked_batch for effect in effects), default=0),
        repeat=repeat,
        revisions=lambda: chain.from_iterable(revision_rows(effect.revisions, series) for effect in effects),
    )
