"""A series: one disease in one place at one frequency."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from casecast.domain.errors import InvalidInput, quoted
from casecast.domain.moments import local_time
from casecast.domain.periods import Calendar

Measure = Literal["count", "rate", "proportion"]
Withheld = Literal["report_times", "everything"]  # of a series fed by case lists, and of one of its districts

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
    time_zone: str | None = None
    withheld: Withheld | None = None  # from read keys, unless it is published
    published: bool = False
    generation_days: float | None = None
    sum_of: tuple[str, ...] = ()  # the ids of its parts, if it is a total
    name: str | None = None
    from_location: tuple[str, ...] = ()  # which of `name` and `population` are its place's, not its own

    @property
    def title(self) -> str:
        """What people call it."""
        return self.name or self.id

    def local(self, now: datetime) -> datetime:
        return local_time(now, self.time_zone)

    @property
    def people(self) -> int | None:
        """The population behind a series of counts. Other measures already have a denominator."""
        return self.population if self.measure == "count" else None

    @property
    def ceiling(self) -> int:
        """No forecast goes above this."""
        return 1 if self.measure == "proportion" else self.people or MAX_CASES

    def per_100k(self, cases: float) -> float | None:
        return cases * 100_000 / self.people if self.people else None


def shared_time(series: Iterable[Series], now: datetime) -> datetime:
    """`now` in the zone that all these series have, or else in the service's."""
    zones = {member.time_zone for member in series}
    return local_time(now, zones.pop()) if len(zones) == 1 else now


def within(total: Series, by_id: Mapping[str, Series]) -> list[Series]:
    """A total's parts, their parts, and so on. Raises if one is the total itself, or comes twice."""
    found: dict[str, Series] = {}
    waiting = list(total.sum_of)
    for part in waiting:  # which grows meanwhile
        if part == total.id:
            raise InvalidInput(f"{quoted(part)} would be a part of itself. Take it out of `sum_of`.")
        if part in found:
            raise InvalidInput(
                f"{quoted(total.id)} would count {quoted(part)} twice. Name parts that do not overlap."
            )
        found[part] = by_id[part]
        waiting += by_id[part].sum_of
    return list(found.values())


def counted_in(series: Series, by_id: Mapping[str, Series]) -> list[Series]:
    """The series with counts of their own that add up to this one. Itself, unless it is a total."""
    return [part for part in (series, *within(series, by_id)) if not part.sum_of]
