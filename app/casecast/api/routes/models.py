"""Routes for the model registry."""

from dataclasses import replace
from datetime import date, datetime
from typing import Any

from pydantic import AliasPath, Field

from casecast.api.guard import READ, WRITE, Ctx, guarded_router
from casecast.api.paging import Paging
from casecast.api.routes.training import JobOut
from casecast.api.schemas import Output, Page, example
from casecast.services.alerts.rules import with_current_skill
from casecast.services.context import Context
from casecast.services.models import activation, refits
from casecast.storage import alert_rules, groups, registry
from casecast.storage.registry import ModelRow

router = guarded_router("Models")


def _from(column: str, name: str, description: str | None = None) -> Any:
    return Field(validation_alias=AliasPath(column, name), description=description)


class ModelOut(Output):
    model_config = example(
        id="7c2e4a10",
        group="flu-us",
        version=3,
        active=True,
        forecaster="auto",
        horizon=4,
        scores={"log_wis": 0.3},
    )

    id: str
    group: str = Field(validation_alias="group_id")
    version: int
    active: bool
    forecaster: str = Field(description="What was fitted: a simpler one than the recipe's, if data were few.")
    horizon: int = _from("recipe", "horizon")
    recipe: dict[str, Any]
    scores: dict[str, Any] = Field(
        description="From the rolling-origin backtest, with `naive`'s beside them."
    )
    choices: dict[str, Any] = _from("details", "choices", "The inputs, settings or orders that it chose.")
    readings: list[str] = _from("details", "readings")
    alert_skill: dict[str, Any] = _from(
        "details", "alert_skill", "A rule that has changed since is `out_of_date`."
    )
    failures: dict[str, str] = _from("details", "failures", "Series that could not be fitted, and why.")
    backtest_failures: list[str] = _from("details", "backtest_failures")
    created_at: datetime
    activated_at: datetime | None
    stands_for: int | None = Field(description="For a refit, the version that it stands for.")
    same_data: bool | None = Field(
        description="For a refit, whether that version's data were all still there."
    )
    seed: int
    data_through: date = Field(description="The first day of the newest period that it was trained on.")
    data_sha256: str
    libraries: dict[str, str]
    format_version: int
    path: str = Field(description="Its file, within the models store.")
    sha256: str


def _shown(context: Context, models: list[ModelRow]) -> list[ModelRow]:
    with context.db.reading() as connection:
        rules = alert_rules.load(connection)
        models = [
            replace(model, recipe=groups.with_shown_relatives(connection, model.recipe)) for model in models
        ]
    return [with_current_skill(model, rules) for model in models]


@router.get("/models", openapi_extra=READ, response_model=Page[ModelOut])
def list_models(context: Ctx, paging: Paging, group: str | None = None, active: bool | None = None) -> Any:
    """Models, newest first."""
    page = paging.newest(context, registry.rows, group_id=group, active=active)
    return page | {"rows": _shown(context, page["rows"])}


@router.get("/models/{model_id}", openapi_extra=READ, response_model=ModelOut)
def get_model(context: Ctx, model_id: str) -> Any:
    """One model's record."""
    with context.db.reading() as connection:
        model = registry.get(connection, model_id)
    return _shown(context, [model])[0]


@router.post("/models/{model_id}/activate", openapi_extra=WRITE, response_model=ModelOut)
def activate_model(context: Ctx, model_id: str) -> Any:
    """Serve this model, or roll back to it. Automatic retraining will not displace it."""
    return _shown(context, [activation.activate_by_hand(context, model_id)])[0]


@router.post("/models/{model_id}/release", openapi_extra=WRITE, response_model=ModelOut)
def release_model(context: Ctx, model_id: str) -> Any:
    """Let automatic retraining displace this model again."""
    return _shown(context, [activation.release(context, model_id)])[0]


@router.post("/models/{model_id}/refit", status_code=202, openapi_extra=WRITE, response_model=JobOut)
def refit_model(context: Ctx, model_id: str) -> Any:
    """Queue a refit of this model, on the data that it first saw. If it is active, so is the new one."""
    return refits.request_refit(context, model_id)
