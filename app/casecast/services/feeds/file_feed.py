"""Posting files of counts and of readings."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Any

import pandas as pd

from casecast.domain.errors import InvalidInput, TooLarge, quoted
from casecast.domain.limits import MAX_NEW_SERIES
from casecast.domain.names import checked_id, id_from
from casecast.domain.series import Measure, Series, shared_time
from casecast.intake.columns import parse_distinct
from casecast.intake.files import (
    CountOptions,
    FileAccount,
    ReadingOptions,
    implied_calendar,
    measures,
    read_counts,
    read_readings,
)
from casecast.services.context import Context
from casecast.services.feeds import batches, observation_feed, reading_feed
from casecast.services.feeds.series import refuse_namesakes
from casecast.storage import series as series_store
from casecast.storage import variables


@dataclass(frozen=True)
class Creation:
    """What the series that a file creates have in common."""

    group: str | None = None
    disease: str | None = None


def post_counts(
    context: Context,
    data: bytes,
    options: CountOptions,
    creation: Creation | None,
    idempotency_key: str | None = None,
    dry_run: bool = False,
    now: datetime | None = None,
) -> dict[str, Any]:
    """`now` is in the zone that the file's times are read in."""
    now = now or context.now()
    table, account = read_counts(data, options, now)
    with account.placing_errors(roles=True):
        codes, pairs = parse_distinct(table["series"], lambda name: (name, checked_id(id_from(name))))
    ids = [series for _, series in pairs]
    with context.db.reading() as connection:
        stored = {series.id: series for series in series_store.find_any(connection, "id", ids).values()}
    if (local := shared_time(stored.values(), now)).tzinfo != now.tzinfo:  # only the file names its series
        return post_counts(context, data, options, creation, idempotency_key, dry_run, local)
    if creation:
        refuse_namesakes(stored.values(), creation.group, creation.disease)
    _check_against_stored(table, stored, options, account)
    with account.placing_errors():
        known = {name: stored[series].measure for name, series in pairs if series in stored}
        own_measures = measures(table, known, options, account)
    new = {series: name for name, series in pairs if series not in stored}
    created = _new_series(new, own_measures, options, creation, account)
    table["series"] = pd.Index(ids).take(codes)
    people = {series: account.populations[name] for name, series in pairs if name in account.populations}
    with account.placing_errors(roles=True):
        reply = observation_feed.post(
            context, table, account.frequency, idempotency_key, dry_run, created, people=people
        )
    return with_account(reply, account)


def post_readings(
    context: Context,
    data: bytes,
    options: ReadingOptions,
    idempotency_key: str | None = None,
    dry_run: bool = False,
) -> dict[str, Any]:
    with context.db.reading() as connection:
        chosen = variables.chosen(connection)
    table, account = read_readings(data, options, chosen=chosen, zone=context.now().tzinfo)
    if (zone := reading_feed.local_now(context, table).tzinfo) != context.now().tzinfo:
        table, account = read_readings(data, options, chosen=chosen, zone=zone)
    with account.placing_errors(roles=True):
        reply = reading_feed.post(context, table, implied_calendar(account), idempotency_key, dry_run)
    return with_account(reply, account)


def with_account(reply: dict[str, Any], account: FileAccount) -> dict[str, Any]:
    warnings = [asdict(notice) for notice in batches.capped(account.warnings)]
    return reply | {"file": account.model_dump(), "warnings": warnings + reply["warnings"]}


def _check_against_stored(
    table: pd.DataFrame, stored: Mapping[str, Series], options: CountOptions, account: FileAccount
) -> None:
    if account.assumes_counts and any(series.measure != "count" for series in stored.values()):
        raise InvalidInput(
            "In a series of rates, 1,234 has two readings. Give decimal=point or decimal=comma."
        )
    weekly = (series for series in stored.values() if series.calendar.frequency == "weekly")
    other = next(
        (series for series in weekly if account.week_start not in (None, series.calendar.week_start)), None
    )
    if other is None:
        return
    clash = f"The file's weeks start on {account.week_start}, but {quoted(other.id)} is {other.calendar}."
    if options.week_start or "W" in table["date"].iloc[0]:
        raise InvalidInput(f"{clash} Send it to a series with the file's weeks.")
    account.warn("other_week_start", f"{clash} Each count goes to the week that holds its date.")


def _new_series(
    names: Mapping[str, str],
    own_measures: Mapping[str, Measure],
    options: CountOptions,
    creation: Creation | None,
    account: FileAccount,
) -> list[Series]:
    """`names` has the file's name for each new id."""
    if not (ids := list(names)):
        return []
    if creation is None:
        more = f", nor {len(ids) - 1:,} more that the file names" if len(ids) > 1 else ""
        raise InvalidInput(
            f"There is no series {quoted(ids[0])}{more}. Give create=true to create series from the file, "
            "or series= to name the one that it belongs to."
        )
    if len(ids) > MAX_NEW_SERIES:
        raise TooLarge(f"A file may create {MAX_NEW_SERIES:,} series, not {len(ids):,}. Send it in parts.")
    like = Series("", implied_calendar(account), disease=creation.disease)
    return [
        replace(
            like,
            id=series,
            group=creation.group or series,
            location=series.removeprefix(options.series_prefix) or series,
            measure=own_measures.get(name) or options.measure or "count",
        )
        for series, name in names.items()
    ]
