"""Boosted trees, for what a linear rule misses: turns, floors and peaks."""

from typing import Self

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from casecast.domain.arrays import Floats
from casecast.forecasting.auto.ridge import robust_ridge
from casecast.forecasting.contract.forecaster import SEED
from casecast.forecasting.pretrained.examples import Examples


class CorrectingTrees:
    """Corrects the network, in units of its expected error."""

    def fit(self, examples: Examples) -> Self:
        errors = (examples.change - examples.expected) / examples.size
        self._trees = _boosted(self._inputs(examples), errors, examples.weight)
        return self

    def predict(self, examples: Examples) -> Floats:
        return examples.expected + examples.size * self._trees.predict(self._inputs(examples))

    @staticmethod
    def _inputs(examples: Examples) -> Floats:
        changes = np.column_stack([examples.expected, examples.movement, examples.season])
        context = [examples.holidays, examples.clock, examples.step, examples.base, examples.size]
        return np.column_stack([changes / examples.size[:, None], *context])


class WaveTrees:
    """How waves rise and turn, by the time of year and by their height beside earlier ones.

    They are not shown the network's forecast, so they do not share its mistakes.
    """

    def __init__(self, *, own_years: bool) -> None:
        """`own_years` shows them each series' earlier years. Those of related history would mislead."""
        self._own_years = own_years

    def fit(self, examples: Examples) -> Self:
        # Trees cannot extrapolate, so they start from a line, which can follow a steeper rise than any seen.
        trend = self._trend(examples)
        self._slopes = robust_ridge(trend, examples.change, examples.weight, np.full(trend.shape[1], 5.0))
        self._trees = _boosted(
            self._inputs(examples), examples.change - trend @ self._slopes, examples.weight
        )
        return self

    def predict(self, examples: Examples) -> Floats:
        return self._trend(examples) @ self._slopes + self._trees.predict(self._inputs(examples))

    def _trend(self, examples: Examples) -> Floats:
        moves = np.column_stack([np.ones(len(examples)), examples.movement]) * examples.step[:, None] ** 0.7
        return np.hstack([moves, examples.season]) if self._own_years else moves

    def _inputs(self, examples: Examples) -> Floats:
        own = [examples.season, examples.holidays, examples.base] if self._own_years else []
        return np.column_stack([examples.movement, examples.landmarks, examples.clock, examples.step, *own])


def _boosted(inputs: Floats, outcome: Floats, weights: Floats) -> HistGradientBoostingRegressor:
    # Sampling stands in for weights, and clipping for a robust loss: either would make a fit 4 times slower.
    kept = np.random.default_rng(SEED).random(len(weights)) < weights * max(1.5, 8000 / len(weights))
    limit = 3 * np.abs(outcome).mean()
    return HistGradientBoostingRegressor(
        learning_rate=0.08,
        max_iter=60,
        max_leaf_nodes=int(np.clip(len(outcome) // 1000, 6, 24)),
        min_samples_leaf=int(np.clip(len(outcome) // 50, 40, 150)),
        max_features=0.25,
        max_bins=63,
        early_stopping=False,
        random_state=SEED,
    ).fit(inputs[kept], outcome[kept].clip(-limit, limit))
