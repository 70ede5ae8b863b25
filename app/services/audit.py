"""Who changed keys, activations and rules, and who deleted what."""

from typing import Any

from sqlalchemy import Connection

from app.services.context import Context, actor
from app.storage import records, tables


def log(context: Context, connection: Connection, action: str, subject: str, **detail: Any) -> None:
    """Call it inside the transaction that makes the change."""
    entry = {"actor": actor.get(), "action": action, "subject": subject, "detail": detail}
    records.add(connection, tables.audit_log, at=context.now(), **entry)
