"""Robust ridge regression: the group's coefficients, and each series' own shrunk toward them."""

from typing import Self

import numpy as np

from app.domain.arrays import Floats, Ints
from app.forecasting.auto.examples import Examples

_MOST_BANDS = 8
# Penalties are worth this many examples.
_GROUP_PENALTY = 12
_SERIES_PENALTY = 150
_FEWEST_OWN_EXAMPLES = 25


class Ridge:
    """Each band of steps has its own regression, on the first `width` inputs."""

    def __init__(self, width: int) -> None:
        self._width = width

    def fit(self, examples: Examples) -> Self:
        inputs, change, weight = self._inputs(examples), examples.change, examples.weight
        squares = (inputs**2).mean(axis=0)
        size = np.maximum(squares, 0.1 * np.median(squares)) + 1e-6
        self._band_starts = band_starts(examples.step)
        bands = self._bands(examples)
        self.coefficients = np.zeros((len(self._band_starts), inputs.shape[1]))
        self._own: dict[tuple[int, int], Floats] = {}
        for band, group in enumerate(self.coefficients):
            at = np.flatnonzero(bands == band)
            group[:] = robust_ridge(inputs[at], change[at], weight[at], _GROUP_PENALTY * size)
            series, counts = np.unique(examples.series[at], return_counts=True)
            for one in series[(counts >= _FEWEST_OWN_EXAMPLES) & (series >= 0) & (len(series) > 1)]:
                own = at[examples.series[at] == one]
                left = change[own] - inputs[own] @ group
                self._own[band, int(one)] = group + robust_ridge(
                    inputs[own], left, weight[own], _SERIES_PENALTY * size
                )
        return self

    def predict(self, examples: Examples) -> Floats:
        keys = zip(self._bands(examples).tolist(), examples.series.tolist(), strict=True)
        coefficients = np.array([self._own.get(key, self.coefficients[key[0]]) for key in keys])
        return (self._inputs(examples) * coefficients).sum(axis=1)

    def _inputs(self, examples: Examples) -> Floats:
        drift = np.full(len(examples), 0.1)
        return np.column_stack([np.nan_to_num(examples.inputs[:, : self._width]), drift])

    def _bands(self, examples: Examples) -> Ints:
        return (np.searchsorted(self._band_starts, examples.step, side="right") - 1).clip(0)


def band_starts(steps: Ints) -> Ints:
    """Near steps differ most, so bands widen with distance."""
    seen = np.unique(steps)
    return seen[
        np.unique(
            np.geomspace(1, len(seen) + 1, _MOST_BANDS, endpoint=False).round().astype(int).clip(1, len(seen))
        )
        - 1
    ]


def robust_ridge(inputs: Floats, outcome: Floats, weights: Floats, penalty: Floats) -> Floats:
    """Reweighting makes the loss absolute for errors above the median one, so it aims at the median."""
    trust = weights
    for _ in range(3):
        weighted = inputs.T * (trust / trust.mean())
        coefficients = np.linalg.solve(weighted @ inputs + np.diag(penalty), weighted @ outcome)
        errors = np.abs(outcome - inputs @ coefficients)
        trust = weights / np.maximum(errors, np.median(errors) + 1e-3)
    return coefficients
