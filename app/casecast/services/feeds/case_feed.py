"""Posting case lists."""

import hashlib
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import Connection

from casecast.domain import reports
from casecast.domain.case_chains import with_list
from casecast.domain.case_counts import count_reports
from casecast.domain.case_history import DETAILS, NO_ID, CaseHistory, CaseList
from casecast.domain.errors import Busy, InvalidInput, Notice, listed, quoted
from casecast.domain.periods import EARLIEST_DAY, Calendar, day_texts
from casecast.domain.reports import PERIOD
from casecast.domain.series import Series
from casecast.intake.cases import CheckedList, as_posted, check_cases
from casecast.services.context import Context
from casecast.services.feeds import batches, case_checks, case_series
from casecast.services.feeds.count_notices import change_notices, revision_rows
from casecast.services.feeds.file_feed import Creation
from casecast.services.feeds.series import check_groups, create_all, refuse_namesakes
from casecast.storage import cases, observations
from casecast.storage import series as series_store
from casecast.storage.revision_log import Reach

_NEW_SERIES = 0  # a key that no stored series has, nor a new district


@dataclass(frozen=True)
class Posting:
    series: str
    since: str | None = None
    through: str | None = None
    by_district: bool = False
    corrections: bool = False


def post(
    context: Context,
    posting: Posting,
    table: pd.DataFrame,
    dropped: list[str],
    idempotency_key: str | None = None,
    dry_run: bool = False,
    create: tuple[Calendar, Creation] | None = None,
) -> dict[str, Any]:
    """`table` is as `check_cases` takes it, and `dropped` names the columns that it no longer has."""
    with context.db.reading() as connection:
        found = series_store.find(connection, id=posting.series)
        secret = cases.id_secret(connection)
    new = {}
    if create is not None:
        calendar, creation = create
        refuse_namesakes(found.values(), creation.group, creation.disease, "series=")
        group = creation.group or posting.series
        new = {_NEW_SERIES: Series(posting.series, calendar, group, posting.series, disease=creation.disease)}
    if not found and not new:
        raise InvalidInput(
            f"There is no series {quoted(posting.series)}. For a file, give create=true. "
            "PUT /series/{id} creates one too."
        )
    if not len(table) and not (posting.since and posting.through):
        raise InvalidInput("There are no rows. To say that some days had no case, give `from` and `through`.")
    [(key, series)] = (found or new).items()
    # Each series hashes with its own key, so that nobody can be followed from one disease to another.
    id_key = hashlib.blake2b(series.id.encode(), key=secret).digest()
    checked = check_cases(
        table, (posting.since, posting.through), series.calendar, id_key, series.local(context.now())
    )
    if posting.by_district and len(table) and "district" not in table:
        raise InvalidInput(
            "by_district needs each case's `district`. In a file, name it with district_column=."
        )
    if dropped:
        checked.notices.append(Notice("dropped_columns", f"Dropped, and not stored: {listed(dropped, 100)}."))

    def plan(connection: Connection) -> batches.Plan:
        if series_store.find(connection, id=series.id) != found:
            raise Busy("The series changed while this batch was being read. Send it again.")
        return _plan(connection, key, series, posting, checked, series.local(context.now()))

    # Today's `reported` moves with the clock, and a retry must be known for one all the same.
    undated = checked.rows.assign(reported=table.reindex(columns=["reported"])["reported"].astype("str"))
    content = batches.fingerprint(undated, asdict(posting), checked.occupations, checked.districts)
    return batches.apply(context, "cases", content, idempotency_key, plan, dry_run)


def _plan(
    connection: Connection, key: int, series: Series, posting: Posting, checked: CheckedList, now: datetime
) -> batches.Plan:
    before = cases.load(connection, key)
    if not before.lists:
        case_series.check_takes_cases(connection, key, series, series)
    new, rows = as_posted(checked, posting.by_district, before.lists[-1] if before.lists else None, now)
    case_checks.check_overlap(before, new, rows, bool(posting.since and posting.through))
    if not posting.corrections:
        case_checks.check_same_people(before, new, rows, bool(posting.since and posting.through))
    after = with_list(before, new, rows)
    districts, fed, created = _districts(connection, key, series, after)
    counts = count_reports(after, series, now.tzinfo, key, districts)

    def write(batch: int) -> None:
        keys = {number: number for number in fed} | create_all(connection, created, batch)
        cases.add(connection, keys[key], after, batch)
        if series.withheld is None:
            series_store.set_fields(connection, [keys[key]], withheld="report_times")
        stored_as = {position: keys[number] for position, number in districts.items()}
        case_series.store_counts(
            connection, keys[key], stored_as, counts.assign(series=counts["series"].map(keys))
        )

    current = reports.current(counts)
    shown = [*PERIOD, "cases", "complete"]
    stored = reports.current(reports.versions(observations.load(connection, fed), series.calendar))
    changed = current.merge(stored[shown], how="left_anti", on=shown)
    old_counts = stored[PERIOD].assign(cases_before=stored["cases"])
    source_counts = current[current["series"] == key]
    inserted, revised = _differences(before.current, after.current)
    return batches.Plan(
        inserted,
        revised,
        max(len(rows) - inserted - (0 if new.replaces else revised), 0),
        [
            *checked.notices,
            *case_checks.outranked(before, rows),
            *case_checks.left_out(before, new, rows),
            *case_checks.unpublished_districts(series, created.values()),
            *case_checks.too_few_to_show(series, case_series.has_few_cases(counts, key)),
            *change_notices(source_counts, changed[changed["series"] == key], {key: series}),
        ],
        {member.group for member in (fed | created).values()},
        Reach(counts_from=EARLIEST_DAY),  # all is counted again
        _about(series, new),
        write,
        _preview(source_counts, series, new),
        [member.id for member in created.values()],
        changes_more=not changed.empty,
        newest_batch=new.batch - 1,
        revisions=lambda: revision_rows(changed.merge(old_counts, on=PERIOD), fed),
    )


def _districts(
    connection: Connection, key: int, source: Series, history: CaseHistory
) -> tuple[dict[int, int], dict[int, Series], dict[int, Series]]:
    """Each district's series key, the stored series that are fed, and new series under temporary keys."""
    wanted = case_series.wanted_districts(source, history)
    stored = series_store.find_any(connection, "id", [district.id for district in wanted.values()])
    for number in stored.keys() - cases.districts_of(connection, key):
        case_series.check_takes_cases(connection, number, stored[number], source)
    keys = {district.id: number for number, district in stored.items()}
    districts = {position: keys.get(district.id, -1 - position) for position, district in wanted.items()}
    created = {number: wanted[position] for position, number in districts.items() if number < 0}
    created, stored = (
        ({key: source} | created, stored) if key == _NEW_SERIES else (created, {key: source} | stored)
    )
    check_groups(connection, created.values())
    return districts, stored, created


def _differences(before: pd.DataFrame, after: pd.DataFrame) -> tuple[int, int]:
    """How many cases are new, and how many have changed or gone."""

    def details_by_case(rows: pd.DataFrame) -> pd.Series:
        details = rows[DETAILS].assign(reported=rows["reported"].where(rows["timed"], 0))
        digests = pd.util.hash_pandas_object(details, index=False).astype(np.int64)
        # Without an id, a case is its details, and its place among those that share them.
        names = rows["id"].where(rows["id"] != NO_ID, digests + digests.groupby(digests).cumcount())
        return digests.set_axis(names)

    old, new = details_by_case(before), details_by_case(after)
    kept = old.index.intersection(new.index)
    return len(new) - len(kept), len(old) - int((old[kept] == new[kept]).sum())


def _about(series: Series, new: CaseList) -> str:
    """The batch's description, widened to whole periods so that it does not reveal the dates of cases."""
    days = series.calendar.days_covered(*series.calendar.periods([new.first_day, new.last_day]))
    return batches.about([series.id], days if new.first_day <= new.last_day else [])


def _preview(counts: pd.DataFrame, series: Series, new: CaseList) -> pd.DataFrame:
    counts = counts[counts["period"].between(*series.calendar.periods([new.first_day, new.last_day]))]
    dates = day_texts(series.calendar.first_days(counts["period"]))
    return pd.DataFrame({"series": series.id, "date": dates, "cases": counts["cases"].to_numpy()})
