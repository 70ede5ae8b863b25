"""Boosted trees, for what a linear rule misses: turns, floors and peaks."""

from typing import Self

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from app.domain.arrays import Floats
from app.forecasting.auto.examples import Examples
from app.forecasting.forecaster import SEED


class Trees:
    def fit(self, examples: Examples) -> Self:
        self._model = HistGradientBoostingRegressor(
            loss="absolute_error",
            learning_rate=0.2,
            max_iter=40,
            max_leaf_nodes=int(np.clip(len(examples) // 1200, 6, 24)),
            min_samples_leaf=40,
            max_features=0.4,
            max_bins=63,
            early_stopping=False,
            random_state=SEED,
        ).fit(np.nan_to_num(examples.inputs), examples.change)
        return self

    def predict(self, examples: Examples) -> Floats:
        return self._model.predict(np.nan_to_num(examples.inputs))
