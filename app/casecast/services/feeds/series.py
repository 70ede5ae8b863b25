"""Creating, changing, listing, publishing and deleting series."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from casecast.domain.errors import Conflict, InvalidInput, quoted
from casecast.domain.moments import moment_of
from casecast.domain.periods import Calendar
from casecast.domain.series import Series
from casecast.services import audit
from casecast.services.context import Context
from casecast.services.feeds import totals
from casecast.services.webhooks.messages import announce_deletion
from casecast.storage import archive, cases, groups, observations, populations, registry, removal
from casecast.storage import series as series_store
from casecast.storage.model_store import discard
from casecast.storage.revision_log import ALL_DATA


@dataclass(frozen=True)
class SeriesFilter:
    group: str | None = None
    disease: str | None = None
    location: str | None = None
    labels: tuple[tuple[str, str], ...] = ()

    def find(self, connection: Connection) -> dict[int, Series]:
        found = series_store.find(
            connection, group_id=self.group, disease=self.disease, location=self.location
        )
        return {key: series for key, series in found.items() if series.labels.items() >= set(self.labels)}


def put(context: Context, series_id: str, fields: Mapping[str, Any]) -> tuple[Series, bool]:
    """Returns the series, and whether it is new. Fields left out keep their values."""
    with context.db.writing() as connection:
        return _save(context, connection, series_id, fields)


def _save(
    context: Context, connection: Connection, series_id: str, fields: Mapping[str, Any]
) -> tuple[Series, bool]:
    key, old = next(iter(series_store.find(connection, id=series_id).items()), (None, None))
    if old is None and "frequency" not in fields:
        raise InvalidInput("A new series needs a `frequency`: daily, weekly, monthly or yearly.")
    new = _changed(old or Series(series_id, Calendar(fields["frequency"])), fields)
    if new == old:
        return new, False
    if key is not None and old is not None and (old.calendar, old.measure) != (new.calendar, new.measure):
        _check_may_change_kind(connection, key, old, new)
        archive.delete_series(connection, key)
    check_groups(connection, [new])
    groups.ensure(connection, new.group)
    if key is None:
        [key] = series_store.add(connection, [new])
    else:
        series_store.update(connection, key, new)
        if old is not None and new.population != old.population:
            populations.forget(connection, key)
        series_store.set_fields(connection, cases.districts_of(connection, key), time_zone=new.time_zone)
    new = series_store.get(connection, series_id)[1]  # with what its place now gives it
    totals.redefine(connection, key, old, new)
    retrain = old is not None and _training_inputs(old) != _training_inputs(new)
    groups.bump(connection, {new.group, (old or new).group}, context.now() if retrain else None, ALL_DATA)
    if old is not None and (old.group, old.calendar) != (new.group, new.calendar):
        _retire_model_if_alone(connection, old)
    return series_store.get(connection, series_id)[1], old is None  # the bump may have withheld a total


def _check_may_change_kind(connection: Connection, key: int, old: Series, new: Series) -> None:
    """A series with data keeps its calendar and measure, but a rate may become a proportion, and back."""
    if old.calendar == new.calendar and {old.measure, new.measure} == {"rate", "proportion"}:
        if (highest := observations.highest(connection, [key]).get(key, 0)) > new.ceiling:
            raise Conflict(
                f"{quoted(old.id)} holds {highest:g}, and a proportion is at most 1. Undo the batch that "
                "has it, or send shares of 1 to another series."
            )
    elif observations.has_any(connection, key):
        raise Conflict(
            f"{quoted(old.id)} holds {old.measure}s that are {old.calendar}, so its calendar and "
            "measure cannot change. Create another series, or delete this one first."
        )


def check_groups(connection: Connection, joining: Iterable[Series]) -> None:
    for new in {series.group: series for series in joining}.values():
        if (shared := series_store.group_calendar(connection, new.group, new.id)) not in (None, new.calendar):
            raise Conflict(
                f"Group {quoted(new.group)} is {shared}, and this series is {new.calendar}. "
                "A group has one calendar: choose another group."
            )


def create_all(connection: Connection, new: Mapping[int, Series], batch: int) -> dict[int, int]:
    """Stores series that have passed `check_groups`. The caller bumps their groups.

    Returns a map from their temporary keys to their stored ones.
    """
    for group in {series.group for series in new.values()}:
        groups.ensure(connection, group)
    return dict(zip(new, series_store.add(connection, new.values(), batch), strict=True))


def refuse_namesakes(
    stored: Iterable[Series], group: str | None, disease: str | None, option: str = "series_prefix="
) -> None:
    """A file that would create its series in one group must not overwrite their namesakes in another."""
    for series in stored:
        for what, wanted, held in (("group", group, series.group), ("disease", disease, series.disease)):
            if wanted and held and wanted != held:
                raise InvalidInput(
                    f"{quoted(series.id)} exists with the {what} {quoted(held)}, not {quoted(wanted)}, and "
                    f"would be overwritten. To keep the file's data apart, name them with {option}. "
                    f"If they are the same series, leave out {what}=."
                )


def set_published(context: Context, series_id: str, published: bool) -> Series:
    """Covers the districts that the series has now."""
    with context.db.writing() as connection:
        key, series = series_store.get(connection, series_id)
        if series.sum_of:
            raise Conflict(
                f"{quoted(series_id)} is a total, and is shown as far as its parts are. Name them."
            )
        if series.withheld is None:
            raise Conflict(f"No case list feeds {quoted(series_id)}, so read keys see all of it already.")
        for source in series_store.find_any(
            connection, "key", cases.sources_of(connection, [key]) - {key}
        ).values():
            raise Conflict(
                "Districts are published together, since the total less some of them gives the others away. "
                f"Name {quoted(source.id)} instead."
            )
        family = series_store.find_any(connection, "key", {key, *cases.districts_of(connection, key)})
        series_store.set_fields(connection, family, published=published)
        groups.bump(connection, {member.group for member in family.values()}, reach=ALL_DATA)
        audit.log(context, connection, "series.publish" if published else "series.unpublish", series_id)
        return replace(series, published=published)


def delete(context: Context, series_id: str) -> None:
    """The series that are counted from its cases go with it."""
    with context.db.writing() as connection:
        key, _ = series_store.get(connection, series_id)
        leaving = series_store.find_any(connection, "key", {key, *cases.districts_of(connection, key)})
        totals.refuse_deleting_parts(connection, leaving.values())
        files = remove(connection, leaving, context.now())
        audit.log(context, connection, "series.delete", series_id)
    delete_model_files(context, files)


def remove(connection: Connection, keys: Iterable[int], now: datetime, undoing: bool = False) -> list[str]:
    """Returns the paths of the models that went too, for `delete_model_files` once this is committed."""
    by_group: dict[str, dict[int, Series]] = {}
    for key, series in series_store.find_any(connection, "key", keys).items():
        by_group.setdefault(series.group, {})[key] = series
    files = []
    for group, leaving in by_group.items():
        since = removal.first_posted(connection, leaving)
        for key, series in leaving.items():
            announce_deletion(connection, series.id, now)
            series_store.delete(connection, key)
        emptied = series_store.group_calendar(connection, group) is None
        of_districts = any(series.withheld == "everything" for series in leaving.values())
        # Models and jobs name their series, and a column mistaken for the district may hold addresses.
        if (undoing and emptied) or (of_districts and (undoing or emptied)):
            files += removal.delete_work_since(connection, group, since or moment_of(0), now)
        _retire_model_if_alone(connection, series)
    groups.bump(connection, by_group, now, ALL_DATA)
    return files


def delete_model_files(context: Context, paths: Iterable[str]) -> None:
    for path in paths:
        discard(context.store, path)


def _changed(series: Series, fields: Mapping[str, Any]) -> Series:
    plain = {name: value for name, value in fields.items() if name not in ("frequency", "week_start")}
    plain["sum_of"] = tuple(fields.get("sum_of", series.sum_of) or ())
    plain["from_location"] = tuple(name for name in series.from_location if name not in fields)
    calendar = Calendar(
        fields.get("frequency", series.calendar.frequency),
        fields.get("week_start", series.calendar.week_start),
    )
    series = replace(series, calendar=calendar, **plain)
    return replace(series, group=series.group or series.id, location=series.location or series.id)


def _training_inputs(series: Series) -> tuple[object, ...]:
    return series.group, series.location, series.country, series.population, series.measure


def _retire_model_if_alone(connection: Connection, left: Series) -> None:
    """Deactivates a group's model when its last series leaves, so that it never serves unrelated series."""
    if series_store.group_calendar(connection, left.group, left.id) is None:
        registry.deactivate(connection, left.group)
        groups.set_pinned(connection, left.group, False)
