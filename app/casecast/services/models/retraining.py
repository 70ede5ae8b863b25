"""Automatic training: after a change that a model could learn from, and at a bounded rate."""

import logging
from datetime import datetime, timedelta

from sqlalchemy import Connection

from casecast.domain.errors import Busy
from casecast.forecasting.model import fewest_points
from casecast.series_math.panel import Panel
from casecast.services.context import Context
from casecast.services.history import recent_history, stored_history
from casecast.services.models import data_summary
from casecast.services.models.training_queue import recipe_fault, standing_recipe
from casecast.storage import groups, jobs, observations, registry
from casecast.storage import series as series_store
from casecast.storage.jobs import JobRow

logger = logging.getLogger(__name__)

RETRY_AFTER = timedelta(minutes=10)
_LONGEST_WAIT = timedelta(minutes=10)  # for a feed that never pauses
_PROMPT_IN_A_DAY = 6  # enough for someone who is loading and mending a group's files
_PAUSE = timedelta(hours=4)  # between any further ones


def queue_due_training(context: Context) -> None:
    """Considers each group whose data have changed, once its feed has paused."""
    if not context.settings.auto_train:
        return
    now = context.now()
    times = now - timedelta(seconds=context.settings.retrain_quiet_seconds), now - _LONGEST_WAIT
    with context.db.connected() as connection:
        due = groups.due_for_training(connection, *times)
    for group in due:
        try:
            _consider(context, group)
        except Busy:
            raise
        except Exception:  # one group's trouble must not stop the others' training
            logger.exception("Training could not be queued", extra={"group": group})
            with context.db.writing() as connection:
                groups.set_due(connection, group, now + RETRY_AFTER)


def retry_later(connection: Connection, job: JobRow, now: datetime) -> None:
    """For a failure that may pass. If the training was automatic, nobody is there to ask again."""
    if "automatic" in job.request:
        groups.set_due(connection, job.group_id, now + RETRY_AFTER)


def _consider(context: Context, group: str) -> None:
    now = context.now()
    with context.db.reading() as connection:
        revision, rests_until = str(groups.revision(connection, group)), _rests_until(connection, group, now)
        wanted = (
            rests_until is None
            and _can_be_trained(connection, group)
            and _has_more_to_learn(context, connection, group, revision)
        )
    with context.db.writing() as connection:
        if not groups.awaits_training(connection, group):
            return  # another worker was quicker
        if wanted:
            jobs.enqueue(connection, "train", group, {"automatic": "new_data"}, now)
        unseen = not wanted and groups.revision(connection, group) != revision
        groups.set_due(connection, group, rests_until or (now if unseen else None))


def _rests_until(connection: Connection, group: str, now: datetime) -> datetime | None:
    recent = jobs.since(connection, "train", group, now - timedelta(days=1))
    queued = [job.created_at for job in recent if "automatic" in job.request]
    if len(queued) < _PROMPT_IN_A_DAY or max(queued) + _PAUSE <= now:
        return None
    return max(queued) + _PAUSE


def _can_be_trained(connection: Connection, group: str) -> bool:
    if (calendar := series_store.group_calendar(connection, group)) is None:
        return False
    if recipe_fault(recipe := standing_recipe(connection, group)):
        return True  # so that a failed job says what is wrong
    return observations.most_periods(connection, group) >= fewest_points(recipe, calendar)


def _has_more_to_learn(context: Context, connection: Connection, group: str, revision: str) -> bool:
    model = registry.active(connection, group)
    if model is not None and groups.is_pinned(connection, group):
        model = registry.rows.newest(connection, 1, group_id=group)[0]
    if model is None or "data_summary" not in model.details:
        return True
    panel = _training_panel(context, connection, group, revision)
    return data_summary.differ(model.details["data_summary"], data_summary.of(panel))


def _training_panel(context: Context, connection: Connection, group: str, revision: str) -> Panel:
    """For most groups, the worker has the recent years in memory for alerts, and they are all there is."""
    panel = recent_history.load(connection, group, revision, context.memo).panel
    years = stored_history.FORECAST_YEARS[panel.calendar.frequency]
    is_whole = panel.length < (years - 1) * panel.calendar.year
    return panel if is_whole else stored_history.load(connection, group).panel
