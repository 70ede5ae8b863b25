"""How a variable's readings are combined over time: rain adds up, and temperature is averaged.

A direction is averaged round the compass.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Literal

import numpy as np

from casecast.domain.arrays import Floats

OverTime = Literal["sum", "mean"]

_AMOUNT = re.compile(
    "precip|prectot|prcp|(?<![a-z])(rain|snow)|rainfall|snowfall|(daily|hourly|total)(rain|snow)|showers|sunshine|"
    "evapo|chuva|lluvia|pluie|pioggia|niederschlag|neerslag|curah_hujan|降[水雨雪]|강수"
)
# Snow depth, the chance of rain and the heaviest shower are not amounts that fell.
_NOT_AMOUNT = re.compile(
    "depth|cover|pack|ground|prob|chance|percent|intens|highest|cumul|precipitable|type|"
    "(?<![a-z])(rate|max|maximum|min|minimum|mean|avg|average|pct|anomaly|index)(?![a-z])"
)
_DIRECTION = re.compile(
    "wind_?(dir|deg|bearing|from_dir|richt)|(?<![a-z])(wd|wdf|wdir|drct)(?![a-z])|风向|風向|풍향|"
    "dire[a-zçãó]*_(d[a-z]+_)?(vent|vient|wind)|vento_dire|arah_angin"
)


def is_direction(variable: str) -> bool:
    """In degrees, so that 350 and 10 lie side by side."""
    return bool(_DIRECTION.search(variable))


def east_and_north(degrees: Floats) -> tuple[Floats, Floats]:
    """A direction's two parts, which can be averaged as any number is."""
    return np.sin(np.radians(degrees)), np.cos(np.radians(degrees))


def bearing(east: Floats, north: Floats) -> Floats:
    """From 0 up to 360. It is rounded, or a hair west of north would be 360."""
    return np.degrees(np.arctan2(east, north)).round(6) % 360


def over_time(variable: str, chosen: Mapping[str, OverTime] | None = None) -> OverTime:
    """What a user has `chosen` for the variable, or else what its name suggests."""
    by_name: OverTime = "sum" if _AMOUNT.search(variable) and not _NOT_AMOUNT.search(variable) else "mean"
    return (chosen or {}).get(variable, by_name)


def summed_among(variables: Iterable[str], chosen: Mapping[str, OverTime] | None = None) -> frozenset[str]:
    return frozenset(name for name in variables if over_time(name, chosen) == "sum")
