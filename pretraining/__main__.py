"""Trains the network on simulated data, and writes its weights into the package.

python -m pretraining [--rounds N] [--seed N] [--output FILE]
"""

import argparse
import time
from pathlib import Path

import numpy as np
import torch

from casecast.domain.quantiles import LEVELS
from casecast.forecasting.pretrained.network import LADDER, ORIGIN_BLOCKS, WEIGHTS_FILE, departures, outputs
from pretraining.examples import SETTINGS, Examples, draw_examples
from pretraining.muon import Muon

ROUNDS = 70
_MEMBERS = 4
_ORIGIN_WIDTH, _STEP_WIDTH = 160, 96
_BATCH = 2048  # origins
_LEARNING_RATE = 0.003
_WARM_UP = 100  # batches
# Blurred clues keep the network from leaning on fine details, in which the simulator is least like life.
_CLUE_NOISE = 0.2

Weights = dict[str, torch.Tensor]


def train(rounds: int, seed: int) -> list[Weights]:
    """Each round simulates new data, and each member passes over it once, so there is nothing to overfit."""
    random = np.random.default_rng(seed)
    torch.manual_seed(seed)
    members = [_initial_weights(draw_examples(random, SETTINGS[0])) for _ in range(_MEMBERS)]
    optimisers, started = [_optimisers(weights) for weights in members], time.process_time()
    for done in range(rounds):
        examples = _round(random)
        losses = [_learn(*member, examples, done, rounds) for member in zip(members, optimisers, strict=True)]
        print(
            f"round {done + 1}: loss {np.mean(losses):.4f}, {time.process_time() - started:.0f} s", flush=True
        )
    return members


def _learn(
    weights: Weights,
    optimisers: list[torch.optim.Optimizer],
    examples: list[torch.Tensor],
    done: int,
    rounds: int,
) -> float:
    """One pass, in an order of its own. Returns the mean loss."""
    order, batches, total = torch.randperm(len(examples[0])), len(examples[0]) // _BATCH, 0.0
    for batch in range(batches):
        chosen = order[batch * _BATCH : (batch + 1) * _BATCH]
        loss = _loss(weights, *(part.index_select(0, chosen) for part in examples))
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1, error_if_nonfinite=True)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = _learning_rate(done * batches + batch, rounds * batches)
            optimiser.step()
            optimiser.zero_grad()
        total += loss.item()
    return total / batches


def _round(random: np.random.Generator) -> list[torch.Tensor]:
    """The fields of `Examples`, from every setting."""
    drawn = [draw_examples(random, setting) for setting in SETTINGS]
    return [torch.from_numpy(np.concatenate(parts, dtype=np.float32)) for parts in zip(*drawn, strict=True)]


def _loss(weights: Weights, *examples: torch.Tensor) -> torch.Tensor:
    """The pinball loss over all levels, which is the weighted interval score on logs."""
    origin_clues, step_clues, origin_guesses, step_guesses, outcome, weight = examples
    blurred = origin_clues + _CLUE_NOISE * torch.randn_like(origin_clues)
    raw = outputs(weights, blurred, step_clues, torch.relu)
    quantiles = departures(raw, origin_guesses, step_guesses, torch.from_numpy(LADDER), torch.exp)
    errors = outcome[..., None] - quantiles
    slopes = torch.from_numpy(LEVELS).float() - (errors < 0).float()
    return 2 * (errors * (slopes * weight[..., None])).mean()


def _initial_weights(examples: Examples) -> Weights:
    results = len(LEVELS) + 1 + examples.origin_guesses.shape[-1] + examples.step_guesses.shape[-1]
    shapes = {
        "origin": (examples.origin_clues.shape[-1], _ORIGIN_WIDTH),
        "join": (_ORIGIN_WIDTH, _STEP_WIDTH),
        "step": (examples.step_clues.shape[-1], _STEP_WIDTH),
        "output": (_STEP_WIDTH, results),
    }
    blocks = {f"origin_{number}": _ORIGIN_WIDTH for number in range(ORIGIN_BLOCKS)} | {"step": _STEP_WIDTH}
    for name, width in blocks.items():
        shapes[f"{name}_in"] = shapes[f"{name}_out"] = (width, width)
    weights = {name: torch.randn(shape) / shape[0] ** 0.5 for name, shape in shapes.items()}
    for name, shape in shapes.items():
        # Blocks and outputs start near nothing, so the first forecast is "no change".
        weights[name] *= 0.02 if name.endswith(("_out", "output")) else 1
        if name != "step" and not name.endswith("_out"):
            weights[f"{name}_bias"] = torch.zeros(shape[1])
    return {name: values.requires_grad_() for name, values in weights.items()}


def _optimisers(weights: Weights) -> list[torch.optim.Optimizer]:
    """Muon for hidden layers, and Adam for the rest."""
    hidden = [name for name, values in weights.items() if values.ndim == 2 and name != "output"]
    return [
        Muon([weights[name] for name in hidden], weight_decay=0.03),
        torch.optim.AdamW([weights[name] for name in weights if name not in hidden], weight_decay=0.03),
    ]


def _learning_rate(batch: int, batches: int) -> float:
    return _LEARNING_RATE * min((batch + 1) / _WARM_UP, 1 - batch / batches)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", type=Path, default=Path(str(WEIGHTS_FILE)))
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    members = train(arguments.rounds, arguments.seed)
    stacked = {name: torch.stack([weights[name] for weights in members]) for name in members[0]}
    np.savez(arguments.output, **{name: values.detach().half().numpy() for name, values in stacked.items()})


if __name__ == "__main__":
    main()
