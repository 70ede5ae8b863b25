"""Turns a file of weather, pollutant or search values into a table of readings."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import tzinfo

import numpy as np
import pandas as pd

from casecast.domain.errors import InvalidInput, listed
from casecast.domain.limits import MAX_VARIABLES
from casecast.domain.variables import OverTime
from casecast.intake.files import hours, words
from casecast.intake.files.account import FileAccount
from casecast.intake.files.cells import Kind
from casecast.intake.files.dated import Dated, dated_rows
from casecast.intake.files.grid import check_size
from casecast.intake.files.implied_calendar import note_calendar
from casecast.intake.files.keys import find_key_columns, key_texts, value_columns, without_repeats
from casecast.intake.files.numbers import numbers
from casecast.intake.files.options import ReadingOptions
from casecast.intake.files.spacing import of_one_spacing
from casecast.intake.files.spans import of_one_span

_KEYS = ["location", "date"]


def read_readings(
    data: bytes,
    options: ReadingOptions,
    default_location: str | None = None,
    chosen: Mapping[str, OverTime] | None = None,
    zone: tzinfo | None = None,
) -> tuple[pd.DataFrame, FileAccount]:
    """Columns `location`, `date` and one for each variable, indexed by the file's row numbers.

    `chosen` says how users want variables combined over time.
    """
    with dated_rows(data, options, zone) as rows:
        dated = of_one_span(rows, options)
        table, account, times = dated.table, dated.account, hours.row_times(dated)
        naming = _naming_column(dated, options)
        keys = table.find_all(options.location_column, "location_column")
        if keys and options.location is not None:
            raise InvalidInput("Give location= or location_column=, not both.")
        keys = keys or find_key_columns(dated, words.LOCATION, options.location, "location", naming, times)
        location = default_location if options.location is None else options.location
        if not keys and location is None:
            raise InvalidInput("The file does not name its location. Give location= or location_column=.")
        variables = _variables(dated, options, keys + naming)
        roles = {
            "time": dated.clock_columns,
            "location": keys,
            "variable": naming,
            "readings": variables.values(),
        }
        for role, names in roles.items():
            account.use(role, list(names))

        cell = {
            "location": key_texts(dated, keys) if keys else location,
            "date": np.asarray(dated.dates, object),
        }
        cell |= {} if times is None else {hours.TIME: times}
        values = {
            name: numbers(table, column, options, account, counts=False) for name, column in variables.items()
        }
        frame = pd.DataFrame(cell | values, table.rows)
        if naming:
            frame = _widened(frame, list(cell), dated, naming, options)
        else:
            frame = without_repeats(frame, list(cell), dated, _for_repeated_hour(frame, options))
        if times is not None:
            moments, frame = len(frame), hours.by_day(frame, options, chosen or {}, account)
            dated = replace(dated, stated_frequency="daily") if len(frame) < moments else dated
        frame = of_one_spacing(frame, "location", dated, options)
        note_calendar(frame, "location", options, dated)
        return frame, account


def _naming_column(dated: Dated, options: ReadingOptions) -> list[str]:
    """The column that says which variable each row holds."""
    table = dated.table
    if options.variable_column is not None:
        return [table.find(options.variable_column, "variable_column")] if options.variable_column else []
    for name in filter(words.VARIABLE.name, table.names):
        if table[name].kind == Kind.TEXT and len(table[name].texts) > 1:
            raise InvalidInput(
                f"it names several variables: {listed(table[name].texts, 4)}. Give variable_column={name}.",
                column=name,
            )
    return []


def _for_repeated_hour(frame: pd.DataFrame, options: ReadingOptions) -> ReadingOptions:
    """When the clocks go back an hour comes twice, which is no reason to refuse the file."""
    if hours.TIME in frame and options.repeats == "refuse":
        repeats = frame.duplicated(["location", hours.TIME]).mean()
        return options.model_copy(update={"repeats": "mean"}) if repeats <= 1 / 25 else options
    return options


def reading_columns(dated: Dated, taken: list[str]) -> list[str]:
    return [name for name in value_columns(dated, taken) if not words.CASES.occur(name)]


def _variables(dated: Dated, options: ReadingOptions, taken: list[str]) -> dict[str, str]:
    """Maps each variable's name to its column's name."""
    pairs = [(name, name) for name in reading_columns(dated, taken)] if not options.variable else []
    for wanted in options.variable:
        column, _, name = (wanted, "", "") if wanted in dated.table.names else wanted.partition("=")
        column = dated.table.find(column, "variable")
        pairs.append((name.strip() or column, column))
    if not pairs:
        raise InvalidInput(
            f"No column of readings is among {listed(dated.table.names)}. Name it with variable=."
        )
    _check_names([name for name, _ in pairs])
    return dict(pairs)


def _check_names(names: list[str]) -> None:
    if len(names) > MAX_VARIABLES:
        raise InvalidInput(
            f"A file may hold {MAX_VARIABLES} variables, not {len(names):,}. Choose with variable=."
        )
    if len({*names, *_KEYS}) < len(names) + len(_KEYS):
        raise InvalidInput("Each variable needs a name of its own, other than 'location' and 'date'.")


def _widened(
    frame: pd.DataFrame, cell: list[str], dated: Dated, naming: list[str], options: ReadingOptions
) -> pd.DataFrame:
    """Pivots a row for each variable into a column for each. `cell` names the columns that are no values."""
    if len(frame.columns) != len(cell) + 1:
        raise InvalidInput("variable_column= needs a single column of values. Name it with variable=.")
    _check_names(dated.table[naming[0]].texts)
    frame = frame.set_axis([*cell, "value"], axis=1).assign(variable=key_texts(dated, naming))
    frame = without_repeats(frame, [*cell, "variable"], dated, options).drop_duplicates([*cell, "variable"])
    firsts = frame.drop_duplicates(cell)[cell]
    check_size(len(firsts), frame["variable"].nunique())
    return firsts.join(frame.pivot(index=cell, columns="variable", values="value"), on=cell)
