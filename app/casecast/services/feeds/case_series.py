"""Keeps the counts of a series, and of its districts, in step with its case history."""

from collections.abc import Mapping
from datetime import datetime

import pandas as pd
from sqlalchemy import Connection

from casecast.domain import reports
from casecast.domain.case_chains import without_list
from casecast.domain.case_counts import count_reports
from casecast.domain.case_history import CaseHistory, district_id
from casecast.domain.errors import Conflict, InvalidInput, quoted
from casecast.domain.limits import MAX_NAME_LENGTH
from casecast.domain.series import Series
from casecast.domain.small_cells import SMALLEST_SHOWN
from casecast.services.feeds.totals import refuse_counts
from casecast.storage import cases, observations
from casecast.storage import series as series_store


def wanted_districts(source: Series, history: CaseHistory) -> dict[int, Series]:
    """A new series for each district, by its position in the history's labels, if any list asked for them."""
    if not history.by_district:
        return {}
    wanted = {
        position: Series(
            district_id(source, name),
            source.calendar,
            group=f"{source.id}-districts",
            location=name,
            disease=source.disease,
            country=source.country,
            labels={"district": name},
            time_zone=source.time_zone,
            withheld="everything",
        )
        for position, name in enumerate(history.labels("district"))
    }
    if any(max(len(district.id), len(district.group)) > MAX_NAME_LENGTH for district in wanted.values()):
        raise InvalidInput(
            f"A district's series would have an id over {MAX_NAME_LENGTH} characters. Shorten it."
        )
    return wanted


def check_takes_cases(connection: Connection, key: int, series: Series, source: Series) -> None:
    """Raises unless `series` can start to be counted from the cases of `source`."""
    refuse_counts([series])
    if observations.has_any(connection, key) or cases.fed_by_cases(connection, [key]):
        raise Conflict(
            f"{quoted(series.id)} already holds counts, and a series is fed by counts or by cases, not both. "
            "Use another series, or delete the batches of counts."
        )
    if series.measure != "count" or series.calendar != source.calendar:
        raise Conflict(
            f"{quoted(series.id)} must hold counts that are {source.calendar} to take these cases."
        )


def has_few_cases(counts: pd.DataFrame, source: int) -> bool:
    """Whether the whole list is as small as a cell that a breakdown would hide."""
    return bool(reports.current(counts[counts["series"] == source])["cases"].sum() < SMALLEST_SHOWN)


def store_counts(
    connection: Connection, source: int, districts: Mapping[int, int], counts: pd.DataFrame
) -> None:
    former = cases.districts_of(connection, source)
    observations.delete_series(connection, {source, *former})
    # A former district stays withheld, since its alerts and forecasts still tell of its cases.
    series_store.set_fields(
        connection, set(districts.values()) - former, withheld="everything", published=False
    )
    series_store.set_fields(connection, [source], few_cases=has_few_cases(counts, source))
    cases.set_districts(connection, source, districts.values())
    observations.add(connection, counts)


def delete_batch(connection: Connection, batch: int, now: datetime) -> set[int]:
    """Counts again without this list. Returns the series that it touched."""
    if (key := cases.series_of(connection, batch)) is None:
        return set()
    fed = series_store.find_any(connection, "key", {key, *cases.districts_of(connection, key)})
    keys = {series.id: number for number, series in fed.items()}
    history = without_list(cases.load(connection, key), batch)
    cases.delete_list(connection, batch, history)
    if not history.lists and fed[key].withheld == "report_times":
        series_store.set_fields(connection, [key], withheld=None, published=False)
    wanted = wanted_districts(fed[key], history)
    districts = {position: keys[district.id] for position, district in wanted.items() if district.id in keys}
    store_counts(connection, key, districts, count_reports(history, fed[key], now.tzinfo, key, districts))
    return set(fed)
