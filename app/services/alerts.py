"""Alerts as users see them."""

from typing import Any

from sqlalchemy import Connection

from app.domain.errors import Conflict
from app.services.context import Context, actor
from app.storage import alerts, records
from app.storage.records import Record

_BOOKKEEPING = ("key", "opened_origin", "held_origin", "doubts")


def described(alert: Record) -> dict[str, Any]:
    return {str(name): value for name, value in alert._asdict().items() if name not in _BOOKKEEPING}


def get(connection: Connection, alert_id: str) -> Record:
    return records.get(connection, alerts.table, "alert", alert_id)


def acknowledge(context: Context, alert_id: str, note: str | None) -> Record:
    """The first acknowledgement stands."""
    with context.db.writing() as connection:
        alert = get(connection, alert_id)
        if not alert.active:
            raise Conflict(f"The alert is already {alert.status}, so there is nothing to acknowledge.")
        if alert.acknowledged_at:
            return alert
        seen = {"acknowledged_at": context.now(), "acknowledged_by": actor.get(), "note": note}
        return records.update(connection, alerts.table, alert_id, status="acknowledged", **seen)
