"""Finds the table in a CSV or Excel file of places, among its titles, notes and totals."""

from collections.abc import Collection

import numpy as np

from casecast.domain.arrays import Ints
from casecast.domain.errors import InvalidInput
from casecast.intake.files import words
from casecast.intake.files.account import FileAccount
from casecast.intake.files.cells import Kind, kind_of
from casecast.intake.files.grid import CellGrid, read_grid
from casecast.intake.files.header import Header, column_names
from casecast.intake.files.options import NumberOptions
from casecast.intake.files.populations import names_people
from casecast.intake.files.table import Table

_ROWS_SEARCHED = 20
_COLUMNS_SEARCHED = 100


def place_table(data: bytes, options: NumberOptions, known: Collection[str], account: FileAccount) -> Table:
    """`known` are the locations that series have. A row that names one is never left out as a total."""
    if data.startswith(b"\0\0\x27\x0a") or (data.startswith(b"PK") and b".shp" in data[-10_000:]):
        raise InvalidInput("This is a shapefile. Convert it to GeoJSON, as QGIS and mapshaper can.")
    grid = read_grid(data, options, account)
    filled = (grid.codes != 0).sum(axis=1)
    rows = np.flatnonzero(filled > 1)  # titles and most notes fill only one cell
    rows = rows[rows >= (options.header_row or 1) - 1]
    header = 0 if len(rows) < 2 else int(rows[0]) if options.header_row else _header(grid, rows)
    account.header_row, body = header + 1, rows[rows > header]
    account.skip("notes", (filled == 1).sum())
    account.skip("above the header", (rows < header).sum())
    repeated = (grid.codes[body] == grid.codes[header : header + 1]).all(axis=1)
    account.skip("repeated header", repeated.sum())
    body = body[~repeated]
    for end in (0, -1):
        while len(body) and (reason := _why_no_place(_cells(grid, body[end]), known)):
            account.skip(reason, 1)
            body = body[:-1] if end else body[1:]
    if len(rows) < 2 or not len(body):
        raise InvalidInput("The file needs a header, and a row for each place: id, name and population.")
    for row in body[grid.codes[body, grid.widths[header] :].any(axis=1)][:1]:
        raise InvalidInput(
            'this row has more cells than the header. Put quotes around a value such as "1,234".',
            int(row) + 1,
        )
    return Table(column_names(grid, Header(header)), grid.codes[body], grid.texts, body + 1)


def is_name(header: str) -> bool:
    return words.NAME.occur(header) or words.PLACE.name(header)


def _cells(grid: CellGrid, row: int) -> list[str]:
    return [text for text in grid.texts[grid.codes[row, :_COLUMNS_SEARCHED]] if text]


def _header(grid: CellGrid, rows: Ints) -> int:
    """Of the rows above the first full one with a number, that with the most familiar column names."""
    cells = [_cells(grid, row) for row in rows[:_ROWS_SEARCHED]]
    width = np.median([len(row) for row in cells])
    is_data = [len(row) >= width and Kind.NUMBER in map(kind_of, row) for row in cells]
    familiar = [
        sum(is_name(text) or words.PLACE_ID.occur(text) or names_people(text) for text in row)
        for row in cells[: max([*is_data, True].index(True), 1)]
    ]
    if is_data[0] and not familiar[0]:
        raise InvalidInput(
            "this row looks like a place, not a header. Put one above it, such as id, name and population.",
            int(rows[0]) + 1,
        )
    return int(rows[np.argmax(familiar)])


def _why_no_place(cells: list[str], known: Collection[str]) -> str | None:
    """For a row at either end of the table."""
    if any(text in known for text in cells):
        return None
    if all(kind_of(text) == Kind.MARK for text in cells) or cells[0].endswith(":"):
        return "notes"
    return "totals" if words.TOTAL.name(cells[0]) else None
