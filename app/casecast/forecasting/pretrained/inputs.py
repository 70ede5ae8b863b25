"""The network's inputs, for training and prediction alike. A change here needs new weights."""

from dataclasses import dataclass

import numpy as np

from casecast.domain.arrays import Floats, Ints
from casecast.domain.periods import DAYS_PER_YEAR, FREQUENCIES, Calendar
from casecast.domain.recipes import MAX_HORIZONS
from casecast.forecasting.pretrained.series_view import SPANS, Columns, SeriesView, change_over, squashed
from casecast.series_math.windows import carried_forward, known_mean, lagged, last_seen

FEWEST_REPORTS = 3  # up to an origin, in the network's training
_LARGEST_GROUP = 32  # in its training
_LONGEST_GAP = 3  # periods for which a series that has stopped still counts in its group
_YEAR_END_DAYS = np.arange(-21, 29, 7)
_GROUP_GUESSES = (
    *("before_last", "mean_1", "mean_2", "mean_3", "mean_4", "mean_5"),
    *("usual_change", "usual_blip_at_target", "usual_blip_now", "seasonal_mean_2", "median_change"),
    *("median_level", "weekday"),
)


@dataclass(frozen=True)
class Inputs:
    """Guesses are departures from `base` on logs, in units of `scale`. The network's median blends them."""

    base: Floats  # origins: the latest level
    scale: Floats  # origins: the usual change in a period
    origin_clues: Floats  # origins x clues
    origin_guesses: Floats  # origins x guesses
    step_clues: Floats  # origins x steps x clues
    step_guesses: Floats  # origins x steps x guesses
    landmarks: Floats  # origins x levels; among the clues too


def describe(
    groups: Floats, dates: Floats, holidays: Floats, calendar: Calendar, row: Ints, origin: Ints, steps: Ints
) -> Inputs:
    """`groups` is logs, as groups x series x periods, and `row` counts through all of their series.

    Each origin is a reported period of its row, and `steps` is origins x steps. `dates` has the middle of
    each period, in years. `holidays` has a row for each series. Both reach the furthest target.
    """
    size, group_row = groups.shape[1], row // groups.shape[1]
    used, position = np.unique(row, return_inverse=True)
    series = SeriesView(groups.reshape(-1, groups.shape[2])[used], holidays[used], calendar, position, origin)
    group = SeriesView(_group_index(groups), holidays[::size], calendar, group_row, origin)

    by_year, disagreement = series.year_guesses(steps)
    group_by_year, group_disagreement = group.year_guesses(steps)
    origin_guesses = series.level_guesses | _of_group(group.level_guesses)
    step_guesses = series.season_guesses(steps) | by_year | series.day_guesses(steps)
    step_guesses |= _of_group(group.season_guesses(steps) | group_by_year | group.day_guesses(steps))
    scale = series.scale[:, None]
    scaled_step_guesses = _stacked(list(step_guesses.values())) / scale[..., None].astype(np.float32)

    lag, group_logs = SPANS[calendar.frequency].lags[2], group.filled[used // size]
    peers = np.isfinite(groups).sum(axis=1)[group_row, origin].clip(1, _LARGEST_GROUP)
    clock = _clock(dates) * (calendar.frequency != "yearly")
    origin_clues = [
        series.origin_clues(),
        series.history_clues(),
        group.origin_clues(),
        *series.agreement(series.changes, group.changes[used // size]),
        *series.agreement(change_over(series.filled, lag), change_over(group_logs, lag)),
        np.log(peers) / 2,
        1 / peers,
        *(holidays[row, (origin - back).clip(0)].clip(0, 3) for back in range(2)),
        *(np.full(len(row), calendar.frequency == frequency) for frequency in FREQUENCIES),
        *clock[:, origin],
    ]
    reach, target = steps.clip(1, MAX_HORIZONS[calendar.frequency]), origin[:, None] + steps
    step_clues = [
        np.log(reach) - 1.5,
        2 / reach,
        *((reach / span).clip(0, 1) * 2 - 1 for span in (4, 8, 16, calendar.year)),
        *(holidays[row[:, None], target - back].clip(0, 3) for back in range(2)),
        squashed(disagreement / scale),
        squashed(group_disagreement / scale),
        *clock[:, target],
    ]
    return Inputs(
        series.base,
        series.scale,
        np.column_stack([clue.astype(np.float32) for clue in origin_clues]),
        _stacked([guess / series.scale for guess in origin_guesses.values()]),
        np.concatenate([_stacked(step_clues), squashed(scaled_step_guesses)], axis=-1),
        scaled_step_guesses,
        series.landmarks,
    )


def days_from_new_year(dates: Floats) -> Floats:
    """From the nearest start of 1 January. `dates` are in years."""
    return (dates - dates.round()) * DAYS_PER_YEAR


def _clock(dates: Floats) -> Floats:
    """Clues x periods: the time of year, and in more detail its turn, when both spread and reports change."""
    angle, nearness = 2 * np.pi * dates, (days_from_new_year(dates) - _YEAR_END_DAYS[:, None]) / 7
    return np.vstack([np.sin(angle), np.cos(angle), 2 * (1 - np.abs(nearness)).clip(0)]).astype(np.float32)


def _group_index(groups: Floats) -> Floats:
    """Each group's mean of logs, chained from its changes, so that a series that joins does not move it."""
    carried = carried_forward(groups)
    active = np.arange(groups.shape[2]) - last_seen(groups) <= _LONGEST_GAP
    changes = np.nan_to_num(known_mean(np.where(active, carried - lagged(carried, 1), np.nan), axis=1)[:, 0])
    means = known_mean(groups, axis=1)[:, 0]
    first = np.take_along_axis(means, np.isfinite(means).argmax(axis=1)[:, None], axis=1)
    return np.where(np.isfinite(means), (first + changes.cumsum(axis=1)).clip(0), np.nan)


def _of_group(guesses: Columns) -> Columns:
    return {f"group_{name}": guess for name, guess in guesses.items() if name in _GROUP_GUESSES}


def _stacked(columns: list[Floats]) -> Floats:
    return np.moveaxis(np.array(columns, np.float32), 0, -1)
