"""The route for many series at a glance."""

from datetime import date
from typing import Literal

from fastapi import Response
from pydantic import Field

from casecast.api.guard import READ, Ctx, guarded_router
from casecast.api.paging import Paging
from casecast.api.routes.alerts import Severity, Urgency
from casecast.api.routes.series import Filter, SeriesOut, described
from casecast.api.schemas import Output, Page, example, json_response
from casecast.api.situation_schemas import Trend
from casecast.domain.alert_episodes import Basis, Status
from casecast.services.analyses import overview

router = guarded_router("Series")


class TrendInBrief(Trend):
    direction: Literal["rising", "steady", "falling"] = Field(
        description="`category` in three steps: `likely_growing` is rising, and `likely_declining` falling."
    )
    change: float = Field(description="The growth over `periods`. 0.25 is a rise of 25%.")
    periods: int = Field(description="7 for days, and otherwise 1.")


class ActiveAlert(Output):
    id: str
    rule: str
    status: Status
    basis: Basis
    notify: bool
    severity: Severity | None
    urgency: Urgency


class SoFar(Output):
    period_start: date
    cases: float


class Glance(SeriesOut):
    model_config = example(
        id="flu-al",
        frequency="weekly",
        last_observed="2025-01-05",
        periods_behind=0,
        stale=False,
        recent=[250, 310, 380, 412],
        trend={
            "growth_rate": 0.15,
            "category": "growing",
            "direction": "rising",
            "change": 0.1618,
            "periods": 1,
        },
        alerts=[{"id": "3d8f52be", "rule": "p75", "status": "open", "basis": "forecast", "notify": True}],
    )

    last_observed: date | None = Field(description="The first day of the newest complete period.")
    periods_behind: int | None = Field(description="Periods that have ended since.")
    stale: bool = Field(description="Further behind than reports usually are.")
    recent: list[float | None] = Field(description="The periods up to `last_observed`, oldest first.")
    so_far: SoFar | None = Field(description="The newest period, if it is not yet complete.")
    trend: TrendInBrief | None = Field(description="As in a forecast.")
    alerts: list[ActiveAlert] = Field(description="Open or acknowledged. GET /alerts has their evidence.")


@router.get("/overview", openapi_extra=READ, response_model=Page[Glance])
def get_overview(context: Ctx, wanted: Filter, paging: Paging) -> Response:
    """Series with their newest counts, trend, freshness and active alerts, in order of id."""
    with context.db.reading() as connection:
        page = paging.cut(wanted.find(connection).items(), lambda pair: pair[1].id)
        glances = overview.glances(context, connection, dict(page["rows"]))
    rows = [described(series) | glances[key] for key, series in page["rows"]]
    for row in rows:
        del row["calendar"]
    return json_response(page | {"rows": rows})
