"""Boosted trees, for what a linear rule misses: turns, floors and peaks."""

from typing import Self

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from app.domain.arrays import Floats
from app.forecasting.auto.examples import Examples
from app.forecasting.forecaster import SEED


class SeasonalTrees:
    """Corrects exponential smoothing, in units of each series' own errors."""

    def fit(self, examples: Examples) -> Self:
        outcome = (examples.change - examples.smoothed) / examples.size
        self._trees = _boosted(self._inputs(examples), outcome, examples.weight)
        return self

    def predict(self, examples: Examples) -> Floats:
        return examples.smoothed + examples.size * self._trees.predict(self._inputs(examples))

    @staticmethod
    def _inputs(examples: Examples) -> Floats:
        changes = np.hstack([examples.movement, examples.season]) / examples.size[:, None]
        return np.hstack([changes, examples.holidays, examples.context])


class RelatedTrees:
    """Learns how outbreaks rise and fall from related history too. It ignores a series' own earlier years."""

    def __init__(self, related: Examples) -> None:
        self._related: Examples | None = related

    def fit(self, examples: Examples) -> Self:
        both = examples.joined(self._related) if self._related else examples
        self._trees = _boosted(self._inputs(both), both.change, both.weight)
        return self

    def predict(self, examples: Examples) -> Floats:
        return self._trees.predict(self._inputs(examples))

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_related": None}  # training data has no place in a model's file

    @staticmethod
    def _inputs(examples: Examples) -> Floats:
        return np.hstack([examples.movement, examples.holidays, examples.context])


def _boosted(inputs: Floats, outcome: Floats, weights: Floats) -> HistGradientBoostingRegressor:
    # Sampling stands in for weights, and clipping for a robust loss: either would make a fit 4 times slower.
    kept = np.random.default_rng(SEED).random(len(weights)) < weights * max(1.5, 8000 / len(weights))
    limit = 3 * np.abs(outcome).mean()
    return HistGradientBoostingRegressor(
        learning_rate=0.07,
        max_iter=80,
        max_leaf_nodes=int(np.clip(len(outcome) // 1000, 6, 24)),
        min_samples_leaf=40,
        max_features=0.25,
        max_bins=63,
        early_stopping=False,
        random_state=SEED,
    ).fit(inputs[kept], outcome[kept].clip(-limit, limit))
