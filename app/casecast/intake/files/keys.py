"""Finds the series or location of each row, and handles rows that repeat a date."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from casecast.domain.arrays import Ints
from casecast.domain.errors import InvalidInput, listed, quoted
from casecast.intake.files import words
from casecast.intake.files.cells import Kind
from casecast.intake.files.date_columns import part_named
from casecast.intake.files.dated import Dated
from casecast.intake.files.means import means
from casecast.intake.files.options import CountOptions, NumberOptions
from casecast.intake.files.table import Column, spelling


def is_code(column: Column) -> bool:
    """Whether a column's numbers name things instead of measuring them."""
    padded = any(len(text) > 1 and text[0] == "0" and text.isdecimal() for text in column.texts[:1000])
    named = words.CODE.occur(column.name) and not words.READING.occur(column.name)
    placed = (words.PLACE | words.SITE | words.COORDINATE).name(column.name)
    return padded or named or placed or _numbers_rows(column)


def _numbers_rows(column: Column) -> bool:
    """`No` is also nitric oxide and Norway, so its numbers must rise from row to row."""
    if not words.ROW_NUMBER.name(column.name) or len(column.texts) < len(column.rows):
        return False
    first = [text.removesuffix(".0") for text in column.texts[:100]]
    return all(map(str.isdecimal, first)) and first == sorted(first, key=lambda text: (len(text), text))


def value_columns(dated: Dated, taken: list[str]) -> list[str]:
    """The columns of measured numbers."""
    names = [name for name in dated.other_columns() if name not in taken]
    if dated.account.periods_run == "across":
        return [name for name in names if name == dated.table.names[-1]]
    columns = [dated.table[name] for name in names]
    if dated.account.header_row is not None:
        columns = [column for column in columns if not column.name.startswith("column ")]
    return [column.name for column in columns if column.kind == Kind.NUMBER and not is_code(column)]


def find_key_columns(
    dated: Dated,
    key_headers: words.Words,
    given: str | None,
    option: str,
    taken: list[str],
    times: Ints | None = None,
) -> list[str]:
    """The column that holds each row's series or location, when no option names that column.

    `times` numbers the rows' moments, if a day may have several.
    """
    table = dated.table
    named = [name for name in table.names if key_headers.name(name)][:1]
    if given is not None:
        if named and len(table[named[0]].texts) > 1:
            raise InvalidInput(
                f"the file names several, but {option}= gives all rows to one. Leave {option}= out, "
                f"or keep one with where={named[0]}=VALUE.",
                column=named[0],
            )
        return []
    if named:
        return named
    labels = [name for name in _label_columns(dated, taken) if "" not in table[name].texts]
    varying = [name for name in labels if len(set(map(spelling, table[name].texts[:100]))) > 1]
    varying.sort(key=lambda name: len(table[name].texts))
    for when in (dated.dates.codes, *([] if times is None else [times])):
        if when.max() + 1 == len(when):
            # Stations that read at different minutes never share a time.
            sites = [name for name in varying if when is times and (words.PLACE | words.SITE).name(name)]
            places = [name for name in labels if name not in varying and words.PLACE.name(name)]
            places = [
                name for name in places if table[name].kind != Kind.BLANK or table[name].texts == ["NA"]
            ]
            return (sites + places)[:1] or (labels[:1] if dated.account.periods_run == "across" else [])
        for name in varying:
            is_row_id = len(table[name].texts) == len(table.rows) and when.max() > 0
            if (
                not is_row_id
                and not pd.DataFrame({"key": table[name].positions, "when": when}).duplicated().any()
            ):
                return [name]
    return []


def _label_columns(dated: Dated, taken: list[str]) -> list[str]:
    names = [name for name in dated.other_columns() if name not in taken]
    unfit = words.POPULATION | words.COORDINATE  # they may tell rows apart, but name nothing
    columns = [dated.table[name] for name in names if not unfit.name(name)]
    return [column.name for column in columns if column.kind == Kind.TEXT or is_code(column)]


def _refuse_two_spellings(column: Column) -> None:
    """Refuses a name spelled in two ways, which would split one series' history in two."""
    first_of: dict[str, str] = {}
    for text in column.texts:
        first = first_of.setdefault(spelling(text), text)
        if first != text:
            raise column.error(
                text, f"is also spelled {quoted(first)}. Use one spelling, or two clear names."
            )


def key_texts(dated: Dated, names: list[str], prefix: str = "") -> NDArray[np.object_]:
    """Each row's series or location name. Codes such as 01 and NA stay as written."""
    columns = [dated.table[name] for name in names]
    for column in columns:
        _refuse_two_spellings(column)
    if len(columns) == 1:
        if "" in columns[0].texts:
            raise columns[0].error("", "is blank, so the row belongs to nothing. Fill it in.")
        return columns[0].spread([prefix + text for text in columns[0].texts])
    cells = pd.DataFrame({column.name: column.cells() for column in columns})
    keys = [prefix + "-".join(filter(None, key)) for key in cells.drop_duplicates().to_numpy()]
    return np.array(keys, object)[cells.groupby(names, sort=False).ngroup()]


def without_repeats(
    frame: pd.DataFrame, keys: list[str], dated: Dated, options: NumberOptions
) -> pd.DataFrame:
    """One row for each key and date. `frame` holds the table's rows in order, once per column of cases."""
    repeats = frame.duplicated(keys).to_numpy()
    if not repeats.any():
        return frame
    groups = frame.groupby(keys, sort=False, dropna=False).ngroup().to_numpy()
    firsts = np.flatnonzero(~repeats)
    table = dated.table
    if options.repeats == "refuse":
        later = np.flatnonzero(repeats)
        earlier = firsts[groups[later]] % len(table.rows)
        differs = table.codes[later % len(table.rows)] != table.codes[earlier]
        if not differs.any():
            return frame  # the same row twice says nothing new
        pair = differs.any(axis=1).argmax()
        raise InvalidInput(
            f"{quoted(frame['date'].iloc[later[pair]])} is also in "
            f"{dated.account.row_name(table.rows[earlier[pair]])}, and {len(later):,} rows repeat a date. "
            + _advice(dated, np.array(table.names)[differs[pair]].tolist(), keys[0], options),
            int(frame.index[later[pair]]),
        )
    _refuse_totals(dated)
    values = frame.drop(columns=keys)
    # A sum with a part missing is not the whole; a mean of the monitors that worked is still a mean.
    merged = (
        values.groupby(groups).sum(skipna=False)
        if options.repeats == "sum"
        else means(values, groups, frame["variable"] if "variable" in keys else None)
    )
    dated.account.skip(f"merged by {options.repeats}", repeats.sum())
    result = frame.iloc[firsts].copy()
    result[list(merged.columns)] = merged.to_numpy()
    return result


def _advice(dated: Dated, differing: list[str], key: str, options: NumberOptions) -> str:
    """Names only the options that suit such rows: counts are never averaged, nor readings or rates summed."""
    used = [name for names in dated.account.used_columns.values() for name in names]
    labels = [name for name in differing if name not in used]
    advice = f"These two differ in {listed(labels, 6) or 'nothing but their values'}."
    if any(map(part_named, labels)):
        return f"{advice} Give each row a date that is its own, such as its first day."
    dates = [name for name in labels if dated.table[name].kind == Kind.DATE]
    if dates and isinstance(options, CountOptions) and dated.account.periods_run == "down":
        return f"{advice} If that date is when each was reported, name it with reported_column=."
    if labels:
        advice += f" Tell such rows apart with {key}_column=, or keep some with where=COLUMN=VALUE."
    if not isinstance(options, CountOptions):
        return f"{advice} If they measure the same thing, as monitors do, give repeats=mean."
    if options.measure not in (None, "count"):
        return advice
    return f"{advice} If they are parts of one count, as age groups are, give repeats=sum."


def _refuse_totals(dated: Dated) -> None:
    used = [name for names in dated.account.used_columns.values() for name in names]
    for name in _label_columns(dated, used):
        column = dated.table[name]
        totals = [text for text in column.texts[:10_000] if words.TOTAL.name(text)]
        if totals and len(column.texts) > 1:
            raise column.error(totals[0], "would be merged with its own parts. Choose rows with where=.")
