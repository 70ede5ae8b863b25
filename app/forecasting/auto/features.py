"""What the members are told about each forecast. Levels are given as departures from the latest one."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d

from app.domain.arrays import Floats, Ints
from app.forecasting.auto.history import History, Tasks
from app.forecasting.windows import ratio

Columns = dict[str, Floats]

_YEARS_BACK = 10
_YEAR_DISCOUNT = 0.85


@dataclass(frozen=True)
class Features:
    movement: Columns  # recent changes of the series and its group
    season: Columns  # what earlier years and the calendar suggest
    context: Columns  # says nothing of direction by itself, so only trees use it
    spread: Columns  # foretells the size of the error


def describe(history: History, tasks: Tasks) -> Features:
    season, clock = _season(history, tasks), _clock(history, tasks)
    holidays = _holidays(history, tasks)
    return Features(
        _own_movement(history, tasks) | _group_movement(history, tasks),
        season | holidays,
        _context(history, tasks) | clock,
        _spread(history, tasks)
        | clock
        | {"usual_change": np.abs(season["usual_change"]), "holidays": holidays["holidays_at_target"]},
    )


def _own_movement(history: History, tasks: Tasks) -> Columns:
    at = tasks.row, tasks.column
    level = history.level[at]
    means = {
        f"mean_{span:g}": mean[at] - level
        for span, mean in zip(history.half_lives, history.means, strict=True)
    }
    chance = np.exp(-history.means[1][at] / 2)  # the share of a count that is Poisson noise
    return {
        **means,
        **{f"{name}_if_small": means[name] * chance for name in list(means)[:3]},
        "year_mean": history.year_mean[at] - level,
        "last_change": history.last[at] - level if history.daily else history.change[at],
    }


def _group_movement(history: History, tasks: Tasks) -> Columns:
    fast, medium, slow = history.means[:3]
    movements = {
        "group_last_change": history.change,
        "group_growth": fast - medium,
        "group_slow_growth": medium - slow,
        "group_above_year_mean": history.level - history.year_mean,
    }
    return {name: history.of_group(values)[tasks.column] for name, values in movements.items()}


def _season(history: History, tasks: Tasks) -> Columns:
    at = tasks.row, tasks.column
    level, year_mean = history.level[at], history.year_mean[at]
    calendar = history.panel.calendar
    year = {"daily": 365.25, "weekly": 365.25 / 7}.get(calendar.frequency, calendar.year)
    back = (year * np.arange(1, _YEARS_BACK + 1)).round().astype(np.int64)[:, None]

    def earlier(values: Floats, column: Ints) -> Floats:
        """Years x tasks."""
        then = column - back
        known = (then >= 0) & (then + history.blur <= tasks.column)
        return np.where(known, values[tasks.row, then * known], np.nan)

    now, then = earlier(history.smooth, tasks.column), earlier(history.smooth, tasks.target)
    return {
        "usual_change": _recent_mean(then - now),
        "median_change": _median(then - now),
        "usual_level_now": _recent_mean(now) - level,
        "usual_level_at_target": _recent_mean(then) - level,
        "season_now": _recent_mean(earlier(history.season, tasks.column)) + year_mean - level,
        "season_at_target": _recent_mean(earlier(history.season, tasks.target)) + year_mean - level,
    }


def _recent_mean(years: Floats) -> Floats:
    weights = _YEAR_DISCOUNT ** np.arange(len(years))
    return ratio(weights @ np.nan_to_num(years), weights @ np.isfinite(years))


def _median(years: Floats) -> Floats:
    known = np.isfinite(years).sum(axis=0)
    return np.take_along_axis(np.sort(years, axis=0), np.stack([(known - 1) // 2, known // 2]), 0).mean(
        axis=0
    )


def _holidays(history: History, tasks: Tasks) -> Columns:
    return {
        "holidays_at_target": history.days_off[tasks.row, tasks.target],
        "holidays_before_target": history.days_off[tasks.row, tasks.target - 1],
        "holidays_now": history.days_off[tasks.row, tasks.column],
    }


def _clock(history: History, tasks: Tasks) -> Columns:
    calendar = history.panel.calendar
    days = calendar.first_days(history.panel.first_period + tasks.target)
    angle = 2 * np.pi * days / 365.2425 * (calendar.frequency != "yearly")
    return {"year_sine": np.sin(angle), "year_cosine": np.cos(angle)}


def _context(history: History, tasks: Tasks) -> Columns:
    at = tasks.row, tasks.column
    window = 2 * history.panel.calendar.year + 1
    peak = maximum_filter1d(np.nan_to_num(history.means[0]), window, origin=window // 2, mode="nearest")
    return {
        "step": tasks.step.astype(float),
        "level": history.level[at],
        "noise": history.noise[at],
        "change_before_last": history.change[tasks.row, (tasks.column - 1).clip(0)],
        "below_peak": peak[at] - history.level[at],
    }


def _spread(history: History, tasks: Tasks) -> Columns:
    at = tasks.row, tasks.column
    fast, medium, slow = (mean[at] for mean in history.means[:3])
    return {
        "recent_noise": np.log(history.recent_noise[at] + history.noise[at] / 2),
        "group_noise": np.log(history.of_group(history.noise)[tasks.column]),
        "group_recent_noise": np.log(history.of_group(history.recent_noise)[tasks.column]),
        "growth": np.abs(fast - medium),
        "slow_growth": np.abs(medium - slow),
        "above_year_mean": history.level[at] - history.year_mean[at],
    }
