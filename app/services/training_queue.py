"""Deciding when a group is trained: on request, after new data, or when its model's file is unusable."""

from dataclasses import asdict, replace
from datetime import timedelta
from typing import Any, Literal

from sqlalchemy import Connection

from app.domain.errors import InvalidInput, NotEnoughData, quoted
from app.domain.periods import Calendar
from app.domain.recipes import DEFAULT_FORECASTER, Recipe, permitted_horizon
from app.forecasting.model import fewest_points
from app.services.context import Context
from app.storage import groups, jobs, observations, registry
from app.storage import series as series_store
from app.storage.records import Record

Activation = Literal["if_better", "always", "never"]

_LONGEST_WAIT = timedelta(minutes=10)  # for a feed that never pauses
_REFIT_PAUSE = timedelta(minutes=10)  # so that a refit that fails is not retried on every request


def request_training(
    context: Context,
    group: str,
    forecaster: str = DEFAULT_FORECASTER,
    horizon: int | None = None,
    options: dict[str, Any] | None = None,
    learn_from: list[str] | None = None,
    activate: Activation = "if_better",
) -> Record:
    with context.db.reading() as connection:
        calendar = series_store.calendar_of(connection, group)
        related = sorted(set(learn_from or []))
        recipe = Recipe(forecaster, permitted_horizon(calendar, horizon), options or {}, related)
        _check_enough_data(connection, group, recipe, calendar)
        check_related(connection, group, related)
    with context.db.writing() as connection:
        request = {"recipe": asdict(recipe), "activate": activate}
        return jobs.enqueue(connection, "train", group, request, context.now())


def check_related(connection: Connection, group: str, learn_from: list[str]) -> None:
    calendar = series_store.calendar_of(connection, group)
    for other in learn_from:
        if other == group:
            raise InvalidInput("`learn_from` names the group itself. Name only other groups.")
        if (its := series_store.calendar_of(connection, other)) != calendar:
            raise InvalidInput(
                f"`learn_from`: {quoted(other)} is {its}, and {quoted(group)} is {calendar}. "
                "Name groups of the same calendar."
            )


def standing_recipe(connection: Connection, group: str) -> Recipe:
    """What automatic training fits: the active model's recipe, less related groups that have gone."""
    calendar = series_store.calendar_of(connection, group)
    if (active := registry.active(connection, group)) is None:
        return Recipe(DEFAULT_FORECASTER, permitted_horizon(calendar, None))
    recipe = Recipe(**active.recipe)
    remaining = [own for own in recipe.learn_from if series_store.group_calendar(connection, own) == calendar]
    return replace(recipe, learn_from=remaining)


def queue_due_training(context: Context) -> None:
    """One job for each group whose data has changed, once its feed has paused."""
    now = context.now()
    times = now - timedelta(seconds=context.settings.retrain_quiet_seconds), now - _LONGEST_WAIT
    with context.db.reading() as connection:
        if not context.settings.auto_train or not groups.due_for_training(connection, *times):
            return
    with context.db.writing() as connection:
        for group in groups.due_for_training(connection, *times):
            groups.mark_trained(connection, group)
            if _can_be_trained(connection, group):
                jobs.enqueue(connection, "train", group, {"automatic": "new_data"}, now)


def queue_refit(context: Context, model: Record) -> None:
    """Replaces an active model whose file cannot be used."""
    with context.db.writing() as connection:
        active = registry.active(connection, model.group_id)
        request = {"automatic": "refit", "replaces": model.id}
        recent = jobs.since(connection, "train", model.group_id, context.now() - _REFIT_PAUSE)
        if active and active.id == model.id and all(job.request != request for job in recent):
            jobs.enqueue(connection, "train", model.group_id, request, context.now())


def _can_be_trained(connection: Connection, group: str) -> bool:
    if (calendar := series_store.group_calendar(connection, group)) is None:
        return False
    needed = fewest_points(standing_recipe(connection, group), calendar)
    return observations.most_periods(connection, group) >= needed


def _check_enough_data(connection: Connection, group: str, recipe: Recipe, calendar: Calendar) -> None:
    needed, points = fewest_points(recipe, calendar), observations.most_periods(connection, group)
    if points < needed:
        raise NotEnoughData(
            f"Training {recipe.forecaster} needs {needed} complete {calendar.unit}s of cases, and the "
            f"longest series of {quoted(group)} has {points}. Post more history."
        )
