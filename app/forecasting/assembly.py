"""Builds a panel from tables of reports and readings."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from app.domain.series import Series
from app.forecasting.alignment import align_readings
from app.forecasting.panel import Panel, Reports


def assemble(series: Sequence[Series], reports: pd.DataFrame, readings: pd.DataFrame | None = None) -> Panel:
    """`reports` has the fields of `Reports`, with `period` for `column`, and is in their order.

    `readings` is described in `align_readings`.
    """
    periods = reports["period"].to_numpy(np.int64)
    first, last = (int(periods.min()), int(periods.max())) if len(periods) else (0, -1)
    history = Reports(
        row=reports["row"].to_numpy(np.int64),
        column=periods - first,
        cases=reports["cases"].to_numpy(float),
        known=reports["known"].to_numpy(np.int64),
        bulk=reports["bulk"].to_numpy(bool),
    )
    cases = history.newest((len(series), last - first + 1))
    panel = Panel(series[0].calendar, first, tuple(series), cases, reports=history)
    if readings is None or readings.empty or not len(periods):
        return panel
    return replace(panel, readings=align_readings(panel, readings))
