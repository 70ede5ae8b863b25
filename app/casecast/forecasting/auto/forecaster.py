"""`auto`: the pretrained forecast, blended with members fitted to the group, and corrected by readings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from casecast.domain.arrays import Floats, Ints
from casecast.domain.periods import Calendar
from casecast.domain.quantiles import MEDIAN, NORMAL_SCORES, with_doubt
from casecast.forecasting.auto.ensemble import Ensemble
from casecast.forecasting.auto.exposures import TRIAL_EXAMPLES, Exposures
from casecast.forecasting.auto.mistakes import Mistakes
from casecast.forecasting.auto.proxies import ProxyIndex, find_proxies
from casecast.forecasting.auto.related import related_examples
from casecast.forecasting.contract.tasks import Tasks
from casecast.forecasting.guards.schedules import evened
from casecast.forecasting.pretrained.examples import Examples, next_examples, past_examples
from casecast.forecasting.pretrained.forecaster import Pretrained
from casecast.forecasting.pretrained.intervals import Intervals
from casecast.forecasting.pretrained.peaks import slowed
from casecast.series_math.panel import Panel
from casecast.series_math.scale import LogScale, multiplied
from casecast.series_math.windows import values_at
from casecast.surveillance.effects import usable_readings
from casecast.surveillance.nowcast import settled, settled_logs

_MOST_EXAMPLES = 36_000
_FOLDS = 2
_IN_SAMPLE_FLATTERY = 1.5  # an effect's gain is measured in sample, and an index's is not


class Auto(Pretrained):
    name = "auto"
    description = "The pretrained network, corrected by boosted trees fitted on the whole group."

    def minimum_points(self, calendar: Calendar) -> int:
        return 12

    def fit(self, panel: Panel, horizon: int, related: Sequence[Panel]) -> None:
        self._horizon, self._ensemble = horizon, Ensemble()
        self._intervals = None
        self._blind_intervals: Intervals | None = None
        logs = LogScale.of(panel).to_logs(panel.cases)
        self._index, self._exposures = _uses_of_readings(panel, logs, horizon)
        so_far = self._exposures.so_far(panel)
        logs = multiplied(logs, -so_far)
        past = past_examples(panel, logs, horizon, _MOST_EXAMPLES)
        # Reports that are further apart than the horizon leave nothing to learn from, but the network.
        if past and len(np.unique(past.origin)) >= 3 * _FOLDS:
            self._learn(panel, past, so_far, related_examples(logs, related, horizon))
        else:
            self._index = None
        self.choices = {
            "member_weights": _rounded(self._ensemble.shares),
            "reading_gains": _rounded(self._gains),
            "examples": len(past) if past else 0,
        }
        self.effects = self._exposures.effects
        self.readings = {effect.name: effect.reach(horizon) for effect in self.effects}
        if self._index:
            self.readings |= dict.fromkeys(self._index.names, self._index.reach)

    def of_rows(self, rows: Ints) -> Self:
        part = super().of_rows(rows)
        part._blind_intervals = self._blind_intervals and self._blind_intervals.of_rows(rows)
        part._index = self._index and self._index.of_rows(rows)
        part.effects = tuple(effect.of_rows(rows) for effect in self.effects)
        part._exposures = replace(self._exposures, effects=part.effects)
        return part

    def members(self, panel: Panel) -> dict[str, tuple[float, Floats]]:
        panel, scale = evened(settled(panel)), LogScale.of(settled(panel))
        examples, changes = self._member_changes(panel)
        logs = examples.base + self._mirrored(panel, examples, changes @ self._ensemble.weights) + changes.T
        logs = multiplied(logs, self._exposures.coming(panel, examples.tasks)[0])
        return {
            name: (share, scale.to_cases(member_logs.reshape(-1, self._horizon)))
            for (name, share), member_logs in zip(self._ensemble.shares.items(), logs, strict=True)
        }

    def diagnostics(self, panel: Panel) -> dict[str, Any]:
        """The forecast is a blend, and its coefficients are the members' weights."""
        return {"coefficients": self._ensemble.shares}

    @property
    def _gains(self) -> dict[str, float]:
        """The share of the error that each reading removed."""
        proxies = (
            {proxy.name: self._index.gain * proxy.share for proxy in self._index.proxies}
            if self._index
            else {}
        )
        return self._exposures.gains | proxies

    def _learn(self, panel: Panel, past: Examples, so_far: Floats, related: Examples | None) -> None:
        folds = _folds(past.origin, panel)
        years = float(np.median(panel.points)) / panel.calendar.year
        change = self._ensemble.fit(past, folds, years, related)
        informed = change + self._exposures.unforeseen(panel, past, so_far, ahead=True)
        if self._index:
            mirrored = self._index.fit(panel, past, _mistakes(panel, past, change))
            informed, self._index = (
                (informed + mirrored, self._index) if self._index.gain else (informed, None)
            )
        self._calibrate(panel, past, informed, so_far[past.series, past.tasks.target])
        # Readings that run ahead narrow the intervals, which must widen again when they fail to arrive.
        leads = {name: min(panel.readings[name].lead, self._horizon) for name in self._gains}
        self._leads = {name: lead for name, lead in leads.items() if lead > 0}
        if self._leads:
            self._blind_intervals = Intervals(
                past, change + self._exposures.unforeseen(panel, past, so_far, ahead=False)
            )

    def _log_quantiles(self, panel: Panel) -> tuple[Tasks, Floats]:
        examples, changes = self._member_changes(panel)
        change, quantiles = changes @ self._ensemble.weights, examples.quantiles
        change += self._mirrored(panel, examples, change)
        if self._intervals:
            quantiles = self._intervals.quantiles(examples, change)
        if self._blind_intervals:
            blind = self._blind_intervals.quantiles(examples, change)
            further = np.abs(blind - blind[:, MEDIAN, None]) - np.abs(quantiles - quantiles[:, MEDIAN, None])
            absence = 1 - self._presence(panel)[examples.series, None]
            quantiles = quantiles + np.sign(NORMAL_SCORES) * absence * further.clip(0)
        effect, doubt = self._exposures.coming(panel, examples.tasks)
        return examples.tasks, with_doubt(
            multiplied(slowed(quantiles, examples.record), effect[:, None]), doubt
        )

    def _member_changes(self, panel: Panel) -> tuple[Examples, Floats]:
        """For the cases less the readings' past effects, which a what-if leaves as they are."""
        effects = self._exposures.so_far(panel)

        def predict() -> tuple[Examples, Floats]:
            examples = next_examples(panel, multiplied(settled_logs(panel).clip(0), -effects), self._horizon)
            return examples, self._ensemble.predict(examples)

        return panel.from_cases((self._ensemble, hash(effects.tobytes())), predict)

    def _mirrored(self, panel: Panel, examples: Examples, change: Floats) -> Floats | float:
        return self._index.effect(panel, examples.tasks, examples, change) if self._index else 0

    def _presence(self, panel: Panel) -> Floats:
        """For each series, the share (0 to 1) of the leading readings that is present, weighted by gain."""
        present, gains = np.zeros(len(panel.series)), self._gains
        for name in self._leads.keys() & panel.readings.keys():
            columns = panel.ends[:, None] + np.arange(self._leads[name] + 1)
            values = values_at(panel.readings[name].values, np.arange(len(present))[:, None], columns)
            present += gains[name] * np.isfinite(values).mean(axis=1)
        return present / sum(gains[name] for name in self._leads)


def _uses_of_readings(panel: Panel, logs: Floats, horizon: int) -> tuple[ProxyIndex | None, Exposures]:
    """A strong pollutant can look like a mirror of the cases, so such readings are tried both ways."""
    names = usable_readings(panel)
    exposures, index = Exposures.learn(panel, logs, names, horizon), find_proxies(panel, names, logs, horizon)
    if index is None or (past := past_examples(panel, logs, horizon, TRIAL_EXAMPLES)) is None:
        return None, exposures
    index.fit(panel, past, _mistakes(panel, past, past.expected))
    if sum(exposures.gains.get(name, 0) for name in index.names) > _IN_SAMPLE_FLATTERY * index.gain:
        return None, exposures
    return index, Exposures.learn(panel, logs, [name for name in names if name not in index.names], horizon)


def _mistakes(panel: Panel, past: Examples, change: Floats) -> Mistakes:
    return Mistakes(past.tasks, past.change - change, past.weight / past.size, _folds(past.origin, panel))


def _folds(origins: Ints, panel: Panel) -> Ints:
    """Interleaved blocks of time, each of at most a year."""
    order = np.unique(origins, return_inverse=True)[1]
    return order // np.clip(order.max() // (4 * _FOLDS), 1, max(panel.calendar.year, 4)) % _FOLDS


def _rounded(values: dict[str, float]) -> dict[str, float]:
    return {name: round(value, 4) for name, value in values.items()}
