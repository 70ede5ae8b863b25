"""The last stage of an alert: an SVM and a logistic regression that say whether cases will pass a threshold.

Their first input is the forecast's own log-odds of that. Recent cases, the outbreak detector's score and
readings then shift it. Only the first input depends on the threshold, so one fit serves every rule, and the
chance falls as the threshold rises.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import logit

from casecast.domain.arrays import Floats, Ints
from casecast.domain.quantiles import MEDIAN, chance_above, interval
from casecast.forecasting.alerts.estimators import NAMES, Classifier, LabelledInputs, calibrated
from casecast.forecasting.alerts.features import describe, reading_departures
from casecast.forecasting.contract.forecaster import SEED
from casecast.forecasting.contract.tasks import PastForecasts
from casecast.series_math.panel import Panel
from casecast.series_math.scale import LogScale
from casecast.series_math.windows import values_at
from casecast.surveillance import excess
from casecast.surveillance.nowcast import settled
from casecast.surveillance.signals import Tested
from casecast.surveillance.usual import RECIPES

# The fewest and the most to train on. Where forecasts are few, each serves with several thresholds.
_EXAMPLES = (4_000, 12_000)
_FITS_OF_THE_DETECTOR = (400, 2_000)  # likewise; they take most of the time
_LEAST_ORIGINS = 16
_HALF_LIFE_YEARS = {"daily": 5, "weekly": 8, "monthly": 10, "yearly": 30}
_MOST_READINGS = 3
_LARGEST_SIGNAL = 1.5  # in spreads, so that one wild count cannot decide
# Scale factors: the fit penalises a larger input less. The forecast surely matters, so it is scaled up.
# A reading may not, so it is scaled down.
_FORECAST_SIZE, _READING_SIZE = 100, 0.3


@dataclass(frozen=True)
class Classifiers:
    horizon: int
    readings: list[str]
    fitted: dict[str, Classifier]

    @classmethod
    def fit(cls, panel: Panel, horizon: int, past: PastForecasts) -> Self | None:
        """None where the history is too short or too flat to learn from."""
        random, scale = np.random.default_rng(SEED), LogScale.of(panel)
        picks = _sample(panel, past, random)
        tasks, quantiles = past.tasks.where(picks), past.quantiles[picks]
        if len(np.unique(tasks.origin)) < _LEAST_ORIGINS:
            return None
        logs, row_scale = scale.to_logs(panel.cases), scale.of_rows(tasks.row)
        middle, (low, high) = (
            row_scale.to_logs(quantiles[:, MEDIAN]),
            interval(row_scale.to_logs(quantiles), 80),
        )
        width = high - low + 0.02
        # Thresholds are drawn near the forecast, where the answer is in doubt and so worth learning.
        thresholds = row_scale.to_cases(middle + width * random.laplace(0, 0.45, len(picks)))
        odds = logit(chance_above(quantiles, thresholds, panel.is_count[tasks.row]))

        # A group's series move together, so they count for less than their number.
        origins = len(np.unique(tasks.row * panel.length + tasks.origin))
        independent = min(origins, len(np.unique(tasks.origin)) * np.sqrt(len(panel.series)))
        names = list(panel.readings)
        departures = reading_departures(panel, names, tasks.row, tasks.origin)
        chosen = _telling(departures, (logs[tasks.row, tasks.target] - middle) / width, independent)
        shifts = _shifts(panel, tasks.row, tasks.origin, tasks.step[:, None], departures[:, chosen])
        inputs = _inputs(odds, shifts[:, 0], tasks.step / horizon)
        passed = panel.cases[tasks.row, tasks.target] > thresholds
        examples = LabelledInputs(inputs, passed, tasks.origin, tasks.target, independent)
        candidates = {name: calibrated(name, examples) for name in NAMES}
        fitted = {name: each for name, each in candidates.items() if each and each.coefficients[0] > 0}
        return cls(horizon, [names[number] for number in chosen], fitted) if fitted else None

    def chances(self, panel: Panel, forecast: Floats) -> Floats:
        """`forecast` has its chances: rules x series x steps. The result has the classifiers before those.

        It is NaN past the horizon, counted from a series' own end.
        """
        chances = np.full((len(NAMES), *forecast.shape), np.nan)
        newest, width = panel.last_observed, min(self.horizon, forecast.shape[-1])
        rows = np.flatnonzero((newest >= panel.first_period) & (panel.origins - newest < self.horizon))
        if not len(rows):
            return chances
        columns = newest[rows] - panel.first_period
        steps = (panel.origins - newest)[rows, None] + np.arange(1, width + 1)
        departures = reading_departures(panel, self.readings, rows, columns)
        shifts = _shifts(settled(panel), rows, columns, steps, departures)  # as training saw them
        at_even_odds = _inputs(np.zeros(steps.shape), shifts, steps / self.horizon)
        odds = _FORECAST_SIZE * logit(forecast[:, rows, :width])
        for name, classifier in self.fitted.items():
            chance = classifier.chance(
                at_even_odds @ classifier.coefficients + odds * classifier.coefficients[0]
            )
            chances[NAMES.index(name)][:, rows, :width] = np.where(steps <= self.horizon, chance, np.nan)
        return chances


def _sample(panel: Panel, past: PastForecasts, random: np.random.Generator) -> Ints:
    """Positions among the past forecasts, from stretches of a series that share a fit of the detector."""
    tasks, cases = past.tasks, panel.cases
    known = values_at(cases, tasks.row, tasks.origin) + values_at(cases, tasks.row, tasks.target)
    usable = np.flatnonzero(np.isfinite(known + past.quantiles[:, MEDIAN]))
    if not len(usable):
        return usable
    tasks = tasks.where(usable)
    stretch = (panel.first_period + tasks.origin) // RECIPES[panel.calendar.frequency].block
    _, first, which = np.unique(tasks.row + 1j * stretch, return_index=True, return_inverse=True)
    years_ago = (panel.length - tasks.origin[first]) / panel.calendar.year
    turn = (
        random.exponential(2 ** (years_ago / _HALF_LIFE_YEARS[panel.calendar.frequency])).argsort().argsort()
    )
    usable = usable[turn[which] < np.clip(8 * len(panel.series), *_FITS_OF_THE_DETECTOR)]
    return np.resize(random.permutation(usable), np.clip(len(usable), *_EXAMPLES))


def _telling(departures: Floats, errors: Floats, independent: float) -> Ints:
    """The few readings whose tie to the forecast's errors is more than chance would give."""
    errors = errors.clip(-2, 2) - errors.clip(-2, 2).mean()
    tie = np.abs(errors @ departures) / (np.linalg.norm(errors) * np.linalg.norm(departures, axis=0) + 1e-9)
    best = np.argsort(-tie)[:_MOST_READINGS]
    return np.sort(best[tie[best] > 4 / np.sqrt(independent)])


def _shifts(panel: Panel, rows: Ints, columns: Ints, steps: Ints, departures: Floats) -> Floats:
    """All that may show the forecast to be too high or too low: origins x steps x inputs."""
    recent = describe(panel, LogScale.of(panel).to_logs(panel.cases), rows, columns, steps)
    tested = Tested(rows, panel.first_period + columns, panel.cases[rows, columns])
    score = np.log1p(excess.detect(panel, tested, None).score.clip(0, 20)) - 0.3  # about 0 on average
    of_origin = np.column_stack([score, _READING_SIZE * departures])
    signals = (recent.signals / recent.spread[..., None]).clip(-_LARGEST_SIGNAL, _LARGEST_SIGNAL)
    return np.concatenate([signals, np.repeat(of_origin[:, None], steps.shape[1], axis=1)], axis=-1)


def _inputs(odds: Floats, shifts: Floats, reach: Floats) -> Floats:
    """Each shift comes twice, so that its effect can change with the share of the horizon, `reach`."""
    lateness = 1.5 * np.sqrt(reach) - 1  # about 0 on average
    return np.concatenate([_FORECAST_SIZE * odds[..., None], shifts, shifts * lateness[..., None]], axis=-1)
