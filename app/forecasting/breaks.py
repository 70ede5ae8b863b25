"""Moves that a series has never made before: the start of an outbreak, a change in reporting, or a mistake.

No model has learned what follows one, so its interval cannot be trusted. The forecast then has to allow
both that the new level lasts and that the old one returns.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter
from scipy.special import ndtri

from app.domain.arrays import Floats
from app.domain.quantiles import LEVELS, NORMAL_SCORES, widened
from app.forecasting.panel import Panel
from app.forecasting.scale import LogScale
from app.forecasting.windows import carried_forward, lagged

_SPANS = {"daily": (1, 2, 4, 7, 14), "weekly": (1, 2, 4, 8), "monthly": (1, 2, 4), "yearly": (1, 2)}
_FEWEST_PERIODS = 12  # before the move, to know what is usual
_NOVELTY = 2  # times the largest earlier move
_BY_CHANCE = 2.2  # Poisson deviations, which a move must pass however steady the past
# The weights of the model, the new level and the old: after one such count, and once a second agrees.
_UNCONFIRMED, _CONFIRMED = (0.2, 0.4, 0.4), (0.2, 0.7, 0.1)
_DRIFT = 0.25  # of the move, is how far the new level may go in a period
_FINE_SCORES = ndtri((np.arange(200) + 0.5) / 200)


@dataclass(frozen=True)
class Break:
    old: float  # on logs
    new: float
    confirmed: bool


def find_breaks(panel: Panel) -> dict[int, Break]:
    """By row, where the newest count lies over twice as far from an earlier level as any count before."""
    return panel.from_cases("breaks", lambda: _breaks(panel, LogScale.of(panel)))


def _breaks(panel: Panel, scale: LogScale) -> dict[int, Break]:
    logs = carried_forward(scale.to_logs(panel.cases))
    # The median of three, so that a blip which has passed is not taken for the old level.
    levels = median_filter(np.nan_to_num(logs), size=(1, 3), origin=(0, 1), mode="nearest")
    levels[np.isnan(lagged(logs, 2))] = np.nan
    breaks: dict[int, Break] = {}
    points = panel.points
    for span in _SPANS[panel.calendar.frequency]:
        if panel.length < 2 * span + _FEWEST_PERIODS:
            break
        old, moves = levels[:, -span - 1], np.abs(logs - lagged(levels, span))
        largest = np.fmax(np.fmax.reduce(moves[:, :-span], axis=1), _chance_move(old))
        novel = (moves[:, -1] > _NOVELTY * largest) & (points >= 2 * span + _FEWEST_PERIODS)
        for row in np.flatnonzero(novel).tolist():
            share_before = (logs[row, -2] - old[row]) / (logs[row, -1] - old[row])
            breaks.setdefault(row, Break(old[row], logs[row, -1], bool(share_before > 0.5)))
    return breaks


def hedged(panel: Panel, quantiles: Floats, keep_median: bool) -> Floats:
    """`quantiles` are series x steps x levels, in order. With `keep_median`, they are only widened."""
    if not (breaks := find_breaks(panel)):
        return quantiles
    scale = LogScale.of(panel)
    logs = scale.to_logs(quantiles)
    mixed = logs.copy()
    for row, own in breaks.items():
        mixed[row] = [_mixture(each, own, step) for step, each in enumerate(logs[row], 1)]
    if keep_median:
        mixed = widened(logs, mixed)
    result = quantiles.copy()
    result[list(breaks)] = scale.to_cases(mixed)[list(breaks)]
    return result


def _mixture(model: Floats, own: Break, step: int) -> Floats:
    drift = _DRIFT * abs(own.new - own.old) * np.sqrt(step)
    draws = [
        np.interp(_FINE_SCORES, NORMAL_SCORES, model),
        own.new + min(drift, 1) * _FINE_SCORES,
        own.old + _chance_move(np.array(own.old)) / _BY_CHANCE * _FINE_SCORES,
    ]
    weights = np.repeat(_CONFIRMED if own.confirmed else _UNCONFIRMED, len(_FINE_SCORES))
    return np.quantile(np.concatenate(draws), LEVELS, weights=weights, method="inverted_cdf")


def _chance_move(level: Floats) -> Floats:
    return np.log1p(_BY_CHANCE * np.exp(-level / 2))
