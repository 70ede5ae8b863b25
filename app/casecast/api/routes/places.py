"""Routes that set a group's places side by side: the map, and the report."""

from datetime import date
from typing import Annotated, Any

from fastapi import Query, Response
from fastapi.responses import HTMLResponse
from pydantic import Field

from casecast.api.guard import READ, REMEMBERED, Ctx, guarded_router
from casecast.api.paging import Paging
from casecast.api.routes.forecasts import caching
from casecast.api.schemas import NoticeOut, Output, Page, example, json_response
from casecast.replies.places.layers import Show
from casecast.services.analyses import places
from casecast.storage import locations

router = guarded_router("Places")

Disease = Annotated[str | None, Query(description="Only its series, in a group that has several diseases.")]


class MapOut(Output):
    model_config = example(group="flu-us", series=52)

    group: str
    series: int = Field(description="How many of them lie at a place with a shape.")


class OutlinesOut(Output):
    model_config = example(width=2000, height=1200, insets=[], paths=[["01", "M1310 720l130-9 41 187z"]])

    width: int
    height: int
    insets: list[list[int]] = Field(description="Frames around far-off places: x, y, width and height.")
    paths: list[list[str]] = Field(
        description="Each location with its SVG path, in drawing order. Fill even-odd."
    )


class Shade(Output):
    label: str
    colour: str


class MapRow(Output):
    series: str
    location: str
    name: str
    shade: int | None = Field(description="Its position in the legend, from 0. Null if it is missing.")
    value: float | None = Field(description="What ranks it within its shade.")
    text: str = Field(description="The figure in words, or why it is missing.")


class LayerOut(Output):
    model_config = example(
        title="Cases per 100,000 in the week of 5 to 11 January 2025",
        period_start="2025-01-05",
        legend=[{"label": "Under 10", "colour": "#fff3d6"}],
        rows=[
            {
                "series": "flu-al",
                "location": "01",
                "name": "Alabama",
                "shade": 0,
                "value": 8.065,
                "text": "8.07",
            }
        ],
        warnings=[],
    )

    title: str
    period_start: date
    legend: list[Shade]
    rows: list[MapRow] = Field(description="The highest first, and the missing last.")
    warnings: list[NoticeOut] = Field(description="Says if any of its forecasts is a stand-in for a model's.")


@router.get("/maps", openapi_extra=READ, response_model=Page[MapOut])
def list_maps(context: Ctx, paging: Paging) -> Any:
    """The groups whose places have shapes, in order of id."""
    with context.db.reading() as connection:
        found = locations.shaped_groups(connection)
    return paging.cut(
        (MapOut(group=group, series=count) for group, count in found.items()), lambda row: row.group
    )


@router.get("/maps/{group}/outlines", openapi_extra=READ | REMEMBERED, response_model=OutlinesOut)
def get_outlines(context: Ctx, group: str) -> Response:
    """The group's places, projected and ready to draw."""
    return json_response(places.outlines_of(context, group))


@router.get("/maps/{group}", openapi_extra=READ | REMEMBERED, response_model=LayerOut)
def get_map(
    context: Ctx,
    group: str,
    show: Show = "rate",
    horizon: Annotated[
        int, Query(ge=0, le=366, description="Periods after the newest that most places have reported.")
    ] = 0,
    disease: Disease = None,
) -> Response:
    """A colour and a figure for each of the group's series, now or as forecast."""
    layer = places.layer(context, group, disease, show, horizon)
    return json_response(layer, caching([layer]))


@router.get(
    "/report",
    openapi_extra=READ,
    response_class=HTMLResponse,
    responses={200: {"content": {"text/html": {"example": "<!doctype html>…"}}}},
)
def get_report(context: Ctx, group: str, disease: Disease = None) -> str:
    """The group's situation report: one HTML file, to print or to mail."""
    return places.report_page(context, group, disease)
