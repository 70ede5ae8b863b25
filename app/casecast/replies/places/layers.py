"""What colours a map: a class for each place, and a legend. No scale sets red against green."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np

from casecast.domain.quantiles import chance_above
from casecast.replies.group_forecasts import STAND_IN_WARNINGS
from casecast.replies.places import words
from casecast.replies.places.standing import Place, Signal, Standing
from casecast.replies.places.words import number
from casecast.replies.situation import INTENSITIES

Show = Literal["rate", "trend", "intensity", "excess"]

_RAMP = ["#fff3d6", "#fdd28a", "#f6a04d", "#d6601b", "#8c2d04"]
_DIVERGING = ["#2166ac", "#9ecae1", "#ececec", "#fdb863", "#c2500a"]
_TRENDS = ["declining", "likely_declining", "not_changing", "likely_growing", "growing"]
_CHANCES_OF_A_RISE = [0.1, 0.25, 0.75, 0.9]  # the bands of the trend's categories
_UNUSUAL = -np.log(0.05)  # the score of a count that one quiet period in twenty would reach


class Mark(NamedTuple):
    """A place on the map. Without a `shade`, the position of its colour in the legend, it is missing."""

    shade: int | None
    value: float | None
    text: str


@dataclass(frozen=True)
class _Layer:
    title: str
    legend: dict[str, str]  # colours by label, the least worrying first
    marks: list[Mark]


def needs_history(show: Show, horizon: int) -> bool:
    """Otherwise the newest few periods are enough, and no forecast is."""
    return (show, horizon) != ("rate", 0)


def layer(standing: Standing, show: Show, horizon: int) -> dict[str, Any]:
    """`horizon` counts periods after the standing's. The rows come with the most worrying first."""
    period = standing.period + horizon
    drawn = _LAYERS[show](standing, period)
    rows = [
        {
            "series": place.series.id,
            "location": place.series.location,
            "name": place.series.title,
            **mark._asdict(),
        }
        for place, mark in zip(standing.places, drawn.marks, strict=True)
    ]
    rows.sort(key=lambda row: (row["shade"] is None, -(row["shade"] or 0), -(row["value"] or 0)))
    when = words.in_period(standing.calendar, period)
    return {
        "title": f"{drawn.title} {when}{', forecast' * (horizon > 0)}",
        "period_start": str(standing.calendar.start(period)),
        "legend": [{"label": label, "colour": colour} for label, colour in drawn.legend.items()],
        "rows": rows,
        "warnings": _stand_ins(standing),
    }


def _stand_ins(standing: Standing) -> list[Any]:
    """One warning of each kind."""
    forecasts = (place.forecast for place in standing.places if place.forecast)
    found = {warning["code"]: warning for forecast in forecasts for warning in forecast["warnings"]}
    return [warning for code, warning in found.items() if code in STAND_IN_WARNINGS]


def _cases(standing: Standing, place: Place, period: int) -> float | None:
    """As reported, or else for a later period the forecast's median."""
    point = period > standing.period and place.point(period)
    return point["median"] if point else place.reported(period)


def _missing(standing: Standing, place: Place, period: int, otherwise: str) -> Mark:
    if _cases(standing, place, period) is not None:
        return Mark(None, None, otherwise)
    return Mark(None, None, "No forecast" if period > standing.period else "Not reported")


def _rates(standing: Standing, period: int) -> _Layer:
    """Per 100,000 where most places have a population, since a map of counts shows where people live."""
    units = Counter("per_100k" if place.series.people else place.series.measure for place in standing.places)
    [(unit, _)] = units.most_common(1)

    def value(place: Place, period: int) -> float | None:
        cases = _cases(standing, place, period)
        if cases is not None and unit == "per_100k":
            return place.series.per_100k(cases)
        return cases if place.series.measure == unit else None

    values = {each: [value(place, each) for place in standing.places] for each in {standing.period, period}}
    # A forecast keeps the present's scale unless it outgrows it, so that a fall is seen as one.
    step = words.round_step(
        max(*(_high(found) / len(_RAMP) for found in values.values()), unit == "count") or 1
    )
    edges = [step * at for at in range(1, len(_RAMP))]
    between = [f"{number(low)} to under {number(top)}" for low, top in pairwise(edges)]
    labels = [f"Under {number(step)}", *between, f"{number(edges[-1])} or more"]
    marks = [
        _missing(standing, place, period, "No population" if unit == "per_100k" else "In another unit")
        if found is None
        else Mark(bisect_right(edges, found), found, number(found))
        for place, found in zip(standing.places, values[period], strict=True)
    ]
    title = {"per_100k": "Cases per 100,000", "count": "Cases"}.get(unit, unit.capitalize())
    return _Layer(title, dict(zip(labels, _RAMP, strict=True)), marks)


def _high(values: list[float | None]) -> float:
    """Not the highest, since one small place would then leave all the others one colour."""
    known = [value for value in values if value is not None] or [0]
    return float(np.quantile(known, 0.95)) or max(known)


def _trends(standing: Standing, period: int) -> _Layer:
    if period > standing.period:
        return _chances_of_a_rise(standing, period)
    labels = [words.spaced(category).capitalize() for category in _TRENDS]
    marks = [
        Mark(shade := _TRENDS.index(trend["category"]), trend["growth_rate"], labels[shade])
        if (trend := place.of_now("trend", period))
        else _missing(standing, place, period, "Too few cases to tell")
        for place in standing.places
    ]
    return _Layer("Trend", dict(zip(labels, _DIVERGING, strict=True)), marks)


def _chances_of_a_rise(standing: Standing, period: int) -> _Layer:
    def mark(place: Place) -> Mark:
        now, point = place.settled(standing.period), place.point(period)
        if now is None or point is None:
            return Mark(None, None, "Not reported" if now is None else "No forecast")
        quantiles, whole = np.array(list(point["quantiles"].values())), place.series.measure == "count"
        # A tie counts half, or a count that stays at zero would be called sure to fall.
        chance = float(chance_above(np.stack([quantiles] * 2), [now, now - whole], whole).mean())
        return Mark(
            bisect_right(_CHANCES_OF_A_RISE, chance),
            chance,
            f"{np.clip(chance, 0.01, 0.99):.0%} chance of a rise",
        )

    labels = [
        "Very likely lower",
        "Likely lower",
        "Could go either way",
        "Likely higher",
        "Very likely higher",
    ]
    legend = dict(zip(labels, _DIVERGING, strict=True))
    return _Layer("Change from now", legend, list(map(mark, standing.places)))


def _intensities(standing: Standing, period: int) -> _Layer:
    labels = [words.spaced(level).capitalize() for level in INTENSITIES]

    def mark(place: Place) -> Mark:
        if (level := place.intensity(period, standing.period)) is None:
            return _missing(standing, place, period, "No seasons to compare with")
        return Mark(shade := INTENSITIES.index(level), _cases(standing, place, period), labels[shade])

    legend = dict(zip(labels, _RAMP, strict=True))
    return _Layer("Intensity against past seasons", legend, list(map(mark, standing.places)))


def _excesses(standing: Standing, period: int) -> _Layer:
    """By the outbreak detector's verdict, not by a ratio: 2 cases where 0.5 were expected are no excess."""

    def mark(place: Place, cases: float | None, signal: Signal | None) -> Mark:
        if cases is None or signal is None:
            return _missing(standing, place, period, "Too little history")
        shade = 2 + (cases >= 2 * signal.expected) if signal.flagged else int(signal.score > _UNUSUAL)
        return Mark(
            shade, cases - signal.expected, f"{number(cases)}, with {number(signal.expected)} expected"
        )

    counts = [_cases(standing, place, period) for place in standing.places]
    labels = ["No excess", "High, but within chance", "More than expected", "At least twice the expected"]
    legend = dict(zip(labels, ["#ececec", _RAMP[1], *_RAMP[3:]], strict=True))
    return _Layer(
        "Excess", legend, list(map(mark, standing.places, counts, standing.signals(period, counts)))
    )


_LAYERS: dict[Show, Callable[[Standing, int], _Layer]] = {
    "rate": _rates,
    "trend": _trends,
    "intensity": _intensities,
    "excess": _excesses,
}
