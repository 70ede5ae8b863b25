"""Random parameters and processes for many groups at once. Arrays are time x groups x series."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from casecast.forecasting.pretrained.inputs import days_from_new_year

Values = NDArray[Any]  # float32, for speed, or flags

_SPELL = 11  # periods


class Draws:
    """A parameter is drawn once for each group, unless a shape is given.

    `dates` has the middle of each period, in years. A whole number is the start of 1 January.
    """

    def __init__(self, random: np.random.Generator, dates: Values, groups: int, size: int) -> None:
        self.random, self.length = random, len(dates)
        self.dates: Values = dates.astype(np.float32).reshape(-1, 1, 1)
        self.per_group, self.per_series = (groups, 1), (groups, size)
        self.per_cell = (self.length, groups, size)
        self.time = np.arange(self.length, dtype=np.float32)[:, None, None]

    def uniform(self, low: float, high: float, shape: tuple[int, ...] | None = None) -> Values:
        return low + (high - low) * self.random.random(shape or self.per_group, np.float32)

    def log_uniform(self, low: float, high: float, shape: tuple[int, ...] | None = None) -> Values:
        return low * (high / low) ** self.uniform(0, 1, shape)

    def chance(self, share: float | Values, shape: tuple[int, ...] | None = None) -> NDArray[np.bool_]:
        return self.uniform(0, 1, shape) < share

    def normal(self, shape: tuple[int, ...] | None = None) -> Values:
        return self.random.standard_normal(shape or self.per_group, np.float32)

    def varied(self, spread: float | Values) -> Values:
        """A factor near 1 for each series."""
        return np.exp(spread * self.normal(self.per_series))

    def yearly(self, spread: float | Values, shape: tuple[int, ...] | None = None) -> Values:
        """A factor near 1 for each year, which runs from July to June."""
        year = (self.dates[:, 0, 0] - np.floor(self.dates.min()) + 0.5).astype(int)
        return np.exp(spread * self.normal((year[-1] + 1, *(shape or self.per_group))))[year]

    def around_new_year(self, day: float | Values, width: float | Values) -> Values:
        """A bell of height 1, centred so many days after each 1 January."""
        return np.exp(-0.5 * (((days_from_new_year(self.dates) - day) / width) ** 2).clip(0, 60))

    def shocks(self, shared: Values) -> Values:
        """Noise of about unit size, with calm and stormy spells. A group shares `shared` of its variance."""
        together = self.normal((self.length, *self.per_group))
        noise = np.sqrt(shared) * together + np.sqrt(1 - shared) * self.normal(self.per_cell)
        spells = np.exp(0.35 * self.normal((self.length // _SPELL + 2, *self.per_group)) - 0.1)
        return noise * spells[(np.arange(self.length) + self.random.integers(_SPELL)) // _SPELL]

    def wander(self, memory: Values, shared: Values) -> Values:
        """A first-order autoregression with a variance of about 1."""
        shocks = self.shocks(shared)
        shocks[1:] *= np.sqrt(1 - memory**2)
        return faded(shocks, memory)


def faded(values: Values, memory: float | Values) -> Values:
    """Running sums in which the past shrinks by `memory` in each period."""
    sums = values.copy()
    for period in range(1, len(sums)):
        sums[period] += memory * sums[period - 1]
    return sums
