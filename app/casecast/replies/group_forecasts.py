"""Which model forecasts each series of a group, from which origin. Knows no database."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from casecast.domain.alert_rules import Rule
from casecast.domain.arrays import Floats
from casecast.domain.errors import InvalidInput, NotEnoughData, Notice, quoted
from casecast.domain.recipes import Recipe, permitted_horizon
from casecast.domain.series import Series
from casecast.forecasting.alerts import AlertModel
from casecast.forecasting.fitting import Fitted, fit
from casecast.forecasting.guards.lower_bounds import with_counts_so_far
from casecast.forecasting.guards.schedules import evened
from casecast.forecasting.model import FALLBACK_FORECASTER, Model, Outlook
from casecast.memo import Memo
from casecast.replies.aggregation import periods_to_end
from casecast.replies.forecast_request import ForecastRequest
from casecast.replies.group_history import GroupHistory
from casecast.surveillance.effects import Effect, fit_effects, usable_readings

Value = TypeVar("Value")

# To bridge unreported periods, a forecast may run past the trained horizon by that horizon, or this if more.
# With 17 days, a daily model of the default horizon reaches the end of any month.
_FEWEST_BRIDGED = {"daily": 17, "weekly": 4, "monthly": 4, "yearly": 4}
_MEMO_BYTES = 32_000_000
# The warnings by which a reply shows `Source.stands_in`.
STAND_IN_WARNINGS = {"fallback_model", "model_unavailable", "simpler_forecaster"}


class NoForecast(InvalidInput):
    """One series cannot be forecast as asked. The rest of its group may be."""


@dataclass(frozen=True)
class Source:
    """A model, and what replies say of it. Without `model`, it is a fallback, fitted when first needed."""

    label: dict[str, Any]  # id, version and forecaster
    horizon: int | None = None
    model: Model | None = None
    notices: tuple[Notice, ...] = ()
    issued: dict[str, Floats] = field(default_factory=dict)  # by series, forecasts to repeat for a lost model

    @property
    def stands_in(self) -> bool:
        """For a model that is lost or not yet trained, or for which the history is too short."""
        return self.model is None or any(notice.code == "simpler_forecaster" for notice in self.notices)


def fallback(*notices: Notice) -> Source:
    return Source({"id": None, "version": None, "forecaster": FALLBACK_FORECASTER}, notices=notices)


def simpler_forecaster(asked: str, fitted: str) -> Notice:
    return Notice(
        "simpler_forecaster", f"The history was too short for {asked}, so {fitted} was fitted instead."
    )


@dataclass(frozen=True)
class SeriesOutlook:
    outlook: Outlook
    row: int
    steps: range  # those asked for, from 0
    source: Source

    @property
    def origin(self) -> int:
        return int(self.outlook.panel.origins[self.row])


class GroupForecasts:
    def __init__(
        self, history: GroupHistory, source: Source, rules: Sequence[Rule], supposed: Sequence[Effect] = ()
    ) -> None:
        """`supposed` is as in `Fitted.predict`."""
        self.history, self.source, self.rules, self._supposed = history, source, rules, supposed
        self.panel = history.panel.from_newest_reports()
        self.rows = {series: row for row, series in enumerate(self.panel.ids)}
        self._memo = Memo(_MEMO_BYTES)

    def with_history(self, history: GroupHistory, supposed: Sequence[Effect] = ()) -> "GroupForecasts":
        return GroupForecasts(history, self.source, self.rules, supposed)

    @property
    def effects(self) -> dict[str, Effect]:
        """Of every reading that has enough history, whatever the model."""
        return self.remember("effects", lambda: fit_effects(evened(self.panel), usable_readings(self.panel)))

    @cached_property
    def last_observed(self) -> list[int]:
        return self.panel.last_observed.tolist()

    def outlook(self, series_id: str, request: ForecastRequest) -> SeriesOutlook:
        """The arrays behind a series' forecast. Raises NoForecast where the series itself is the obstacle."""
        row = self.rows[series_id]
        origin, source = self.last_observed[row], self._source_for(row)
        if origin < self.panel.first_period:
            raise NoForecast(
                f"{quoted(series_id)} has no complete cases, or only ones from many years before its group's."
            )
        trained, asked = self._steps(row, request, source)
        steps = max(asked.stop, trained)
        if series_id in source.issued and (steps > trained or self._supposed):
            source = fallback(*source.notices)
        key = ("outlook", source.label["id"], source.model is None, trained, steps)
        outlook = self.remember(key, lambda: self._outlook(source, trained, steps))
        if np.isnan(outlook.quantiles[row]).any():
            reason = (source.model or self._stand_in(trained)).fitted.failures.get(series_id)
            raise NoForecast(reason or f"The model gave no forecast for {quoted(series_id)}. Train it again.")
        return SeriesOutlook(outlook, row, asked, source)

    def naive_quantiles(self, view: SeriesOutlook) -> Floats:
        """What `naive` says of the same periods."""
        panel, steps = view.outlook.panel, view.steps.stop
        key = ("naive quantiles", steps)
        predict, so_far = (
            self._quick_fit(Recipe("naive", steps), self.panel.series).predict,
            self.history.running,
        )
        return self.remember(key, lambda: with_counts_so_far(predict, panel, steps, so_far))[view.row]

    def remember(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Caches a value computed for the whole group. Its size is assumed to be that of an outlook."""
        points = len(self.rows) * (self.source.horizon or 1)
        return self._memo.get(key, compute, lambda _: 20_000 + 500 * points)

    def _stand_in(self, horizon: int) -> Model:
        """For the series that the group's model does not know, which are seldom many."""
        model = self.source.model
        unknown = [series for series in self.panel.series if model is None or not model.knows(series)]
        return Model(self._quick_fit(Recipe(FALLBACK_FORECASTER, horizon), unknown))

    def _quick_fit(self, recipe: Recipe, series: Sequence[Series]) -> Fitted:
        try:
            key = (recipe.forecaster, recipe.horizon)
            return self.remember(key, lambda: fit(recipe, self.panel.select(tuple(series))))
        except NotEnoughData as error:
            raise NoForecast(str(error)) from None

    def _steps(self, row: int, request: ForecastRequest, source: Source) -> tuple[int, range]:
        """The horizon that the source forecasts without bridging, and the steps asked for."""
        horizon = self._horizon(request.horizon)
        trained = source.horizon or max(horizon, permitted_horizon(self.panel.calendar, None))
        reach = trained + max(trained, _FEWEST_BRIDGED[self.panel.calendar.frequency])
        skipped = self._bridged(row, request.start, reach - horizon)
        if request.aggregate and request.horizon is None:
            needed = periods_to_end(
                self.panel.calendar, self.last_observed[row] + 1 + skipped, request.aggregate
            )
            horizon = max(horizon, needed) if skipped + needed <= reach else horizon
        return trained, range(skipped, skipped + horizon)

    def _horizon(self, asked: int | None) -> int:
        trained = self.source.horizon
        horizon = permitted_horizon(self.panel.calendar, trained if asked is None else asked)
        if trained is not None and horizon > trained:
            raise InvalidInput(
                f"The model is trained for a horizon of {trained}, not {horizon}. Ask for less, or train "
                f'further ahead. POST /train does so with "horizon": {horizon} and "activate": "always".'
            )
        return horizon

    def _bridged(self, row: int, start: str | None, most: int) -> int:
        if start is None:
            return 0
        calendar, origin = self.panel.calendar, self.last_observed[row]
        skipped = calendar.parse(start)[0] - origin - 1
        if not 0 <= skipped <= most:
            raise NoForecast(
                f"{quoted(self.panel.ids[row])} is reported up to {calendar.start(origin)}, so "
                f"`start` must be from {calendar.start(origin + 1)} to {calendar.start(origin + 1 + most)}. "
                "For a later one, send newer cases or train a longer horizon."
            )
        return skipped

    def _source_for(self, row: int) -> Source:
        source, series = self.source, self.panel.series[row]
        if source.model is None:
            return source if series.id in source.issued else fallback(*source.notices)
        if source.model.knows(series):
            return source
        reason = source.model.fitted.failures.get(
            series.id, "The model was trained before this series had data."
        )
        return fallback(
            Notice("fallback_model", f"This is the pretrained forecast, which uses no readings. {reason}")
        )

    def _outlook(self, source: Source, trained: int, steps: int) -> Outlook:
        panel = self.panel
        if not source.issued:
            return (source.model or self._stand_in(trained)).outlook(
                panel, steps, self.rules, self.history.running, self._supposed
            )
        none = np.full_like(next(iter(source.issued.values())), np.nan)
        quantiles = np.stack([source.issued.get(series, none) for series in panel.ids])
        return Outlook(panel, quantiles, AlertModel().assess(panel, quantiles, self.rules))
