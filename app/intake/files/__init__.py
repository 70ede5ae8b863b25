"""One reader for CSV, TSV and Excel files, as agencies export them.

Bytes become a `grid` of cells, `layout` finds the table in it, and `dated` gives each row its date.
`counts`, `readings` and `case_lists` then pick their columns. Each step writes to one `account`.
"""

from app.intake.files.account import FileAccount
from app.intake.files.case_lists import read_cases
from app.intake.files.counts import read_counts
from app.intake.files.history import FileHistory, read_history
from app.intake.files.implied_calendar import implied_calendar
from app.intake.files.options import CaseOptions, CountOptions, FileOptions, ReadingOptions
from app.intake.files.readings import read_readings

__all__ = [
    "CaseOptions",
    "CountOptions",
    "FileAccount",
    "FileHistory",
    "FileOptions",
    "ReadingOptions",
    "implied_calendar",
    "read_cases",
    "read_counts",
    "read_history",
    "read_readings",
]
