"""Routes that describe a series' data and a model's fit."""

from typing import Annotated, Any

from fastapi import Query, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from app.api.guard import READ, REMEMBERED, Ctx, guarded_router
from app.api.schemas import Output, example
from app.forecasting.analysis.correlations import Correlations, correlate
from app.forecasting.analysis.residuals import Residuals
from app.forecasting.analysis.summary import Summary, describe
from app.services import analyses

router = guarded_router("Analyses")


class DiagnosticsOut(Output):
    model_config = example(model="7c2e4a10", forecaster="svr", series=[], importances={"trend": 0.4})

    model: str
    forecaster: str
    series: list[Residuals]
    coefficients: dict[str, Any] | None = Field(None, description="By input; for ARIMA, by series first.")
    importances: dict[str, Any] | None = Field(None, description="By input.")


@router.get("/series/{series_id}/correlations", openapi_extra=READ | REMEMBERED)
def get_correlations(
    context: Ctx,
    series_id: str,
    max_lag: Annotated[int, Query(ge=0, le=60, description="How many periods back readings are tried.")] = 8,
) -> Correlations:
    """Spearman's correlations of cases and readings, and which readings the screening keeps."""
    return correlate(analyses.series_panel(context, series_id), max_lag)


@router.get("/series/{series_id}/summary", openapi_extra=READ | REMEMBERED)
def get_summary(context: Ctx, series_id: str) -> Summary:
    """Yearly totals and rates, the seasonal profile, gaps, autocorrelations, and each reading's spread."""
    return describe(analyses.series_panel(context, series_id))


@router.get("/models/{model_id}/diagnostics", openapi_extra=READ | REMEMBERED, response_model=DiagnosticsOut)
async def get_diagnostics(
    context: Ctx,
    request: Request,
    model_id: str,
    series: Annotated[str | None, Query(description="Only this series.")] = None,
    periods: Annotated[
        int | None,
        Query(ge=1, le=analyses.MAX_PERIODS, description="How many of the newest; by default 104."),
    ] = None,
) -> Any:
    """One-step fitted values, tests of their residuals, and the model's coefficients or importances."""
    arguments = await run_in_threadpool(analyses.diagnosis_inputs, context, model_id, series, periods)
    found = await request.app.state.inline_pool.run(analyses.diagnose, *arguments)
    return {"model": model_id, "forecaster": found.forecaster, "series": found.series, **found.inputs}
