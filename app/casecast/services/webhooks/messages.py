"""Queues the news of alerts. Do so in the transaction that changes them, so that neither is stored alone."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any
from uuid import uuid4

import orjson
from sqlalchemy import Connection

from casecast.domain.alert_episodes import SERIES_GONE, Event
from casecast.storage import alerts, webhooks
from casecast.storage.alerts import AlertRow
from casecast.storage.webhooks import WebhookRow

TEST_EVENT = "webhook.test"
DIGEST_EVENT = "alerts.digest"

News = Sequence[tuple[Event, AlertRow]]


def announce(connection: Connection, news: News, now: datetime) -> None:
    """`news` is of one group."""
    messages = []
    for webhook in webhooks.rows.all(connection, gone_at=None):
        wanted = [
            (event, alert)
            for event, alert in news
            if event in webhook.events and webhook.group in (None, alert.group, alert.announced_in)
        ]
        if not webhook.digest:
            messages += [
                new_message(webhook, event, alert.described(), now, f"{alert.series}/{alert.rule}", alert.id)
                for event, alert in wanted
            ]
        elif wanted:
            messages.append(new_message(webhook, DIGEST_EVENT, _digest(wanted), now, topic=DIGEST_EVENT))
    if messages:
        connection.execute(webhooks.deliveries.insert(), messages)


def announce_deletion(connection: Connection, series_id: str, now: datetime) -> None:
    """Closes the alerts of a series that is about to be deleted."""
    active = [alert.id for alert in alerts.rows.all(connection, series=series_id, active=True)]
    closed = alerts.close(connection, active, SERIES_GONE, now)
    announce(connection, [(SERIES_GONE.event, alert) for alert in closed if alert.announced_in], now)
    webhooks.outlive_alerts(connection, series_id)


def new_message(
    webhook: WebhookRow,
    event: str,
    data: object,
    now: datetime,
    topic: str | None = None,
    alert: str | None = None,
) -> dict[str, Any]:
    return {
        "id": f"msg_{uuid4().hex}",
        "webhook": webhook.id,
        "alert": alert,
        "topic": topic,
        "event": event,
        "body": orjson.dumps(
            {"type": event, "timestamp": now, "data": data}, option=orjson.OPT_UTC_Z
        ).decode(),
        "status": "pending",
        "attempts": [],
        "created_at": now,
        "next_attempt_at": now,
    }


def _digest(news: News) -> dict[str, Any]:
    """The most urgent first. Evidence is left out, so that news of thousands of series stays small."""
    events = [
        {
            "type": event,
            "data": {name: value for name, value in alert.described().items() if "evidence" not in name},
        }
        for event, alert in sorted(news, key=lambda pair: pair[1].rank)
    ]
    return {"group": news[0][1].group, "events": events}
