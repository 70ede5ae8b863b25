"""Routes for backtests."""

from dataclasses import replace
from typing import Annotated, Any, Self

from fastapi import Query, Response
from fastapi.responses import StreamingResponse
from pydantic import AliasPath, Field, model_validator

from casecast.api.guard import READ, WRITE, Ctx, guarded_router
from casecast.api.paging import Paging
from casecast.api.routes.training import JobOut
from casecast.api.schemas import Input, Output, Page, Text, example
from casecast.domain.recipes import DEFAULT_FORECASTER
from casecast.forecasting.evaluation.backtest import FOLDS, ORIGINS_PER_FOLD, Split
from casecast.services.analyses import backtests
from casecast.storage import groups
from casecast.storage import jobs as job_store

router = guarded_router("Analyses")

OneSeries = Annotated[str | None, Query(description="Only this series.")]

_PREDICTIONS = (
    "forecaster,series,origin,horizon,period_start,observed,0.01,...,0.99,name\n"
    "auto,flu-al,2025-01-05,1,2025-01-12,412,241,...,760,Alabama"
)


class ContenderIn(Input):
    forecaster: str
    options: dict[str, Any] = Field({})
    label: Text | None = Field(None, description="Its name in the results. By default, the forecaster's.")


class BacktestIn(Input):
    model_config = example(
        group="flu-us",
        horizon=4,
        forecasters=["auto", {"forecaster": "arima", "options": {"order": [1, 0, 0]}}],
    )

    group: str
    forecasters: list[str | ContenderIn] = Field(
        [DEFAULT_FORECASTER], min_length=1, max_length=20, description="`naive` is always added."
    )
    horizon: int | None = Field(None, description="By default 14 days, 4 weeks, 12 months or 3 years.")
    folds: int = Field(FOLDS, ge=1, le=20, description="How many times each forecaster is fitted.")
    origins_per_fold: int = Field(ORIGINS_PER_FOLD, ge=1, le=backtests.MAX_ORIGINS)
    holdout_from: str | None = Field(
        None,
        description="Instead of rolling folds: fit once on all before this period, and forecast the rest.",
    )
    learn_from: list[str] = Field([], max_length=20, description="Groups that are extra training data.")

    @model_validator(mode="after")
    def _one_kind_of_split(self) -> Self:
        if self.holdout_from is not None and self.model_fields_set & {"folds", "origins_per_fold"}:
            raise ValueError("A hold-out has one fold. Leave out `folds` and `origins_per_fold`")
        return self


class ScoresOut(Output):
    """A score that is undefined is null. Scores of one number use the median."""

    model_config = example(forecaster="auto", series=None, horizon=1, points=1248, wis=31.2, relative_wis=0.8)

    forecaster: str
    series: str | None = Field(description="Null for all.")
    horizon: int | None = Field(description="Null for all.")
    points: int
    wis: float | None = Field(description="The weighted interval score; lower is better.")
    log_wis: float | None = Field(description="The same on log(1 + cases).")
    relative_wis: float | None = Field(description="WIS over `naive`'s, on the points that both forecast.")
    relative_log_wis: float | None = Field(
        None, description="The same for `log_wis`, which decides activation."
    )
    coverage_50: float | None
    coverage_80: float | None
    coverage_95: float | None
    mae: float | None
    rmse: float | None
    mape: float | None = Field(description="As a share: 0.25 is 25%.")
    mape_zeros_left_out: int
    nrmse: float | None = Field(description="RMSE over the range of the observed values.")
    sse: float | None
    r2: float | None
    nonlinear_r: float | None = Field(description="1 - sqrt(SSE / the sum of squared observed values).")
    pearson_r: float | None


class BacktestOut(JobOut):
    model_config = example(id="7c2e4a10", kind="backtest", group="flu-us", status="succeeded", failures={})

    request: dict[str, Any]
    origins: list[list[str]] = Field(
        [],
        validation_alias=AliasPath("result", "origins"),
        description="By fold, which is fitted at its first.",
    )
    scores: list[ScoresOut] = Field(
        [],
        validation_alias=AliasPath("result", "scores"),
        description="Of all series: overall and by horizon.",
    )
    assumed_leads: dict[str, int] = Field(
        {},
        validation_alias=AliasPath("result", "assumed_leads"),
        description="Readings that run this many periods ahead today, and are assumed to have done so then.",
    )
    failures: dict[str, list[str]] = Field(
        {},
        validation_alias=AliasPath("result", "failures"),
        description="Folds and series left out, and why.",
    )


@router.post("/backtests", status_code=202, openapi_extra=WRITE, response_model=JobOut)
def start_backtest(context: Ctx, body: BacktestIn) -> Any:
    """Queue a job that scores forecasters on the same past periods. The job's id is the backtest's."""
    contenders = [
        backtests.Contender(entry, {})
        if isinstance(entry, str)
        else backtests.Contender(**entry.model_dump())
        for entry in body.forecasters
    ]
    split = Split(body.folds, body.origins_per_fold, body.holdout_from)
    return backtests.request_backtest(context, body.group, contenders, body.horizon, split, body.learn_from)


@router.get("/backtests", openapi_extra=READ, response_model=Page[JobOut])
def list_backtests(context: Ctx, paging: Paging, group: str | None = None) -> Any:
    """Backtests, newest first."""
    return paging.newest(context, job_store.rows, kind="backtest", group_id=group)


@router.get("/backtests/{backtest_id}", openapi_extra=READ, response_model=BacktestOut)
def get_backtest(context: Ctx, backtest_id: str) -> Any:
    """A backtest's status and, once it has succeeded, the scores of the whole group."""
    with context.db.reading() as connection:
        job = backtests.get(connection, backtest_id)
        return replace(job, request=groups.with_shown_relatives(connection, job.request))


@router.get("/backtests/{backtest_id}/scores", openapi_extra=READ, response_model=Page[ScoresOut])
def list_backtest_scores(context: Ctx, backtest_id: str, paging: Paging, series: OneSeries = None) -> Any:
    """Each series' scores, overall and by horizon."""

    def key(row: dict[str, Any]) -> str:
        return f"{row['series']}\0{row['forecaster']}\0{row['horizon'] or 0:03d}"

    return paging.cut(sorted(backtests.series_scores(context, backtest_id, series), key=key), key)


@router.get(
    "/backtests/{backtest_id}/predictions",
    openapi_extra=READ,
    response_class=StreamingResponse,
    responses={200: {"content": {"text/csv": {"example": _PREDICTIONS}}}},
)
def download_predictions(context: Ctx, backtest_id: str, series: OneSeries = None) -> Response:
    """Every forecast's 23 quantiles beside what was observed, as CSV."""
    headers = {"Content-Disposition": 'attachment; filename="predictions.csv"'}
    return StreamingResponse(
        backtests.predictions_csv(context, backtest_id, series), 200, headers, "text/csv"
    )


@router.delete("/backtests/{backtest_id}", status_code=204, openapi_extra=WRITE)
def delete_backtest(context: Ctx, backtest_id: str) -> None:
    """Delete a finished backtest and its results."""
    backtests.delete(context, backtest_id)
