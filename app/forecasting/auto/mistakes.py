"""The ensemble's out-of-fold errors, which readings are asked to explain."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from app.domain.arrays import Flags, Floats, Ints
from app.forecasting.auto.history import Tasks


@dataclass(frozen=True)
class Mistakes:
    tasks: Tasks
    errors: Floats
    weights: Floats
    folds: Ints

    def less(self, explained: Floats) -> Self:
        return replace(self, errors=self.errors - explained)

    def held_out(self, explain: Callable[[Flags], Floats]) -> Floats:
        """`explain` learns from the flagged errors and estimates them all. Each fold is left out in turn."""
        explained = np.zeros(len(self.errors))
        for fold in np.unique(self.folds):
            held = self.folds == fold
            explained[held] = explain(~held)[held]
        return explained

    def gain(self, explained: Floats) -> float:
        """The share of the error that is removed; 0 unless every fold gains, by more than luck would give."""
        before, after = (
            np.bincount(self.folds, self.weights * np.abs(errors))
            for errors in (self.errors, self.errors - explained)
        )
        if (after >= before).any():
            return 0
        # Series of one group partly share their luck.
        chances = len(np.unique(self.tasks.target)) * np.sqrt(len(np.unique(self.tasks.row)))
        gain = float(1 - after.sum() / before.sum())
        return gain if gain > 2 / chances else 0
