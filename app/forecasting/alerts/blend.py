"""Combines the sources into the served probability. `chances` has the sources on its first axis."""

import numpy as np
from scipy.special import expit, logit

from app.domain.arrays import Flags, Floats

SOURCES = ("svm", "logistic", "forecast")
PRIOR_WEIGHTS: Floats = np.array([0.1, 0.1, 0.8])

# The forecast alone sees readings after the origin, so it keeps half the say: a what-if has to show.
_CANDIDATES = np.array([(svm, both - svm, 20 - both) for both in range(11) for svm in range(both + 1)]) / 20
_PRIOR_ORIGINS = 48  # the prior weights count for this many backtest origins
_MOST_POINTS = 20_000


def blended(chances: Floats, weights: Floats) -> Floats:
    """The weighted mean of the log-odds. A null classifier leaves its weight to the forecast."""
    odds = logit(np.where(np.isfinite(chances), chances, chances[-1]))
    return np.where(np.isfinite(chances[:-1]).any(axis=0), expit(np.tensordot(weights, odds, 1)), chances[-1])


def best_weights(chances: Floats, high: Flags, origins: int) -> Floats:
    """The weights with the least Brier score on these points, shrunk toward the prior."""
    contested = np.flatnonzero(np.isfinite(chances[:-1]).any(axis=0))
    if not len(contested):
        return PRIOR_WEIGHTS
    points = contested[:: 1 + len(contested) // _MOST_POINTS]
    briers = ((blended(chances[:, points], _CANDIDATES) - high[points]) ** 2).mean(axis=1)
    trust = origins / (origins + _PRIOR_ORIGINS)
    return trust * _CANDIDATES[briers.argmin()] + (1 - trust) * PRIOR_WEIGHTS


def served(chances: Floats, thresholds: Floats, weights: Floats) -> Floats:
    """Blends each rule (the thresholds' first axis), so that the result never rises with the threshold.

    Every source falls as the threshold rises, and so does their blend. But rules with no classifiers
    are served the forecast's own chance, so the blended ones are kept in order with those.
    """
    blend = blended(chances, weights)
    alone = np.where(np.isfinite(chances[:-1]).any(axis=0), np.nan, chances[-1])
    most = _least_so_far(alone, thresholds)
    least = -_least_so_far(-alone, -thresholds)
    return np.where(np.isfinite(blend), np.fmax(np.fmin(blend, most), least), np.nan)


def _least_so_far(values: Floats, keys: Floats) -> Floats:
    """For each rule, the least known value among the rules whose key is no larger."""
    order = np.lexsort((np.isnan(values), keys), axis=0)
    least = np.empty_like(values)
    np.put_along_axis(least, order, np.fmin.accumulate(np.take_along_axis(values, order, 0), axis=0), 0)
    return least
