"""A stored group with its model and rules, ready to forecast, kept in memory for one revision."""

import logging
from dataclasses import dataclass, replace
from functools import cached_property

from sqlalchemy import Connection

from app.domain.errors import InvalidInput, Notice, quoted
from app.forecasting.model import Model
from app.services import alert_rules, history, recent_history, track_record
from app.services.context import Context
from app.services.group_forecasts import GroupForecasts, Source, fallback, simpler_forecaster
from app.services.training_queue import queue_refit
from app.storage import archive, groups, model_files, registry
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


def load_model(context: Context, record: Record) -> Model:
    """Raises ModelUnavailable if its file cannot be trusted."""
    folder = context.settings.models_store
    return context.memo.get(
        ("model", record.id), lambda: model_files.load(folder, record), lambda _: _MODEL_BYTES
    )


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
