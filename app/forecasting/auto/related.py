"""Other groups' history, made to look like the group's own."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from app.domain.arrays import Floats
from app.forecasting.auto.examples import Examples, past_tasks, tabulate
from app.forecasting.auto.history import History
from app.forecasting.panel import Panel
from app.forecasting.scale import LogScale
from app.forecasting.windows import known_mean

_MOST_EXAMPLES = 25_000
_WEIGHT = 0.7


def related_examples(own_logs: Floats, related: Sequence[Panel], horizon: int) -> Examples | None:
    parts = []
    for panel in related:
        logs = _matched(LogScale.of(panel).to_logs(panel.cases), own_logs)
        tasks = past_tasks(logs, horizon, _MOST_EXAMPLES // len(related))
        if len(tasks.step):
            parts.append(tabulate(History(panel, logs, 0), tasks)[0])
    if not parts:
        return None
    examples = parts[0].joined(*parts[1:])
    return replace(examples, weight=np.full(len(examples), _WEIGHT))


def _matched(logs: Floats, own: Floats) -> Floats:
    """A broader signal, such as visits beside admissions, is larger and swings less. This undoes both."""
    centres, own_centres = known_mean(logs, axis=1), known_mean(own, axis=1)
    swing, own_swing = np.nanmean(np.abs(logs - centres)), np.nanmean(np.abs(own - own_centres))
    stretch = np.clip((own_swing + 0.01) / (swing + 0.01), 0.5, 2)
    return ((logs - centres) * stretch + centres - np.nanmean(centres) + np.nanmean(own_centres)).clip(0)
