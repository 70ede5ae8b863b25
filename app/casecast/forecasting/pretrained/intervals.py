"""Quantiles around a forecast: partly the network's own, and partly learned from the group's past errors."""

from copy import copy
from typing import Self

import numpy as np

from casecast.domain.arrays import Floats, Ints
from casecast.domain.quantiles import MEDIAN
from casecast.forecasting.contract.calibration import Calibration, PointForecasts
from casecast.forecasting.pretrained.examples import Examples
from casecast.forecasting.pretrained.familiarity import Familiarity

# Past errors know the group, and the network knows situations that the group has never been in. So past
# errors get at most this share, and half of it when they come from `_HALF_TRUST` periods.
_LEARNED_SHARE = 0.65
_HALF_TRUST = 20


class Intervals:
    """`change` is the forecast's move from each example's base. In `past`, it must be out of sample."""

    def __init__(self, past: Examples, change: Floats) -> None:
        periods = len(np.unique(past.origin))
        self._learned_share = _LEARNED_SHARE * periods / (periods + _HALF_TRUST)
        self._familiarity = Familiarity(past)
        self._calibration = Calibration().fit(_points(past, change), past.base + past.change, past.weight**2)
        # A forecast that errs less than the network's needs that much less of its width.
        errors, network_errors = (
            np.abs(past.change - moves) @ past.weight for moves in (change, past.expected)
        )
        self._narrowing = (errors + 1e-6) / (network_errors + 1e-6)

    def of_rows(self, rows: Ints) -> Self:
        part = copy(self)
        part._calibration = self._calibration.of_rows(rows)
        return part

    def quantiles(self, examples: Examples, change: Floats) -> Floats:
        """Examples x levels, on logs."""
        points = _points(examples, change)
        offsets = examples.quantiles - examples.quantiles[:, MEDIAN, None]
        from_network = points.predicted[:, None] + self._narrowing * offsets
        learned_share = self._learned_share * self._familiarity.of(examples)[:, None]
        return from_network + learned_share * (self._calibration.quantiles(points) - from_network)


def _points(examples: Examples, change: Floats) -> PointForecasts:
    disagreement, level = np.abs(change - examples.expected) / examples.size, examples.base + change
    signals = np.column_stack([examples.clock, np.abs(examples.expected), disagreement, level])
    noise = examples.size / np.sqrt(examples.step)
    return PointForecasts(level, examples.step, noise, signals, examples.series)
