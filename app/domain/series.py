"""A series: one disease in one place at one frequency."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from app.domain.periods import Calendar

Measure = Literal["count", "rate"]

MAX_CASES = 1_000_000_000


@dataclass(frozen=True)
class Series:
    id: str
    calendar: Calendar
    group: str = ""
    location: str = ""
    measure: Measure = "count"
    disease: str | None = None
    population: int | None = None
    country: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict)

    @property
    def ceiling(self) -> int:
        """No forecast goes above this. A rate has its own unit, which the population does not bound."""
        return self.population if self.population and self.measure == "count" else MAX_CASES
