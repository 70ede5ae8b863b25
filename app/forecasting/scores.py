"""Scores of quantile forecasts. `observed` has the shape of `quantiles` less its last axis."""

import numpy as np

from app.domain.arrays import Floats
from app.domain.quantiles import LEVELS, MEDIAN, interval

Scores = dict[str, float | int | None]


def weighted_interval_score(observed: Floats, quantiles: Floats) -> Floats:
    """Twice the mean pinball loss, which for the hub's levels is the weighted interval score."""
    error = observed[..., None] - quantiles
    return 2 * np.maximum(LEVELS * error, (LEVELS - 1) * error).mean(axis=-1)


def summarise(observed: Floats, quantiles: Floats) -> Scores:
    """Mean scores over the points that have both a forecast and an outcome; None if there are none."""
    scored = np.isfinite(observed) & np.isfinite(quantiles[..., MEDIAN])
    observed, quantiles = observed[scored], quantiles[scored]
    losses = {
        "wis": weighted_interval_score(observed, quantiles),
        "log_wis": weighted_interval_score(np.log1p(observed), np.log1p(quantiles)),
        "mae": np.abs(observed - quantiles[:, MEDIAN]),
    }
    for percent in (50, 80, 95):
        lower, upper = interval(quantiles, percent)
        losses[f"coverage_{percent}"] = (lower <= observed) & (observed <= upper)
    means = {name: float(loss.mean()) if len(loss) else None for name, loss in losses.items()}
    return {"points": len(observed), **means}
