"""Cuts each series into seasons, which run from one quiet time of year to the next.

A step of a season is a week or a month. For daily data it is the mean of seven days.
"""

from dataclasses import dataclass
from typing import cast

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from casecast.domain.arrays import Flags, Floats, Ints
from casecast.series_math.batches import Batches, stride_of
from casecast.series_math.earlier_years import year_lags
from casecast.series_math.panel import Panel
from casecast.series_math.scale import LogScale
from casecast.series_math.windows import known_mean, rolling_mean, values_at
from casecast.surveillance.season.moving_epidemic import thresholds

FEWEST_SEASONS = 3
_MOST_SEASONS = 10
_LEAST_REPORTED = 0.6  # of a season's steps: many feeds rest in summer
_LEAST_LIKENESS = 0.25  # the mean correlation between two seasons


@dataclass(frozen=True)
class Seasons:
    """Arrays have a row for each series."""

    current: Floats  # steps, NaN after the newest
    earlier: Floats  # years back x steps, all NaN for a season with too few reports
    now: Ints  # the newest step
    count: Ints  # of earlier seasons
    seasonal: Flags
    thresholds: Floats  # above which intensity is low, moderate, high and very high; NaN unless seasonal
    onset: Ints  # the step at which the season began, or -1
    same_period: Floats  # the cases at the newest period's time of year, by years back
    lags: Ints  # the periods in each number of years back
    newest: Floats  # the cases in the periods of the newest step, with batches shared out


def seasons_of(panel: Panel, batches: Batches) -> Seasons:
    """For a settled panel that is not yearly. A batch counts in the periods that it makes up for."""
    stride, rows = stride_of(panel.calendar), np.arange(len(panel.series))
    cases = np.where(np.isnan(batches.even), panel.cases, batches.even)
    levels = rolling_mean(cases, stride) if stride > 1 else cases
    years = int(np.clip(panel.length // panel.calendar.year + 1, 1, _MOST_SEASONS))
    steps, lags = np.arange(panel.calendar.year // stride), year_lags(panel.calendar.year_length, years)
    anniversaries = (panel.last_observed - panel.first_period)[:, None] - np.append(0, lags)
    before, after = (years + 1) * (panel.calendar.year + 1), len(steps) * stride
    padded = np.pad(levels, ((0, 0), (before, after)), constant_values=np.nan)
    windows = sliding_window_view(padded, after, axis=1)[..., ::stride]

    def laid_out(now: Ints) -> Floats:
        return windows[rows[:, None], before + anniversaries - stride * now[:, None]]

    now = _since_quietest(laid_out(np.full(len(rows), steps[-1])))
    by_year = laid_out(now)
    current = by_year[:, 0].copy()
    earlier = cast(Floats, by_year[:, 1:].astype(np.float32))  # precise enough, and quicker
    current[rows, now] = _newest_level(cases, batches, stride)
    usable = (np.isfinite(earlier).mean(axis=-1) >= _LEAST_REPORTED) & (earlier > 0).any(axis=-1)
    earlier[~usable] = np.nan
    count = usable.sum(axis=1)
    seasonal = count >= FEWEST_SEASONS
    seasonal[seasonal] = _are_alike(earlier[seasonal])
    unit = LogScale.of(panel).unit[seasonal, None]
    limits = np.full((len(rows), 4), np.nan)
    limits[seasonal] = thresholds(earlier[seasonal] * unit[..., None].astype(np.float32)) / unit
    above = current > limits[:, :1]
    if panel.calendar.frequency != "monthly":  # one week that stood alone began nothing
        above &= np.roll(above, -1, axis=1) | (steps == now[:, None])
    onset = np.where(above.any(axis=1), above.argmax(axis=1), -1)
    same_period = values_at(panel.cases, rows[:, None], anniversaries[:, 1:])
    newest = values_at(cases, rows[:, None], anniversaries[:, :1] + np.arange(1 - stride, 1))
    return Seasons(current, earlier, now, count, seasonal, limits, onset, same_period, lags, newest)


def _newest_level(cases: Floats, batches: Batches, stride: int) -> Floats:
    """That of the step up to each series' newest real report, since a missed one is no fall."""
    newest = cases.shape[1] - 1 - np.isfinite(batches.even)[:, ::-1].argmax(axis=1)
    columns = newest[:, None] - np.arange(stride)
    return known_mean(values_at(cases, np.arange(len(cases))[:, None], columns), axis=1)[:, 0]


def _since_quietest(years: Floats) -> Ints:
    """The steps from the trough of the yearly wave to the last one. `years` is series x years x steps."""
    roots, steps = np.sqrt(years, dtype=np.float32), years.shape[-1]
    whole = np.isfinite(years).mean(axis=-1, keepdims=True) >= _LEAST_REPORTED
    shapes = np.nansum(whole * (roots / (known_mean(roots, axis=-1) + 1e-12) - 1), axis=1)
    peak = np.angle(shapes @ np.exp(2j * np.pi * np.arange(steps) / steps)) / (2 * np.pi)
    return (steps - 1 - ((peak + 0.5) * steps).round().astype(np.int64)) % steps


def _are_alike(seasons: Floats) -> Flags:
    """Whether seasons rise and fall together by more than chance, or steady growth, would make them."""
    roots, steps = np.sqrt(seasons), seasons.shape[-1]
    means = known_mean(roots, axis=-1)
    years = 0 * means - np.arange(means.shape[1])[:, None]
    years -= known_mean(years, axis=1)
    growth = known_mean(years * means, axis=1) / known_mean(years**2, axis=1)
    shapes = roots - growth * np.arange(steps) / steps
    shapes = np.nan_to_num(shapes - known_mean(shapes, axis=-1))
    shapes /= np.linalg.norm(shapes, axis=-1, keepdims=True) + 1e-6
    count = np.isfinite(means).sum(axis=(1, 2))
    pairs = count * (count - 1)
    likeness = ((shapes.sum(axis=1) ** 2).sum(axis=-1) - count) / pairs
    return likeness > np.maximum(_LEAST_LIKENESS, 3 * np.sqrt(2 / (steps * pairs)))
