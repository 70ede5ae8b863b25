"""How far a count of one age strays from its usual share. Arrays have a row for each series."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtrit

from casecast.domain.arrays import Flags, Floats
from casecast.domain.quantiles import LEVELS, NORMAL_SCORES, interval
from casecast.surveillance.noise import total
from casecast.surveillance.nowcast.releases import Releases
from casecast.surveillance.nowcast.shares import (
    MENDED_TYPO,
    group_mean,
    learn_shares,
    releases_seen,
    without_accidents,
)

_GROUP_PRIOR = 4  # the group is worth this many of a series' own releases
_SHAPE_PRIOR = 15  # errors that say their shape is Student's
_RARE_FALLS = 0.025  # of a series' revisions; fewer lie outside a 95% interval
_FADING = 0.5  # of the first revisions' variance, for each period of age and each that the age was watched


@dataclass(frozen=True)
class Delay:
    share: Floats  # over 1 where counts are revised down
    chance: Floats  # the variance of a report, for each case, were cases reported independently
    wobble: Floats  # and the rest of it, as in `surveillance.noise`
    rising: Flags  # the count will not be revised down
    scores: Floats  # by level, the final count's distance from its estimate, in deviations on roots

    def variance(self, final: Floats, wobbles: float = 1) -> Floats:
        """Of the report of a period that ends with this count."""
        return final * (self.chance + wobbles * self.wobble * np.sqrt(final))

    @property
    def usual_wobbles(self) -> float:
        """The part of the wobble that most reports have. It is small where a few wild ones make the rest."""
        narrowing = np.ptp(interval(self.scores, 50)) / np.ptp(interval(NORMAL_SCORES, 50))
        return min(float(narrowing) ** 4, 1)


@dataclass(frozen=True)
class Delays:
    """What a group's earlier releases show, at any age."""

    releases: Releases
    is_count: Flags
    rising: Flags
    first_wobble: float  # that of the group's first reports, were they taken as final

    @classmethod
    def of(cls, releases: Releases, counts: Floats, is_count: Flags) -> Self:
        """`counts` are each series' newest, as they stand today."""
        then = releases.counts
        now = counts[:, -1 - releases.ago - np.arange(len(then))[:, None]].swapaxes(0, 1)
        changes = (np.abs(then - now) > 1e-6).any(axis=0).sum(axis=1)
        falls = ((then > now + 1e-6) & (then < MENDED_TYPO * (now + 1))).any(axis=0).sum(axis=1)
        falling = (falls + _GROUP_PRIOR * group_mean(falls, changes)) / (changes + _GROUP_PRIOR)
        first = _as_wobble((without_accidents(then[0], now[0]) - now[0]) ** 2, now[0])
        first_wobble = group_mean(np.nan_to_num(first), np.isfinite(first))
        return cls(releases, is_count, falling < _RARE_FALLS, first_wobble)

    def at_age(self, age: int, final: Floats, unfinished: Floats, weights: Floats) -> Delay:
        """For each release: what its count is expected to become, and the variance of that."""
        then = without_accidents(self.releases.counts[age], final)
        known = np.isfinite(then + final) & (weights > 0)
        then, final, unfinished, weights = np.where(known, [then, final, unfinished, weights], 0)
        share, then = learn_shares(then, final, weights, self.releases.days_off)
        releases = releases_seen(final, weights)
        doubt = 1 + 1 / (releases + 0.5)  # the share is itself an estimate

        errors, chance = share * final - then, np.abs(share * (1 - share)) * self.is_count[:, None]
        excess = weights * _as_wobble(errors**2 - chance * final, final)
        sums = total(excess) + _GROUP_PRIOR * group_mean(excess, weights)
        counted = total(weights) + _GROUP_PRIOR
        # Each error is judged as today's will be: from its estimate, and by a wobble that it had no part in.
        root = np.sqrt((final - errors).clip(0) + 0.5)
        deviation = np.sqrt(doubt * (chance + ((sums - excess) / (counted - weights)).clip(0) * root)) / 2
        usable = known & (deviation > 0)
        scores = _scores((np.sqrt(final + 0.5) - root)[usable] / deviation[usable], releases)

        # Recent counts have revisions still to come, and a new feed has shown none at this age.
        watched = self.releases.ago[known.any(axis=0)].max(initial=0)
        unseen = group_mean(weights * _as_wobble(unfinished, final), weights)
        wobble = (sums / counted).clip(0) + unseen + self.first_wobble * _FADING ** (age + watched)
        rising = self.rising & (share[:, 0] <= 1)
        return Delay(share[:, 0], doubt * chance[:, 0], doubt * wobble[:, 0], rising, scores)


def _as_wobble(variance: Floats, final: Floats) -> Floats:
    return variance / (final + 1) ** 1.5


def _scores(errors: Floats, releases: float) -> Floats:
    """The fewer the releases, the heavier the tails."""
    students = stdtrit(releases + 3, LEVELS)
    if not len(errors):
        return students
    learned = len(errors) / (len(errors) + _SHAPE_PRIOR)
    # The next error is as likely to fall in any of the gaps between and beyond those seen.
    seen = np.interp(LEVELS, np.arange(1, len(errors) + 1) / (len(errors) + 1), np.sort(errors))
    return learned * seen + (1 - learned) * students
