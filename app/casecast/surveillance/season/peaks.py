"""When this season's peak comes. Past a forecast's end, each path goes on as an earlier season did."""

import numpy as np

from casecast.domain.arrays import Floats, Ints
from casecast.series_math.windows import known_mean
from casecast.surveillance.season.seasons import Seasons

_SHIFT = 0.05  # of a year: the standard deviation of how much earlier or later a season may run
_SIZE = 0.3  # and of how much larger, on logs
_RISE_GOES_ON = 0.5  # the chance for a path that ends at its highest, whatever earlier seasons did


def peak_chances(seasons: Seasons, rows: Ints, paths: Floats) -> Floats:
    """For these seasonal rows: the chance that the peak has passed, is in each forecast period, or is later.

    `paths` is rows x paths x periods.
    """
    stride, (_, draws, periods) = seasons.newest.shape[1], paths.shape
    earlier, now, random = seasons.earlier[rows], seasons.now[rows, None], np.random.default_rng(0)
    steps = earlier.shape[-1]
    if stride > 1:
        week = seasons.newest[rows]
        week = np.where(np.isnan(week), known_mean(week, axis=1), week)
        sums = np.dstack([week[:, None].repeat(draws, axis=1), paths]).cumsum(axis=-1)
        paths = (sums[..., stride:] - sums[..., :-stride]) / stride
    reached = now + -(-np.arange(1, periods + 1) // stride)
    ahead, last = np.where(reached[:, None] < steps, paths, -1), paths[..., -1]

    usable_first = np.argsort(np.isnan(earlier).all(axis=-1), axis=1, kind="stable")
    year = np.take_along_axis(usable_first, np.arange(draws) % seasons.count[rows, None], axis=1)
    step = (reached[:, -1:] + random.normal(0, _SHIFT * steps, draws).round().astype(np.int64)).clip(
        0, steps - 2
    )
    row = np.arange(len(rows))[:, None]
    to_come = np.fmax.accumulate(earlier[..., ::-1], axis=-1)[..., ::-1][row, year, step + 1]
    # Halfway, on logs, between reaching that season's height and growing by as much as it did.
    small = 0.1 * seasons.thresholds[rows, 1:2] + 1e-12
    size = np.nan_to_num(np.sqrt((last + small) / (earlier[row, year, step] + small)), nan=1)
    later = np.nan_to_num(to_come) * size * random.lognormal(0, _SIZE, draws)
    goes_on = (last >= paths.max(axis=-1)) & (random.random(draws) < _RISE_GOES_ON)
    later = np.where(reached[:, -1:] < steps - 1, np.maximum(later, 1.01 * last * goes_on), -1)

    so_far = np.fmax.reduce(seasons.current[rows], axis=1, initial=0)[:, None]
    highest = ahead.max(axis=-1)
    when = np.select(
        [so_far >= np.maximum(highest, later), highest >= later], [0, 1 + ahead.argmax(axis=-1)], periods + 1
    )
    outcomes = np.bincount((row * (periods + 2) + when).ravel(), minlength=len(rows) * (periods + 2))
    return outcomes.reshape(-1, periods + 2) / draws
