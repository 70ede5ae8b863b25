"""Readings that were taken several times a day, combined into days."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from casecast.domain.arrays import Ints
from casecast.domain.errors import listed
from casecast.domain.names import variable_name
from casecast.domain.suspicion import implausible_readings
from casecast.domain.variables import OverTime, is_direction, over_time
from casecast.intake.files import words
from casecast.intake.files.account import FileAccount
from casecast.intake.files.dated import Dated
from casecast.intake.files.means import means
from casecast.intake.files.options import ReadingOptions

TIME = " time"  # a column of the frame. No file's column starts with a space.

_DAY = ["location", "date"]
_HAS_TIME = re.compile(r":|^\d{5}[.,]|^\d{10}")
_MOST_OF_A_DAY = 0.75


def row_times(dated: Dated) -> Ints | None:
    """A number for each row's date and time. None unless some day has several times."""
    column = dated.table[dated.date_columns[-1]]
    timed = "date" in dated.parts and any(map(_HAS_TIME.search, column.texts[:5]))
    if not timed and not dated.clock_columns:
        return None
    clocks = {name: dated.table[name].positions for name in [column.name] * timed + dated.clock_columns}
    cells = pd.DataFrame(clocks | {TIME: dated.dates.codes})
    times = cells.groupby(list(cells.columns), sort=False).ngroup().to_numpy()
    return times if times.max() >= len(dated.dates.categories) else None


def by_day(
    frame: pd.DataFrame, options: ReadingOptions, chosen: Mapping[str, OverTime], account: FileAccount
) -> pd.DataFrame:
    """`frame` has a row for each location and time."""
    frame = frame.drop_duplicates([*_DAY, TIME]).drop(columns=TIME)
    values = frame.drop(columns=_DAY)
    for name in values:
        cells = values[name].to_numpy(copy=True)
        cells[odd := implausible_readings(variable_name(name), cells)] = np.nan
        values[name] = cells
        if len(odd):
            account.warn(
                "suspicious_value", f"{len(odd):,} implausible values of {name} were left out of their days."
            )
    account.summed = [name for name in values if _adds_up(name, options, chosen)]
    if options.repeats == "mean" and (
        unasked := [n for n in account.summed if variable_name(n) not in chosen]
    ):
        account.warn(
            "hours_summed",
            f"The hours of {listed(unasked)} were added up, not averaged. If the stored days are averages, "
            "send their hours again.",
        )
    day_numbers = frame.groupby(_DAY, sort=False).ngroup().to_numpy()
    groups = values.groupby(day_numbers)
    sizes, days = groups.size(), means(values, day_numbers)
    for name in account.summed:
        days[name] = groups[name].sum().where(groups[name].count() >= _MOST_OF_A_DAY * sizes)
    result = frame.drop_duplicates(_DAY).copy()
    result[list(days.columns)] = days.to_numpy()
    account.skip("merged into days", len(frame) - len(result))
    return _without_cut_days(result, sizes.to_numpy(), account)


def _adds_up(header: str, options: ReadingOptions, chosen: Mapping[str, OverTime]) -> bool:
    name = variable_name(header)
    asked = (
        options.repeats == "sum"
        and name not in chosen
        and not (words.WEATHER.occur(header) or is_direction(name))
    )
    return asked or over_time(name, chosen) == "sum"


def _without_cut_days(days: pd.DataFrame, sizes: Ints, account: FileAccount) -> pd.DataFrame:
    """A download may start or end in the middle of a day, which must not replace that whole day's value."""
    places = pd.DataFrame({"day": pd.factorize(days["date"], sort=True)[0], "size": sizes})
    of_place = places.groupby(days["location"].to_numpy())
    at_end = (places["day"] == of_place["day"].transform("min")) | (
        places["day"] == of_place["day"].transform("max")
    )
    cut = (at_end & (sizes < _MOST_OF_A_DAY * of_place["size"].transform("median"))).to_numpy()
    if cut.any():
        account.warn(
            "partial_day", f"{days['date'][cut].iloc[0]} has only some of its hours, so it was left out."
        )
    return days[~cut]
