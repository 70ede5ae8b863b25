"""Replays the alerts at a backtest's origins, to choose cut-offs and to measure skill out of sample."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from casecast.domain.alert_rules import Rule
from casecast.domain.arrays import Flags, Ints
from casecast.forecasting.alerts import skill
from casecast.forecasting.alerts.classifiers import Classifiers
from casecast.forecasting.alerts.evidence import SOURCES, weigh
from casecast.forecasting.contract.forecaster import SEED
from casecast.forecasting.evaluation.backtest import Backtest
from casecast.series_math.panel import Panel
from casecast.series_math.windows import carried_forward
from casecast.surveillance.nowcast import settled

_MOST_POINTS = 150_000  # rules x series x origins x steps
_SCORED = ("served", *SOURCES)


class Rehearsal:
    """Arrays are rules x series x origins x steps. `by_fold` has each fold's classifiers, by its start."""

    def __init__(
        self,
        panel: Panel,
        backtest: Backtest,
        rules: Sequence[Rule],
        by_fold: Mapping[int, Classifiers | None],
    ) -> None:
        self.rules, self.backtest = rules, backtest
        self.rows = _sample(panel, rules, _MOST_POINTS // max(len(rules) * backtest.observed[0].size, 1))
        self.observed = backtest.observed[self.rows]
        shape = (len(rules), *self.observed.shape)
        self.thresholds, self.chances = np.full(shape, np.nan), np.full((len(_SCORED), *shape), np.nan)
        self.enough_cases, self.newest = np.zeros(shape, bool), np.full(shape[1:], np.nan)
        self._replay(panel.select([panel.series[row] for row in self.rows]), by_fold)
        self.scored = np.isfinite(self.thresholds) & np.isfinite(self.observed)
        self.high = self.observed > self.thresholds

    def _replay(self, panel: Panel, by_fold: Mapping[int, Classifiers | None]) -> None:
        origins = self.backtest.origins.tolist()
        for fold in self.backtest.folds:
            for origin in fold:
                at, known = origins.index(origin), panel.known_at(origin)
                evidence = weigh(
                    known, self.backtest.quantiles[self.rows, at], self.rules, by_fold.get(fold[0])
                )
                self.thresholds[..., at, :] = evidence.thresholds
                self.chances[..., at, :] = [evidence.served, *evidence.chances]
                self.enough_cases[..., at, :] = evidence.enough_cases
                self.newest[:, at] = carried_forward(settled(known).cases)[:, -1:]

    def roc_cutoffs(self, through: int) -> list[float]:
        """Each rule's best cut-off, by the outcomes up to this period."""
        periods = self.backtest.origins[:, None] + np.arange(1, self.observed.shape[-1] + 1)
        seen = self.scored & (periods <= through)
        return [
            skill.roc_cutoff(high[known], served[known])
            for known, high, served in zip(seen, self.high, self.chances[0], strict=True)
        ]

    def skill(self) -> dict[str, dict[str, Any]]:
        """Each rule's scores. A fold is judged by the cut-offs that earlier folds taught."""
        cutoffs = np.full(self.high.shape, np.nan)
        for fold in self.backtest.folds:
            chosen = list(map(cutoff_of, self.rules, self.roc_cutoffs(fold[0])))
            cutoffs[..., np.isin(self.backtest.origins, fold), :] = np.array(chosen)[:, None, None, None]

        def scores(rule: int, points: Flags) -> dict[str, Any]:
            high, enough, cutoff = (array[rule, points] for array in (self.high, self.enough_cases, cutoffs))
            return {
                name: skill.score(high, chance, enough & (chance >= cutoff))
                for name, chance in zip(_SCORED, self.chances[:, rule, points], strict=True)
            }

        from_below = self.scored & (self.newest <= self.thresholds)
        return {
            rule.name: {
                "all": scores(number, self.scored[number]),
                "from_below": scores(number, from_below[number]),
            }
            for number, rule in enumerate(self.rules)
        }


def _sample(panel: Panel, rules: Sequence[Rule], size: int) -> Ints:
    """At most `size` rows, picked by each rule in turn, so that a rule for one series is not left out."""
    shuffled = np.random.default_rng(SEED).permutation(len(panel.series))
    covered = np.array([[rule.covers(panel.series[row]) for row in shuffled] for rule in rules])
    turn = np.where(covered, covered.cumsum(axis=1), np.inf).min(axis=0)
    return np.sort(shuffled[np.argsort(turn, kind="stable")[: max(size, 1)]])


def cutoff_of(rule: Rule, roc_cutoff: float) -> float:
    return roc_cutoff if rule.cutoff == "roc" else rule.cutoff
