"""Readings that act on the cases, such as weather and pollutants.

Their past effects are taken out of the history, the rest is forecast, and their coming effects are put in.
Only what is unusual for the season counts, so with no readings the forecast is the ordinary one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from casecast.domain.arrays import Floats
from casecast.forecasting.contract.tasks import Tasks
from casecast.forecasting.pretrained.examples import Examples, past_examples
from casecast.series_math.panel import Panel
from casecast.series_math.scale import multiplied
from casecast.surveillance.effects import Effect, fit_effects

TRIAL_EXAMPLES = 6000
# The share by which an effect may raise past errors and still be kept. One that matters on a few extreme days
# gains too little overall to show.
_TOLERATED_LOSS = 0.003


@dataclass(frozen=True)
class Exposures:
    effects: tuple[Effect, ...] = ()
    # The share of the network's error that each removed.
    gains: dict[str, float] = field(default_factory=dict)

    @classmethod
    def learn(cls, panel: Panel, logs: Floats, names: Sequence[str], horizon: int) -> "Exposures":
        """Keeps the clear effects, but for any that would have made past forecasts worse."""
        kept = cls()
        clear = [
            effect for effect in fit_effects(panel, names).values() if effect.is_clear and not effect.twin
        ]
        loss = kept._loss(panel, logs, horizon) if clear else 0
        for effect in clear:
            effects = (*kept.effects, effect)
            if (new_loss := cls(effects)._loss(panel, logs, horizon)) < loss * (1 + _TOLERATED_LOSS):
                kept, loss = (
                    cls(effects, kept.gains | {effect.name: max(1 - new_loss / loss, 1e-4)}),
                    new_loss,
                )
        return kept

    def so_far(self, panel: Panel) -> Floats:
        """Series x periods: the effects that the real readings have had. A what-if cannot change the past."""
        histories = (
            effect.history(panel, panel.reading(effect.name).real().through(panel.length))
            for effect in self.effects
        )
        return sum(histories, np.zeros(panel.cases.shape))

    def coming(self, panel: Panel, tasks: Tasks) -> tuple[Floats, Floats]:
        """Each target's effect, from all the values that are present, and its standard deviation."""
        total, variance = np.zeros((2, len(tasks.row)))
        for effect in self.effects:
            values = panel.reading(effect.name).through(int(tasks.target.max()) + 1)
            foreseen = effect.foreseen(panel, values, tasks.row, tasks.target, tasks.target)
            total += foreseen.effect
            variance += effect.doubt(foreseen, tasks.row) ** 2
        return total, np.sqrt(variance)

    def unforeseen(self, panel: Panel, past: Examples, so_far: Floats, *, ahead: bool) -> Floats:
        """The error that past forecasts would have had from not knowing the readings that came.

        With `ahead`, they know as much as the readings' usual lead gives.
        """
        tasks = past.tasks
        missed = -so_far[tasks.row, tasks.target]
        for effect in self.effects:
            reading = panel.reading(effect.name)
            known_to = reading.known_through(tasks.origin + (reading.lead if ahead else min(reading.lead, 0)))
            missed += effect.foreseen(
                panel, reading.through(panel.length), tasks.row, tasks.target, known_to
            ).effect
        level = (past.base + past.expected).clip(0)
        return multiplied(level, missed) - level

    def _loss(self, panel: Panel, logs: Floats, horizon: int) -> float:
        so_far = self.so_far(panel)
        past = past_examples(panel, multiplied(logs, -so_far), horizon, TRIAL_EXAMPLES)
        if past is None:
            return 0
        return float(
            past.weight
            @ np.abs(past.change - past.expected - self.unforeseen(panel, past, so_far, ahead=True))
        )
