"""What a reader of a forecast should know about the data behind it."""

from collections.abc import Iterator, Mapping
from datetime import date

import numpy as np

from casecast.domain.arrays import Ints
from casecast.domain.errors import Notice
from casecast.domain.periods import Calendar
from casecast.domain.suspicion import NEIGHBOURS, jump_notices, look_cumulative
from casecast.forecasting.guards.schedules import WINDOW, batches_of, schedule_of
from casecast.forecasting.guards.unusual_readings import unusual
from casecast.series_math.panel import Panel
from casecast.surveillance.nowcast import settled

_SHORT_HISTORY = {"daily": 56, "weekly": 52, "monthly": 24, "yearly": 10}
_SCHEDULE_MEMORY = 4  # windows, for which a change of schedule is named


def case_notices(panel: Panel, row: int, today: date) -> Iterator[Notice]:
    """For a series whose origin is its newest report."""
    calendar, frequency, origin = panel.calendar, panel.calendar.frequency, int(panel.origins[row])
    columns = np.flatnonzero(np.isfinite(panel.cases[row]))
    periods = panel.first_period + columns
    behind = calendar.period_of(today) - 1 - origin
    if behind > calendar.usual_delay:
        yield Notice(
            "stale_data",
            f"The newest cases are for {calendar.start(origin)}, and {calendar.counted(behind)} have "
            "ended since. The forecast starts from there. Send the newer counts.",
        )
    if len(periods) < _SHORT_HISTORY[frequency]:
        yield Notice(
            "short_history",
            f"The history is only {calendar.counted(len(periods))}, so seasons, thresholds and intervals "
            "are rough. Send older counts if there are any.",
        )
    if frequency != "yearly" and look_cumulative(panel.cases[row, columns]):
        yield Notice(
            "running_totals",
            "The counts hardly ever fall, so they may be running totals. If so, this forecast and its alerts "
            "mean nothing. Send the new cases of each period.",
        )
    recent = np.arange(max(periods[0], origin - calendar.recent + 1), origin + 1)
    if len(gaps := recent[np.isnan(panel.cases[row, recent - panel.first_period])]):
        yield Notice(
            "gap",
            f"No complete count for {_listed(gaps, calendar)}. Missing is not taken as zero. If a file "
            "leaves out its zeros, send it with absent=zero.",
        )
    tail = slice(-calendar.recent - NEIGHBOURS, None)
    # A count that is low only because its reports are late is no slip, and no silence.
    expected, series = settled(panel), panel.series[row]
    if jump_notices(series, periods[tail], expected.cases[row, columns[tail]], recent):
        yield from jump_notices(series, periods[tail], panel.cases[row, columns[tail]], recent)[-3:]
    yield from _schedule_notices(expected, row)


def _schedule_notices(panel: Panel, row: int) -> Iterator[Notice]:
    covered = batches_of(panel).covered[row, : panel.ends[row] + 1]
    if covered[-(_SCHEDULE_MEMORY + 1) * WINDOW :].all():
        return
    now = schedule_of(panel, row)
    # A series' first weeks cannot show a schedule, since nothing yet says what to expect of them.
    age = len(covered) - int(np.isfinite(panel.cases[row]).argmax())
    earlier = range(WINDOW, min(_SCHEDULE_MEMORY * WINDOW, age - 2 * WINDOW) + 1, WINDOW)
    weekdays_changed = any(
        ((schedule_of(panel, row, ago).covers > 0) != (now.covers > 0)).any() for ago in earlier
    )
    if weekdays_changed or now.missed > 2:
        yield Notice(
            "reporting_changed",
            "Reporting has changed: the periods that bring a report are not those that did before. The "
            "forecast shares each batch among the periods that it covers, and assumes the schedule of the "
            f"last {panel.calendar.counted(WINDOW)}. Trust its total more than any one period.",
        )
    elif now.owed:
        yield Notice(
            "missed_report",
            f"No cases in the newest {panel.calendar.counted(now.owed)} is so unlikely that the forecast "
            "takes it for a missed report. If it is one, send the count.",
        )


def reading_notices(panel: Panel, row: int, used: Mapping[str, range], steps: int) -> Iterator[Notice]:
    calendar, origin, end = panel.calendar, int(panel.origins[row]), int(panel.ends[row])
    for name in sorted({*panel.readings, *used}):
        values = panel.readings[name].values[row] if name in panel.readings else np.empty(0)
        offsets = np.flatnonzero(np.isfinite(values)) - end
        behind = -offsets[-1] if len(offsets) else 0
        long_gone = name not in used and behind > max(calendar.year, calendar.recent)
        if behind > calendar.usual_delay and not long_gone:
            yield Notice(
                "stale_reading",
                f"{name} stops at {calendar.start(origin + offsets[-1])}, "
                f"{calendar.counted(behind)} before the cases do. Its last value is not carried "
                "forward. Send the newer readings.",
            )
        if name in used and len(odd := values[unusual(calendar, values, end, used[name])]):
            yield Notice(
                "unusual_reading",
                f"{name} of {odd[0]:g} is far from all its earlier values for the time of year, so "
                + (
                    "its effect is a guess. The intervals allow that it has none."
                    if panel.readings[name].supposed
                    else "the median leaves it out. The intervals allow that it is real. Check its unit."
                ),
            )
        present = set(offsets[offsets > 0].tolist())
        lacking = [step for step in range(1, steps + 1) if step in used.get(name, ()) and step not in present]
        if lacking:
            yield Notice(
                "reading_filled",
                f"{name} has no value for {_listed(origin + np.array(lacking), calendar)}. "
                "Its earlier values and seasonal normal stand in.",
            )


def _listed(periods: Ints, calendar: Calendar) -> str:
    if len(periods) <= 3:
        return ", ".join(str(calendar.start(period)) for period in periods)
    span = f"from {calendar.start(periods[0])} to {calendar.start(periods[-1])}"
    return f"{calendar.counted(len(periods))} {span}"
