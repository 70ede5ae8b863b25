"""Backtests that users ask for: several forecasters on the same folds, as a job."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import chain, starmap
from typing import Any

from sqlalchemy import Connection

from casecast.domain.errors import Conflict, InvalidInput, NotEnoughData, quoted
from casecast.domain.recipes import Recipe, permitted_horizon
from casecast.forecasting import catalog
from casecast.forecasting.analysis import comparison
from casecast.forecasting.evaluation.backtest import Folds, Split, assumed_leads
from casecast.replies.exports import csv_text
from casecast.series_math.panel import Panel
from casecast.services import audit
from casecast.services.context import Context
from casecast.services.history import stored_history
from casecast.services.jobs import RunningJob
from casecast.services.models.training_queue import check_related
from casecast.storage import backtests, jobs
from casecast.storage import series as series_store
from casecast.storage.jobs import JobRow

MAX_ORIGINS = 400
MAX_FORECASTS = 500_000  # forecasters x series x origins x horizon
MAX_SCORES = 50_000  # forecasters x series x horizon
_FAILURES_LISTED = 100


@dataclass(frozen=True)
class Contender:
    forecaster: str
    options: dict[str, Any]
    label: str | None = None


def request_backtest(
    context: Context,
    group: str,
    contenders: Sequence[Contender],
    horizon: int | None,
    split: Split,
    learn_from: list[str],
) -> JobRow:
    with context.db.reading() as connection:
        panel = stored_history.load(connection, group).panel
        check_related(connection, group, learn_from)
    horizon = permitted_horizon(panel.calendar, horizon)
    recipes = _recipes(contenders, horizon, panel)
    _folds(panel, split, horizon, len({*recipes, comparison.BASELINE}))
    request = {
        "horizon": horizon,
        "forecasters": [
            {"label": label, "forecaster": recipe.forecaster, "options": recipe.options}
            for label, recipe in recipes.items()
        ],
        "split": asdict(split),
        "learn_from": sorted(set(learn_from)),
    }
    with context.db.writing() as connection:
        return jobs.enqueue(connection, "backtest", group, request, context.now())


def run_comparison(job: RunningJob) -> None:
    with job.context.db.reading() as connection:
        past = stored_history.load(connection, job.group)
        related = [stored_history.load(connection, name).panel for name in job.request["learn_from"]]
    panel, horizon = past.panel, job.request["horizon"]
    recipes = _recipes([Contender(**entry) for entry in job.request["forecasters"]], horizon, panel)
    folds = _folds(panel, Split(**job.request["split"]), horizon, len({*recipes, comparison.BASELINE}))
    results = comparison.compare(
        recipes, panel, folds, [other for other in related if other.length], job.progress
    )

    scores = defaultdict(list)
    for row in comparison.score_rows(results, panel.ids):
        scores[row["series"]].append(row)
    table = comparison.predictions(results, panel)
    table = table.assign(observed=table["observed"].astype(object).where(table["observed"].notna(), None))
    header = csv_text(comparison.PREDICTION_COLUMNS, [])
    lines = {
        series: csv_text(comparison.PREDICTION_COLUMNS, rows.itertuples(index=False)).removeprefix(header)
        for series, rows in table.groupby("series")
    }
    shares = {
        key: (scores[series], backtests.packed(lines.get(series, "")))
        for key, series in zip(past.keys, panel.ids, strict=True)
    }
    with job.finishing() as connection:
        remaining = series_store.find(connection, group_id=job.group)
        backtests.add(
            connection, job.claim.id, {key: share for key, share in shares.items() if key in remaining}
        )
        job.result.update(
            origins=[[str(panel.calendar.start(origin)) for origin in fold] for fold in folds],
            scores=scores[None],
            assumed_leads=assumed_leads(panel, folds),
            failures={
                label: result.failures[:_FAILURES_LISTED]
                for label, result in results.items()
                if result.failures
            },
        )


def get(connection: Connection, backtest_id: str) -> JobRow:
    return jobs.rows.get(connection, "backtest", backtest_id, kind="backtest")


def series_scores(context: Context, backtest_id: str, series_id: str | None) -> list[dict[str, Any]]:
    with context.db.reading() as connection:
        _check_finished(connection, backtest_id, series_id)
        return backtests.scores(connection, backtest_id, series_id)


def predictions_csv(context: Context, backtest_id: str, series_id: str | None) -> Iterator[bytes]:
    with context.db.reading() as connection:
        _check_finished(connection, backtest_id, series_id)
        shares = backtests.predictions(connection, backtest_id, series_id)
        series = series_store.find(connection, id=series_id)

    def named(key: int, lines: bytes) -> bytes:
        """With today's name. It is never blank, since programs drop rows with blanks as not yet observed."""
        return lines.replace(b"\r\n", csv_text(["", series[key].title], []).encode())

    return chain([csv_text([*comparison.PREDICTION_COLUMNS, "name"], []).encode()], starmap(named, shares))


def delete(context: Context, backtest_id: str) -> None:
    with context.db.writing() as connection:
        if get(connection, backtest_id).status in jobs.UNFINISHED:
            raise Conflict("The backtest has not finished. Cancel its job first.")
        backtests.delete(connection, backtest_id)
        audit.log(context, connection, "backtest.delete", backtest_id)


def _check_finished(connection: Connection, backtest_id: str, series_id: str | None) -> None:
    if (status := get(connection, backtest_id).status) != "succeeded":
        raise Conflict(
            f"The backtest has no results: its status is {status}. GET /jobs/{backtest_id} follows it."
        )
    if series_id is not None:
        series_store.get(connection, series_id)


def _recipes(contenders: Sequence[Contender], horizon: int, panel: Panel) -> dict[str, Recipe]:
    recipes: dict[str, Recipe] = {}
    for contender in contenders:
        label, recipe = (
            contender.label or contender.forecaster,
            Recipe(contender.forecaster, horizon, contender.options),
        )
        if label in recipes or (label == comparison.BASELINE and contender.forecaster != label):
            raise InvalidInput(f"Two forecasters go by {quoted(label)}. Give each its own `label`.")
        needed, points = catalog.create(recipe).minimum_points(panel.calendar), int(panel.points.max())
        if points <= needed:
            raise NotEnoughData(
                f"A backtest of {contender.forecaster} needs more than {needed} complete "
                f"{panel.calendar.unit}s of cases, and the longest series has {points}. Send more history."
            )
        recipes[label] = recipe
    return recipes


def _folds(panel: Panel, split: Split, horizon: int, forecasters: int) -> Folds:
    folds = split.of(panel, horizon)
    origins, scores = sum(map(len, folds)), forecasters * len(panel.series) * horizon
    for size, most, what in (
        (origins, MAX_ORIGINS, "origins"),
        (scores, MAX_SCORES, "scores (forecasters x series x horizon)"),
        (scores * origins, MAX_FORECASTS, "forecasts (forecasters x series x origins x horizon)"),
    ):
        if size > most:
            raise InvalidInput(f"A backtest may have {most:,} {what}, and this has {size:,}. Ask for fewer.")
    return folds
