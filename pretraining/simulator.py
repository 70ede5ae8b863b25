"""Simulated surveillance data: incidence, summed into a calendar's periods, and then reported."""

from dataclasses import dataclass

import numpy as np

from casecast.domain.arrays import Floats
from casecast.domain.periods import Calendar
from pretraining import reporting, spread
from pretraining.draws import Draws, Values

_LEAD = 1.3  # weeks that are simulated before the first period, whose edges need not be a week's
_UNRELATED_SHARE = 0.3  # of groups, whose series are different diseases and not places with the same one
# Epidemics are mostly watched week by week, and steady diseases by the month or the year.
_ENDEMIC_SHARES = {"daily": 0.5, "weekly": 0.25, "monthly": 0.5, "yearly": 0.6}
_TYPICAL_COUNTS = {"daily": (0.3, 1000), "weekly": (0.5, 3000), "monthly": (1, 20_000), "yearly": (3, 50_000)}


@dataclass(frozen=True)
class Simulation:
    """Groups x series x periods."""

    cases: Floats
    dates: Floats  # of the periods, as in `Draws`
    holidays: Floats  # none for a group whose country is not known, though its clinics still close


def simulate(
    random: np.random.Generator, calendar: Calendar, length: int, groups: int, size: int
) -> Simulation:
    start = random.random() if calendar.year > 12 else random.integers(calendar.year) / calendar.year
    dates = start + (np.arange(length) + 0.5) / calendar.year_length
    draw, weeks_per_period = Draws(random, dates, groups, size), spread.YEAR / calendar.year_length
    weeks = start + (np.arange(int(length * weeks_per_period) + 4) + 0.5 - _LEAD) / spread.YEAR
    unrelated = max(int(groups * _UNRELATED_SHARE), 1)
    endemic = _ENDEMIC_SHARES[calendar.frequency]
    places = spread.incidence(random, weeks, groups - unrelated, size, endemic)
    diseases = spread.incidence(random, weeks, unrelated * size, 1, endemic + 0.25).reshape(
        -1, unrelated, size
    )
    incidence = _in_periods(np.concatenate([diseases, places], axis=1), length, weeks_per_period)

    size_spread = draw.uniform(0.3, 1.3) + (np.arange(groups) < unrelated)[:, None].astype(np.float32)
    typical = draw.log_uniform(*_TYPICAL_COUNTS[calendar.frequency]) * draw.varied(size_spread)
    holidays = reporting.public_holidays(draw, calendar)
    cases = reporting.reported(draw, typical * incidence, holidays, calendar)
    known_holidays = np.broadcast_to(holidays * draw.chance(0.6), cases.shape)
    cases, known_holidays = (
        np.ascontiguousarray(np.moveaxis(a, 0, -1), float) for a in (cases, known_holidays)
    )
    return Simulation(cases, dates, known_holidays)


def _in_periods(weekly: Values, length: int, weeks_per_period: float) -> Values:
    """Days lie on a line between weeks, on logs. Longer periods are means of their weeks."""
    daily = weeks_per_period < 0.5
    position = np.arange(length + 1) * weeks_per_period + _LEAD - daily * (1 - weeks_per_period) / 2
    week, part = position.astype(int), (position % 1)[:, None, None].astype(np.float32)
    if daily:
        logs = np.log(weekly + 1e-9)
        return np.exp(logs[week] * (1 - part) + logs[week + 1] * part)[:-1]
    totals = weekly.cumsum(axis=0, dtype=float)[week] - weekly[week] * (1 - part)
    return (np.diff(totals, axis=0).clip(0) / weeks_per_period).astype(np.float32)
