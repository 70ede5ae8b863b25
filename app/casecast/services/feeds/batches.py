"""What all feeds share: a batch is applied whole, at most once, and can be undone."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from itertools import islice
from typing import Any
from uuid import uuid4

import pandas as pd
from sqlalchemy import Connection

from casecast.domain.errors import Conflict, InvalidInput, Notice, listed
from casecast.domain.periods import EARLIEST_DAY, day_date
from casecast.domain.series import Series
from casecast.services import audit
from casecast.services.context import Context, actor
from casecast.services.feeds import case_series, misled_forecasts
from casecast.services.feeds import series as series_service
from casecast.storage import (
    alerts,
    groups,
    locations,
    observations,
    populations,
    readings,
    removal,
    repeats,
    totals,
)
from casecast.storage import batches as batch_store
from casecast.storage import series as series_store
from casecast.storage.batches import BatchRow, IdempotencyRow
from casecast.storage.revision_log import ALL_DATA, Reach

_MOST_WARNINGS = 50
_PREVIEW_ROWS = 20
_REVISIONS_SHOWN = 1000
IDEMPOTENCY_KEY_AGE = timedelta(days=30)


@dataclass(frozen=True)
class Plan:
    """What a batch would do to the data as it stands."""

    inserted: int
    revised: int
    unchanged: int
    warnings: list[Notice]
    groups: set[str]
    reach: Reach
    about: str  # see `about`
    write: Callable[[int], None]  # given the batch's key
    preview: pd.DataFrame  # the first rows are shown in a dry run
    created_series: Sequence[str] = ()
    changes_more: bool = False  # it changes data in ways that its inserted and revised counts miss
    newest_batch: int = 0  # a post cannot repeat a batch older than this key, which may yet be undone
    repeat: Callable[[BatchRow], None] = lambda batch: None  # replaces `write` for a repeated batch
    revisions: Callable[[], Iterable[dict[str, Any]]] = list  # series, date, old and new, for a dry run

    @property
    def changes(self) -> bool:
        return bool(self.inserted or self.revised or self.created_series or self.changes_more)

    @property
    def counts(self) -> dict[str, int]:
        return {"inserted": self.inserted, "revised": self.revised, "unchanged": self.unchanged}

    def reply(self, batch_id: str | None) -> dict[str, Any]:
        created = {"created_series": list(self.created_series)} if self.created_series else {}
        warnings = [asdict(notice) for notice in capped(self.warnings)]
        return {"batch": batch_id, **self.counts, "warnings": warnings, **created}


def about(names: Iterable[str], days: Collection[int]) -> str:
    """A batch's description for people: its series or locations, and its span of dates."""
    span = [f"{day_date(min(days))} to {day_date(max(days))}"] if days else []
    return ", ".join([listed(sorted(names), 3), *span])


def fingerprint(table: pd.DataFrame, *options: object) -> str:
    """Equal for two posts of the same rows."""
    names = sorted(table.columns)
    content = pd.util.hash_pandas_object(table[names], index=False).to_numpy().tobytes()
    return hashlib.sha256(repr((names, options)).encode() + content).hexdigest()


def apply(
    context: Context,
    kind: str,
    content: str,
    idempotency_key: str | None,
    plan: Callable[[Connection], Plan],
    dry_run: bool = False,
) -> dict[str, Any]:
    """`content` is the batch's fingerprint. The reply to a retry has `replayed`."""
    if dry_run:
        with context.db.reading() as connection:
            planned = plan(connection)
        rows = planned.preview.head(_PREVIEW_ROWS).astype(object)
        return planned.reply(None) | {
            "preview": rows.where(rows.notna(), None).to_dict("records"),
            "revisions": list(islice(planned.revisions(), _REVISIONS_SHOWN)),
        }
    with context.db.writing() as connection:
        batch_store.forget_keys_used_before(connection, context.now() - IDEMPOTENCY_KEY_AGE)
        if idempotency_key and (seen := batch_store.idempotency_keys.first(connection, id=idempotency_key)):
            return _replay(connection, seen, content, plan)
        planned = plan(connection)
        batch = None
        if not planned.changes:  # a repeat is the same batch, so one undo removes it
            same = {"kind": kind, "fingerprint": content}
            newest = batch_store.rows.newest(connection, 1, **same)
            batch = next(
                (row for row in newest if not row.undone_at and row.key >= planned.newest_batch), None
            )
        if batch is None:
            origin = {"id": str(uuid4()), "posted_by": actor.get(), "posted_at": context.now()}
            summary = {"kind": kind, "fingerprint": content, "about": planned.about, **planned.counts}
            batch = batch_store.rows.add(connection, **origin, **summary)
            planned.write(batch.key)
            if planned.reach.counts_from is not None:
                totals.recount(connection, planned.groups, planned.reach.counts_from)
            changed_at = context.now() if planned.changes else None
            groups.bump(connection, planned.groups, changed_at, planned.reach)
        else:
            planned.repeat(batch)
        reply = planned.reply(batch.id)
        if idempotency_key:
            used = IdempotencyRow(idempotency_key, content, reply, batch.id, context.now())
            batch_store.idempotency_keys.add(connection, **vars(used))
        return reply


def _replay(
    connection: Connection, seen: IdempotencyRow, content: str, plan: Callable[[Connection], Plan]
) -> dict[str, Any]:
    if seen.fingerprint != content:
        raise InvalidInput("This Idempotency-Key was used for other rows. Give each batch its own.")
    reply = seen.reply | {"replayed": True}
    with suppress(InvalidInput, Conflict):  # a retry gets its first reply, whatever a new post would get
        if plan(connection).inserted:
            detail = (
                f"This is the reply that this Idempotency-Key got at {seen.used_at:%Y-%m-%d %H:%M} UTC. "
                "Its data have been removed since, and nothing was stored now. Use a new key to store them."
            )
            reply["warnings"] = [asdict(Notice("replayed", detail)), *seen.reply["warnings"]]
    return reply


def undo(context: Context, batch_id: str) -> dict[str, Any]:
    """Returns the batch's fields, with `warnings` and `removed_series`."""
    with context.db.writing() as connection:
        batch = batch_store.rows.get(connection, "batch", batch_id)
        if batch.undone_at:
            return vars(batch) | {"warnings": [], "removed_series": []}
        forecast_from = misled_forecasts.counts_behind(connection, batch)
        touched, warnings = _delete_rows(connection, batch, context.now())
        of_counts = batch.kind in ("observations", "cases")
        reach = Reach(EARLIEST_DAY) if of_counts else Reach(readings_from=EARLIEST_DAY)
        if repopulated := populations.undo(connection, batch.key):
            touched, reach = touched | series_store.find_any(connection, "key", repopulated), ALL_DATA
        affected = {series.group for series in touched.values()}
        if of_counts:
            totals.recount(connection, affected, EARLIEST_DAY)
        bumped = groups.bump(connection, affected, context.now(), reach)
        alerts.doubt_since(connection, bumped, batch.posted_at)
        misled_forecasts.delete(connection, batch, forecast_from)
        audit.log(context, connection, "batch.undo", batch_id, kind=batch.kind)
        unfed = removal.unfed_series(connection, batch.key, touched if of_counts else ())
        removed = sorted(series.id for series in series_store.find_any(connection, "key", unfed).values())
        files = series_service.remove(connection, unfed, context.now(), undoing=True)
        for used in batch_store.idempotency_keys.all(connection, batch=batch_id):
            nameless = {name: value for name, value in used.reply.items() if name != "created_series"}
            batch_store.idempotency_keys.update(connection, used.id, reply=nameless | {"warnings": []})
        batch = batch_store.rows.update(connection, batch_id, undone_at=context.now())
    series_service.delete_model_files(context, files)
    return vars(batch) | {"warnings": warnings, "removed_series": removed}


def _delete_rows(
    connection: Connection, batch: BatchRow, now: datetime
) -> tuple[dict[int, Series], list[Notice]]:
    """Returns the series that they reached, and warnings."""
    if batch.kind == "readings":
        repeats.OF_READINGS.forget_batch(connection, batch.key)
        return series_store.find_any(connection, "location", readings.delete_batch(connection, batch.key)), []
    if batch.kind == "locations":
        return series_store.find_any(
            connection, "location", locations.delete_batch(connection, batch.key)
        ), []
    if batch.kind == "cases":
        return series_store.find_any(
            connection, "key", case_series.delete_batch(connection, batch.key, now)
        ), []
    repeats.OF_COUNTS.forget_batch(connection, batch.key)
    warnings = [
        Notice(
            "still_held",
            f"The batch of {later.posted_at:%Y-%m-%d %H:%M} UTC ({later.id}) repeats some of its "
            "counts, so they stay. Undo it too, or correct them.",
        )
        for later in observations.later_repeats(connection, batch.key)
    ]
    return series_store.find_any(
        connection, "key", observations.delete_batch(connection, batch.key)
    ), warnings


def capped(warnings: list[Notice]) -> list[Notice]:
    if len(warnings) <= _MOST_WARNINGS:
        return warnings
    return [*warnings[:_MOST_WARNINGS], Notice("more_warnings", f"{len(warnings) - _MOST_WARNINGS} more.")]
