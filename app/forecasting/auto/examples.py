"""Tables of forecasts with their features, to learn from or to make."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from app.domain.arrays import Flags, Floats, Ints
from app.forecasting.auto.features import describe
from app.forecasting.auto.history import History, Tasks
from app.forecasting.forecaster import SEED
from app.forecasting.windows import last_seen

_WARM_UP = 3  # reports that a series needs before its features mean anything


@dataclass(frozen=True)
class Examples:
    series: Ints  # -1 for related history
    step: Ints
    base: Floats
    noise: Floats
    inputs: Floats  # examples x features, NaN where unknown
    spread: Floats
    change: Floats  # from the base to what was observed; NaN if that is still to come
    weight: Floats

    def __len__(self) -> int:
        return len(self.step)

    def where(self, keep: Flags | Ints) -> "Examples":
        return Examples(*(getattr(self, field.name)[keep] for field in fields(self)))

    def joined(self, others: Sequence["Examples"]) -> "Examples":
        parts = [self, *others]
        return Examples(
            *(np.concatenate([getattr(part, own.name) for part in parts]) for own in fields(self))
        )


def tabulate(history: History, tasks: Tasks) -> tuple[Examples, dict[str, list[str]]]:
    """The examples, and the names of their inputs by kind, in order."""
    features, base = describe(history, tasks), history.base(tasks)
    kinds = {"movement": features.movement, "season": features.season, "context": features.context}
    length = history.panel.length
    observed = np.where(
        tasks.target < length, history.logs[tasks.row, tasks.target.clip(0, length - 1)], np.nan
    )
    examples = Examples(
        series=tasks.row,
        step=tasks.step,
        base=base,
        noise=history.noise[tasks.row, tasks.column],
        inputs=np.column_stack([column for kind in kinds.values() for column in kind.values()]),
        spread=np.column_stack(list(features.spread.values())),
        change=observed - base,
        weight=np.ones(len(base)),
    )
    return examples, {kind: list(columns) for kind, columns in kinds.items()}


def past_tasks(logs: Floats, horizon: int, most: int) -> Tasks:
    """Forecasts whose outcome is known: all of them, or a sample of about `most`."""
    reported = np.isfinite(logs)
    origins = reported & (reported.cumsum(axis=1) >= _WARM_UP)
    steps = range(1, min(horizon, logs.shape[1] - 1) + 1)
    share = most / max(sum((origins[:, :-step] & reported[:, step:]).sum() for step in steps), 1)
    random, parts = np.random.default_rng(SEED), [np.zeros((3, 0), np.int64)]
    for step in steps:
        row, column = np.nonzero(origins[:, :-step] & reported[:, step:])
        parts.append(np.stack([row, column, np.full(len(row), step)])[:, random.random(len(row)) < share])
    return Tasks(*np.hstack(parts))


def next_tasks(logs: Floats, horizon: int) -> Tasks:
    """The periods after the last column, series by series, each forecast from its own newest report."""
    row, step = np.divmod(np.arange(len(logs) * horizon), horizon)
    column = last_seen(logs)[row, -1]
    return Tasks(row, column, logs.shape[1] + step - column)
