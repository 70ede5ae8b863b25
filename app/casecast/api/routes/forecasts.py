"""Routes for forecasts."""

from dataclasses import replace
from datetime import date
from typing import Annotated, Any, Literal

from fastapi import Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field, WithJsonSchema

from casecast.api.forecast_schemas import Forecast, Forecasts
from casecast.api.guard import READ, REMEMBERED, Ctx, guarded_router, max_bytes
from casecast.api.paging import Paging
from casecast.api.routes.series import Country, Filter, Population
from casecast.api.row_schemas import NewCounts, observation_row, reading_row
from casecast.api.schemas import Input, example, json_response
from casecast.domain.errors import InvalidInput, Notice
from casecast.domain.limits import MAX_FORECAST_BODY_BYTES, MAX_INLINE_ROWS
from casecast.domain.periods import Calendar, Frequency, Weekday
from casecast.domain.recipes import DEFAULT_FORECASTER, Recipe, permitted_horizon
from casecast.domain.series import Measure, Series
from casecast.intake.json_rows import observation_table, reading_table
from casecast.replies import exports, hub_files, inline_forecasts
from casecast.replies.aggregation import Longer
from casecast.replies.forecast_request import ForecastRequest, interval_levels
from casecast.replies.supplied_readings import supplied_readings
from casecast.services.context import Context
from casecast.services.forecasts import serving

router = guarded_router("Forecasts")

_HORIZON = "Periods to forecast. By default, as many as the model is trained for."
_START = "A date in the first period wanted. By default, the period after the last one reported."
_EXPLAIN = "Add each member's medians, and the medians with each reading at its seasonal normal."
_AGGREGATE = "Totals over longer periods, in place of the series' own."
_SAMPLES = "Add this many sample paths, each with a value for every point."
_INLINE = "history"  # the id and location of a series that comes with the request
_ONLY_WITH_HISTORY = {
    "counts",
    "frequency",
    "week_start",
    "measure",
    "population",
    "country",
    "forecaster",
    "options",
}


class ForecastIn(Input):
    """Give `series`, or `frequency` and `history`."""

    model_config = example(series="tb-changde", horizon=7, readings=[{"date": "2025-01-12", "pm10": 88}])

    series: str | None = None
    model: str | None = Field(None, description="With `series`: another model than the active one.")
    history: list[Annotated[dict[str, Any], WithJsonSchema(observation_row())]] | None = Field(
        None, max_length=MAX_INLINE_ROWS, fail_fast=True
    )
    counts: NewCounts = None
    frequency: Frequency | None = None
    week_start: Weekday = "sunday"
    measure: Measure = "count"
    population: Population | None = None
    country: Country | None = None
    forecaster: str = DEFAULT_FORECASTER
    options: dict[str, Any] = Field({})
    readings: list[Annotated[dict[str, Any], WithJsonSchema(reading_row())]] = Field(
        [], max_length=MAX_INLINE_ROWS, fail_fast=True
    )
    readings_frequency: Frequency | None = Field(
        None, description="By default the series' own, or daily if a period has several dates."
    )
    horizon: int | None = Field(None, description=_HORIZON)
    start: str | None = Field(None, description=_START)
    levels: list[float] = Field([50, 80, 95])
    explain: bool = Field(False, description=_EXPLAIN)
    aggregate: Longer | None = Field(None, description=_AGGREGATE)
    samples: int | None = Field(None, description=_SAMPLES)


async def _asked(
    horizon: Annotated[int | None, Query(description=_HORIZON)] = None,
    start: Annotated[str | None, Query(description=_START)] = None,
    levels: Annotated[str, Query(description="The intervals' coverage in percent, at most 98.")] = "50,80,95",
    explain: Annotated[bool, Query(description=_EXPLAIN)] = False,
    aggregate: Annotated[Longer | None, Query(description=_AGGREGATE)] = None,
    samples: Annotated[int | None, Query(description=_SAMPLES)] = None,
) -> ForecastRequest:
    return ForecastRequest(horizon, start, interval_levels(levels.split(",")), explain, aggregate, samples)


Asked = Annotated[ForecastRequest, Depends(_asked)]


@router.get("/forecast", openapi_extra=READ | REMEMBERED, response_model=Forecast)
def get_forecast(
    context: Ctx,
    series: str,
    asked: Asked,
    model: Annotated[str | None, Query(description="Another model than the active one.")] = None,
) -> Response:
    """A series' forecast, with intervals and alerts, from everything posted so far."""
    forecast = serving.forecast(context, series, asked, model)
    return json_response(forecast, caching([forecast]))


@router.get(
    "/forecasts",
    openapi_extra=READ | REMEMBERED,
    response_model=Forecasts,
    responses={200: {"content": {"text/csv": {}}}},
)
def list_forecasts(
    context: Ctx,
    wanted: Filter,
    asked: Asked,
    paging: Paging,
    format: Annotated[
        Literal["json", "csv", "hub"], Query(description="`csv` and `hub` are not paged.")
    ] = "json",
    target: Annotated[
        str | None, Query(description="For `hub`, such as `wk inc flu hosp`. By default, `cases`.")
    ] = None,
    reference_date: Annotated[date | None, Query(description="For `hub`: the last day of horizon 0.")] = None,
    hub_model: Annotated[
        str | None,
        Query(
            pattern="^[A-Za-z0-9_+]{1,50}-[A-Za-z0-9_+]{1,50}$",
            description="For `hub`: team-model, which names the file.",
        ),
    ] = None,
) -> Response:
    """The forecasts of many series, in order of id."""
    if format != "hub" and (target or reference_date or hub_model):
        raise InvalidInput("Only `format=hub` takes `target`, `reference_date` and `hub_model`.")
    if format == "csv" and asked.samples:
        raise InvalidInput("`format=csv` has no place for `samples`. Ask for `json` or `hub`.")
    series = serving.matching(context, wanted)
    if format == "json":
        page = paging.cut(series, lambda member: member.id)
        rows, skipped = serving.forecast_many(context, page["rows"], asked)
        return json_response({"rows": rows, "next": page["next"], "skipped": skipped}, caching(rows))
    if format == "csv":
        rows, skipped = serving.forecast_many(context, series, asked)
        name, text = "forecasts.csv", exports.tidy_csv(rows)
    else:
        hub_files.check(series, target := target or "cases")
        asked = hub_files.request_for(series[0], asked, reference_date)
        rows, skipped = _from_one_period(context, series, asked)
        name, text = hub_files.hub_file(rows, target, hub_model)
    headers = {
        "Content-Disposition": f'attachment; filename="{name}"',
        "Skipped-Series": str(len(skipped)),
    }
    return Response(text, headers=headers | caching(rows), media_type="text/csv")


@router.post("/forecast", openapi_extra=READ | max_bytes(MAX_FORECAST_BODY_BYTES), response_model=Forecast)
async def post_forecast(context: Ctx, request: Request, body: ForecastIn) -> Response:
    """A stored series' forecast under other readings, or one from a history given here. Nothing is stored."""
    asked = ForecastRequest(
        body.horizon, body.start, interval_levels(body.levels), body.explain, body.aggregate, body.samples
    )
    if body.series is not None and body.history is None:
        return json_response(await run_in_threadpool(_what_if, context, body.series, body, asked))
    arguments = await run_in_threadpool(_given_history, context, body)
    forecast = await request.app.state.inline_fits.run(
        inline_forecasts.forecast_one, *arguments, asked, context.now()
    )
    return json_response(forecast)


def _from_one_period(
    context: Context, series: list[Series], asked: ForecastRequest
) -> tuple[list[dict[str, Any]], list[dict[str, str]]]:
    """Series that are behind the others are bridged. Raises if none has a forecast."""
    rows, skipped = serving.forecast_many(context, series, asked)
    if not rows:
        raise InvalidInput(skipped[0]["detail"])
    if len(starts := {row["points"][0]["period_start"] for row in rows}) > 1:
        return serving.forecast_many(context, series, replace(asked, start=max(starts)))
    return rows, skipped


def _what_if(context: Context, series: str, body: ForecastIn, asked: ForecastRequest) -> dict[str, Any]:
    if misplaced := sorted(body.model_fields_set & _ONLY_WITH_HISTORY):
        raise InvalidInput(
            f"`{misplaced[0]}` goes with `history`. A stored series has its own: leave it out."
        )
    readings = reading_table(body.readings, _INLINE) if body.readings else None
    return serving.what_if(context, series, asked, readings, body.readings_frequency, body.model)


def _given_history(context: Context, body: ForecastIn) -> tuple[object, ...]:
    if body.history is None or body.frequency is None or body.series is not None or body.model is not None:
        raise InvalidInput("Give either `series`, or `frequency` and `history`.")
    calendar = Calendar(body.frequency, body.week_start)
    series = Series(_INLINE, calendar, _INLINE, _INLINE, body.measure, None, body.population, body.country)
    readings, notices, now = None, list[Notice](), context.now()
    if body.readings:
        table = reading_table(body.readings, _INLINE)
        readings, notices = supplied_readings(table, calendar, body.readings_frequency, now.date())
    history = inline_forecasts.given_history(
        [series], observation_table(body.history, _INLINE), now, readings, may_be_totals=not body.counts
    )
    return history, Recipe(body.forecaster, permitted_horizon(calendar, body.horizon), body.options), notices


def caching(rows: list[dict[str, Any]]) -> dict[str, str]:
    """Forbids caching while a model's file is lost, since restoring the file changes no revision."""
    lost = any(warning["code"] == "model_unavailable" for row in rows for warning in row["warnings"])
    return {"Cache-Control": "no-store"} if lost else {}
