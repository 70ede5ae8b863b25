"""The training job: fit a recipe to a group's data as they are now, and decide whether the model serves."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sqlalchemy import Connection

from casecast.domain.recipes import Recipe
from casecast.forecasting.evaluation.backtest import Backtest, run_backtest
from casecast.forecasting.evaluation.scores import summarise
from casecast.forecasting.model import fittable
from casecast.series_math.panel import Panel
from casecast.services.history import stored_history
from casecast.services.jobs import RunningJob
from casecast.services.models.refits import run_refit
from casecast.services.models.registration import Verdict, fit_and_save, register
from casecast.services.models.retraining import retry_later
from casecast.services.models.training_queue import recipe_fault, standing_recipe
from casecast.storage import alert_rules, batches, groups, jobs, registry
from casecast.storage.model_store import StoreUnavailable
from casecast.storage.registry import ModelRow


def run_training(job: RunningJob) -> None:
    if "replaces" in job.request:
        run_refit(job)
        return
    try:
        _train(job)
    except StoreUnavailable:
        with job.writing() as connection:
            retry_later(connection, jobs.rows.get(connection, "job", job.claim.id), job.context.now())
        raise


def _train(job: RunningJob) -> None:
    with job.context.db.reading() as connection:
        revision, active = groups.revision(connection, job.group), registry.active(connection, job.group)
        standing = standing_recipe(connection, job.group)
        asked = Recipe(**job.request["recipe"]) if "recipe" in job.request else standing
        contest = active is not None and job.request.get("activate") == "if_better"
        panel, last_batch = stored_history.load(connection, job.group).panel, batches.newest_key(connection)
        names = {*asked.learn_from, *(standing.learn_from if contest else [])}
        others = {name: stored_history.load(connection, name).panel for name in names}
        rules = alert_rules.covering(connection, panel.series)

    def related(recipe: Recipe) -> list[Panel]:
        return [others[name] for name in recipe.learn_from if others[name].length]

    columns, backtest = fit_and_save(job, asked, panel, related(asked), rules)
    verdict = Verdict(True, "It is the group's first model, or its active recipe fitted to newer data.")
    if contest and asked != replace(standing, horizon=max(standing.horizon, asked.horizon)):
        verdict = _compare(backtest, standing, panel, related(standing))
    with job.finishing() as connection:
        verdict = _final_verdict(connection, job, active, verdict)
        if verdict.activate and groups.revision(connection, job.group) == revision:
            groups.set_due(connection, job.group, None)
        pin = None if "automatic" in job.request else False
        register(connection, job, columns | {"last_batch": last_batch}, verdict, pin)


def _compare(candidate: Backtest, standing: Recipe, panel: Panel, related: Sequence[Panel]) -> Verdict:
    """The active recipe is fitted afresh on the candidate's folds, so neither has seen their outcomes."""
    if recipe_fault(standing):
        return Verdict(True, "The active model's recipe can no longer be fitted.")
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
        new <= old, f"On the same periods its error score is {new:.4f}, and the active recipe's {old:.4f}."
    )


def _final_verdict(
    connection: Connection, job: RunningJob, judged: ModelRow | None, verdict: Verdict
) -> Verdict:
    if (asked := job.request.get("activate")) in ("always", "never"):
        wish = "activate it whatever its score" if asked == "always" else "leave it inactive"
        return Verdict(asked == "always", f"The request was to {wish}.")
    active = registry.active(connection, job.group)
    if active is not None and (judged is None or judged.id != active.id):
        return Verdict(False, "Another model was activated while it was training.")
    if "automatic" in job.request and groups.is_pinned(connection, job.group):
        return Verdict(False, "The active model was chosen by hand.")
    return verdict
