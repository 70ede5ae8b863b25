"""Forecasts to learn from, drawn from fresh simulations."""

from typing import NamedTuple

import numpy as np

from casecast.domain.arrays import Floats, Ints
from casecast.domain.periods import Calendar, Frequency
from casecast.domain.recipes import MAX_HORIZONS
from casecast.forecasting.pretrained.inputs import FEWEST_REPORTS, describe
from casecast.forecasting.pretrained.series_view import SPANS
from casecast.series_math.batches import find_batches
from casecast.series_math.windows import carried_forward, exponential_mean, lagged, values_at
from pretraining.simulator import simulate


class Setting(NamedTuple):
    frequency: Frequency
    length: int  # periods
    series: int
    origins: int


# One round of training draws from each of these.
SETTINGS = [
    Setting("daily", 120, 768, 8000),
    Setting("daily", 800, 192, 14_000),
    Setting("daily", 2600, 96, 18_000),
    Setting("weekly", 40, 1536, 12_000),
    Setting("weekly", 130, 1600, 22_000),
    Setting("weekly", 210, 1280, 26_000),
    Setting("weekly", 330, 704, 24_000),
    Setting("weekly", 560, 384, 24_000),
    Setting("monthly", 48, 768, 10_000),
    Setting("monthly", 120, 704, 20_000),
    Setting("monthly", 200, 384, 20_000),
    Setting("yearly", 28, 96, 1500),
]
_GROUP_SIZES = (1, 1, 2, 4, 8, 16, 16, 32, 32)
_NEAR_STEPS = {"daily": 21, "weekly": 8, "monthly": 12, "yearly": 5}
_STEPS = 4  # for each origin; the last may be as far as any permitted horizon


class Examples(NamedTuple):
    """The network's inputs, as in `Inputs`; then, as origins x steps, what followed and its weight."""

    origin_clues: Floats
    step_clues: Floats
    origin_guesses: Floats
    step_guesses: Floats
    outcome: Floats
    weight: Floats


def draw_examples(random: np.random.Generator, setting: Setting) -> Examples:
    calendar, size = Calendar(setting.frequency), int(random.choice(_GROUP_SIZES))
    simulation = simulate(random, calendar, setting.length, setting.series // size, size)
    # The service shares out the batches that it recognises, so the network learns from what slips through.
    batches = find_batches(simulation.cases.reshape(-1, setting.length), calendar)
    logs = np.log1p(batches.even)
    chances = _interest(logs, calendar) * (batches.covered > 0)
    row, origin = np.divmod(
        random.choice(logs.size, setting.origins, p=chances.ravel() / chances.sum()), logs.shape[1]
    )
    steps = _steps(random, setting)
    holidays = np.pad(simulation.holidays.reshape(logs.shape), ((0, 0), (0, int(steps.max()))))
    dates = simulation.dates[0] + np.arange(holidays.shape[1]) / calendar.year_length
    inputs = describe(logs.reshape(simulation.cases.shape), dates, holidays, calendar, row, origin, steps)

    scale = inputs.scale[:, None]
    outcome = (values_at(logs, row[:, None], origin[:, None] + steps) - inputs.base[:, None]) / scale
    # Calm and wild series should count about alike, and so should near and far steps.
    weight = np.isfinite(outcome) * scale / (scale + 0.1) / steps**0.3
    return Examples(
        inputs.origin_clues,
        inputs.step_clues,
        inputs.origin_guesses,
        inputs.step_guesses,
        np.nan_to_num(outcome),
        weight,
    )


def _interest(logs: Floats, calendar: Calendar) -> Floats:
    """How often to draw each origin: more often near peaks and after surprises, where most is at stake.

    It rests on the past alone. Favouring origins by what followed would bias the quantiles.
    """
    half_lives, filled = SPANS[calendar.frequency].half_lives, np.nan_to_num(carried_forward(logs))
    height = (exponential_mean(filled, half_lives[0]) - exponential_mean(filled, half_lives[4])).clip(0, 2)
    moves = np.abs(np.diff(filled, prepend=filled[:, :1]))
    usual = np.nan_to_num(lagged(exponential_mean(moves, half_lives[4]), 1), nan=1) + 0.1
    surprise = exponential_mean((moves / usual - 3).clip(0, 4), 1.5)
    reported = np.isfinite(logs)
    usable = reported & (reported.cumsum(axis=1) >= FEWEST_REPORTS)
    usable[:, -1] = False
    return usable * (1 + height + 6 * surprise)


def _steps(random: np.random.Generator, setting: Setting) -> Ints:
    """Origins x steps, with near steps drawn more often."""
    furthest = np.full((setting.origins, _STEPS), _NEAR_STEPS[setting.frequency])
    furthest[::2, -1] = max(min(MAX_HORIZONS[setting.frequency], setting.length // 2), furthest.max())
    return ((furthest + 1) ** (random.random(furthest.shape) ** 0.85)).astype(np.int64)
