"""Reads cases, readings and calendar from one file, for a forecast without a stored series."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd

from casecast.domain.periods import Calendar
from casecast.intake.files import words
from casecast.intake.files.account import FileAccount
from casecast.intake.files.count_columns import bound_columns
from casecast.intake.files.counts import count_rows, series_names
from casecast.intake.files.dated import Dated, dated_rows
from casecast.intake.files.implied_calendar import implied_calendar
from casecast.intake.files.means import means
from casecast.intake.files.numbers import numbers
from casecast.intake.files.options import CountOptions
from casecast.intake.files.readings import reading_columns
from casecast.intake.files.spans import of_one_span


@dataclass(frozen=True)
class FileHistory:
    observations: pd.DataFrame
    readings: pd.DataFrame | None  # each series is its own location
    calendar: Calendar
    account: FileAccount


def read_history(
    data: bytes, options: CountOptions | None = None, name: str = "cases", now: datetime | None = None
) -> FileHistory:
    """Cases and the readings beside them. `name` is for a series that the file does not name."""
    options = options or CountOptions()
    with dated_rows(data, options, now.tzinfo if now else None) as rows:
        dated = of_one_span(rows, options)
        observations = count_rows(dated, options, name, now)
        readings = _readings_beside(dated, options, name)
        return FileHistory(observations, readings, implied_calendar(dated.account), dated.account)


def _readings_beside(dated: Dated, options: CountOptions, name: str) -> pd.DataFrame | None:
    account, table, used = dated.account, dated.table, dated.account.used_columns
    columns = reading_columns(dated, [column for columns in used.values() for column in columns])
    bounds = bound_columns(used.get("cases", []) + columns)  # they would give the count away
    columns = [column for column in columns if column not in bounds]
    if "delays" in used or not all((words.CASES | words.VALUE).name(column) for column in used["cases"]):
        columns = [column for column in columns if words.READING.occur(column)]  # others may be diseases
    if not columns:
        return None
    account.use("readings", columns)
    plain = options.model_copy(update={"empty": "missing", "zero": []})  # these apply only to cases
    shared = pd.DataFrame(
        {column: numbers(table, column, plain, account, counts=False) for column in columns}
    )
    names = series_names(dated, options, name)
    repeats = len(names) // len(shared)
    frame = pd.concat([shared] * repeats, ignore_index=True)
    keys = [
        pd.Series(names, name="location"),
        pd.Series(np.tile(np.asarray(dated.dates, object), repeats), name="date"),
    ]
    rows = pd.Series(np.tile(table.rows, repeats)).groupby(keys, sort=False).first()
    return means(frame, keys).reset_index().set_axis(rows.to_numpy())
