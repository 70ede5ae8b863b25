"""The thresholds of the moving epidemic method, with the defaults of R's `mem` package."""

from functools import lru_cache

import numpy as np
from scipy.special import ndtri

from casecast.domain.arrays import Floats, Ints
from casecast.series_math.windows import known_mean

_LEAST_WEEKLY_SHARE = 0.028  # of a season's cases, that one more week must add to belong to its epidemic
_MILD_LENGTH = 0.1  # of a year: the epidemic of a season in which no week has that share. `mem` finds none.
_VALUES = 30  # the highest ones, taken equally from each season
_EPIDEMIC_SCORE = ndtri(0.95)
_INTENSITY_SCORES = ndtri([0.4, 0.9, 0.975])


def thresholds(seasons: Floats) -> Floats:
    """From series x seasons x steps: the epidemic threshold, and then the three of intensity."""
    seasons, steps = _bridged(seasons), np.arange(seasons.shape[-1])
    start, stop = _epidemics(seasons)
    # Months take fewer values, so that those of a season still come from about as long a time.
    each = _VALUES * len(steps) / 52 / np.isfinite(seasons).any(axis=-1).sum(axis=-1)
    each = each.round().clip(1)[:, None, None]

    def highest(values: Floats) -> Floats:
        most = int(each.max(initial=1))
        chosen = np.where(steps[:most] < each, -np.sort(-values, axis=-1)[..., :most], np.nan)
        return chosen.reshape(len(values), values.shape[1] * most).astype(float)

    before = highest(np.where(steps < start, seasons, np.nan))
    within = highest(np.where((start <= steps) & (steps < stop), seasons, np.nan))
    added = (within == 0).any(axis=1, keepdims=True)
    intensity = np.exp(_limits(np.log(within + added), _INTENSITY_SCORES)) - added
    epidemic = np.nan_to_num(_limits(before, _EPIDEMIC_SCORE))
    return np.maximum.accumulate(np.hstack([epidemic, intensity]), axis=1)


def _limits(values: Floats, scores: Floats) -> Floats:
    mean, count = known_mean(values, axis=1), np.isfinite(values).sum(axis=1, keepdims=True)
    return mean + scores * np.sqrt(
        np.nansum((values - mean) ** 2, axis=1, keepdims=True) / (count - 1).clip(1)
    )


def _bridged(seasons: Floats) -> Floats:
    """With straight lines across gaps, which would otherwise cut an epidemic short."""
    seasons, known, steps = seasons.copy(), np.isfinite(seasons), np.arange(seasons.shape[-1])
    runs = (known[..., 1:] > known[..., :-1]).sum(axis=-1) + known[..., 0]
    for at in zip(*np.nonzero(runs > 1), strict=True):
        seasons[at] = np.interp(steps, steps[known[at]], seasons[at][known[at]], np.nan, np.nan)
    return seasons


def _epidemics(seasons: Floats) -> tuple[Ints, Ints]:
    """Each season's fullest run of steps, lengthened for as long as a further step adds enough."""
    steps = seasons.shape[-1]
    sums = np.zeros((steps + 1, seasons.size // steps), np.float32)  # steps first, for quick maxima
    np.fmax(seasons, 0).reshape(-1, steps).T.cumsum(axis=0, out=sums[1:])
    fullest = np.array(
        [(sums[length:] - sums[: len(sums) - length]).max(axis=0) for length in range(len(sums))]
    )
    too_little = _smoothed_rises(steps) @ fullest < _LEAST_WEEKLY_SHARE * 52 / steps * sums[-1]
    length = np.where(too_little[0], round(_MILD_LENGTH * steps), too_little.argmax(axis=0))
    ends = np.arange(steps)[:, None] + length
    runs = np.take_along_axis(sums, ends.clip(max=steps), axis=0) - sums[:-1]
    start = runs.argmax(axis=0)
    return start.reshape(*seasons.shape[:2], 1), (start + length).reshape(*seasons.shape[:2], 1)


@lru_cache
def _smoothed_rises(steps: int) -> Floats:
    """Turns a curve into its rises, once it is smoothed by local lines with a normal kernel of a week."""
    apart = np.arange(steps + 1) - np.arange(steps + 1)[:, None]
    kernel = np.exp(-((apart * 52 / steps) ** 2) / 2)
    first, second = ((kernel * apart**power).sum(axis=1, keepdims=True) for power in (1, 2))
    weights = kernel * (second - first * apart)
    return np.diff(weights / weights.sum(axis=1, keepdims=True), axis=0)
