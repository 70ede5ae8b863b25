"""Where a series stands now, as callers get it: its nowcast, its trend and its season."""

from collections.abc import Sequence
from itertools import compress
from math import log
from typing import Any

import numpy as np

from casecast.domain.arrays import Floats
from casecast.domain.periods import DAYS_PER_YEAR, day_texts
from casecast.domain.quantiles import NORMAL_SCORES
from casecast.forecasting.analysis.paths import sample_paths
from casecast.forecasting.guards.schedules import batches_of
from casecast.forecasting.model import Outlook
from casecast.replies.forecast_points import distribution_points
from casecast.replies.group_history import GroupHistory
from casecast.series_math.batches import stride_of
from casecast.series_math.panel import Panel
from casecast.surveillance.nowcast import LateCounts, settled
from casecast.surveillance.season import FEWEST_SEASONS, Seasons, peak_chances, seasons_of
from casecast.surveillance.trend import category, reproduction_number

INTENSITIES = ("baseline", "low", "moderate", "high", "very_high")

_HALF_WIDTH = float(NORMAL_SCORES[-2])  # of a 95% interval
_PEAK_PATHS = 100
_UNRATED = dict.fromkeys(("onset", "level", "intensity", "thresholds", "peak"))


def nowcast(panel: Panel, late: LateCounts | None, row: int, levels: Sequence[float]) -> list[dict[str, Any]]:
    """The recent periods whose counts may yet be revised. The newest period's horizon is 0."""
    if late is None or True not in (unsettled := late.unsettled[row].tolist()):
        return []
    first, ages = unsettled.index(True), len(unsettled)
    stop, period = ages - unsettled[::-1].index(True), panel.first_period + late.columns[row, first]
    points = distribution_points(
        panel.series[row], late.quantiles[row, first:stop], panel.calendar, period, levels
    )
    reported, expected = late.reported[row].tolist(), late.expected[row].tolist()
    for at, point in enumerate(points, first):
        point.update(horizon=at + 1 - ages, reported=reported[at], expected=expected[at])
    return list(compress(points, unsettled[first:]))


def trend(history: GroupHistory, row: int) -> dict[str, Any] | None:
    panel, trends = history.panel, history.trends
    rate, margin = float(trends.rate[row]), _HALF_WIDTH * float(trends.deviation[row])
    if rate != rate:
        return None
    days, generation = DAYS_PER_YEAR / panel.calendar.year_length, panel.series[row].generation_days
    chance = round(min(max(float(trends.chance_growing[row]), 0.001), 0.999), 3)
    rates = {"median": rate, "lower": rate - margin, "upper": rate + margin}
    return {
        "growth_rate": round(rate, 5),
        "lower": round(rates["lower"], 5),
        "upper": round(rates["upper"], 5),
        "doubling_days": round(log(2) * days / rate, 1) if round(rate, 5) else None,
        "probability_growing": chance,
        "category": category(chance),
        "rt": generation
        and {name: round(reproduction_number(each / days, generation), 3) for name, each in rates.items()},
    }


def season(outlook: Outlook, row: int, periods: int) -> dict[str, Any] | None:
    """The peak's chances cover this many periods after the origin."""
    panel, calendar = outlook.panel, outlook.panel.calendar
    if calendar.frequency == "yearly":
        return None
    seasons, newest = _seasons(panel), int(panel.last_observed[row])
    starts, ends = panel.from_cases(
        ("season's days", newest, periods),
        lambda: [
            day_texts(days(newest + np.append(-seasons.lags, np.arange(1, periods + 1))))
            for days in (calendar.first_days, calendar.last_days)
        ],
    )
    earlier = [
        {"period_start": start, "cases": cases}
        for start, cases in zip(starts, seasons.same_period[row].tolist(), strict=False)
        if cases == cases
    ]
    if not seasons.seasonal[row]:
        status, detail = "not_seasonal", "Earlier years did not rise and fall at the same time of year."
        if (count := seasons.count[row]) < FEWEST_SEASONS:
            status = "too_few_seasons"
            detail = f"Rating a season takes {FEWEST_SEASONS} earlier ones, and there are {count}."
        return {"status": status, "detail": detail, "earlier_years": earlier, **_UNRATED}

    now, began = int(seasons.now[row]), int(seasons.onset[row])
    level, limits = float(seasons.current[row, now]), seasons.thresholds[row].tolist()
    intensity = INTENSITIES[sum(level > limit for limit in limits)]
    onset = str(calendar.start(newest - (now - began) * stride_of(calendar))) if began >= 0 else None
    status, detail = _stage(onset, intensity)
    passed, *ahead = _peak_chances(outlook)[row].tolist()
    return {
        "status": status,
        "detail": detail,
        "earlier_years": earlier,
        "onset": onset,
        "level": level if level == level else None,
        "intensity": intensity if level == level else None,
        "thresholds": {
            name: float(f"{limit:.5g}") for name, limit in zip(INTENSITIES[1:], limits, strict=True)
        },
        "peak": {
            "passed": passed,
            "periods": [
                {"period_start": start, "period_end": end, "probability": chance}
                for start, end, chance in zip(starts[-periods:], ends[-periods:], ahead, strict=False)
            ],
            "later": round(sum(ahead[periods:]), 4),
        },
    }


def _seasons(panel: Panel) -> Seasons:
    return panel.from_cases("seasons", lambda: seasons_of(settled(panel), batches_of(settled(panel))))


def _peak_chances(outlook: Outlook) -> dict[int, Floats]:
    """By row, for every seasonal series."""
    if "peaks" not in outlook.derived:
        panel, seasons, quantiles = settled(outlook.panel), _seasons(outlook.panel), outlook.quantiles
        rows = np.flatnonzero(seasons.seasonal & np.isfinite(quantiles).all(axis=(1, 2)))
        paths = sample_paths(panel, quantiles, _PEAK_PATHS, rows.tolist())
        outlook.derived["peaks"] = dict(zip(rows.tolist(), peak_chances(seasons, rows, paths), strict=True))
    return outlook.derived["peaks"]


def _stage(onset: str | None, intensity: str) -> tuple[str, str]:
    if onset is None:
        return "not_begun", "The season has not begun."
    if intensity == "baseline":
        return "over", f"The season began on {onset}, and cases are back at their baseline."
    return "under_way", f"The season began on {onset}, and its intensity is {intensity.replace('_', ' ')}."
