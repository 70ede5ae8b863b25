"""Months that lie beside weeks, over the same dates. They would otherwise be stored as weeks."""

import numpy as np
import pandas as pd

from casecast.domain.arrays import Flags, Ints
from casecast.domain.errors import InvalidInput, listed, quoted
from casecast.domain.periods import FREQUENCIES
from casecast.intake.files.dated import Dated
from casecast.intake.files.implied_calendar import days_into_month
from casecast.intake.files.options import NumberOptions

_FEWEST_STEPS = 4  # with fewer, scattered days may fall a week or a month apart by chance


def of_one_spacing(frame: pd.DataFrame, key: str, dated: Dated, options: NumberOptions) -> pd.DataFrame:
    """The rows that have the file's usual frequency. `key` is the column of series, or of locations."""
    if dated.stated_frequency or options.other_periods == "keep":
        return frame
    positions, labels = pd.factorize(frame["date"])
    if any(len(label) != 10 for label in labels):
        return frame
    days = np.array(list(labels), "datetime64[D]").astype(np.int64)[positions]
    if (days % 7 == days[:1] % 7).all():  # the commonest large file is of weeks alone
        return frame
    kept = _of_usual_series(frame, key, days, dated, options)
    if not (months := _months_between_weeks(days[kept])).any():
        return frame if kept.all() else frame[kept]
    frame = frame[kept]
    if options.other_periods == "refuse":
        raise InvalidInput(
            f"{frame['date'][months].iloc[0]} seems to cover a month, among rows that cover a week, as do "
            f"{months.sum() - 1:,} more. Remove such rows, or give other_periods=skip.",
            int(frame.index[months][0]),
            dated.date_columns[-1],
        )
    dated.account.skip("cover other periods", months.sum())
    return frame[~months]


def _months_between_weeks(days: Ints) -> Flags:
    """The rows that leave the weekday of weekly ones, if all are on the edges of months that follow on."""
    off = days % 7 != np.bincount(days % 7, minlength=7).argmax()
    weeks, others = np.unique(days[~off]), np.unique(days[off])
    on_edges = ((days_into_month(others) == 0) | (days_into_month(others + 1) == 0)).all()
    return (
        off
        & on_edges
        & np.isin(np.diff(others), range(28, 32)).any()
        & ((np.diff(weeks) == 7).sum() > len(others))
    )


def _of_usual_series(
    frame: pd.DataFrame, key: str, days: Ints, dated: Dated, options: NumberOptions
) -> Flags:
    owners, names = pd.factorize(frame[key])
    filled = frame.select_dtypes(float).notna().any(axis=1).to_numpy()
    if filled.sum() == len(names) * len(pd.unique(days)):  # all have the same dates
        return np.ones(len(frame), bool)
    found = _frequencies(pd.DataFrame({"owner": owners[filled], "day": days[filled]}))
    if found.nunique() < 2:
        return np.ones(len(frame), bool)
    usual = options.frequency if options.frequency in set(found) else min(found, key=FREQUENCIES.index)
    others = found[found != usual]
    odd = np.isin(owners, others.index)
    if options.other_periods == "refuse":
        raise InvalidInput(
            f"{quoted(names[others.index[0]])} has {others.iloc[0]} dates, in a file of {usual} ones. Send "
            f"{listed(names[others.index].tolist())} in a file of their own, and leave them out here with "
            f"other_periods=skip. If their rows are {usual} too, give other_periods=keep.",
            int(frame.index[filled & (owners == others.index[0])][0]),
            dated.date_columns[-1],
        )
    dated.account.skip("cover other periods", (odd & filled).sum())
    # With a column for each series, their dates leave blanks in the others' columns.
    theirs = np.setdiff1d(days[odd & filled], days[~odd & filled])
    return ~odd & ~np.isin(days, theirs)


def _frequencies(rows: pd.DataFrame) -> pd.Series:
    """By owner, for those whose days leave no doubt."""
    rows = rows.drop_duplicates().sort_values(["owner", "day"])
    days, owners = rows["day"].to_numpy(), rows["owner"]
    of_month = pd.Series(np.where(days_into_month(days + 1) == 0, -1, days_into_month(days)), rows.index)
    gaps = rows["day"].groupby(owners).diff()
    steps, off_weekday = gaps.groupby(owners).agg(["median", "count"]), (gaps % 7 > 0).groupby(owners).sum()
    first, last = (of_month.groupby(owners).agg(end) for end in ("min", "max"))
    is_daily, is_long = steps["median"] == 1, steps["count"] >= _FEWEST_STEPS
    # Fewer steps will do from one month's edge to the next, unless they might be four weeks, or chance.
    few_will_do = (first <= 0) & (steps["median"] > 28) & (steps["count"] > is_daily.any())
    by_months = (first == last) & (is_long | few_will_do)
    spacings = [
        is_daily,
        is_long & (steps["median"] == 7) & (10 * off_weekday <= steps["count"]),
        by_months & steps["median"].between(28, 31),
        by_months & steps["median"].between(365, 366),
    ]
    found = pd.Series(np.select(spacings, FREQUENCIES, ""), steps.index)
    return found[found != ""]
