"""Judges alert rules against a forecast."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from app.domain.alert_rules import Rule
from app.domain.arrays import Flags, Floats
from app.domain.quantiles import MEDIAN, chance_above
from app.forecasting.alerts.thresholds import Thresholds
from app.forecasting.backtest import Backtest
from app.forecasting.panel import Panel


@dataclass(frozen=True)
class Assessment:
    """Arrays are series x steps, and NaN where there is nothing to say."""

    rule: Rule
    threshold: Floats
    probability: Floats
    triggered: Flags
    cutoff: float
    sources: dict[str, Floats]


@dataclass(frozen=True)
class AlertModel:
    skill: dict[str, Any] = field(default_factory=dict)
    readings: dict[str, range] = field(default_factory=dict)

    @classmethod
    def fit(cls, panel: Panel, horizon: int, backtest: Backtest, rules: Sequence[Rule]) -> Self:
        return cls()

    def assess(self, panel: Panel, quantiles: Floats, rules: Sequence[Rule]) -> list[Assessment]:
        thresholds, assessments = Thresholds(panel, quantiles.shape[1]), []
        for rule in rules:
            threshold = np.where(np.isfinite(quantiles[..., MEDIAN]), thresholds.of(rule), np.nan)
            chance = chance_above(quantiles, threshold, panel.is_count[:, None]).round(4)
            cutoff = 0.5 if rule.cutoff == "roc" else rule.cutoff
            minimum = np.array([rule.minimum_for(series) for series in panel.series])[:, None]
            triggered = (chance >= cutoff) & (quantiles[..., MEDIAN] >= minimum)
            null = np.full(chance.shape, np.nan)
            sources = {"svm": null, "logistic": null, "forecast": chance}
            assessments.append(Assessment(rule, threshold, chance, triggered, cutoff, sources))
        return assessments
