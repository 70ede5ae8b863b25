"""A series' forecast as callers get it: points, the readings behind it, warnings and an explanation."""

from dataclasses import asdict
from datetime import date
from functools import partial
from typing import Any

import numpy as np

from casecast.domain.arrays import Floats
from casecast.domain.errors import Notice
from casecast.domain.quantiles import MEDIAN
from casecast.forecasting.analysis.paths import PATHS
from casecast.forecasting.guards.breaks import find_breaks
from casecast.forecasting.guards.data_notices import case_notices, reading_notices
from casecast.forecasting.readings.what_if import at_seasonal_normal
from casecast.replies import aggregation, forecast_points, situation, totals
from casecast.replies.forecast_request import ForecastRequest
from casecast.replies.group_forecasts import GroupForecasts, NoForecast, SeriesOutlook
from casecast.surveillance.nowcast import settled


def reply(group: GroupForecasts, series_id: str, request: ForecastRequest, today: date) -> dict[str, Any]:
    view = group.outlook(series_id, request)
    outlook, row, panel = view.outlook, view.row, view.outlook.panel
    calendar, warnings = panel.calendar, notices(group, view, today)
    samples = totals.paths_of(view, request.samples) if request.samples else None
    if request.aggregate is None or request.aggregate == calendar.frequency:
        points = forecast_points.points(outlook, row, view.steps, request.levels)
        laid_out = totals.with_parts(points, view)
        samples = None if samples is None else samples[:, view.steps.start :]
    else:
        try:
            calendar = aggregation.longer_calendar(panel.series[row], request.aggregate)
            paths = aggregation.with_late_reports(outlook, row, totals.paths_of(view, PATHS), calendar)
            summed = aggregation.total_points(outlook, row, view.steps, paths, request.levels, calendar)
        except aggregation.NoTotal as error:
            raise NoForecast(str(error)) from None
        laid_out, warnings = {"points": summed.points}, warnings + summed.left_out
        if samples is not None:
            samples = summed.summed(aggregation.with_late_reports(outlook, row, samples, calendar))
    values = {name: reading.values[row] for name, reading in panel.readings.items()}
    reasons = {
        name: why_ignored(view, name, row_values)
        for name, row_values in values.items()
        if np.isfinite(row_values).any()
    }
    used = [name for name, reason in reasons.items() if reason is None]
    forecast = {
        "series": series_id,
        **{
            name: getattr(panel.series[row], name)
            for name in ("group", "disease", "location", "name", "measure")
        },
        "frequency": calendar.frequency,
        "last_observed": str(panel.calendar.start(view.origin)),
        "last_cases": float(panel.cases[row, panel.ends[row]]),
        "model": view.source.label,
        **laid_out,
        "nowcast": situation.nowcast(panel, totals.late_counts_of(view), row, request.levels),
        "trend": situation.trend(group.history, row),
        "season": situation.season(outlook, row, view.steps.stop),
        "readings_used": used,
        "readings_ignored": [{"name": name, "reason": reason} for name, reason in reasons.items() if reason],
        "warnings": [asdict(notice) for notice in warnings],
    }
    if samples is not None:
        forecast["samples"] = (samples.astype(np.int64) if panel.is_count[row] else samples).tolist()
    return forecast | {"explanation": _explanation(group, view, used)} if request.explain else forecast


def replies(
    group: GroupForecasts, wanted: set[str], request: ForecastRequest, today: date
) -> tuple[list[dict[str, Any]], list[dict[str, str]]]:
    """The forecasts, and the series that have none, with the reason."""
    forecasts, skipped = [], []
    for series in filter(wanted.__contains__, group.panel.ids):
        try:
            forecasts.append(reply(group, series, request, today))
        except NoForecast as error:
            skipped.append({"series": series, "detail": str(error)})
    return forecasts, skipped


def notices(group: GroupForecasts, view: SeriesOutlook, today: date) -> list[Notice]:
    panel, row = view.outlook.panel, view.row
    found = [
        *view.source.notices,
        *case_notices(panel, row, today),
        *group.history.notices(row),
    ]
    if row in find_breaks(settled(panel)):
        detail = (
            "The newest cases have moved much further than this series ever did before. The forecast allows "
            "both that this lasts and that it passes, so it is wide. Check the count, and watch the next."
        )
        found.append(Notice("unprecedented_change", detail))
    if view.steps.start:
        bridged = panel.calendar.counted(view.steps.start)
        found.append(Notice("bridged", f"It bridges {bridged} not yet reported, so it is wider."))
    for effect in view.outlook.effects:
        columns = np.array(effect.reach(view.steps.stop)) + panel.ends[row]
        found += effect.notices(panel.reading(effect.name).values[row, max(columns[0], 0) : columns[-1] + 1])
    return [*found, *reading_notices(panel, row, view.outlook.readings, view.steps.stop)]


def why_ignored(view: SeriesOutlook, name: str, values: Floats) -> str | None:
    """Why these values of a reading, which start with the panel's columns, cannot affect the forecast."""
    if name not in view.outlook.readings:
        if view.source.model is None or name not in view.source.model.fitted.offered_readings:
            return "The model was trained without it. The next training will try it."
        return "It was there at training, but did not help or was not asked for."
    offsets = np.flatnonzero(np.isfinite(values)) - view.outlook.panel.ends[view.row]
    reach = view.outlook.readings[name]
    if not ((offsets >= reach.start) & (offsets < min(reach.stop, view.steps.stop + 1))).any():
        return "These values lie outside the periods that can affect this forecast."
    return None


def _explanation(group: GroupForecasts, view: SeriesOutlook, used: list[str]) -> dict[str, Any]:
    """Each member's medians, and the medians with each reading at its seasonal normal."""
    if view.source.model is None:
        return {"members": [], "readings": []}
    fitted, panel = view.source.model.fitted, view.outlook.panel

    def asked(medians: Floats) -> list[float]:
        return medians[view.row, view.steps.start : view.steps.stop].tolist()

    def at_normal(name: str) -> Floats:
        usual = at_seasonal_normal(panel, name, view.outlook.readings[name])
        return fitted.predict(usual, view.steps.stop)[..., MEDIAN]

    members = group.remember("members", lambda: fitted.forecaster.members(panel.select(fitted.series)))
    normals = {name: group.remember((name, view.steps.stop), partial(at_normal, name)) for name in used}
    return {
        "members": [
            {"name": name, "weight": weight, "medians": asked(fitted.for_rows_of(panel, medians))}
            for name, (weight, medians) in members.items()
        ],
        "readings": [
            {"name": name, "medians_at_normal": asked(medians)} for name, medians in normals.items()
        ],
    }
