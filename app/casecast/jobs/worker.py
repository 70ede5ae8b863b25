"""Claims jobs, keeps them alive, and takes over those of workers that have died."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.process import BaseProcess

from sqlalchemy import Connection

from casecast.domain.errors import Busy
from casecast.jobs.chores import CHORES
from casecast.jobs.handlers import HANDLERS
from casecast.jobs.job_process import run_job
from casecast.jobs.processes import FORKED
from casecast.logs import log_outage
from casecast.services.context import Context, actor
from casecast.services.models.retraining import retry_later
from casecast.storage import jobs
from casecast.storage.database import DatabaseUnavailable
from casecast.storage.jobs import Claim

logger = logging.getLogger(__name__)

MOST_ATTEMPTS = 3
_POLL_SECONDS = 0.1
_IDLE_POLL_SECONDS = 0.5
_IDLE_AFTER_SECONDS = 10
_BEAT_SECONDS = 1


@dataclass(frozen=True)
class _Child:
    claim: Claim
    process: BaseProcess
    started: float


class Worker:
    def __init__(self, context: Context, on_beat: Callable[[], object] = lambda: None) -> None:
        self.context, self.on_beat = context, on_beat
        self.stopping = threading.Event()
        self._children: dict[str, _Child] = {}  # by kind of job
        self._silences: Counter[tuple[Claim, int]] = Counter()
        self._last_busy = time.monotonic()

    def run(self) -> None:
        """Runs until `stopping` is set. Jobs under way are then put back in the queue."""
        for chore, seconds in CHORES.items():
            threading.Thread(target=self._repeat, args=(chore, seconds), daemon=True).start()
        next_beat = 0.0
        while not self.stopping.wait(self._pause()):
            try:
                self._collect_finished()
                self._start_queued()
                if time.monotonic() >= next_beat:
                    self._beat()
                    next_beat = time.monotonic() + _BEAT_SECONDS
            except DatabaseUnavailable as error:
                log_outage(error)
                self.stopping.wait(1)
        self._hand_back()

    def _pause(self) -> float:
        """Jobs come in bursts, so the queue is read often only for a while after one."""
        if self._children:
            self._last_busy = time.monotonic()
        idle = time.monotonic() - self._last_busy > _IDLE_AFTER_SECONDS
        return _IDLE_POLL_SECONDS if idle else _POLL_SECONDS

    def _repeat(self, chore: Callable[[Context], object], seconds: float) -> None:
        actor.set("worker")
        while True:
            pause = seconds
            try:
                chore(self.context)
            except Busy as error:
                log_outage(error)
                pause = 5
            except Exception:
                logger.exception("A chore failed", extra={"chore": chore.__name__})
                pause = 5
            if self.stopping.wait(pause):
                return

    def _start_queued(self) -> None:
        with self.context.db.reading() as connection:
            kinds = jobs.kinds_in_line(connection) & HANDLERS.keys() - self._children.keys()
        for kind in kinds:
            with self.context.db.writing() as connection:
                claim = jobs.claim(connection, kind, self.context.now())
            if claim is not None:
                process = FORKED.Process(target=run_job, args=(self.context.settings, claim))
                process.start()
                self._children[kind] = _Child(claim, process, time.monotonic())
                logger.info("Job started", extra={"job": claim.id, "kind": kind, "attempt": claim.attempt})

    def _collect_finished(self) -> None:
        limit = self.context.settings.job_time_limit_seconds
        for kind, child in list(self._children.items()):
            overdue = time.monotonic() - child.started > limit
            if child.process.is_alive() and not overdue:
                continue
            child.process.kill()  # before taking the write lock, which it may hold
            child.process.join()
            with self.context.db.writing() as connection:
                if overdue:
                    setting = "CASECAST_JOB_TIME_LIMIT_SECONDS"
                    error = f"It ran past the limit of {limit:g} s ({setting})."
                    jobs.fail(connection, child.claim, error, self.context.now())
                else:
                    code = child.process.exitcode or 0
                    ending = f"was killed by signal {-code}" if code < 0 else f"ended with code {code}"
                    self._retry(connection, child.claim, f"its process {ending}")
            del self._children[kind]
            logger.info("Job ended", extra={"job": child.claim.id})

    def _beat(self) -> None:
        """Sends our jobs' heartbeats, and retries the jobs of workers that have gone silent.

        Silence is counted in this worker's beats, not in seconds, so clocks need not agree, and a long write
        that blocks every worker makes none of them look dead.
        """
        with self.context.db.reading() as connection:
            running = jobs.heartbeats(connection)
        for child in self._children.values():
            if child.claim not in running:  # finished, cancelled or taken over
                child.process.kill()
        self._silences = Counter({state: self._silences[state] + 1 for state in running.items()})
        if running:
            with self.context.db.writing() as connection:
                for child in self._children.values():
                    jobs.heartbeat(connection, child.claim)
                for state in jobs.heartbeats(connection).items():
                    if self._silences[state] > self.context.settings.job_lease_seconds / _BEAT_SECONDS:
                        self._retry(connection, state[0], "its worker stopped answering")
        self.on_beat()

    def _retry(self, connection: Connection, claim: Claim, cause: str) -> None:
        """Does nothing to a job that has finished."""
        if jobs.count_crash(connection, claim) < MOST_ATTEMPTS:
            jobs.update(connection, claim, status="queued", progress=0)
        else:
            advice = "Unless someone killed it each time, it may need more memory than the worker has."
            error = f"It was tried {MOST_ATTEMPTS} times; the last time, {cause}. {advice}"
            if jobs.fail(connection, claim, error, self.context.now()):
                retry_later(connection, jobs.rows.get(connection, "job", claim.id), self.context.now())

    def _hand_back(self) -> None:
        for child in self._children.values():
            child.process.kill()
        for child in self._children.values():
            with self.context.db.writing() as connection:
                jobs.update(connection, child.claim, status="queued", progress=0)
