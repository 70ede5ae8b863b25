"""Running totals, which would give a confident and absurd forecast if they were taken for new cases."""

import numpy as np
import pandas as pd

from app.domain.errors import InvalidInput
from app.domain.reports import starts_run
from app.domain.suspicion import look_cumulative
from app.intake.columns import parse_periods
from app.intake.files import words
from app.intake.files.account import FileAccount
from app.intake.files.implied_calendar import implied_calendar

_ROWS_JUDGED = 100_000


def refuse_if_cumulative(frame: pd.DataFrame, account: FileAccount) -> None:
    advice = "Give counts=cumulative to take their differences, or counts=new if they are new cases."
    columns = account.used_columns["cases"]
    for name in filter(words.CUMULATIVE.occur, columns):
        raise InvalidInput(f"its name says that it holds running totals. {advice}", column=name)
    known = frame[frame["cases"].notna()].head(_ROWS_JUDGED).sort_values(["series", "date"])
    if look_cumulative(known["cases"].mask(starts_run(known, ["series"])).to_numpy()):
        raise InvalidInput(f"the counts hardly ever fall, like running totals. {advice}", column=columns[0])


def differences(frame: pd.DataFrame, account: FileAccount) -> pd.DataFrame:
    """Each total less that of the period before. Missing where that is unknown, or was larger."""
    if "reported" in frame:
        raise InvalidInput("Running totals cannot have report times. Give reported_column= with no name.")
    periods, _ = parse_periods(frame["date"], implied_calendar(account))
    cells = frame.assign(period=periods)
    before = cells.assign(period=periods + 1).drop_duplicates(["series", "period"])
    before = cells[["series", "period"]].merge(before, "left", on=["series", "period"])["cases"]
    steps = (frame["cases"].to_numpy() - before.to_numpy()).round(9)
    if (fell := steps < 0).any():
        account.warn(
            "total_fell",
            f"The total falls {fell.sum():,} times, first in row {frame.index[fell.argmax()]}: a fresh start "
            "or a correction. The new cases of such a period cannot be told, so they are missing.",
        )
    return frame.assign(cases=np.where(fell, np.nan, steps))
