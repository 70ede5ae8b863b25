"""Forecasts of stored series."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd
from sqlalchemy import Connection

from app.domain.errors import InvalidInput, Notice, quoted
from app.domain.periods import Frequency
from app.domain.series import Series
from app.forecasting.alignment import align_readings
from app.forecasting.model import Model
from app.forecasting.what_if import overlaid
from app.services import alert_rules, forecast_reply, history, recent_history, track_record
from app.services.context import Context
from app.services.forecast_request import ForecastRequest
from app.services.group_forecasts import GroupForecasts, Source, fallback, simpler_forecaster
from app.services.series import SeriesFilter
from app.services.supplied_readings import supplied_readings
from app.services.training_queue import queue_refit
from app.storage import archive, groups, model_files, registry
from app.storage import series as series_store
from app.storage.records import Record

logger = logging.getLogger(__name__)

_MODEL_BYTES = 5_000_000  # a generous guess at a loaded model's memory


@dataclass(frozen=True)
class StoredGroup:
    """A group as it stood at one revision."""

    id: str
    revision: str
    forecasts: GroupForecasts
    model: Record | None

    @cached_property
    def is_degraded(self) -> bool:
        """Its model's file could not be used. That may be mended with no change of revision."""
        return self.model is not None and self.forecasts.source.model is None


def stored_group(
    context: Context, connection: Connection, group: str, model_id: str | None = None
) -> StoredGroup:
    """With the group's active model, unless another is named. Raises NotFound if it has no series."""
    revision = groups.revision(connection, group)
    key = ("group", group, model_id)

    def load() -> StoredGroup:
        return _load(context, connection, group, str(revision), model_id)

    def size(own: StoredGroup) -> int:
        return own.forecasts.panel.cases.nbytes * (8 + len(own.forecasts.panel.readings)) + 50_000

    stored = context.memo.get(key, load, size, version=revision)
    if stored.is_degraded:
        context.memo.drop(key)
    return stored


def forecast(
    context: Context, series_id: str, request: ForecastRequest, model_id: str | None = None
) -> dict[str, Any]:
    stored = _group_of(context, series_id, model_id)
    reply = forecast_reply.reply(stored.forecasts, series_id, request, context.now().date())
    if model_id is None:
        issue(context, stored)
    return reply


def matching(context: Context, wanted: SeriesFilter) -> list[Series]:
    with context.db.reading() as connection:
        found = wanted.find(connection)
        if not found and wanted.group is not None:
            series_store.calendar_of(
                connection, wanted.group
            )  # a mistyped group is an error, not an empty list
        return list(found.values())


def forecast_many(
    context: Context, series: Iterable[Series], request: ForecastRequest
) -> tuple[list[dict[str, Any]], list[dict[str, str]]]:
    """The forecasts, and the series that have none, with the reason."""
    rows, skipped, by_group = [], [], defaultdict(set)
    for own in series:
        by_group[own.group].add(own.id)
    loaded = []
    for group, wanted in by_group.items():
        with context.db.reading() as connection:
            loaded.append(stored_group(context, connection, group))
        made, left = forecast_reply.replies(loaded[-1].forecasts, wanted, request, context.now().date())
        rows += made
        skipped += left
    if skipped and not rows and (request.start or request.aggregate):
        raise InvalidInput(skipped[0]["detail"])
    for stored in loaded:
        issue(context, stored)
    return sorted(rows, key=lambda row: row["series"]), skipped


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
    real, today = stored.forecasts, context.now().date()
    if readings is None:
        return forecast_reply.reply(real, series_id, request, today)
    row = real.rows[series_id]
    located = readings.assign(location=real.panel.series[row].location)
    rows, notices = supplied_readings(located, real.panel.calendar, frequency, today)
    supplied = align_readings(real.panel, rows) if real.panel.length else {}
    imagined = GroupForecasts(
        replace(real.history, panel=overlaid(real.panel, supplied)), real.source, real.rules
    )
    reply = forecast_reply.reply(imagined, series_id, request, today)
    own, named = imagined.outlook(series_id, request), {entry["name"] for entry in reply["readings_ignored"]}
    for name in rows["variable"].cat.categories.difference(named):
        values = supplied[name].values[row] if name in supplied else real.panel.cases[row, :0]
        if reason := forecast_reply.why_ignored(own, name, values):
            reply["readings_ignored"].append({"name": name, "reason": reason})
    reply["warnings"] += [{"code": notice.code, "detail": notice.detail} for notice in notices]
    return reply


def issue(context: Context, stored: StoredGroup) -> None:
    """Archives the group's forecasts, once for each revision, after the caller has had its answer."""

    def start() -> bool:
        context.later(lambda: track_record.archive_forecasts(context, stored.forecasts, stored.revision))
        return True

    if not stored.is_degraded:
        context.memo.get(("issued", stored.id), start, lambda _: 0, version=stored.revision)


def load_model(context: Context, record: Record) -> Model:
    """Raises ModelUnavailable if its file cannot be trusted."""
    folder = context.settings.models_store
    return context.memo.get(
        ("model", record.id), lambda: model_files.load(folder, record), lambda _: _MODEL_BYTES
    )


def _group_of(context: Context, series_id: str, model_id: str | None) -> StoredGroup:
    with context.db.reading() as connection:
        return stored_group(context, connection, series_store.get(connection, series_id)[1].group, model_id)


def _load(
    context: Context, connection: Connection, group: str, revision: str, model_id: str | None
) -> StoredGroup:
    record = registry.active(connection, group) if model_id is None else registry.get(connection, model_id)
    if record is not None and record.group_id != group:
        raise InvalidInput(
            f"That model is of group {quoted(record.group_id)}, not {quoted(group)}. Name another."
        )
    past = recent_history.load(connection, group, revision, context.memo)
    past = replace(past, standing=track_record.notices(connection, past))
    if record is None:
        when = "The worker will train one shortly" if context.settings.auto_train else "POST /train for one"
        detail = f"No model is active yet, so this forecast only repeats the latest count. {when}."
        source = fallback(Notice("fallback_model", detail))
    else:
        source = _source(context, connection, record, past, revision)
    forecasts = GroupForecasts(past, source, alert_rules.rules_for(connection, past.panel.series))
    return StoredGroup(group, revision, forecasts, record)


def _source(
    context: Context, connection: Connection, record: Record, past: history.History, revision: str
) -> Source:
    label = {"id": record.id, "version": record.version, "forecaster": record.forecaster}
    source = Source(label, record.recipe["horizon"])
    try:
        source = replace(source, model=load_model(context, record))
    except model_files.ModelUnavailable as error:
        problem = f"The file of model version {record.version} {error}."
        if not record.active:
            raise InvalidInput(f"{problem} Train its recipe again, or name another model.") from None
        logger.warning(problem, extra={"group": record.group_id})
        if context.settings.auto_train:
            context.later(lambda: queue_refit(context, record))
        mend = "A refit is queued." if context.settings.auto_train else "POST /train to fit it again."
        detail = f"{problem} This is its last forecast or, where the data have changed, a quick one. {mend}"
        ids = dict(zip(past.keys, past.panel.ids, strict=True))
        rows = archive.of_revision(connection, past.keys, revision)
        issued = {
            ids[row.series]: archive.unpacked(row.quantiles) for row in rows if row.model_id == record.id
        }
        return replace(source, notices=(Notice("model_unavailable", detail),), issued=issued)
    if record.forecaster != record.recipe["forecaster"]:
        return replace(source, notices=(simpler_forecaster(record.recipe["forecaster"], record.forecaster),))
    return source
