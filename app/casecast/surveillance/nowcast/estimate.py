"""Weighs each unsettled count, scaled up by its usual share, against the course of its series."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from casecast.domain import quantiles as read
from casecast.domain.arrays import Flags, Floats, Ints
from casecast.domain.periods import Calendar
from casecast.domain.quantiles import LEVELS, NORMAL_SCORES
from casecast.series_math.newest import Newest
from casecast.series_math.panel import Panel
from casecast.surveillance.nowcast.course import Course
from casecast.surveillance.nowcast.delays import Delay, Delays
from casecast.surveillance.nowcast.releases import earlier_releases

_UNSETTLED = {"daily": 28, "weekly": 6, "monthly": 4, "yearly": 2}
_REMEMBERED = {"daily": 140, "weekly": 52, "monthly": 36, "yearly": 12}
_HALF_LIFE = 0.4  # of a release's weight, as a share of the time remembered
_SURPRISES = 4  # degrees of freedom: the fewer, the sooner a count far off its course is believed


@dataclass(frozen=True)
class LateCounts:
    """Series x each one's newest periods, oldest first. NaN where nothing was reported."""

    columns: Ints  # the panel's
    reported: Floats
    expected: Floats
    quantiles: Floats  # with levels on a last axis

    @cached_property
    def unsettled(self) -> Flags:
        """Where the 95% interval holds more than the reported count."""
        ends = self.quantiles[..., [1, -2]]
        return np.abs(ends - self.reported[..., None]).max(axis=-1) > 1e-6 * ends[..., 1]


@dataclass(frozen=True)
class Nowcast(LateCounts):
    share: Floats  # of its final count, that a report of this age usually holds
    noise: Floats  # the variance of the report, given the final count


def periods_read(calendar: Calendar) -> int:
    """A nowcast rests on this many of each series' newest periods."""
    return _REMEMBERED[calendar.frequency] + _UNSETTLED[calendar.frequency]


def nowcast_of(panel: Panel) -> Nowcast | None:
    """None if no report was ever revised, leaving aside history that was loaded in bulk."""
    return panel.from_cases("nowcast", lambda: _nowcast(panel))


def _nowcast(panel: Panel) -> Nowcast | None:
    if panel.reports is None or panel.reports.bulk.all():
        return None
    frequency, newest = panel.calendar.frequency, Newest.of(panel, periods_read(panel.calendar))
    ages, final, trust = _UNSETTLED[frequency], newest.counts.copy(), np.ones(newest.counts.shape)
    if (releases := earlier_releases(panel, newest, ages)) is None:
        return None
    recency = 0.5 ** (releases.ago / (_HALF_LIFE * _REMEMBERED[frequency]))
    delays, unfinished = Delays.of(releases, newest.counts, panel.is_count), np.zeros(final.shape)
    course = Course(final[:, :-ages], frequency == "daily")
    # A series that was only ever loaded, and ended long before its group, is not waiting for reports.
    ended = np.isnan(releases.counts).all(axis=(0, 2))
    ended &= panel.last_observed < panel.origin - panel.calendar.usual_delay
    quantiles = np.empty((len(final), ages, len(LEVELS)))
    share, noise = np.empty((2, len(final), ages))
    # Oldest first, so that earlier counts that are still growing are compared with their own nowcasts.
    for at in range(-ages, 0):
        earlier = at - releases.ago
        delay = delays.at_age(-1 - at, final[:, earlier], unfinished[:, earlier], recency * trust[:, earlier])
        reported = newest.counts[:, at]
        mean, deviation, trust[:, at] = _weighed(reported, delay, *course.expect())
        estimate = _quantiles(reported, delay, mean, deviation, trust[:, at])
        quantiles[:, at] = np.where(ended[:, None], reported[:, None], estimate)
        final[:, at], unfinished[:, at] = mean, np.minimum(deviation**2, delay.variance(mean))
        share[:, at], noise[:, at] = np.where(ended, 1, delay.share), delay.variance(mean) * ~ended
        course.add(mean, deviation)
    reported = newest.counts[:, -ages:] / newest.unit
    ceilings = np.fmax(np.array([[series.ceiling] for series in panel.series]), reported)
    # The mean rides along as one more level.
    values = np.dstack([quantiles, read.mean(quantiles)]) / newest.unit[..., None]
    whole = reported[..., None] + (values - reported[..., None]).round()
    values = np.minimum(np.where(panel.is_count[:, None, None], whole, values), ceilings[..., None])
    columns = newest.columns[:, -ages:]
    return Nowcast(columns, reported, values[..., -1], values[..., :-1], share, noise / newest.unit**2)


def _weighed(
    reported: Floats, delay: Delay, usual: Floats, variance: Floats
) -> tuple[Floats, Floats, Floats]:
    """The final count's mean and deviation, and the weight that the report has in them."""
    share, wobbles = delay.share, delay.usual_wobbles
    variance = np.where(np.isnan(usual), 100 * (reported + 1) ** 2, variance)
    usual = mean = np.where(np.isnan(usual), reported, usual)
    surprise = reported - share * usual
    for _ in range(2):  # the report's noise depends on the count that is sought
        noise = delay.variance(mean + 0.5, wobbles) + 1e-12
        widening = (_SURPRISES + surprise**2 / (share**2 * variance + noise)) / (_SURPRISES + 1)
        spread = variance * widening.clip(1)
        gain = share * spread / (share**2 * spread + noise)
        mean = np.maximum(usual + gain * surprise, reported * delay.rising)
    variance = (1 - gain * share) ** 2 * spread + gain**2 * delay.variance(mean + 0.5)
    return mean, np.sqrt(variance), np.nan_to_num(gain * share)


def _quantiles(reported: Floats, delay: Delay, mean: Floats, deviation: Floats, trust: Floats) -> Floats:
    """The report's errors have the shape that they had before. The course's are normal."""
    mean, deviation, trust = mean[:, None], deviation[:, None], trust[:, None]
    root = np.sqrt(mean + 0.5)
    scores = trust * delay.scores + (1 - trust) * NORMAL_SCORES
    quantiles = (root + scores * deviation / (2 * root)).clip(0) ** 2 - 0.5
    return np.maximum(quantiles, (reported * delay.rising)[:, None])
