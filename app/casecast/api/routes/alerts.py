"""Routes for alerts."""

from datetime import date, datetime
from operator import attrgetter
from typing import Annotated, Any, Literal

from fastapi import Query
from pydantic import Field

from casecast.api.forecast_schemas import ModelLabel
from casecast.api.guard import READ, WRITE, Ctx, guarded_router
from casecast.api.paging import Paging
from casecast.api.schemas import Input, NoticeOut, Output, Page, Text, example
from casecast.domain.alert_episodes import Basis, Status
from casecast.domain.errors import InvalidInput
from casecast.services.alerts import acknowledgement
from casecast.storage import alerts

router = guarded_router("Alerts")

Urgency = Annotated[
    float,
    Field(
        description="Grows with how far cases pass the threshold, in ratio and in size. 0 unless it notifies."
    ),
]

_EVIDENCE = {
    "last_observed": "2025-01-05",
    "last_cases": 140,
    "last_threshold": 152,
    "point": {
        "horizon": 1,
        "period_start": "2025-01-12",
        "median": 181,
        "threshold": 152,
        "probability": 0.81,
        "cutoff": 0.5,
    },
    "model": {"id": "7c2e4a10", "version": 3, "forecaster": "auto"},
    "batch": "b41d07c2",
    "revision": "9e107d9d",
    "warnings": [],
}


class AlertPoint(Output):
    horizon: int
    period_start: date
    median: float
    threshold: float
    probability: float
    cutoff: float


class Peak(Output):
    period_start: date
    cases: float


class AlertEvidence(Output):
    """The count is the newest that is over the threshold, or else the newest complete one."""

    last_observed: date
    last_cases: float
    complete: bool = Field(True, description="If false, it is a count so far.")
    last_threshold: float | None = Field(description="The threshold for that period.")
    peak: Peak | None = Field(None, description="The highest count since the alert opened.")
    point: AlertPoint | None = Field(description="The first that triggers, or else the likeliest.")
    model: ModelLabel | None = Field(description="Null if the series is too short to forecast.")
    batch: str | None = Field(description="That of the newest report. Null if case lists feed the series.")
    revision: str = Field(description="Of the group's data, model and rules.")
    warnings: list[NoticeOut] = Field(description="The forecast's, such as `suspicious_value`.")


class Severity(Output):
    """Of the count in the evidence, against the outbreak detector's expectation."""

    observed: float
    expected: float
    extra_cases: float
    score: float = Field(description="How unusual it is, as in GET /series/{id}/signals.")


class AlertOut(Output):
    model_config = example(
        id="3d8f52be",
        series="flu-al",
        group="flu-us",
        rule="p75",
        status="open",
        active=True,
        basis="forecast",
        notify=True,
        summary="flu-al: 140 in the week of 2025-01-05. "
        "The chance of passing the p75 threshold of 152 in the week of 2025-01-12 is 81.0%.",
        severity={"observed": 140, "expected": 118.2, "extra_cases": 21.8, "score": 1.3},
        urgency=1.3025,
        evidence=_EVIDENCE,
        opening_evidence=_EVIDENCE,
        **dict.fromkeys(("opened_at", "updated_at"), "2025-01-15T09:30:00Z"),
        **dict.fromkeys(("observed_at", "acknowledged_at", "acknowledged_by", "note")),
        **dict.fromkeys(("closed_at", "closed_because")),
    )

    id: str
    series: str
    group: str
    rule: str = Field(description="A rule's name, or `quiet_feed`.")
    status: Status
    active: bool = Field(description="It is open or acknowledged.")
    basis: Basis = Field(
        description="`observed`: cases are over the threshold. `forecast`: they are likely to pass it. "
        "`subsiding`: neither, any more. "
        "`silence`: the feed has stopped."
    )
    notify: bool = Field(description="Whether it goes to webhooks.")
    summary: str
    severity: Severity | None = Field(description="Null for a quiet feed, and with too little history.")
    urgency: Urgency
    evidence: AlertEvidence = Field(description="At the latest evaluation.")
    opening_evidence: AlertEvidence
    opened_at: datetime
    updated_at: datetime
    observed_at: datetime | None = Field(description="When a count was first seen over the threshold.")
    acknowledged_at: datetime | None
    acknowledged_by: str | None = Field(description="The key's name.")
    note: str | None
    closed_at: datetime | None
    closed_because: str | None


class Acknowledgement(Input):
    model_config = example(note="Regional team informed")

    note: Text | None = None


@router.get("/alerts", openapi_extra=READ, response_model=Page[AlertOut])
def list_alerts(
    context: Ctx,
    paging: Paging,
    active: Annotated[bool | None, Query(description="`true`: open or acknowledged.")] = None,
    status: Status | None = None,
    series: str | None = None,
    group: str | None = None,
    rule: str | None = None,
    basis: Basis | None = None,
    notify: Annotated[
        bool | None, Query(description="`true` leaves out silent rules, such as `p50`.")
    ] = None,
    sort: Annotated[
        Literal["newest", "severity"], Query(description="`severity`: active alerts, by `urgency`.")
    ] = "newest",
) -> Any:
    """Alerts and quiet-feed notices, newest first. The worker updates them seconds after any change."""
    wanted = {"series": series, "group": group, "rule": rule, "basis": basis, "notify": notify}
    if sort == "newest":
        return paging.newest(context, alerts.rows, active=active, status=status, **wanted)
    if active is False or status in ("resolved", "withdrawn"):
        raise InvalidInput("`sort=severity` ranks active alerts. Leave it out for closed ones.")
    with context.db.reading() as connection:
        found = alerts.rows.newest(connection, None, active=True, status=status, **wanted)
    rank = attrgetter("rank")
    return paging.cut(sorted(found, key=rank), rank)


@router.get("/alerts/{alert_id}", openapi_extra=READ, response_model=AlertOut)
def get_alert(context: Ctx, alert_id: str) -> Any:
    """One alert."""
    with context.db.reading() as connection:
        return acknowledgement.get(connection, alert_id)


@router.post("/alerts/{alert_id}/acknowledge", openapi_extra=WRITE, response_model=AlertOut)
def acknowledge_alert(context: Ctx, alert_id: str, body: Acknowledgement | None = None) -> Any:
    """Record that someone has seen it. It stays active until it resolves."""
    return acknowledgement.acknowledge(context, alert_id, body.note if body else None)


@router.post("/alerts/{alert_id}/unacknowledge", openapi_extra=WRITE, response_model=AlertOut)
def unacknowledge_alert(context: Ctx, alert_id: str) -> Any:
    """Take back an acknowledgement, with its note. The alert is open again."""
    return acknowledgement.take_back(context, alert_id)
