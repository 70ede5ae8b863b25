"""Turns a file of counts into a table of observations."""

from datetime import datetime

import numpy as np
import pandas as pd

from casecast.domain.arrays import Floats
from casecast.domain.errors import InvalidInput
from casecast.intake.files import blanks, late_reports, running_totals, words
from casecast.intake.files.account import FileAccount
from casecast.intake.files.count_columns import cases_columns, reported_column, warn_of_unread_columns
from casecast.intake.files.dated import Dated, dated_rows
from casecast.intake.files.grid import check_size
from casecast.intake.files.implied_calendar import note_calendar
from casecast.intake.files.keys import find_key_columns, key_texts, without_repeats
from casecast.intake.files.numbers import numbers
from casecast.intake.files.options import CountOptions
from casecast.intake.files.populations import note_populations
from casecast.intake.files.spacing import of_one_spacing
from casecast.intake.files.spans import of_one_span


def read_counts(
    data: bytes, options: CountOptions, now: datetime | None = None
) -> tuple[pd.DataFrame, FileAccount]:
    """Columns `series`, `date`, `cases` and perhaps `reported`, indexed by the file's row numbers."""
    with dated_rows(data, options, now.tzinfo if now else None) as dated:
        return count_rows(of_one_span(dated, options), options, None, now), dated.account


def count_rows(
    dated: Dated, options: CountOptions, default_series: str | None, now: datetime | None
) -> pd.DataFrame:
    account, delays = dated.account, late_reports.delay_columns(dated, options)
    reported = [] if delays else reported_column(dated, options)
    keys = _series_columns(dated, options, reported + delays)
    cases = delays or cases_columns(dated, options, keys, reported)
    check_size(len(dated.dates) * len(cases), 1)
    for role, headers in (("series", keys), ("delays" if delays else "cases", cases), ("reported", reported)):
        account.use(role, headers)
    by_header = len(cases) > 1 or not (keys or options.series or (words.CASES | words.VALUE).occur(cases[0]))
    if by_header and not delays and options.cases_column in ([], ["*"]):
        warn_of_unread_columns(dated)

    dated = blanks.without_unreported_end(dated, cases, options)
    names = series_names(dated, options, default_series)
    repeats = len(names) // len(dated.dates)
    columns = {"series": names, "date": np.tile(np.asarray(dated.dates, object), repeats)}
    if repeats > 1:
        blocks = zip(cases, np.split(names, repeats), strict=True)
        account.cases_columns = {series: name for name, block in blocks for series in set(block)}
    columns |= _values(dated, cases, options)
    if reported:
        columns["reported"] = np.tile(dated.report_times(reported[0], options), repeats)
    frame = pd.DataFrame(columns, np.tile(dated.table.rows, repeats))
    note_populations(frame, dated, options)
    frame = without_repeats(frame, ["series", "date", *["reported"] * len(reported)], dated, options)
    if options.counts != "cumulative":  # a running total may come on any day
        frame = of_one_spacing(frame, "series", dated, options)
    note_calendar(frame, "series", options, dated)

    if delays:
        frame = late_reports.triangle_reports(frame, delays, options, account, now.date() if now else None)
    elif options.counts == "cumulative":
        frame = running_totals.differences(frame, account)
    else:
        frame = late_reports.whole_reports(frame, options) if reported else frame
        if options.counts is None:
            running_totals.refuse_if_cumulative(frame, account)
        if options.absent == "missing":
            blanks.warn_of_unwritten_zeros(frame, account)
    return blanks.with_absent_zeros(frame, options, account) if options.absent == "zero" else frame


def _series_columns(dated: Dated, options: CountOptions, taken: list[str]) -> list[str]:
    keys = dated.table.find_all(options.series_column, "series_column")
    if keys and options.series is not None:
        raise InvalidInput("Give series= or series_column=, not both. series_prefix= starts every name.")
    named = dated.table.find_all(
        [] if options.cases_column == ["*"] else options.cases_column, "cases_column"
    )
    return keys or find_key_columns(dated, words.SERIES, options.series, "series", taken + named)


def _values(dated: Dated, cases: list[str], options: CountOptions) -> dict[str, Floats]:
    """The columns of cases end to end, or a triangle's side by side."""
    is_triangle = "delays" in dated.account.used_columns
    if is_triangle or options.counts == "cumulative":  # there a blank adds nothing, and is no count of zero
        options = options.model_copy(update={"empty": "missing"})
    counts = options.measure in (None, "count")
    values = {name: numbers(dated.table, name, options, dated.account, counts=counts) for name in cases}
    if is_triangle:
        return values
    if options.series is None:
        return {"cases": np.concatenate(list(values.values()))}
    if len(cases) > 1:  # one series under several names, of which no row has two
        dated.account.lacking.clear()
    return {"cases": np.fmax.reduce(list(values.values()))}


def series_names(dated: Dated, options: CountOptions, default: str | None) -> np.ndarray:
    """For each row, and again for each further column of cases that is a series of its own."""
    prefix, rows, used = options.series_prefix, len(dated.dates), dated.account.used_columns
    cases = used.get("cases", ["cases"])
    if keys := used.get("series"):
        names = key_texts(dated, keys, prefix)
        return names if len(cases) == 1 else np.concatenate([names + f"-{name}" for name in cases])
    if options.series is not None:
        return np.full(rows, options.series, object)
    if len(cases) == 1 and ((words.CASES | words.VALUE).name(cases[0]) or dated.account.header_row is None):
        if default is None:
            raise InvalidInput("The file does not name its series. Give series= or series_column=.")
        return np.full(rows, default, object)
    return np.array([prefix + name for name in cases], object).repeat(rows)
