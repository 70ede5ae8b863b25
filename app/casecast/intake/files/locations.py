"""A file of places: a table of ids, names and populations, or GeoJSON with those and shapes."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from casecast.domain.arrays import Floats
from casecast.domain.errors import InvalidInput, TooLarge, listed, quoted
from casecast.domain.limits import MAX_LOCATIONS, MAX_POPULATION
from casecast.domain.locations import Location
from casecast.domain.names import checked_text, id_from
from casecast.intake.files import words
from casecast.intake.files.account import FileAccount
from casecast.intake.files.cells import Kind, kind_of
from casecast.intake.files.geojson import FEATURE_ID, is_geojson, read_features
from casecast.intake.files.numbers import numbers
from casecast.intake.files.options import LocationOptions, NumberOptions
from casecast.intake.files.place_table import is_name, place_table
from casecast.intake.files.populations import names_people
from casecast.intake.files.table import Column, Table, loose
from casecast.intake.shapes import checked_shape

_IF_PEOPLE = "If the column counts people, not thousands, give its name as population_column=."


def read_locations(
    data: bytes, options: LocationOptions, known: Collection[str]
) -> tuple[list[Location], FileAccount]:
    """`known` are the locations that series have. They show which column holds the ids."""
    account, shared = FileAccount(), options.model_dump(include=set(NumberOptions.model_fields))
    geometries = None
    if is_geojson(data):
        account.format, shared["decimal"] = "geojson", options.decimal or "point"
        table, geometries = read_features(data, options.encoding)
    else:
        table = place_table(data, NumberOptions(**shared), known, account)
    if len(table.rows) > MAX_LOCATIONS:
        raise TooLarge(
            f"A file may hold {MAX_LOCATIONS:,} places, not {len(table.rows):,}. Send it in parts."
        )
    account.columns = table.names
    ids = _ids(table, options.id_column, _Matcher(known), account)
    names = _names(table, options.name_column, account)
    people = _populations(table, options.population_column, NumberOptions(**shared), account)
    if geometries is None and account.used_columns.keys() == {"id"}:
        raise InvalidInput(
            "The file has no names or populations. Give name_column= or population_column=. "
            f"The columns are {listed(table.names, 40)}."
        )
    rows = zip(
        table.rows.tolist(), map(Location, ids, names, people), geometries or [None] * len(ids), strict=True
    )
    places = _merged(rows, account)
    account.rows = len(places)
    return places, account


class _Matcher:
    """Finds the known location that a text means: programs turn 01 into 1 or 1.0, and accents get lost."""

    def __init__(self, known: Collection[str]) -> None:
        self.known, uses = set(known), Counter(map(self._key, known))
        self._by_key = {key: name for name in known if uses[key := self._key(name)] == 1}

    def __call__(self, text: str) -> str | None:
        return text if text in self.known else self._by_key.get(self._key(text))

    @staticmethod
    def _key(text: str) -> str:
        return re.sub(r"^0+(?=\d+$)", "", loose(id_from(text)).removesuffix(".0"))


def _ids(table: Table, given: str | None, match: _Matcher, account: FileAccount) -> list[str]:
    column = table[table.find(given, "id_column") if given else _id_column(table, match)]
    account.use("id", [column.name])
    if "" in column.texts:
        raise column.error("", "is blank, so the place has no id. Fill it in, or give another id_column=.")
    # A text is not taken for another that the file has too.
    meant = {text: found for text in column.texts if (found := match(text)) and found != text}
    taken = Counter([*column.texts, *meant.values()])
    meant = {text: found for text, found in meant.items() if taken[found] == 1}
    for text, found in list(meant.items())[:1]:
        more = f", and likewise {len(meant) - 1:,} more" if len(meant) > 1 else ""
        account.warn("ids_matched", f"{quoted(text)} was taken for the location {quoted(found)}{more}.")
    return [meant.get(text, text) for text in _checked(column)]


def _id_column(table: Table, match: _Matcher) -> str:
    """The one that names most of the known locations; or else one whose header says that it holds ids."""

    def merit(name: str) -> tuple[int, bool, bool, bool, bool]:
        texts = table[name].texts
        matches = len({match(text) for text in texts} - {None})
        is_own = len(texts) == len(table.rows)
        return matches, words.PLACE_ID.name(name), is_own, words.PLACE_ID.occur(name), is_name(name)

    # Programs number their rows, and such numbers match codes by chance.
    numbered = {name for name in table.names if words.ROW_ID.name(name)}
    if FEATURE_ID in table.names and table[FEATURE_ID].texts[:3] == ["0", "1", "2"]:
        numbered.add(FEATURE_ID)
    merits = {name: merit(name) for name in table.names if name not in numbered and not names_people(name)}
    best = max(merits, key=merits.__getitem__, default=None)
    if best is None or not (merits[best][0] or words.PLACE_ID.occur(best) or is_name(best)):
        raise InvalidInput(
            "No column names the series' locations, or is called id. Give id_column=. "
            f"The columns are {listed(table.names, 40) or 'all empty'}."
        )
    return best


def _names(table: Table, given: str | None, account: FileAccount) -> list[str | None]:
    """Of several columns, such as a county's name and its state's, the one that tells most places apart."""
    if given is None:
        found = [name for name in table.names if is_name(name) and table[name].kind == Kind.TEXT]
        given = max(
            found,
            key=lambda name: (words.NAME.name(name), words.NAME.occur(name), len(table[name].texts)),
            default="",
        )
    if not given:
        return [None] * len(table.rows)
    account.use("name", [name := table.find(given, "name_column")])
    return [text if text and not _is_mark(text) else None for text in _checked(table[name])]


def _is_mark(text: str) -> bool:
    """#N/A and NaN stand for no name, but Nan is a province."""
    return kind_of(text) == Kind.MARK and not (text.isalpha() and text.istitle())


def _populations(
    table: Table, given: str | None, options: NumberOptions, account: FileAccount
) -> list[int | None]:
    found = [name for name in table.names if names_people(name) and _has_figures(table[name])]
    if given is not None:
        found = [table.find(given, "population_column")] if given else []
    elif not found:
        _offer_population(table, account)
    if not found:
        return [None] * len(table.rows)
    newest = max(map(_year_in, found))
    values = {name: _numbers(table, name, options, account) for name in found if _year_in(name) == newest}
    name = max(values, key=lambda name: np.nansum(values[name]))  # not the year of the estimate
    account.use("population", [name])
    column, people = table[name], values[name]
    for text in column.cells()[people > MAX_POPULATION][:1]:
        raise column.error(text, "is too large for a population. Check its unit.")
    for text in column.cells()[(people % 1 > 0) & (given is None)][:1]:
        raise column.error(text, f"is not a whole number. {_IF_PEOPLE}")
    return [round(value) if value >= 1 else None for value in people.tolist()]


def _has_figures(column: Column) -> bool:
    """A column called poblacion may hold the names of towns."""
    return column.kind == Kind.NUMBER or any(text[:1].isdecimal() for text in column.texts[:3])


def _year_in(header: str) -> int:
    return max(map(int, re.findall(r"(?:19|20)\d\d", header)), default=0)


def _numbers(table: Table, name: str, options: NumberOptions, account: FileAccount) -> Floats:
    for text in table[name].texts:
        if kind_of(text) == Kind.TEXT:  # the usual advice names options that places do not have
            raise table[name].error(text, "is not a number of people. Write it in full, or leave it blank.")
    return numbers(table, name, options, account, counts=True)


def _offer_population(table: Table, account: FileAccount) -> None:
    """A header that says more, as "Population (thousands)" does, may not mean everyone, counted singly."""
    alike = (name for name in table.names if words.POPULATION.occur(name) or name.lower().startswith("pop"))
    for name in [name for name in alike if _has_figures(table[name])][:1]:
        account.warn("population_column", f"{quoted(name)} was not read. {_IF_PEOPLE}")


def _checked(column: Column) -> list[str]:
    for text in filter(None, column.texts):
        try:
            checked_text(text)
        except ValueError as error:
            raise column.error(text, f"cannot be stored: {error}.") from None
    return column.cells().tolist()


def _merged(rows: Iterable[tuple[int, Location, Any]], account: FileAccount) -> list[Location]:
    """Features that differ only in shape are parts of one place, as islands often are."""
    found: dict[str, tuple[int, Location, list[Any]]] = {}
    for row, place, geometry in rows:
        first_row, first, parts = found.setdefault(place.id, (row, place, []))
        if first != place:
            problem = (
                f"{quoted(place.id)} is also in row {first_row}, with another name or population. "
                "Give each place one row, or give another id_column=."
            )
            raise InvalidInput(problem, row, account.column_of("id"))
        parts += [geometry] * (geometry is not None)
    places = []
    for row, place, parts in found.values():
        try:
            shape = checked_shape(*parts) if parts else None
        except ValueError as error:
            raise InvalidInput(f"for {quoted(place.name or place.id)}, {error}.", row) from None
        places.append(place._replace(shape=shape))
    return places
