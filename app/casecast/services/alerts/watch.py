"""Decides when each group's alerts are evaluated."""

import logging
import time
from dataclasses import dataclass

from casecast.domain.moments import quarter_hour
from casecast.services.alerts.evaluation import evaluate, state_of
from casecast.services.context import Context
from casecast.storage import alerts, changes, groups

logger = logging.getLogger(__name__)

_SETTLING_SECONDS = 1.5  # a feed script posts cases and readings in several calls
_LONGEST_WAIT_SECONDS = 30
_RETRY_SECONDS = 60


@dataclass
class _Waiting:
    state: str
    since: float
    due: float


class AlertWatch:
    """Only the timing is kept in memory. What is left to do is known from the database."""

    def __init__(self) -> None:
        self._waiting: dict[str, _Waiting] = {}
        self._seen: tuple[str, int] | None = None

    def evaluate_changed_groups(self, context: Context) -> None:
        self._notice_changes(context)
        for group, waiting in list(self._waiting.items()):
            if time.monotonic() < waiting.due:
                continue
            try:
                evaluate(context, group)
                del self._waiting[group]
            except Exception:  # one group's trouble must not silence the others
                logger.exception("Alerts could not be evaluated", extra={"group": group})
                waiting.due = time.monotonic() + _RETRY_SECONDS
            self._seen = None

    def _notice_changes(self, context: Context) -> None:
        moment, now = context.now(), time.monotonic()
        with context.db.reading() as connection:
            if (latest := (changes.latest(connection), quarter_hour(moment))) == self._seen:
                return
            revisions, evaluated = groups.revisions(connection), alerts.evaluated_states(connection)
            zones = groups.time_zones(connection)
        before, self._waiting, self._seen = self._waiting, {}, latest
        for group, revision in revisions.items():
            if (state := state_of(revision, zones[group], moment)) != evaluated.get(group):
                waiting = before.get(group) or _Waiting("", now, now)
                if waiting.state != state:
                    due = min(now + _SETTLING_SECONDS, waiting.since + _LONGEST_WAIT_SECONDS)
                    waiting = _Waiting(state, waiting.since, due)
                self._waiting[group] = waiting
