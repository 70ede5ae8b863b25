"""Tables of the network's forecasts with their features, for calibration and for `auto` to build on."""

from dataclasses import dataclass, fields, replace

import numpy as np

from casecast.domain.arrays import Flags, Floats, Ints
from casecast.domain.periods import DAYS_PER_YEAR
from casecast.domain.quantiles import LEVELS, MEDIAN, NORMAL_SCORES
from casecast.forecasting.contract.forecaster import SEED
from casecast.forecasting.contract.tasks import Tasks, next_tasks
from casecast.forecasting.pretrained.inputs import FEWEST_REPORTS, describe
from casecast.forecasting.pretrained.network import log_quantiles
from casecast.series_math.days_off import days_off
from casecast.series_math.panel import Panel
from casecast.series_math.windows import values_at

_FEWEST_STEPS = 4  # of a sampled origin; a further step costs the network far less than a further origin
_HALF_LIFE_YEARS = 6  # of an example's weight
_LEAST_SIZE = 0.02


@dataclass(frozen=True)
class Examples:
    """A row for each series, origin and step. All on logs."""

    series: Ints
    origin: Ints
    step: Ints
    base: Floats  # the latest level
    record: Floats  # the highest level so far
    change: Floats  # from the base to what was observed; NaN if that is still to come
    weight: Floats
    quantiles: Floats  # the network's
    expected: Floats  # the change that it expects
    size: Floats  # the error that it expects, which makes calm and wild series comparable
    movement: Floats  # recent levels of the series and its group, less the base
    season: Floats  # the changes that earlier years, weekdays and holidays suggest
    landmarks: Floats  # earlier peaks, troughs and half-year totals, less the base
    holidays: Floats  # at the target, just before it, and at the origin
    clock: Floats  # the target's time of year

    def __len__(self) -> int:
        return len(self.step)

    @property
    def tasks(self) -> Tasks:
        return Tasks(self.series, self.origin, self.step)

    def where(self, keep: Flags | Ints) -> "Examples":
        return Examples(**{name: getattr(self, name)[keep] for name in _ARRAYS})

    def joined(self, *others: "Examples") -> "Examples":
        parts = [self, *others]
        arrays = {name: np.concatenate([getattr(part, name) for part in parts]) for name in _ARRAYS}
        return Examples(**arrays)


_ARRAYS = [field.name for field in fields(Examples)]


def next_examples(panel: Panel, logs: Floats, horizon: int) -> Examples:
    """The periods after the origins, series by series, each forecast from its own newest report."""
    tasks = next_tasks(logs, panel.ends, horizon)
    return tabulate(
        panel, logs, tasks.row[::horizon], tasks.origin[::horizon], tasks.step.reshape(-1, horizon)
    )


def past_examples(panel: Panel, logs: Floats, horizon: int, most: int, draw: int = 0) -> Examples | None:
    """Forecasts whose outcome is known: all of them, or a sample of up to `most`. None if there are none."""
    reported, random = np.isfinite(logs[:, :-1]), np.random.default_rng(SEED + draw)
    row, origin = np.nonzero(reported & (reported.cumsum(axis=1) >= FEWEST_REPORTS))
    if not len(row):
        return None
    horizon = min(horizon, panel.length)
    count = min(max(most // len(row), _FEWEST_STEPS), horizon)
    chosen = np.sort(random.permutation(len(row))[: most // count])
    # Evenly spaced steps from a random start, so that every step is as likely and none comes twice.
    steps = (np.arange(count) * horizon + random.integers(horizon, size=(len(chosen), 1))) // count + 1
    examples = tabulate(panel, logs, row[chosen], origin[chosen], steps)
    examples = examples.where(np.isfinite(examples.change))
    if not len(examples):
        return None
    years_ago = (examples.origin.max() - examples.origin) / max(panel.calendar.year, 4)
    # More is at stake at peaks and in large places.
    stakes = 0.5 + (examples.base / (examples.base.mean() + 1e-6)).clip(0, 3)
    return replace(examples, weight=0.5 ** (years_ago / _HALF_LIFE_YEARS) * stakes / stakes.mean())


def tabulate(panel: Panel, logs: Floats, row: Ints, origin: Ints, steps: Ints) -> Examples:
    """`steps` is origins x steps."""
    holidays, count = days_off(panel, int(steps.max())), steps.shape[1]
    edges = panel.first_days(int(steps.max()) + 1) / DAYS_PER_YEAR
    inputs = describe(logs[None], (edges[:-1] + edges[1:]) / 2, holidays, panel.calendar, row, origin, steps)
    quantiles = log_quantiles(inputs).reshape(-1, len(LEVELS))
    tasks = Tasks(row.repeat(count), origin.repeat(count), steps.ravel())
    base, scale = inputs.base.repeat(count), inputs.scale.repeat(count)[:, None]
    angle = 2 * np.pi * edges[tasks.target]
    return Examples(
        series=tasks.row,
        origin=tasks.origin,
        step=tasks.step,
        base=base,
        record=np.fmax(np.fmax.accumulate(logs, axis=1)[tasks.row, tasks.origin], base),
        change=values_at(logs, tasks.row, tasks.target) - base,
        weight=np.ones(len(base)),
        quantiles=quantiles,
        expected=quantiles[:, MEDIAN] - base,
        size=quantiles @ np.sign(NORMAL_SCORES) / len(LEVELS) + _LEAST_SIZE,
        movement=inputs.origin_guesses.repeat(count, axis=0) * scale,
        season=inputs.step_guesses.reshape(len(base), -1) * scale,
        landmarks=inputs.landmarks.repeat(count, axis=0),
        holidays=holidays[tasks.row, [tasks.target, tasks.target - 1, tasks.origin]].T,
        clock=np.column_stack([np.sin(angle), np.cos(angle)]) * (panel.calendar.frequency != "yearly"),
    )
