"""Each rule's threshold, from the cases known at a panel's origin, with the late reports expected."""

from functools import cached_property

import numpy as np
from dateutil.relativedelta import relativedelta

from casecast.domain.alert_rules import DEFAULT_FALSE_ALARM_RATE, Rule
from casecast.domain.arrays import Floats
from casecast.domain.periods import day_number
from casecast.series_math.panel import Panel
from casecast.series_math.windows import sorted_quantile
from casecast.surveillance.methods import detect
from casecast.surveillance.nowcast import settled
from casecast.surveillance.signals import Tested

YEARS = 5


class Thresholds:
    """Thresholds for the `steps` periods after each series' origin. Rules share the work."""

    def __init__(self, panel: Panel, steps: int) -> None:
        self.panel, self.steps = settled(panel), 1 + np.arange(steps)

    def of(self, rule: Rule) -> Floats:
        """Series x steps; NaN where the rule does not apply, or its threshold cannot be worked out."""
        covered = np.array([rule.covers(series) for series in self.panel.series])
        watched = np.isin(self.steps, rule.horizons) if rule.horizons else True
        levels = np.broadcast_to(self._levels(rule), (len(covered), len(self.steps)))
        return np.where(covered[:, None] & watched, levels, np.nan)

    def _levels(self, rule: Rule) -> Floats:
        if rule.value is None:
            return self._seasonal(rule.false_alarm_rate or DEFAULT_FALSE_ALARM_RATE)
        if rule.kind == "percentile":
            return sorted_quantile(self._recent, rule.value / 100)[:, None]
        if rule.kind == "count":
            return np.array(rule.value, float)
        people = np.array([series.people or np.nan for series in self.panel.series])
        return rule.value * people[:, None] / 100_000

    @cached_property
    def _recent(self) -> Floats:
        """The five years up to each series' newest report, in rising order, NaN last."""
        panel = self.panel
        newest, which = np.unique(panel.last_observed, return_inverse=True)
        starts = map(panel.calendar.start, newest)
        too_old = [day_number(start - relativedelta(years=YEARS)) for start in starts]
        first = (panel.calendar.periods(too_old) + 1 - panel.first_period).clip(0)[which]
        columns = np.arange(first.min(), panel.length)
        recent = np.where(columns >= first[:, None], panel.cases[:, first.min() :], np.nan)
        return np.sort(recent, axis=1) if len(columns) else np.full((len(first), 1), np.nan)

    def _seasonal(self, false_alarm_rate: float) -> Floats:
        """The outbreak detector's bound, as far as the cases up to the origin tell it."""
        panel, shape = self.panel, (len(self.panel.series), len(self.steps))
        row, step = np.indices(shape).reshape(2, -1)
        tested = Tested(row, panel.origins[row] + self.steps[step], np.full(len(row), np.nan))
        return detect(panel, tested, "auto", false_alarm_rate).upper.reshape(shape)
