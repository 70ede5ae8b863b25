"""Turns point forecasts into quantiles, from errors made out of sample. All on the log scale."""

from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtrit
from sklearn.linear_model import GammaRegressor

from casecast.domain.arrays import Floats, Ints
from casecast.domain.quantiles import LEVELS, NORMAL_SCORES

# Small counts have lopsided errors, so the shape is learned near each of these forecasts.
_KNOTS = np.log1p([0, 1, 3, 10, 40])
# The shape assumed before any error is seen: Student's t with 4 degrees of freedom, whose mean size is 1.
_PRIOR_SHAPE = stdtrit(4, LEVELS)
_PRIOR_ERRORS = 20
_SERIES_PRIOR_ERRORS = 6
_KNOT_PRIOR_ERRORS = 100
_BIAS_PRIOR_ERRORS = 1000  # a few errors lean one way by chance, which should not move the median


@dataclass(frozen=True)
class PointForecasts:
    """A row for each series, origin and step."""

    predicted: Floats
    step: Ints
    noise: Floats  # the series' usual change from one period to the next, at the origin
    signals: Floats  # rows x whatever else may foretell the size of the error
    series: Ints | None = None  # where given, each series' errors also set its own width


class Calibration:
    """Quantiles are the forecast, plus the error's expected size times the shape of standardised errors."""

    def fit(self, forecasts: PointForecasts, observed: Floats, weights: Floats) -> Self:
        errors = observed - forecasts.predicted
        self._longest_step = int(forecasts.step.max())
        inputs = self._inputs(forecasts)
        self._centre, self._spread = inputs.mean(axis=0), inputs.std(axis=0) + 1e-6
        # Errors from one origin move together, so they count as one.
        independent = len(errors) / self._longest_step
        self._regression = GammaRegressor(alpha=0.002 + 120 / independent).fit(
            self._standardised(inputs), (np.abs(errors) + 0.005) / self._prior_size(forecasts), weights
        )
        self._widths: Floats | None = None
        if forecasts.series is not None:
            sizes = np.abs(errors / self._size(forecasts)).clip(0, 5)
            prior = _SERIES_PRIOR_ERRORS * self._longest_step
            relative = sizes / (np.average(sizes, weights=weights) + 1e-9)
            total_size, seen = (np.bincount(forecasts.series, weights * part) for part in (relative, 1))
            self._widths = np.append(
                (total_size + prior) / (seen + prior), 1
            )  # the last is for unseen series
        standard = errors / self._size(forecasts)
        overall = _shrunk_shape(standard, weights, _PRIOR_SHAPE, _PRIOR_ERRORS * self._longest_step)
        overall *= np.sqrt(1 + 4 / independent)  # the size is itself an estimate
        overall *= 1 + 0.25 * 200 / (200 + independent)  # and a short past shows little of what can happen
        nearness = (1 - np.abs(forecasts.predicted.clip(0, _KNOTS[-1]) - _KNOTS[:, None])).clip(0)
        doubt = _KNOT_PRIOR_ERRORS * self._longest_step
        self._shapes = np.array(
            [_shrunk_shape(standard, weights * near, overall, doubt) for near in nearness]
        )
        self._bias_trust = independent / (independent + _BIAS_PRIOR_ERRORS)
        return self

    def of_rows(self, rows: Ints) -> Self:
        part = copy(self)
        part._widths = None if self._widths is None else self._widths.take(rows, mode="clip")
        return part

    def quantiles(self, forecasts: PointForecasts) -> Floats:
        """Rows x levels."""
        shape = np.stack([np.interp(forecasts.predicted, _KNOTS, level) for level in self._shapes.T], axis=1)
        offsets = self._size(forecasts)[:, None] * shape
        # However steady the past, cases arrive by chance: keep at least half of the Poisson spread.
        cases = np.expm1(forecasts.predicted.clip(0, 30))[:, None]
        least = 0.5 * np.sqrt(cases + 0.1) / (1 + cases) * np.abs(NORMAL_SCORES)
        middle = offsets[:, NORMAL_SCORES == 0]
        distance = np.maximum(np.abs(offsets - middle), least)
        return forecasts.predicted[:, None] + self._bias_trust * middle + np.sign(NORMAL_SCORES) * distance

    def _size(self, forecasts: PointForecasts) -> Floats:
        inputs = self._standardised(self._inputs(forecasts))
        learned = np.exp(inputs @ self._regression.coef_ + self._regression.intercept_)
        if self._widths is not None and forecasts.series is not None:
            learned *= self._widths.take(forecasts.series, mode="clip")
        return self._prior_size(forecasts) * learned

    @staticmethod
    def _prior_size(forecasts: PointForecasts) -> Floats:
        """A random walk's error, which stands where there are too few errors to say otherwise."""
        return forecasts.noise * np.sqrt(forecasts.step)

    def _inputs(self, forecasts: PointForecasts) -> Floats:
        step, noise = np.log(np.minimum(forecasts.step, self._longest_step)), np.log(forecasts.noise)
        smallness = np.exp(-forecasts.predicted.clip(0) / 2)
        terms = [step, noise, step * noise, smallness, smallness**4, step * smallness]
        return np.nan_to_num(np.column_stack([*terms, forecasts.signals]))

    def _standardised(self, inputs: Floats) -> Floats:
        return ((inputs - self._centre) / self._spread).clip(-4, 4)


def _shrunk_shape(errors: Floats, weights: Floats, prior: Floats, prior_weight: float) -> Floats:
    if not weights.any():
        return prior
    seen = np.quantile(errors, LEVELS, weights=weights, method="inverted_cdf")
    return prior + (seen - prior) * weights.sum() / (weights.sum() + prior_weight)
