"""The training job: fit, backtest, write the model's file, and add its registry row."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from sqlalchemy import Connection

from app.domain.errors import CasecastError
from app.domain.recipes import Recipe
from app.forecasting.backtest import Backtest, rolling_folds, run_backtest
from app.forecasting.forecaster import SEED
from app.forecasting.model import Model, fittable, train
from app.forecasting.panel import Panel
from app.forecasting.scores import summarise
from app.services import alert_rules, stored_history
from app.services.activation import make_active
from app.services.jobs import RunningJob
from app.services.training_queue import standing_recipe
from app.storage import groups, model_files, records, registry, tables
from app.storage.records import Record


@dataclass(frozen=True)
class Verdict:
    activate: bool
    reason: str


def run_training(job: RunningJob) -> None:
    context = job.context
    with context.db.reading() as connection:
        revision, active = groups.revision(connection, job.group), registry.active(connection, job.group)
        standing = standing_recipe(connection, job.group)
        asked = Recipe(**job.request["recipe"]) if "recipe" in job.request else standing
        contest = active is not None and job.request.get("activate") == "if_better"
        panel = stored_history.load(connection, job.group).panel
        names = {*asked.learn_from, *(standing.learn_from if contest else [])}
        others = {name: stored_history.load(connection, name).panel for name in names}
        rules = alert_rules.rules_for(connection, panel.series)

    def related(recipe: Recipe) -> list[Panel]:
        return [others[name] for name in recipe.learn_from if others[name].length]

    recipe = fittable(asked, panel)
    model, backtest = train(recipe, panel, rules, rolling_folds(panel), related(recipe), job.progress)
    verdict = Verdict(True, "It is the group's first model, or its active recipe fitted to newer data.")
    if contest and asked != replace(standing, horizon=max(standing.horizon, asked.horizon)):
        verdict = _compare(backtest, standing, panel, related(standing))
    record = _record(asked, model, backtest, panel) | _save(job, model)
    with job.finishing() as connection:
        record |= {"id": job.claim.id, "group_id": job.group, "active": False, "created_at": context.now()}
        row = records.add(
            connection, tables.models, version=registry.next_version(connection, job.group), **record
        )
        verdict = _final_verdict(connection, job, active, verdict)
        if verdict.activate:
            if groups.revision(connection, job.group) == revision:
                groups.mark_trained(connection, job.group)
            make_active(
                context, connection, row, "training", pin=None if "automatic" in job.request else False
            )
        job.result.update(model={"id": row.id, "version": row.version}, activation=asdict(verdict))


def _compare(candidate: Backtest, standing: Recipe, panel: Panel, related: Sequence[Panel]) -> Verdict:
    """The active recipe is fitted afresh on the candidate's folds, so neither has seen their outcomes."""
    if candidate.observed.shape[2] < standing.horizon:
        return Verdict(False, f"Its horizon is shorter than the active model's, which is {standing.horizon}.")
    standing = fittable(standing, panel)
    rival = run_backtest(standing, panel, candidate.folds, related)
    ours = candidate.quantiles[:, :, : standing.horizon]
    if not np.isfinite(rival.quantiles).any() and np.isfinite(ours).any():
        return Verdict(True, "It could be backtested, and the active model's recipe could not.")
    observed = np.where(np.isfinite(ours[..., 0] + rival.quantiles[..., 0]), rival.observed, np.nan)
    new, old = summarise(observed, ours)["log_wis"], summarise(observed, rival.quantiles)["log_wis"]
    if new is None or old is None:
        return Verdict(False, "There is too little history to judge it beside the active model.")
    return Verdict(
        new <= old, f"On the same periods its log WIS is {new:.4f}, and the active recipe's {old:.4f}."
    )


def _final_verdict(
    connection: Connection, job: RunningJob, judged: Record | None, verdict: Verdict
) -> Verdict:
    if (asked := job.request.get("activate")) in ("always", "never"):
        return Verdict(asked == "always", f'The request said "activate": "{asked}".')
    active = registry.active(connection, job.group)
    if active is not None and (judged is None or judged.id != active.id):
        return Verdict(False, "Another model was activated while it was training.")
    replaces_active = active is not None and job.request.get("replaces") == active.id
    if "automatic" in job.request and not replaces_active and groups.is_pinned(connection, job.group):
        return Verdict(False, "The active model was chosen by hand.")
    return verdict


def _save(job: RunningJob, model: Model) -> dict[str, Any]:
    try:
        return model_files.save(job.context.settings.models_store, model, job.claim.id, job.claim.attempt)
    except OSError as error:
        raise CasecastError(
            f"The model's file could not be written: {error.strerror}. "
            "Check that the models store has room and is writable, then train again."
        ) from error


def _record(asked: Recipe, model: Model, backtest: Backtest, panel: Panel) -> dict[str, Any]:
    forecaster = model.fitted.forecaster
    data = hashlib.sha256(repr((panel.ids, panel.first_period, list(panel.readings))).encode())
    for values in (panel.cases, *(reading.values for reading in panel.readings.values())):
        data.update(values.tobytes())
    return {
        "forecaster": forecaster.name,
        "recipe": asdict(asked),
        "seed": SEED,
        "data_through": panel.calendar.start(panel.origin),
        "data_sha256": data.hexdigest(),
        "scores": _scores(backtest, panel),
        "details": {
            "choices": forecaster.choices,
            "readings": sorted(model.readings),
            "alert_skill": model.alerts.skill,
            "failures": model.fitted.failures,
            "backtest_failures": backtest.failures[:100],
        },
    }


def _scores(backtest: Backtest, panel: Panel) -> dict[str, Any]:
    horizon = backtest.observed.shape[2]
    observed = np.where(np.isfinite(backtest.quantiles[..., 0]), backtest.observed, np.nan)
    naive = run_backtest(Recipe("naive", horizon), panel, backtest.folds)
    return {
        **summarise(observed, backtest.quantiles),
        "origins": [str(panel.calendar.start(origin)) for origin in backtest.origins],
        "by_horizon": [
            {"horizon": step + 1, **summarise(observed[:, :, step], backtest.quantiles[:, :, step])}
            for step in range(horizon)
        ],
        "naive": summarise(observed, naive.quantiles),
    }
