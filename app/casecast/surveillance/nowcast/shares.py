"""The share of its cases that a count of one age holds. Arrays are series x earlier releases.

`then` has the counts at that age, and `final` what they became.
"""

import numpy as np

from casecast.domain.arrays import Floats
from casecast.series_math.windows import known_median
from casecast.surveillance.noise import total

MENDED_TYPO = 4.5  # a count that was this many times off says nothing of delays
_LARGE_COUNT = 30  # a count of this size shows its share half as well as a huge one
_FEWEST_FOR_MEDIAN = 3
_ODD_SHARE = 0.4  # a share is capped this far from the median one, beside what chance explains
_HOLIDAY_PRIOR = 3  # releases that say holidays make no difference


def without_accidents(then: Floats, final: Floats) -> Floats:
    shares = then / np.where(final > 0, final, np.nan)
    seen = np.isfinite(shares)
    usual = np.median(shares[seen]) if seen.sum() >= _FEWEST_FOR_MEDIAN else 1
    expected = final * np.where(seen.sum(axis=1) >= _FEWEST_FOR_MEDIAN, known_median(shares), usual)[:, None]
    room = _ODD_SHARE * final + 3 * np.sqrt(final + 1)
    odd = np.abs(then - expected) > room
    typo = odd & ((then > MENDED_TYPO * expected) | (expected > MENDED_TYPO * then))
    return np.where(typo, np.nan, then.clip(expected - room, expected + room))


def releases_seen(final: Floats, weights: Floats) -> float:
    """One release for the whole group is still only one, and one of small counts is less."""
    return float((weights * final / (final + _LARGE_COUNT)).sum(axis=0).clip(max=1).sum())


def learn_shares(then: Floats, final: Floats, weights: Floats, days_off: Floats) -> tuple[Floats, Floats]:
    """Each series' share today, and `then` as if each release had had today's holidays."""
    per_case, releases = weights / (final + _LARGE_COUNT), releases_seen(final, weights)
    evidence = per_case * final
    believed = releases / (releases + 0.5 / (1 + releases))  # the first few are partly put down to chance
    pooled = 1 + group_mean(per_case * (then - final), evidence) * believed

    centred = days_off - group_mean(evidence * days_off, evidence)
    spread = float((evidence * centred**2).sum()) + _HOLIDAY_PRIOR * evidence.sum() / (releases + 1e-9)
    holiday = min(float((per_case * (then - pooled * final) * centred).sum()) / (spread + 1e-9), 0)
    then = then - holiday * days_off * final
    pooled -= holiday * group_mean(evidence * days_off, evidence)
    return _own_shares(then, final, weights, pooled).clip(0), then


def _own_shares(then: Floats, final: Floats, weights: Floats, pooled: float) -> Floats:
    """A series departs from its group as far as its own releases agree, and the series really differ."""
    per_case, counted = weights / (final + _LARGE_COUNT), total(weights * (final > 0))
    seen = total(per_case * final) + 1e-9
    apart = total(per_case * (then - pooled * final)) / seen

    def squares(share: Floats | float) -> Floats:
        return total(per_case * (then - share * final) ** 2 / (final + 1))

    # One release always agrees with itself, so the scatter about the group's share stands in for it.
    noise = (squares(pooled + apart) + group_mean(squares(pooled), counted)) / counted.clip(1) / seen
    between = max(group_mean(seen * (apart**2 - noise), seen), 1e-6)
    return pooled + apart * between / (between + noise)


def group_mean(weighted: Floats, weights: Floats) -> float:
    return float(weighted.sum() / (weights.sum() + 1e-9))
