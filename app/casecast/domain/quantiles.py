"""A forecast is 23 quantiles on an array's last axis. Everything else is read from them."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from casecast.domain.arrays import Flags, Floats, Ints

LEVELS: Floats = np.round([0.01, 0.025, *np.arange(0.05, 0.951, 0.05), 0.975, 0.99], 3)
LEVEL_NAMES = [f"{level:g}" for level in LEVELS]
MEDIAN = len(LEVELS) // 2
NORMAL_SCORES: Floats = ndtri(LEVELS)
LEAST_PROBABILITY = 0.001  # 23 quantiles cannot support more certainty than this

# Each quantile stands for the probability nearer to its level than to any other.
_SHARES = np.diff([0, *(LEVELS[1:] + LEVELS[:-1]) / 2, 1])


def mean(quantiles: Floats) -> Floats:
    return quantiles @ _SHARES


def quantile_at(quantiles: Floats, level: float) -> Floats:
    """A quantile at any level from 0.01 to 0.99, interpolated between its neighbours."""
    below, above, share = _neighbours(level)
    if below == above:
        return quantiles[..., below].copy()
    return quantiles[..., below] + share * (quantiles[..., above] - quantiles[..., below])


@lru_cache(maxsize=256)
def _neighbours(level: float) -> tuple[int, int, float]:
    position = round(float(np.interp(ndtri(level), NORMAL_SCORES, np.arange(len(LEVELS)))), 9)
    return int(np.floor(position)), int(np.ceil(position)), position % 1


def interval(quantiles: Floats, percent: float) -> tuple[Floats, Floats]:
    """The central interval of this coverage, at most 98."""
    return quantile_at(quantiles, 0.5 - percent / 200), quantile_at(quantiles, 0.5 + percent / 200)


def intervals(quantiles: Floats, percents: tuple[float, ...]) -> Floats:
    """The same for several at once. In place of the levels come intervals x their two ends."""
    below, above, share = _neighbours_of_ends(percents)
    lower = quantiles.take(below, axis=-1)
    return lower + share * (quantiles.take(above, axis=-1) - lower)


@lru_cache(maxsize=64)
def _neighbours_of_ends(percents: tuple[float, ...]) -> tuple[Ints, Ints, Floats]:
    found = np.array([[_neighbours(0.5 + side * percent / 200) for side in (-1, 1)] for percent in percents])
    return found[..., 0].astype(np.int64), found[..., 1].astype(np.int64), found[..., 2]


def edge_of(threshold: ArrayLike, whole: Flags | bool) -> Floats:
    """Where a threshold falls on a continuous scale: a count is above 7, or 7.9, when it rounds to 8."""
    return np.where(whole, np.floor(threshold) + 0.5, threshold)


def chance_above(quantiles: Floats, threshold: ArrayLike, whole: Flags | bool) -> Floats:
    """The chance of cases strictly above a threshold. `whole` marks counts; both broadcast to the points."""
    edge = np.broadcast_to(edge_of(threshold, whole), quantiles.shape[:-1])[..., None]
    passed = (quantiles <= edge).sum(axis=-1, keepdims=True)
    # Outside the quantiles, carry on the slope of the outer tenth of the distribution.
    last = len(LEVELS) - 1
    low = np.select([passed == 0, passed > last], [0, last - 3], passed - 1)
    high = np.select([passed == 0, passed > last], [3, last], passed)
    lower, upper = np.take_along_axis(quantiles, low, -1), np.take_along_axis(quantiles, high, -1)
    share = (edge - lower) / np.maximum(upper - lower, 1e-12)
    share = np.where((passed > last) & (upper == lower), np.inf, share)
    score = NORMAL_SCORES[low] + share * (NORMAL_SCORES[high] - NORMAL_SCORES[low])
    return ndtr(-score[..., 0]).clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)


def widened(quantiles: Floats, others: Floats) -> Floats:
    """Stretches each interval of `quantiles` to cover the same interval of `others`. The median stays."""
    outer = np.where(NORMAL_SCORES < 0, np.minimum(quantiles, others), np.maximum(quantiles, others))
    return np.where(NORMAL_SCORES == 0, quantiles, outer)


def with_doubt(quantiles: Floats, deviation: Floats) -> Floats:
    """Adds an independent error of this standard deviation. The median stays."""
    median = quantiles[..., MEDIAN, None]
    return median + np.sign(NORMAL_SCORES) * np.hypot(
        quantiles - median, deviation[..., None] * NORMAL_SCORES
    )
