"""An outlook's numbers, laid out as a reply's points."""

from collections.abc import Sequence
from functools import lru_cache
from math import isfinite
from typing import Any

import numpy as np

from casecast.domain import quantiles as read
from casecast.domain.arrays import Floats
from casecast.domain.periods import Calendar, day_texts
from casecast.domain.series import Series
from casecast.forecasting.alerts import Assessment
from casecast.forecasting.model import Outlook


def distribution_points(
    series: Series, quantiles: Floats, calendar: Calendar, first_period: int, levels: Sequence[float]
) -> list[dict[str, Any]]:
    """A point for each row of `quantiles`. For counts, interpolated intervals widen to whole cases."""
    starts, ends = _days(calendar, int(first_period), len(quantiles))
    # Lists are far quicker than arrays to read one value at a time.
    means, bounds = read.mean(quantiles).tolist(), read.intervals(quantiles, tuple(levels))
    if series.measure == "count":
        bounds[..., 0], bounds[..., 1] = np.floor(bounds[..., 0]), np.ceil(bounds[..., 1])
    return [
        {
            "horizon": step + 1,
            "period_start": starts[step],
            "period_end": ends[step],
            "median": values[read.MEDIAN],
            "mean": _rounded(means[step]),
            "per_100k": (rate := series.per_100k(values[read.MEDIAN])) and _rounded(rate),
            "intervals": [
                {"level": level, "lower": lower, "upper": upper}
                for level, (lower, upper) in zip(levels, limits, strict=True)
            ],
            "quantiles": dict(zip(read.LEVEL_NAMES, values, strict=True)),
        }
        for step, (values, limits) in enumerate(zip(quantiles.tolist(), bounds.tolist(), strict=True))
    ]


def points(outlook: Outlook, row: int, steps: range, levels: Sequence[float]) -> list[dict[str, Any]]:
    """`steps` count from 0, the period after the origin."""
    panel, series = outlook.panel, outlook.panel.series[row]
    quantiles = outlook.quantiles[row, steps.start : steps.stop]
    laid_out = distribution_points(
        series, quantiles, panel.calendar, panel.origins[row] + 1 + steps.start, levels
    )
    by_rule = [_alerts(assessment, row, steps) for assessment in outlook.assessments]
    for step, point in enumerate(laid_out):
        point["alerts"] = [alerts[step] for alerts in by_rule if alerts[step]]
    return laid_out


def _alerts(assessment: Assessment, row: int, steps: range) -> list[dict[str, Any] | None]:
    """None for a step with no threshold."""
    arrays = assessment.threshold, assessment.probability, assessment.triggered, *assessment.sources.values()
    return [
        {
            "name": assessment.rule.name,
            "threshold": threshold,
            "probability": probability,
            "cutoff": assessment.cutoff,
            "triggered": triggered,
            "sources": {
                name: chance if chance == chance else None
                for name, chance in zip(assessment.sources, chances, strict=True)
            },
        }
        if isfinite(threshold)
        else None
        for threshold, probability, triggered, *chances in zip(
            *(values[row, steps.start : steps.stop].tolist() for values in arrays), strict=True
        )
    ]


@lru_cache(maxsize=256)
def _days(calendar: Calendar, first_period: int, count: int) -> tuple[list[str], list[str]]:
    periods = first_period + np.arange(count)
    return day_texts(calendar.first_days(periods)), day_texts(calendar.last_days(periods))


def _rounded(value: float) -> float:
    return float(f"{value:.7g}")
