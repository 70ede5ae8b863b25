"""Panels with other readings than the real ones."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from app.domain.arrays import Floats
from app.forecasting.panel import Panel, Reading
from app.forecasting.windows import known_mean, ratio

_SEASON_WIDTH_DAYS = 15


def overlaid(panel: Panel, supplied: Mapping[str, Reading]) -> Panel:
    """Supplied values replace the panel's, period by period."""
    readings = dict(panel.readings)
    for name, new in supplied.items():
        old = readings.get(name, new)
        width = max(old.values.shape[1], new.values.shape[1])
        values = np.where(np.isfinite(new.through(width)), new.through(width), old.through(width))
        readings[name] = Reading(values, old.lead)
    return replace(panel, readings=readings)


def at_seasonal_normal(panel: Panel, name: str, offsets: range) -> Panel:
    """The panel with one reading, at these periods from the origin, as it usually is at that time of year."""
    reading = panel.readings[name]
    columns = np.array(offsets) + panel.length - 1
    columns = columns[(columns >= 0) & (columns < reading.values.shape[1])]
    values = reading.values.copy()
    values[:, columns] = np.where(np.isfinite(values[:, columns]), _normals(panel, reading, columns), np.nan)
    return replace(panel, readings={**panel.readings, name: replace(reading, values=values)})


def _normals(panel: Panel, reading: Reading, columns: np.ndarray) -> Floats:
    """Means over the same time of earlier years, or over all history where there is no earlier year."""
    past = reading.through(panel.length)
    days_back = panel.calendar.first_days(panel.first_period + columns) - panel.first_days()[:, None]
    from_anniversary = np.abs((days_back + 182.625) % 365.25 - 182.625)
    alike = ((days_back > 182) & (from_anniversary <= _SEASON_WIDTH_DAYS)).astype(float)
    normals = ratio(np.nan_to_num(past) @ alike, np.isfinite(past) @ alike)
    return np.where(np.isfinite(normals), normals, known_mean(past, axis=1))
