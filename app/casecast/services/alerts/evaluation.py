"""Brings a group's alerts into line with its data, model and rules, and queues the news for webhooks."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from uuid import uuid4

import numpy as np
from sqlalchemy import Connection

from casecast.domain.alert_episodes import (
    RULE_GONE,
    Ending,
    Episode,
    Event,
    ending,
    held_until,
    is_escalation,
)
from casecast.domain.alert_rules import QUIET_FEED
from casecast.domain.moments import local_time
from casecast.replies.group_forecasts import GroupForecasts
from casecast.services.alerts import findings
from casecast.services.alerts.findings import Finding
from casecast.services.context import Context
from casecast.services.forecasts import serving
from casecast.services.forecasts.stored_groups import StoredGroup
from casecast.services.webhooks import messages
from casecast.storage import alerts, groups
from casecast.storage import series as series_store
from casecast.storage.alerts import ActiveAlert, AlertRow
from casecast.storage.model_store import StoreUnavailable


@dataclass
class _Changes:
    opened: list[dict[str, Any]] = field(default_factory=list)
    updated: list[dict[str, Any]] = field(default_factory=list)
    events: list[tuple[str, Event]] = field(default_factory=list)  # by id, for alerts that stay active
    ended: dict[str, Ending] = field(default_factory=dict)


def state_of(revision: str, zones: Iterable[str | None], now: datetime) -> str:
    """A group needs evaluating when this changes. It has its series' dates, since feeds go quiet unasked."""
    return " ".join([revision, *sorted(str(local_time(now, zone).date()) for zone in set(zones))])


def evaluate(context: Context, group: str) -> None:
    now = context.now()
    with context.db.reading() as connection:
        previous, seen_batch = alerts.evaluated(connection, group)
        active = {(alert.series, alert.rule): alert for alert in alerts.active_in(connection, group)}
        members = series_store.find(connection, group_id=group)
        served = [stored for stored, _ in serving.ready_for(context, connection, members.values())]
        reports = [findings.newest_reports(connection, stored) for stored in served]
    if not served:
        return  # its last series has just gone
    changes = _Changes()
    for stored, newest in zip(served, reports, strict=True):
        its = {pair: alert for pair, alert in active.items() if alert.series in stored.forecasts.rows}
        _judge(changes, stored, its, findings.findings(stored, newest, its, seen_batch, now), now)
    batches = (stored.forecasts.history.versions["batch"].to_numpy() for stored in served)
    last_batch = int(max(batch.max(initial=0) for batch in batches))
    store_is_down = any(stored.store_is_down for stored in served)
    with context.db.writing() as connection:
        # Store the result even if newer data have arrived, or a feed that never pauses would never alert.
        if alerts.evaluated(connection, group)[0] != previous:
            return  # another worker was quicker
        if groups.revision(connection, group) is None:
            return  # it went with an undone batch
        revision = served[0].revision + " without its model" * store_is_down
        state = state_of(revision, (series.time_zone for series in members.values()), now)
        alerts.mark_evaluated(connection, group, state, last_batch)
        remaining = series_store.find(connection, group_id=group).keys() & members
        news = _apply(connection, changes, {members[key].id for key in remaining}, now)
        messages.announce(connection, news, now)
    for stored in served:
        serving.issue(context, stored)
    if store_is_down:
        raise StoreUnavailable("alerts were judged on the counts alone, and will be judged again")


def _judge(
    changes: _Changes,
    stored: StoredGroup,
    active: Mapping[tuple[str, str], ActiveAlert],
    found: Iterator[Finding],
    now: datetime,
) -> None:
    unmatched = dict(active)
    for finding in found:
        if (alert := unmatched.pop((finding.series, finding.rule), None)) is not None:
            _follow(changes, stored, alert, finding, now)
        elif finding.judgement.raised:
            changes.opened.append(_opening(stored, finding, now))
    rules, panel = {rule.name: rule for rule in stored.forecasts.rules}, stored.forecasts.panel
    for alert in unmatched.values():
        series = panel.series[stored.forecasts.rows[alert.series]]
        rule = rules.get(alert.rule)
        applies = rule is not None and rule.covers(series) and not rule.lacks_population(series)
        end = ending(_episode(alert), None) if applies or alert.rule == QUIET_FEED else RULE_GONE
        if end:
            changes.ended[alert.id] = end


def _follow(
    changes: _Changes, stored: StoredGroup, alert: ActiveAlert, finding: Finding, now: datetime
) -> None:
    judgement = finding.judgement
    # While a model's file is lost, nothing says that cases will stay under the threshold.
    trusted = not stored.is_degraded or judgement.basis == "silence"
    end = ending(_episode(alert), judgement if trusted or judgement.raised else None)
    told = _told_cases(stored.forecasts, alert, finding)
    is_worse = finding.cases_over is not None and is_escalation(told, finding.cases_over)
    # An alert that has notified goes on doing so, unless its rule is silenced.
    notify = finding.notifies or (alert.notify and finding.may_notify)
    is_news = notify and alert.announced_in is None and not end
    changes.updated.append(
        {
            "alert": alert.id,
            "doubts_seen": alert.doubts,
            "held_origin": held_until(_episode(alert), judgement),
            "observed_at": alert.observed_at or (now if is_worse else None),
            "told_cases": finding.cases_over if is_worse else told,
            "notify": notify,
            "announced_in": stored.id if is_news else alert.announced_in,
            **_current(stored, finding, alert.opened_origin, now),
        }
    )
    if end:
        changes.ended[alert.id] = end
    elif is_news:
        changes.events.append((alert.id, "alert.opened"))
    elif is_worse:
        changes.events.append((alert.id, "alert.escalated"))


def _told_cases(forecasts: GroupForecasts, alert: ActiveAlert, finding: Finding) -> float | None:
    """No more than the episode's peak, or a slipped digit would hide escalations after it was mended."""
    if alert.told_cases is None or finding.cases_over is None:
        return alert.told_cases
    return min(alert.told_cases, _peak(forecasts, finding, alert.opened_origin)["cases"])


def _episode(alert: ActiveAlert) -> Episode:
    return Episode(alert.opened_origin, alert.held_origin, alert.doubts > 0)


def _peak(forecasts: GroupForecasts, finding: Finding, opened: int) -> dict[str, Any]:
    """The highest count since the alert opened, as the data now stand."""
    panel, evidence = forecasts.panel, finding.evidence
    first = max(opened - panel.first_period, 0)
    counts = np.nan_to_num(panel.cases[forecasts.rows[finding.series], first:])
    if counts.max(initial=0) <= evidence["last_cases"]:
        return {"period_start": evidence["last_observed"], "cases": evidence["last_cases"]}
    period = panel.first_period + first + int(counts.argmax())
    return {"period_start": str(panel.calendar.start(period)), "cases": float(counts.max())}


def _current(stored: StoredGroup, finding: Finding, opened: int, now: datetime) -> dict[str, Any]:
    return {
        "group": stored.id,
        "basis": finding.judgement.basis,
        "severity": finding.severity,
        "summary": finding.summary,
        "evidence": finding.evidence | {"peak": _peak(stored.forecasts, finding, opened)},
        "updated_at": now,
    }


def _opening(stored: StoredGroup, finding: Finding, now: datetime) -> dict[str, Any]:
    current = _current(stored, finding, finding.judgement.origin, now)
    return {
        "id": str(uuid4()),
        "series": finding.series,
        "rule": finding.rule,
        "status": "open",
        "active": True,
        "opening_evidence": current["evidence"],
        "opened_at": now,
        "observed_at": now if finding.judgement.basis == "observed" else None,
        "opened_origin": finding.judgement.origin,
        "held_origin": finding.judgement.origin
        if finding.judgement.held_at is None
        else finding.judgement.held_at,
        "notify": finding.notifies,
        "announced_in": stored.id if finding.notifies else None,
        "told_cases": finding.cases_over,
        "doubts": 0,
        **current,
    }


def _apply(
    connection: Connection, changes: _Changes, members: set[str], now: datetime
) -> list[tuple[Event, AlertRow]]:
    """Returns the news for webhooks.

    `members` are the series that have neither been deleted nor left the group meanwhile.
    """
    alerts.update(connection, changes.updated)
    # What was acknowledged has grown worse, so it asks for attention again.
    unseen = {"status": "open", "acknowledged_at": None, "acknowledged_by": None}
    worse = {alert.id: alert for alert in alerts.set_on_active(connection, dict(changes.events), **unseen)}
    news = [
        (event, worse[alert]) for alert, event in changes.events if alert in worse and worse[alert].notify
    ]
    for end in dict.fromkeys(changes.ended.values()):
        ids = [alert for alert, its_end in changes.ended.items() if its_end == end]
        news += [
            (end.event, alert) for alert in alerts.close(connection, ids, end, now) if alert.announced_in
        ]
    opened = alerts.add(connection, [alert for alert in changes.opened if alert["series"] in members])
    return [*news, *(("alert.opened", alert) for alert in opened if alert.notify)]
