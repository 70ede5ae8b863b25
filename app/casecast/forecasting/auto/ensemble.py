"""The members, their weights, and what each forecasts for periods that it was not fitted on."""

import numpy as np

from casecast.domain.arrays import Floats, Ints
from casecast.forecasting.auto.trees import CorrectingTrees, WaveTrees
from casecast.forecasting.pretrained.examples import Examples
from casecast.forecasting.pretrained.familiarity import Familiarity

_FEWEST_FOR_TREES = 600
# Beside the network's 1, before errors are seen: of the group's own trees together, and of related ones.
_PRIOR_WEIGHT = 3
_HALF_TRUST_YEARS = 3
_SHARPNESS = 10  # a member whose errors are 7% larger than another's gets half its weight


class Ensemble:
    """Until it is fitted, the network is its only member."""

    def __init__(self) -> None:
        self.weights: Floats = np.ones(1)
        self._members: dict[str, tuple[CorrectingTrees | WaveTrees, Familiarity]] = {}

    def fit(self, examples: Examples, folds: Ints, years: float, related: Examples | None) -> Floats:
        """Returns the change that the blend forecasts out of fold."""
        priors, trusts = [1.0], [1.0]
        if len(examples) >= _FEWEST_FOR_TREES:
            familiarity = Familiarity(examples)
            self._members["trees"] = CorrectingTrees(), familiarity
            self._members["wave_trees"] = WaveTrees(own_years=True), familiarity
            # A few years cannot tell a season from an accident, even out of fold: trees learn the one wave
            # that all series share by heart. So both their weight and the evidence for them count less.
            trust = years**2 / (years**2 + _HALF_TRUST_YEARS**2)
            priors += [trust * _PRIOR_WEIGHT / 2] * 2
            trusts += [trust] * 2
        own = [member for member, _ in self._members.values()]
        if related is not None:
            self._members["related_trees"] = WaveTrees(own_years=False).fit(related), Familiarity(related)
            priors.append(_PRIOR_WEIGHT)
            trusts.append(1)

        held_out = np.zeros((len(examples), len(priors)))
        for fold in [*np.unique(folds), None]:  # the last fit, which is kept, leaves nothing out
            held = folds == fold
            kept = examples.where(~held)
            for member in own:
                member.fit(kept)
            if held.any():
                held_out[held] = self.predict(examples.where(held))
        errors = np.average(np.abs(held_out - examples.change[:, None]), 0, examples.weight) + 1e-6
        weights = priors * (errors[0] / errors) ** (_SHARPNESS * np.array(trusts))
        self.weights = weights / weights.sum()
        return held_out @ self.weights

    def predict(self, examples: Examples) -> Floats:
        """Examples x members, the network first. In an unfamiliar situation a member defers to it."""
        network = examples.expected
        changes = [
            network + familiarity.of(examples) * (member.predict(examples) - network)
            for member, familiarity in self._members.values()
        ]
        return np.column_stack([network, *changes])

    @property
    def shares(self) -> dict[str, float]:
        return dict(zip(["pretrained", *self._members], self.weights.tolist(), strict=True))
