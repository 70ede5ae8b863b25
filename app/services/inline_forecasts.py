"""Forecasts from a history that comes with the request. No database is involved."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import pandas as pd

from app.domain.alert_rules import DEFAULT_RULES
from app.domain.errors import Notice
from app.domain.periods import Frequency
from app.domain.recipes import Recipe
from app.domain.series import Series
from app.forecasting.model import fittable, train
from app.intake.observations import check_observations
from app.services.group_forecasts import ForecastRequest, GroupForecasts, Source, simpler_forecaster
from app.services.history import History, history_of
from app.services.supplied_readings import supplied_readings


def given_history(
    series: Sequence[Series],
    cases: pd.DataFrame,
    now: datetime,
    readings: pd.DataFrame | None = None,
    *,
    cases_frequency: Frequency | None = None,
    readings_frequency: Frequency | None = None,
) -> tuple[History, list[Notice]]:
    """`cases` and `readings` are tables as the feeds take them. The series share a calendar."""
    numbered = dict(enumerate(series))
    posted = check_observations(cases, numbered, cases_frequency, now).assign(batch=0)
    if readings is None:
        return history_of(numbered, posted, None), []
    rows, notices = supplied_readings(readings, series[0].calendar, readings_frequency, now.date())
    return history_of(numbered, posted, rows), notices


def fitted_forecasts(history: History, asked: Recipe, notices: Sequence[Notice] = ()) -> GroupForecasts:
    recipe = fittable(asked, history.panel)
    if recipe != asked:
        notices = [*notices, simpler_forecaster(asked.forecaster, recipe.forecaster)]
    model, _ = train(recipe, history.panel, DEFAULT_RULES, folds=[])
    label = {"id": None, "version": None, "forecaster": recipe.forecaster}
    return GroupForecasts(history, Source(label, recipe.horizon, model, tuple(notices)), DEFAULT_RULES)


def forecast_one(
    history: History, recipe: Recipe, notices: Sequence[Notice], request: ForecastRequest, now: datetime
) -> dict[str, Any]:
    return fitted_forecasts(history, recipe, notices).forecast(history.panel.ids[0], request, now.date())
