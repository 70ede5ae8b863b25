"""Forecasts of stored series, and the work that serving them sets off: archiving, and refits."""

import logging
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from datetime import date
from functools import cache, partial
from typing import Any

import pandas as pd
from sqlalchemy import Connection

from casecast.domain.blocks import LARGEST_WHOLE, WHOLE, Block
from casecast.domain.errors import InvalidInput
from casecast.domain.periods import Frequency
from casecast.domain.series import Series
from casecast.forecasting import catalog
from casecast.replies import forecast_reply
from casecast.replies.effects import effects_reply
from casecast.replies.forecast_request import ForecastRequest
from casecast.replies.what_if import what_if_reply
from casecast.services.context import Context
from casecast.services.feeds.series import SeriesFilter
from casecast.services.forecasts import track_record
from casecast.services.forecasts.stored_groups import Served, StoredGroup, load_group, load_total
from casecast.services.models.refits import queue_refit
from casecast.storage import groups, registry
from casecast.storage import series as series_store

logger = logging.getLogger(__name__)


def ready_group(
    context: Context, connection: Connection, group: str, model_id: str | None = None, block: Block = WHOLE
) -> StoredGroup:
    """The group's modelled series."""
    load = partial(load_group, context, connection, group, model_id=model_id, block=block)
    stored = _kept(context, connection, group, ("group", group, model_id, block), load)
    if stored.is_degraded and (model := stored.model):
        logger.warning(stored.forecasts.source.notices[0].detail, extra={"group": group})
        if context.settings.auto_train and not stored.store_is_down:
            context.later(lambda: queue_refit(context, model))
    return stored


def ready_for(
    context: Context, connection: Connection, series: Iterable[Series], model_id: str | None = None
) -> Served:
    """What forecasts these series: their groups, a block at a time, and for a total, its parts' groups."""
    size_of = cache(partial(size_to_split, connection, model_id=model_id))
    together, served = defaultdict(list), Served()
    for member in series:
        if member.sum_of:
            ready = partial(ready_for, context, connection, model_id=model_id)
            load, key = partial(load_total, connection, member, ready=ready), ("total", member.id, model_id)
            served.append((_kept(context, connection, member.group, key, load), [member]))
        else:
            together[member.group, Block.of(member.id, size_of(member.group))].append(member)
    return [
        (ready_group(context, connection, group, model_id, block), members)
        for (group, block), members in together.items()
    ] + served


def size_to_split(connection: Connection, group: str, model_id: str | None) -> int:
    """The number of its series, or 0 if its model needs them all at once."""
    if (size := series_store.modelled_count(connection, group)) <= LARGEST_WHOLE:
        return size
    row = registry.active(connection, group) if model_id is None else registry.get(connection, model_id)
    return size if row is None or catalog.is_separable(row.forecaster) else 0


def _kept(
    context: Context, connection: Connection, group: str, key: Hashable, load: Callable[[str], StoredGroup]
) -> StoredGroup:
    """Keeps what `load` gives in memory, for one revision of the group."""
    revision = str(groups.revision(connection, group))

    def size(stored: StoredGroup) -> int:
        return stored.forecasts.panel.cases.nbytes * (8 + len(stored.forecasts.panel.readings)) + 50_000

    stored = context.memo.get(key, lambda: load(revision), size, version=revision)
    if stored.is_degraded:
        context.memo.drop(key)  # so that a file which is put back is seen at once
    return stored


def forecast(
    context: Context, series_id: str, request: ForecastRequest, model_id: str | None = None
) -> dict[str, Any]:
    stored = _group_of(context, series_id, model_id)
    reply = forecast_reply.reply(stored.forecasts, series_id, request, _today(context, stored, series_id))
    track_record.add_warnings(context, stored.forecasts, [reply])
    if model_id is None:
        issue(context, stored)
    return reply


def matching(context: Context, wanted: SeriesFilter) -> list[Series]:
    with context.db.reading() as connection:
        found = wanted.find(connection)
        if not found and wanted.group is not None:
            # A mistyped group is an error, not an empty list.
            series_store.calendar_of(connection, wanted.group)
        return list(found.values())


def forecast_many(
    context: Context, series: Sequence[Series], request: ForecastRequest
) -> tuple[list[dict[str, Any]], list[dict[str, str]]]:
    """The forecasts, and the series that have none, with the reason."""
    request.check_size(len(series))
    with context.db.reading() as connection:
        served = ready_for(context, connection, series)
    return forecasts_from(context, served, request)


def forecasts_from(
    context: Context, served: Served, request: ForecastRequest
) -> tuple[list[dict[str, Any]], list[dict[str, str]]]:
    rows, skipped = [], []
    for stored, members in served:
        by_today, now = defaultdict(set), context.now()
        for member in members:
            by_today[member.local(now).date()].add(member.id)
        for today, wanted in by_today.items():
            made, left = forecast_reply.replies(stored.forecasts, wanted, request, today)
            track_record.add_warnings(context, stored.forecasts, made)
            rows += made
            skipped += left
    if skipped and not rows and (request.start or request.aggregate):
        raise InvalidInput(skipped[0]["detail"])
    for stored, _ in served:
        issue(context, stored)
    return sorted(rows, key=lambda row: row["series"]), sorted(skipped, key=lambda row: row["series"])


def what_if(
    context: Context,
    series_id: str,
    request: ForecastRequest,
    readings: pd.DataFrame | None,
    frequency: Frequency | None = None,
    model_id: str | None = None,
) -> dict[str, Any]:
    """The forecast with these readings laid over the stored ones. Nothing is stored."""
    stored = _group_of(context, series_id, model_id)
    real, today = stored.forecasts, _today(context, stored, series_id)
    if readings is None:
        reply = forecast_reply.reply(real, series_id, request, today)
    else:
        _refuse_total(stored)
        reply = what_if_reply(real, series_id, request, readings, frequency, today)
    track_record.add_warnings(context, real, [reply])
    return reply


def effects(
    context: Context, series_id: str, reading: str, at: Sequence[float] | None, reference: float | None
) -> dict[str, Any]:
    _refuse_total(stored := _group_of(context, series_id, None))
    return effects_reply(stored.forecasts, series_id, reading, at, reference)


def issue(context: Context, stored: StoredGroup) -> None:
    """Archives the group's forecasts, once for each revision, after the caller has had its answer."""

    def start() -> bool:
        context.later(lambda: track_record.archive_forecasts(context, stored.forecasts, stored.revision))
        return True

    if not stored.is_degraded:
        context.memo.get(
            ("issued", stored.id, stored.forecasts.history.keys[0]),
            start,
            lambda _: 0,
            version=stored.revision,
        )


def _group_of(context: Context, series_id: str, model_id: str | None) -> StoredGroup:
    with context.db.reading() as connection:
        [(stored, _)] = ready_for(context, connection, [series_store.get(connection, series_id)[1]], model_id)
    return stored


def _today(context: Context, stored: StoredGroup, series_id: str) -> date:
    return stored.forecasts.panel.series[stored.forecasts.rows[series_id]].local(context.now()).date()


def _refuse_total(stored: StoredGroup) -> None:
    if stored.parts:
        raise InvalidInput("This series is a total, and readings act on its parts. Ask about one of those.")
