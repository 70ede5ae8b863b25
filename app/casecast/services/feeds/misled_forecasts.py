"""Removes the archived forecasts that rested on a count which an undo takes away.

Readings and places remove none: the counts that a forecast started from were right, so its score is fair.
"""

from dataclasses import dataclass
from datetime import timedelta

import pandas as pd
from sqlalchemy import Connection

from casecast.domain import reports
from casecast.domain.moments import microseconds, moment_of
from casecast.domain.periods import DAYS_PER_YEAR
from casecast.domain.reports import PERIOD
from casecast.domain.series import Series
from casecast.storage import archive, cases, observations, totals
from casecast.storage import series as series_store
from casecast.storage.batches import BatchRow

_VALUE = [*PERIOD, "cases", "complete", "is_current"]


@dataclass(frozen=True)
class Counts:
    series: dict[int, Series]
    first_period: int | None
    versions: pd.DataFrame


def counts_behind(connection: Connection, batch: BatchRow) -> list[Counts]:
    """Call it before the undo. By calendar, the counts of the batch's series that were forecast since."""
    first, keys = None, set[int]()
    if batch.kind == "observations":
        firsts = observations.first_periods(connection, batch.key)
        first, keys = min(firsts.values(), default=None), set(firsts)
    elif batch.kind == "cases" and (source := cases.series_of(connection, batch.key)) is not None:
        keys = {source, *cases.districts_of(connection, source)}
    series = series_store.find_any(connection, "key", keys)
    series |= totals.holding(connection, {member.id for member in series.values()})
    forecast = archive.issued_since(connection, series, batch.posted_at)
    return [
        _counts(connection, {key: series[key] for key in forecast if series[key].calendar == calendar}, first)
        for calendar in {series[key].calendar for key in forecast}
    ]


def delete(connection: Connection, batch: BatchRow, before: list[Counts]) -> None:
    """Call it once the batch is gone and totals are summed again.

    A count misled until it was revised, or was no longer recent. So undoing an old batch, or one that has
    been corrected, does not erase the record since.
    """
    for old in before:
        calendar = next(iter(old.series.values())).calendar
        recent = timedelta(DAYS_PER_YEAR * calendar.usual_delay / calendar.year_length)
        new = _counts(connection, old.series, old.first_period).versions
        ends = _lost_until(old.versions, new, microseconds(batch.posted_at + recent))
        archive.delete_issued(connection, batch.posted_at, {key: moment_of(end) for key, end in ends.items()})


def _counts(connection: Connection, series: dict[int, Series], first_period: int | None) -> Counts:
    posted = observations.load(connection, series, first_period)
    return Counts(series, first_period, reports.versions(posted, next(iter(series.values())).calendar))


def _lost_until(old: pd.DataFrame, new: pd.DataFrame, latest: int) -> dict[int, int]:
    """For each series that has lost a value, the time until which one stood, and `latest` at most."""
    is_current = reports.ends_run(old, PERIOD)
    until = old["reported"].shift(-1, fill_value=latest).mask(is_current, latest).clip(upper=latest)
    kept = pd.concat([new.assign(is_current=False), reports.current(new).assign(is_current=True)])
    lost = old.assign(is_current=is_current, until=until).merge(kept[_VALUE], "left_anti", on=_VALUE)
    return lost.groupby("series")["until"].max().to_dict()
