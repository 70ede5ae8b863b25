"""What a feed should hear about the counts that its batch changed.

`current` has each period's report once the batch is in, and `changes` those that it added or altered.
"""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from app.domain.errors import Notice, quoted
from app.domain.reports import PERIOD, WHOLE_PERIOD
from app.domain.series import Series
from app.domain.suspicion import jump_notices


def change_notices(
    current: pd.DataFrame, changes: pd.DataFrame, series: Mapping[int, Series]
) -> Iterator[Notice]:
    keys, periods, cases, complete = (current[name].to_numpy() for name in (*PERIOD, "cases", "complete"))
    changed_keys, changed_periods = changes["series"].to_numpy(), changes["period"].to_numpy()
    for key in np.unique(changed_keys):
        own, rows = series[key], slice(*np.searchsorted(keys, [key, key + 1]))
        changed = changed_periods[slice(*np.searchsorted(changed_keys, [key, key + 1]))]
        yield from jump_notices(own, periods[rows][complete[rows]], cases[rows][complete[rows]], changed)
        if not complete[rows].all() and len(
            partial := np.intersect1d(periods[rows][~complete[rows]], changed)
        ):
            more = f", and {len(partial) - 1} before it" if len(partial) > 1 else ""
            yield Notice(
                "incomplete_period",
                f"{quoted(own.id)}: the {own.calendar.unit} of {own.calendar.start(partial[-1])}{more} was "
                "reported before it ended, or lacks days. It is not learned from until it is posted whole.",
            )


def days_outranked(
    current: pd.DataFrame, changes: pd.DataFrame, series: Mapping[int, Series]
) -> Iterator[Notice]:
    if not changes["part"].any():
        return
    totals = current.loc[current["day"] == WHOLE_PERIOD, PERIOD]
    for key, period in changes.loc[changes["part"], PERIOD].merge(totals).drop_duplicates().to_numpy():
        own = series[key]
        yield Notice(
            "total_stands",
            f"{quoted(own.id)} has a total for {own.calendar.label(period)}, which stands until every one of "
            "its days is posted.",
        )
