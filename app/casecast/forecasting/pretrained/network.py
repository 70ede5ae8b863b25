"""The network: a few small members, trained apart, whose quantiles are averaged.

Members err in different ways on real data, which none has seen. The arithmetic works on NumPy arrays and on
torch tensors, so training runs this code too.
"""

from collections.abc import Callable, Mapping
from functools import cache
from importlib.resources import files
from itertools import product
from typing import Any

import numpy as np

from casecast.domain.arrays import Floats
from casecast.domain.quantiles import LEVELS, MEDIAN, NORMAL_SCORES
from casecast.forecasting.pretrained.inputs import Inputs

Array = Any  # NumPy's or torch's

WEIGHTS_FILE = files("casecast.forecasting.pretrained") / "weights.npz"
ORIGIN_BLOCKS = 3

# Gaps x levels: adds up the gaps between neighbouring quantiles, outward from the median. Gaps of 1 give a
# normal distribution.
_GAP, _LEVEL = np.ogrid[: len(LEVELS) - 1, : len(LEVELS)]
_SIDES = ((_GAP >= MEDIAN) & (_GAP < _LEVEL)).astype(float) - ((_GAP < MEDIAN) & (_GAP >= _LEVEL))
LADDER = (_SIDES * np.diff(NORMAL_SCORES)[:, None]).astype(np.float32)
_FORECASTS_AT_ONCE = 8000


def outputs(
    weights: Mapping[str, Array], origin_clues: Array, step_clues: Array, relu: Callable[[Array], Array]
) -> Array:
    """One member's origins x steps x outputs. Much of the work is done once, whatever the horizon."""

    def layer(name: str, values: Array) -> Array:
        return values @ weights[name] + weights[f"{name}_bias"]

    def block(name: str, state: Array) -> Array:
        return state + relu(layer(f"{name}_in", state)) @ weights[f"{name}_out"]

    state = layer("origin", origin_clues)
    for number in range(ORIGIN_BLOCKS):
        state = block(f"origin_{number}", state)
    origins, steps, _ = step_clues.shape
    from_step = (step_clues.reshape(origins * steps, -1) @ weights["step"]).reshape(origins, steps, -1)
    state = relu(layer("join", state)[:, None] + from_step).reshape(origins * steps, -1)
    return layer("output", block("step", state)).reshape(origins, steps, -1)


def departures(
    raw: Array, origin_guesses: Array, step_guesses: Array, ladder: Array, exp: Callable[[Array], Array]
) -> Array:
    """Quantiles in the units of the guesses, and in order: origins x steps x levels.

    The outputs are a shift, a width, the gaps between quantiles, and the weight of each guess.
    """
    first, second = len(LEVELS) + 1, len(LEVELS) + 1 + origin_guesses.shape[-1]
    blend = (raw[..., first:second] * origin_guesses[:, None]).sum(-1)
    blend = blend + (raw[..., second:] * step_guesses).sum(-1)
    gaps = exp((raw[..., 1:2] + raw[..., 2:first]).clip(-12, 6))
    return (raw[..., 0] + 0.25 * blend)[..., None] + gaps @ ladder


def log_quantiles(inputs: Inputs) -> Floats:
    """The shipped network's forecasts: origins x steps x levels."""
    origins, steps, _ = inputs.step_clues.shape
    scaled, at_once = np.zeros((origins, steps, len(LEVELS))), _FORECASTS_AT_ONCE // (steps + 2) + 1
    for start, member in product(range(0, origins, at_once), _members()):
        part = slice(start, start + at_once)
        raw = outputs(member, inputs.origin_clues[part], inputs.step_clues[part], lambda x: x.clip(0))
        scaled[part] += departures(
            raw, inputs.origin_guesses[part], inputs.step_guesses[part], LADDER, np.exp
        )
    return inputs.base[:, None, None] + inputs.scale[:, None, None] * scaled / len(_members())


@cache
def _members() -> list[dict[str, Array]]:
    """In the file, each array has the members on its first axis."""
    with WEIGHTS_FILE.open("rb") as file:
        stacked = {name: values.astype(np.float32) for name, values in np.load(file).items()}
    return [dict(zip(stacked, arrays, strict=True)) for arrays in zip(*stacked.values(), strict=True)]
