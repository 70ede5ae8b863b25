"""One group's forecasts, from its history and its model. Knows nothing of where either came from."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from datetime import date
from functools import cached_property, partial
from typing import Any

import numpy as np

from app.domain.alert_rules import Rule
from app.domain.arrays import Floats
from app.domain.errors import InvalidInput, NotEnoughData, Notice, quoted
from app.domain.quantiles import MEDIAN
from app.domain.recipes import Recipe, permitted_horizon
from app.forecasting.alerts import AlertModel
from app.forecasting.data_notices import case_notices, counted, reading_notices
from app.forecasting.fitting import fit
from app.forecasting.model import FALLBACK_FORECASTER, Model, Outlook
from app.forecasting.panel import Panel
from app.forecasting.what_if import at_seasonal_normal
from app.services import aggregation, forecast_points
from app.services.history import History

_FEWEST_BRIDGED = 4  # unreported periods allowed past the trained horizon; as many as the horizon, if more
_MOST_REMEMBERED = 16


class NoForecast(InvalidInput):
    """One series cannot be forecast as asked. The rest of its group may be."""


@dataclass(frozen=True)
class ForecastRequest:
    horizon: int | None = None
    start: str | None = None
    levels: tuple[float, ...] = (50, 80, 95)
    explain: bool = False
    aggregate: aggregation.Longer | None = None

    def __post_init__(self) -> None:
        if self.explain and self.aggregate:
            raise InvalidInput("`explain` speaks of the series' own periods. Leave out it or `aggregate`.")


def interval_levels(given: Sequence[str | float]) -> tuple[float, ...]:
    try:
        levels = sorted({float(level) for level in given})
    except ValueError:
        levels = []
    if not 0 < len(levels) <= 20 or not all(1 <= level <= 98 for level in levels):
        raise InvalidInput("`levels` must be up to 20 percentages from 1 to 98, such as 50,80,95.")
    return tuple(int(level) if level.is_integer() else level for level in levels)


@dataclass(frozen=True)
class Source:
    """A model, and what replies say of it. Without `model`, it is a fallback, fitted when first needed."""

    label: dict[str, Any]  # id, version and forecaster
    horizon: int | None = None
    model: Model | None = None
    notices: tuple[Notice, ...] = ()
    issued: dict[str, Floats] = field(default_factory=dict)  # by series, forecasts to repeat for a lost model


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


class GroupForecasts:
    def __init__(self, history: History, source: Source, rules: Sequence[Rule]) -> None:
        self.history, self.source, self.rules = history, source, rules
        self.panel = history.panel
        self.rows = {series: row for row, series in enumerate(self.panel.ids)}
        self._remembered: dict[object, Any] = {}
        self._lock = threading.RLock()

    @cached_property
    def last_observed(self) -> list[int]:
        return self.panel.last_observed.tolist()

    def forecast(self, series_id: str, request: ForecastRequest, today: date) -> dict[str, Any]:
        own = self.outlook(series_id, request)
        outlook, row, panel = own.outlook, own.row, own.outlook.panel
        series = panel.series[row]
        present = [name for name, reading in panel.readings.items() if np.isfinite(reading.values[row]).any()]
        ignored = {
            name: why for name in present if (why := why_ignored(own, name, panel.readings[name].values[row]))
        }
        used = [name for name in present if name not in ignored]
        calendar, notices = panel.calendar, self.notices(own, today)
        if request.aggregate is None or request.aggregate == calendar.frequency:
            points = forecast_points.points(outlook, row, own.steps, request.levels)
        else:
            calendar = aggregation.longer_calendar(calendar, request.aggregate)
            try:
                points, left_out = aggregation.total_points(outlook, row, own.steps, request.levels, calendar)
            except aggregation.NoWholeTotal as error:
                raise NoForecast(str(error)) from None
            notices += left_out
        reply = {
            "series": series_id,
            **{name: getattr(series, name) for name in ("group", "disease", "location", "measure")},
            "frequency": calendar.frequency,
            "last_observed": str(panel.calendar.start(panel.origin)),
            "last_cases": float(panel.cases[row, -1]),
            "model": own.source.label,
            "points": points,
            "nowcast": forecast_points.nowcast(outlook, row),
            "readings_used": used,
            "readings_ignored": [{"name": name, "reason": why} for name, why in ignored.items()],
            "warnings": [asdict(notice) for notice in notices],
        }
        return reply | {"explanation": self._explanation(own, used)} if request.explain else reply

    def outlook(self, series_id: str, request: ForecastRequest) -> SeriesOutlook:
        """The arrays behind a series' forecast. Raises NoForecast where the series itself is the obstacle."""
        row = self.rows[series_id]
        origin, source = self.last_observed[row], self._source_for(row)
        horizon = self._horizon(request.horizon)
        if origin < self.panel.first_period:
            raise NoForecast(f"{quoted(series_id)} has no complete recent cases to forecast from. Post some.")
        trained = source.horizon or max(horizon, permitted_horizon(self.panel.calendar, None))
        skipped = self._bridged(row, request.start, trained + max(trained, _FEWEST_BRIDGED) - horizon)
        steps = max(skipped + horizon, trained)
        if series_id in source.issued and steps > trained:
            source = fallback(*source.notices)
        key = ("outlook", source.label["id"], source.model is None, origin, trained, steps)
        outlook = self._remember(key, lambda: self._outlook(source, origin, trained, steps))
        if np.isnan(outlook.quantiles[row]).any():
            reason = self._naive(trained).fitted.failures.get(series_id)
            raise NoForecast(reason or f"The model gave no forecast for {quoted(series_id)}. Train it again.")
        return SeriesOutlook(outlook, row, range(skipped, skipped + horizon), source)

    def notices(self, own: SeriesOutlook, today: date) -> list[Notice]:
        panel, row = own.outlook.panel, own.row
        notices = [*own.source.notices, *case_notices(panel, row, today), *self.history.notices(row)]
        if own.steps.start:
            detail = (
                f"It bridges {counted(own.steps.start, panel.calendar)} not yet reported, so it is wider."
            )
            notices.append(Notice("bridged", detail))
        return [*notices, *reading_notices(panel, row, own.outlook.readings, own.steps.stop)]

    def naive_quantiles(self, own: SeriesOutlook) -> Floats:
        """What `naive` says of the same periods."""
        panel, steps = own.outlook.panel, own.steps.stop
        key = ("naive quantiles", panel.origin, steps)
        return self._remember(key, lambda: self._naive(steps).fitted.predict(panel))[own.row]

    def _naive(self, horizon: int) -> Model:
        try:
            recipe = Recipe(FALLBACK_FORECASTER, horizon)
            return self._remember(("naive", horizon), lambda: Model(fit(recipe, self.panel)))
        except NotEnoughData as error:
            raise NoForecast(str(error)) from None

    def _horizon(self, asked: int | None) -> int:
        trained = self.source.horizon
        horizon = permitted_horizon(self.panel.calendar, trained if asked is None else asked)
        if trained is not None and horizon > trained:
            raise InvalidInput(
                f"The model is trained for a horizon of {trained}, not {horizon}. Ask for less, or "
                f'POST /train for its group with "horizon": {horizon} and "activate": "always".'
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
                "For a later one, post newer cases or train a longer horizon."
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
        return fallback(Notice("fallback_model", f"This is a quick {FALLBACK_FORECASTER} forecast. {reason}"))

    def _outlook(self, source: Source, origin: int, trained: int, steps: int) -> Outlook:
        panel = self.panel.until(origin)
        if not source.issued:
            return (source.model or self._naive(trained)).outlook(panel, steps, self.rules)
        none = np.full_like(next(iter(source.issued.values())), np.nan)
        quantiles = np.stack([source.issued.get(series, none) for series in panel.ids])
        return Outlook(panel, quantiles, AlertModel().assess(panel, quantiles, self.rules))

    def _explanation(self, own: SeriesOutlook, used: list[str]) -> dict[str, Any]:
        """Each member's medians, and the medians with each reading at its seasonal normal."""
        if own.source.model is None:
            return {"members": [], "readings": []}
        fitted, panel, asked = (
            own.source.model.fitted,
            own.outlook.panel,
            slice(own.steps.start, own.steps.stop),
        )

        def at_normal(name: str) -> Floats:
            usual: Panel = at_seasonal_normal(panel, name, own.outlook.readings[name])
            return fitted.predict(usual, own.steps.stop)[..., MEDIAN]

        members = self._remember(
            ("members", panel.origin), lambda: fitted.forecaster.members(panel.select(fitted.series))
        )
        return {
            "members": [
                {
                    "name": name,
                    "weight": weight,
                    "medians": fitted.for_rows_of(panel, all)[own.row, asked].tolist(),
                }
                for name, (weight, all) in members.items()
            ],
            "readings": [
                {"name": name, "medians_at_normal": medians[own.row, asked].tolist()}
                for name in used
                for medians in [self._remember((name, panel.origin, asked.stop), partial(at_normal, name))]
            ],
        }

    def _remember(self, key: object, compute: Callable[[], Any]) -> Any:
        with self._lock:
            if key not in self._remembered:
                value = compute()
                if len(self._remembered) >= _MOST_REMEMBERED:
                    del self._remembered[next(iter(self._remembered))]
                self._remembered[key] = value
            return self._remembered[key]


def why_ignored(own: SeriesOutlook, name: str, values: Floats) -> str | None:
    """Why these values of a reading, which start with the panel's columns, cannot affect the forecast."""
    if name not in own.outlook.readings:
        return "The model does not use it: it was not found to help, or was not there at training."
    offsets, reach = (
        np.flatnonzero(np.isfinite(values)) - own.outlook.panel.length + 1,
        own.outlook.readings[name],
    )
    if not ((offsets >= reach.start) & (offsets < min(reach.stop, own.steps.stop + 1))).any():
        return "It has no value in the periods that can affect this forecast."
    return None
