"""The job queue. A claim is a job's id and attempt; only the latest may change a running job."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import uuid4

import sqlalchemy as sa

from casecast.storage import tables
from casecast.storage.records import Records

UNFINISHED = ("queued", "running")


@dataclass(frozen=True)
class JobRow:
    key: int
    id: str
    kind: str
    group_id: str
    request: dict[str, Any]
    status: str
    progress: float
    attempts: int
    crashes: int
    heartbeats: int
    error: str | None
    result: dict[str, Any]
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


_table = tables.jobs
rows = Records(_table, JobRow)

# Workers poll with these, and building a query costs more than running it.
_other = _table.alias()
_IN_LINE = (_table.c.status == "queued") & ~sa.exists().where(
    _other.c.group_id == _table.c.group_id, _other.c.kind == _table.c.kind, _other.c.status == "running"
)
_KINDS_IN_LINE = sa.select(_table.c.kind).where(_IN_LINE).distinct()
_HEARTBEATS = sa.select(_table.c.id, _table.c.attempts, _table.c.heartbeats).filter_by(status="running")


@dataclass(frozen=True)
class Claim:
    id: str
    attempt: int


def enqueue(
    connection: sa.Connection, kind: str, group: str, request: dict[str, Any], now: datetime
) -> JobRow:
    fresh = {"status": "queued", "progress": 0, "attempts": 0, "crashes": 0, "heartbeats": 0, "result": {}}
    return rows.add(
        connection,
        id=str(uuid4()),
        kind=kind,
        group_id=group,
        request=request,
        created_at=now,
        **fresh,
    )


def kinds_in_line(connection: sa.Connection) -> set[str]:
    return set(connection.scalars(_KINDS_IN_LINE))


def claim(connection: sa.Connection, kind: str, now: datetime) -> Claim | None:
    """The oldest job of this kind that may start."""
    query = _table.select().filter_by(kind=kind).where(_IN_LINE).order_by(_table.c.key).limit(1)
    if (job := connection.execute(query).first()) is None:
        return None
    rows.update(connection, job.id, status="running", attempts=job.attempts + 1, started_at=now)
    return Claim(job.id, job.attempts + 1)


def update(connection: sa.Connection, claim: Claim, **values: Any) -> bool:
    """False, with nothing changed, if the job has since been cancelled or given to another worker."""
    held = _table.update().filter_by(id=claim.id, attempts=claim.attempt, status="running")
    return connection.execute(held.values(values)).rowcount == 1


def heartbeat(connection: sa.Connection, claim: Claim) -> bool:
    return update(connection, claim, heartbeats=_table.c.heartbeats + 1)


def count_crash(connection: sa.Connection, claim: Claim) -> int:
    """Records a crash and returns the job's total. Attempts ended by a clean shutdown do not count."""
    update(connection, claim, crashes=_table.c.crashes + 1)
    return connection.scalar(sa.select(_table.c.crashes).filter_by(id=claim.id)) or 0


def fail(connection: sa.Connection, claim: Claim, error: str, now: datetime) -> bool:
    return update(connection, claim, status="failed", error=error, finished_at=now)


def heartbeats(connection: sa.Connection) -> dict[Claim, int]:
    return {Claim(row.id, row.attempts): row.heartbeats for row in connection.execute(_HEARTBEATS)}


def delete_finished_before(connection: sa.Connection, moment: datetime) -> None:
    connection.execute(_table.delete().where(_table.c.finished_at < moment, _table.c.kind == "train"))


def finished_ids(connection: sa.Connection, kind: str) -> set[str]:
    query = sa.select(_table.c.id).filter_by(kind=kind).where(_table.c.finished_at.is_not(None))
    return set(connection.scalars(query))


def since(connection: sa.Connection, kind: str, group: str, moment: datetime) -> list[JobRow]:
    """The group's jobs that are unfinished, or finished after this moment."""
    recent = _table.c.finished_at.is_(None) | (_table.c.finished_at > moment)
    return rows.read(connection, _table.select().filter_by(kind=kind, group_id=group).where(recent))


def oldest_queued(connection: sa.Connection) -> dict[str, datetime]:
    """By kind, when the job at the head of the queue was created."""
    query = sa.select(_table.c.kind, sa.func.min(_table.c.created_at).label("at")).filter_by(status="queued")
    return {row.kind: row.at for row in connection.execute(query.group_by(_table.c.kind))}


def latest_training_seconds(connection: sa.Connection) -> dict[str, float]:
    """By group, how long its latest successful training took."""
    latest = sa.select(sa.func.max(_table.c.key)).filter_by(kind="train", status="succeeded")
    query = _table.select().where(_table.c.key.in_(latest.group_by(_table.c.group_id)))
    return {
        job.group_id: (job.finished_at - job.started_at).total_seconds() for job in connection.execute(query)
    }
