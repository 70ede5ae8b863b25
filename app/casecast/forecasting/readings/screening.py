"""Spearman's rank correlation, and the screening of readings that rests on it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.fft import irfft, rfft
from scipy.special import stdtr
from scipy.stats import rankdata

from casecast.domain.arrays import Flags, Floats

SIGNIFICANCE = 0.05
WEAKEST = 0.1
COLLINEAR = 0.7
MOST_READINGS = 6
_FEWEST_PAIRS = 4


@dataclass(frozen=True)
class Correlation:
    """`p` allows for periods that resemble each other. Both are None with too few pairs, or a flat side."""

    r: float | None
    p: float | None
    pairs: int


@dataclass(frozen=True)
class Verdict:
    reading: str
    r: float | None
    p: float | None
    kept: bool
    reason: str


def spearman(first: Floats, second: Floats) -> Correlation:
    """Over the periods that have both values. With a row for each series, ranks are taken within rows."""
    paired = np.atleast_2d(np.isfinite(first) & np.isfinite(second))
    pairs, counts = int(paired.sum()), paired.sum(axis=1, keepdims=True)
    # Gaps rank last, so they leave the other ranks as they are.
    ranks = rankdata([np.where(paired, values, np.inf) for values in (first, second)], axis=-1)
    one, other = np.where(paired, ranks / (counts + 1) - 0.5, 0)
    size = np.sqrt((one**2).sum() * (other**2).sum())
    if pairs < _FEWEST_PAIRS or size == 0:
        return Correlation(None, None, pairs)
    r = float(np.clip((one * other).sum() / size, -1, 1))
    return Correlation(r, _p_value(r, pairs / _periods_per_draw(one, other, paired)), pairs)


def _periods_per_draw(one: Floats, other: Floats, paired: Flags) -> float:
    """How many pairs tell as much as one independent pair, from centred ranks with zeros in their gaps.

    Shifting one side in time keeps its season, trend and memory, so the correlations at all shifts show how
    large one can be by chance. Their squares add up to 1 if periods are independent (Clifford, Richardson and
    Hémon, 1989). The rows shift together, which allows for series that move as one.
    """
    shifted = irfft((rfft(one) * rfft(other).conj()).sum(axis=0), one.shape[1])
    squares = (shifted**2).sum() / ((one**2).sum() * (other**2).sum())
    counts = paired.sum(axis=1)
    excess = max(squares * counts.sum() ** 2 / (counts**2).sum() - 1, 0)
    # Scattered gaps thin out the neighbours of a shifted pair more than those of a true one.
    with_neighbour = irfft((np.abs(rfft(paired)) ** 2).sum(axis=0), one.shape[1])[1:].max() / counts.sum()
    return float(1 + excess / with_neighbour)


def _p_value(r: float, draws: float) -> float:
    if (freedom := draws - 2) <= 0:
        return 1
    return float(2 * stdtr(freedom, -abs(r) * np.sqrt(freedom / max(1 - r**2, 1e-300))))


def screen(cases: Floats, readings: Mapping[str, Floats]) -> list[Verdict]:
    """Strongest first, keeps the readings that move with the cases and do not repeat one already kept."""
    found = {name: spearman(cases, values) for name, values in readings.items()}
    kept: dict[str, Floats] = {}
    verdicts = []
    for name in sorted(found, key=lambda name: -abs(found[name].r or 0)):
        objection = _objection(found[name], readings[name], kept)
        if objection is None:
            kept[name] = readings[name]
        reason = objection or "It moves with the cases."
        verdicts.append(Verdict(name, found[name].r, found[name].p, objection is None, reason))
    return verdicts


def _objection(found: Correlation, values: Floats, kept: Mapping[str, Floats]) -> str | None:
    if found.r is None:
        return "It or the cases never vary, or they share too few periods."
    # The studies' test takes periods as independent. It suits a regressor, which a shared season may help.
    if _p_value(found.r, found.pairs) >= SIGNIFICANCE:
        return f"Its correlation with the cases is not significant at {SIGNIFICANCE}."
    if abs(found.r) < WEAKEST:
        return f"Its correlation with the cases is weaker than {WEAKEST}."
    for name, other in kept.items():
        r = spearman(values, other).r or 0
        if abs(r) > COLLINEAR:
            return f"It is collinear with {name} (r = {r:.2f}), which is closer to the cases."
    if len(kept) == MOST_READINGS:
        return f"{MOST_READINGS} stronger readings are already kept."
    return None
