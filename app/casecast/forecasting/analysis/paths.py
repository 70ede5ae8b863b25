"""Sample paths: draws through a forecast's quantiles, whose errors move together as past errors did.

A path's normal scores are a random mix of the series' past errors, an origin at a time. Every series uses the
same mix, so the scores have the past errors' correlations, over steps and between series, with no matrix to
estimate. And a series' paths rest on its own data alone, so paths drawn apart can still be added up.
"""

from collections.abc import Sequence
from functools import lru_cache
from zlib import crc32

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import ndtri

from casecast.domain.arrays import Floats, Ints
from casecast.domain.quantiles import NORMAL_SCORES
from casecast.forecasting.contract.forecaster import SEED
from casecast.series_math.panel import Panel
from casecast.series_math.scale import LogScale
from casecast.series_math.windows import exponential_mean, known_mean, rolling_mean
from casecast.surveillance.nowcast import nowcast_of

PATHS = 2000  # behind the quantiles of a sum

_PAST_ORIGINS = {"daily": 364, "weekly": 156, "monthly": 120, "yearly": 40}
_LEVEL_HALF_LIVES = {"daily": 7, "weekly": 1, "monthly": 1, "yearly": 1}
_FEWEST_CYCLES = 4
# With no past, errors carry over in full, as a random walk's do, and series share half of their variance.
# That belief weighs as much as this many past errors.
_PRIOR_ERRORS = 12
_PRIOR_SHARED = 0.5
_STRETCHES = 1 << 18  # so many that two series seldom have the same


def sample_paths(panel: Panel, quantiles: Floats, count: int, rows: Sequence[int] | None = None) -> Floats:
    """Series x paths x steps, for the panel's `rows` or all. `quantiles` are an outlook's, for every row.

    Each step's values are evenly spread through its distribution, so even a few paths match the quantiles.
    """
    if rows is not None:
        panel, quantiles = panel.select([panel.series[row] for row in rows]), quantiles[list(rows)]
    values = quantiles @ _interpolation(count)
    values.clip(0, np.array([series.ceiling for series in panel.series], float)[:, None, None], out=values)
    np.rint(values, out=values, where=panel.is_count[:, None, None])
    return _in_order_of(_scores(panel, quantiles.shape[1], count), values)


def late_paths(panel: Panel, rows: Sequence[int], periods: Ints, coming: Floats) -> Floats:
    """What late reports will add to these periods' counts, as series x paths x periods.

    `coming` has these rows' sample paths. One that starts high gets more, since it starts from the nowcast.
    """
    shape = len(rows), len(periods), coming.shape[1]
    late = np.zeros(shape)
    if (nowcast := nowcast_of(panel)) is not None:
        wanted = nowcast.columns[list(rows), None] == (periods - panel.first_period)[:, None]
        at, period, age = np.nonzero(wanted & nowcast.unsettled[list(rows), None])
        cells = np.array(rows)[at], age
        added = (nowcast.quantiles[cells] - nowcast.reported[cells][:, None]) @ _interpolation(shape[-1])
        late[at, period] = np.where(panel.is_count[cells[0], None], added.round(), added)
    return _in_order_of(coming[:, None, :, 0], late)


def _in_order_of(scores: Floats, values: Floats) -> Floats:
    """Deals out sorted values by the scores' ranks. Both are series x steps, or one for all, x paths."""
    paths = np.empty_like(values)
    np.put_along_axis(paths, scores.argsort(axis=-1), values, axis=-1)
    return paths.transpose(0, 2, 1)


@lru_cache(maxsize=8)
def _interpolation(count: int) -> Floats:
    """Levels x count: turns quantiles into `count` equally likely values, in order.

    Above the highest quantile, its slope carries on. None is below the lowest, which may be a count so far.
    """
    scores, levels = ndtri((np.arange(count) + 0.5) / count), np.eye(len(NORMAL_SCORES))
    weights = np.array([np.interp(scores, NORMAL_SCORES, level) for level in levels])
    beyond = (scores - NORMAL_SCORES[-1]).clip(0) / (NORMAL_SCORES[-1] - NORMAL_SCORES[-2])
    return weights + np.outer(levels[-1] - levels[-2], beyond)


def _scores(panel: Panel, steps: int, count: int) -> Floats:
    """Series x steps x count, standard normal. Asking for more steps leaves the earlier ones as they are."""
    origins = _PAST_ORIGINS[panel.calendar.frequency]
    errors = _past_errors(panel, steps, origins)
    seen = (errors != 0).sum(axis=-1, keepdims=True)
    trust = seen / (seen + _PRIOR_ERRORS)
    errors *= np.sqrt(trust / (np.einsum("...i,...i", errors, errors)[..., None] + 1e-24))
    periods = panel.origin + 1 + np.arange(-errors.shape[-1], 0)
    learned = errors.reshape(-1, len(periods)) @ _mix(origins, count)[periods % origins]

    # A generator for each series would take longer than all the rest, so each has a stretch of one stream.
    starts = [0, *(1 + crc32(series.encode()) % _STRETCHES for series in panel.ids)]
    shocks = sliding_window_view(_stream(steps * count), steps * count)[starts].reshape(-1, steps, count)
    walk = (np.sqrt(_PRIOR_SHARED) * shocks[0] + np.sqrt(1 - _PRIOR_SHARED) * shocks[1:]).cumsum(axis=1)
    return learned.reshape(walk.shape) + walk * np.sqrt((1 - trust) / np.arange(1, steps + 1)[:, None])


@lru_cache(maxsize=4)
def _stream(stretch: int) -> Floats:
    return np.random.default_rng([SEED, 1]).standard_normal(_STRETCHES + stretch)


@lru_cache(maxsize=4)
def _mix(origins: int, count: int) -> Floats:
    return np.random.default_rng(SEED).standard_normal((origins, count))


def _past_errors(panel: Panel, steps: int, origins: int) -> Floats:
    """Series x steps x the newest origins, and 0 where unknown.

    They are the errors of forecasting the recent level with the usual cycle, which any series has, whatever
    its model. Those made among many cases weigh more, since that is when a sum's interval matters.
    """
    half_life = _LEVEL_HALF_LIVES[panel.calendar.frequency]
    logs = LogScale.of(panel).to_logs(panel.cases[:, -2 * origins :])
    adjusted = _less_cycle(logs, panel.calendar.cycle)
    level, size = (exponential_mean(values, half_life)[:, None, -origins:] for values in (adjusted, logs))
    weights = np.where(np.isfinite(logs[:, None, -origins:]), np.exp(size / 2), np.nan)
    padded = np.pad(adjusted[:, -origins:], ((0, 0), (0, steps)), constant_values=np.nan)
    errors = (sliding_window_view(padded, level.shape[-1], axis=1)[:, 1:] - level) * weights
    return np.where(np.abs(errors) > 1e-9, errors, 0)


def _less_cycle(logs: Floats, cycle: int) -> Floats:
    enough = np.isfinite(logs).sum(axis=1, keepdims=True) >= _FEWEST_CYCLES * cycle
    if cycle == 1 or not enough.any():
        return logs
    length = logs.shape[1]
    above = np.pad(logs - rolling_mean(logs, cycle), ((0, 0), (0, -length % cycle)), constant_values=np.nan)
    usual = np.nan_to_num(known_mean(above.reshape(len(logs), -1, cycle), axis=1))[:, 0]
    return logs - enough * usual[:, np.arange(length) % cycle]
