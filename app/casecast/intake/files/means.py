"""Means of the rows that share a day or a time."""

import numpy as np
import pandas as pd

from casecast.domain.arrays import Floats, Ints
from casecast.domain.names import variable_name
from casecast.domain.variables import bearing, east_and_north, is_direction


def means(
    values: pd.DataFrame, groups: Ints | list[pd.Series], variables: pd.Series | None = None
) -> pd.DataFrame:
    """With the groups in the order of their first rows. `variables` names each row's, if columns do not."""
    found = values.groupby(groups, sort=False).mean()
    for column in values:
        names = (
            pd.Series(column, found.index)
            if variables is None
            else variables.groupby(groups, sort=False).first()
        )
        turning = names.isin([name for name in names.unique() if is_direction(variable_name(name))])
        if turning.any():
            found[column] = np.where(turning, _mean_direction(values[column], groups), found[column])
    return found


def _mean_direction(degrees: pd.Series, groups: Ints | list[pd.Series]) -> Floats:
    parts = (pd.Series(part, degrees.index) for part in east_and_north(degrees.to_numpy()))
    return bearing(*(part.groupby(groups, sort=False).mean().to_numpy() for part in parts))
