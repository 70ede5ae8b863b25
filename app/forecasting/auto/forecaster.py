"""`auto`: an average of regressions that learn from the whole group, with calibrated intervals."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from app.domain.arrays import Floats, Ints
from app.domain.quantiles import LEVELS
from app.forecasting.auto.examples import Examples, next_tasks, past_tasks, tabulate
from app.forecasting.auto.history import History, Tasks
from app.forecasting.auto.late_reports import late_reports
from app.forecasting.auto.ridge import Ridge
from app.forecasting.auto.trees import Trees
from app.forecasting.calibration import Calibration, PointForecasts
from app.forecasting.forecaster import Forecaster
from app.forecasting.panel import Panel
from app.forecasting.scale import LogScale

_MOST_EXAMPLES = 40_000
_FOLDS = 3
_FEWEST_FOR_TREES = 400


class Auto(Forecaster):
    name = "auto"
    description = "An average of regressions that learn from the whole group, with calibrated intervals."

    def fit(self, panel: Panel, horizon: int, related: Sequence[Panel]) -> None:
        self.horizon, self.scale = horizon, LogScale.of(panel)
        logs = self.scale.to_logs(panel.cases)
        tasks = past_tasks(logs, horizon, _MOST_EXAMPLES)
        examples, self.names = tabulate(History(panel, logs, 0), tasks)
        years_ago = (tasks.column.max() - tasks.column) / max(panel.calendar.year, 4)
        examples = replace(examples, weight=0.5 ** (years_ago / 6))
        width = len(self.names["movement"]) + len(self.names["season"])
        self._members: dict[str, Ridge | Trees] = {"ridge": Ridge(width)}
        if len(examples) >= _FEWEST_FOR_TREES:
            self._members["trees"] = Trees()
        folds, held_out = _folds(tasks, panel), np.zeros((len(examples), len(self._members)))
        for index, member in enumerate(self._members.values()):
            for fold in np.unique(folds):
                held = folds == fold
                held_out[held, index] = member.fit(examples.where(~held)).predict(examples.where(held))
            member.fit(examples)
        self._calibration = Calibration().fit(
            _points(examples, held_out), examples.base + examples.change, 0.5 ** (years_ago / 3)
        )
        self.choices = {"members": list(self._members), "examples": len(examples)}

    def predict(self, panel: Panel) -> Floats:
        examples = self._examples(panel)
        changes = np.column_stack([member.predict(examples) for member in self._members.values()])
        quantiles = self._calibration.quantiles(_points(examples, changes))
        return self.scale.to_cases(quantiles.reshape(-1, self.horizon, len(LEVELS)))

    def nowcast(self, panel: Panel) -> Floats | None:
        late = late_reports(panel, self.scale)
        if late is None:
            return None
        cases = self.scale.to_cases(self.scale.to_logs(panel.cases) + late.growth)
        cases = np.where(panel.is_count[:, None], cases.round(), cases)
        return np.where(late.growth == 0, panel.cases, cases)

    def members(self, panel: Panel) -> dict[str, tuple[float, Floats]]:
        examples = self._examples(panel)
        return {
            name: (
                1 / len(self._members),
                self.scale.to_cases((examples.base + member.predict(examples)).reshape(-1, self.horizon)),
            )
            for name, member in self._members.items()
        }

    def _examples(self, panel: Panel) -> Examples:
        logs, late = self.scale.to_logs(panel.cases), late_reports(panel, self.scale)
        if late is not None:
            logs = (logs + late.growth).clip(0)
        return tabulate(History(panel, logs, self.horizon), next_tasks(logs, self.horizon))[0]


def _folds(tasks: Tasks, panel: Panel) -> Ints:
    """Interleaved blocks of time, of at most a year."""
    order = np.unique(tasks.column, return_inverse=True)[1]
    return order // np.clip(order.max() // (3 * _FOLDS), 1, max(panel.calendar.year, 4)) % _FOLDS


def _points(examples: Examples, changes: Floats) -> PointForecasts:
    change = changes.mean(axis=1)
    signals = np.column_stack([examples.spread, np.log(changes.std(axis=1) + 0.03), np.abs(change)])
    return PointForecasts(np.nan_to_num(examples.base + change), examples.step, examples.noise, signals)
