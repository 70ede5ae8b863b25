"""Mechanisms of reporting, which turn incidence into what a feed posts: periods x groups x series."""

import numpy as np

from casecast.domain.periods import DAYS_PER_YEAR, Calendar
from pretraining.draws import Draws, Values, faded


def reported(draw: Draws, expected: Values, holidays: Values, calendar: Calendar) -> Values:
    """Counts, with NaN where a period is missing."""
    expected = expected * changing_coverage(draw, calendar) * yearly_routine(draw, calendar)
    expected *= (
        holiday_dips(draw, holidays, calendar) * year_end_lull(draw, calendar) * unevenness(draw, calendar)
    )
    if calendar.frequency == "daily":
        expected *= working_week(draw)
    counts = late_reports(draw, counted(draw, expected))
    silent = missed_reports(draw)
    if calendar.frequency == "daily":
        silent |= changing_report_days(draw)
    counts = slipped_digits(draw, batches(draw, counts, silent))
    return np.where(missing_periods(draw), np.nan, counts)


def public_holidays(draw: Draws, calendar: Calendar) -> Values:
    """How many fall in each period. Most keep their date, and some move from year to year."""
    groups, years = draw.per_group[0], int(draw.dates.max()) + 2
    dates = draw.uniform(0, 1, (groups, 9))
    dates[:, :2] = np.where(draw.chance(0.7), np.array([-6.5, 0.5]) / DAYS_PER_YEAR, dates[:, :2])
    moves = draw.uniform(-0.04, 0.04, (years, groups, 9)) * draw.chance(0.3, (groups, 9))
    moves[..., :2] = 0
    # The last is a feast of several days that follows the moon, like Easter or the Lunar New Year.
    days = np.arange(5)
    feast = draw.uniform(0, 1) + draw.uniform(-0.04, 0.04, (years, groups, 1)) + days / DAYS_PER_YEAR
    dates = np.arange(years)[:, None, None] + np.concatenate([dates + moves, feast], axis=-1)
    kept = draw.chance(0.8, dates.shape)  # the rest fall on a weekend
    kept[..., 9:] = days < draw.uniform(-2, 5)
    periods = np.floor((dates - draw.dates[0]) * calendar.year_length + 0.5).astype(int).clip(-1, draw.length)
    counts = np.zeros((draw.length + 1, groups, 1), np.float32)
    np.add.at(counts[..., 0], (periods, np.arange(groups)[:, None]), kept)
    return counts[:-1].clip(0, 1) if calendar.frequency == "daily" else counts[:-1]


def changing_coverage(draw: Draws, calendar: Calendar) -> Values:
    """The share of cases that is found jumps when a definition changes, or a hospital joins or leaves."""
    rate = min(0.2 / calendar.year_length, 0.03) * draw.chance(0.35)
    jumps = draw.chance(rate, (draw.length, *draw.per_group)) | draw.chance(rate / 2, draw.per_cell)
    sizes = draw.normal((draw.length, *draw.per_group)) * draw.log_uniform(0.15, 1)
    return np.exp(np.cumsum(jumps * sizes, axis=0))


def yearly_routine(draw: Draws, calendar: Calendar) -> Values:
    """What recurs on the same dates: short months, school terms, and a period in which little is done."""
    if calendar.frequency == "yearly":
        return np.ones(1, np.float32)
    parts = min(calendar.year, 52)
    part = (draw.dates[:, 0, 0] * parts).astype(int) % parts
    pattern = Draws(draw.random, np.arange(parts) / parts, *draw.per_series).shocks(draw.uniform(0.3, 1))
    pattern *= (
        draw.log_uniform(0.02, 0.15) * draw.chance(0.9) if parts == 12 else draw.log_uniform(0.003, 0.05)
    )
    # Terms and vacations last for weeks. Going twice round the year joins its end to its start.
    terms = faded(
        np.tile(draw.normal((parts, *draw.per_group)), (2, 1, 1)), draw.uniform(0.9, 0.97) ** (200 / parts)
    )
    pattern += terms[parts:] / terms[parts:].std(axis=0) * draw.log_uniform(0.03, 0.3) * draw.chance(0.3)
    lull = np.arange(parts)[:, None, None] == draw.random.integers(parts, size=draw.per_group)
    return np.exp(pattern + lull * 0.2 * (draw.normal() - 0.4) * draw.chance(0.2))[part]


def year_end_lull(draw: Draws, calendar: Calendar) -> Values:
    """Offices and laboratories slow down after Christmas, and then catch up. Hospitals may fill instead."""
    if calendar.year <= 12:
        return np.ones(1, np.float32)
    depth = draw.uniform(-0.2, 0.55) * draw.chance(0.4) * draw.varied(0.3) * draw.yearly(0.25)
    catch_up = draw.uniform(0, 0.5) * draw.around_new_year(9, 5)
    return np.exp(depth * (catch_up - draw.around_new_year(draw.uniform(-6, -1), draw.uniform(3.5, 6))))


def holiday_dips(draw: Draws, holidays: Values, calendar: Calendar) -> Values:
    """Clinics close, so fewer cases are seen; an emergency department may see more."""
    on_the_day = draw.uniform(-0.3, 0.8) * draw.chance(0.65) * draw.varied(0.3)
    rebound = draw.uniform(0, 0.4) * np.roll(holidays, 1, axis=0)
    return np.exp(-on_the_day * (holidays - rebound) * (calendar.year_length / 365) ** 0.85)


def working_week(draw: Draws) -> Values:
    """Quiet weekends and a busy Monday, to a degree that drifts."""
    weekday = (np.arange(draw.length)[:, None] + draw.random.integers(7, size=draw.per_group[0])) % 7
    shape: Values = np.array([0.3, 0.1, 0, 0, 0, -0.8, -1], np.float32)[:, None, None]
    shape = shape + 0.15 * draw.normal((7, *draw.per_series))
    strength = (
        draw.log_uniform(0.03, 1.5) * draw.chance(0.8) * draw.varied(0.3) * (1 - 1.4 * draw.chance(0.1))
    )
    drift = 1 + draw.uniform(0, 0.3) * np.sin(draw.time / draw.log_uniform(40, 400) + draw.uniform(0, 7))
    return np.exp(strength * drift * shape[weekday, np.arange(draw.per_group[0])])


def unevenness(draw: Draws, calendar: Calendar) -> Values:
    """Noise that a larger population does not average away."""
    size = draw.log_uniform(0.01, 0.3) * draw.varied(0.25)
    memory = draw.uniform(0, 0.75) * draw.chance(0.7)
    return np.exp(size * draw.wander(memory, 0.6 * draw.uniform(0, 1) ** 2))


def counted(draw: Draws, expected: Values) -> Values:
    """Cases arrive by chance, singly or in clusters such as households."""
    clustering = draw.log_uniform(0.05, 4) * draw.chance(0.55) + 1e-3
    rates = draw.random.standard_gamma(expected.clip(1e-6, 1e8) / clustering, dtype=np.float32) * clustering
    return draw.random.poisson(rates).astype(np.float32)


def late_reports(draw: Draws, counts: Values) -> Values:
    """A varying share of each period's cases is counted in the next."""
    share = draw.log_uniform(0.05, 0.5) * draw.chance(0.2) * draw.uniform(0, 1, draw.per_cell) ** 3
    late = (counts * share).round()
    late[-1] = 0
    return counts - late + np.roll(late, 1, axis=0)


def missed_reports(draw: Draws) -> Values:
    """Marks the periods in which nobody sent the report."""
    return draw.chance(draw.log_uniform(0.002, 0.04) * draw.chance(0.15), draw.per_cell)


def changing_report_days(draw: Draws) -> Values:
    """Marks the days with no report, under one weekly schedule and then another, or under none."""
    schedules = draw.chance(draw.uniform(0.1, 0.9), (2, 7, *draw.per_series)) & draw.chance(0.6, (2, 1, 1, 1))
    schedules[:, 0] = False
    before, after = schedules[:, np.arange(draw.length) % 7]
    after = np.where(draw.chance(0.25), draw.chance(draw.uniform(0.2, 0.7), draw.per_cell), after)
    return np.where(draw.time < draw.uniform(0, draw.length), before, after) & draw.chance(0.12)


def batches(draw: Draws, counts: Values, silent: Values) -> Values:
    """A silent period is posted as zero, or left out. Most feeds catch up in their next report."""
    catch_up, waiting = draw.chance(0.7), np.zeros(draw.per_series, np.float32)
    posted = counts.copy()
    for period in range(draw.length):
        posted[period] += waiting
        waiting = posted[period] * (silent[period] & catch_up)
    return np.where(silent, np.where(draw.chance(0.75), 0, np.nan), posted).astype(np.float32)


def slipped_digits(draw: Draws, counts: Values) -> Values:
    """A digit too many or too few, a partial count, or a backlog entered at once."""
    slipped = draw.chance(draw.log_uniform(0.0005, 0.012) * draw.chance(0.4), draw.per_cell)
    factors = draw.random.choice([0.1, 0.3, 0.5, 0.6, 1.7, 2, 3, 5, 10, 10, 30, 100], slipped.sum())
    counts = counts.copy()
    counts[slipped] = ((counts[slipped] + (factors > 1) * 0.3) * factors).round()
    return counts


def missing_periods(draw: Draws) -> Values:
    """Marks scattered gaps, one long outage, and the time before a place began to report."""
    scattered = draw.chance(draw.log_uniform(0.005, 0.4) * draw.chance(0.12), draw.per_cell)
    outage_start = draw.uniform(0, draw.length)
    outage = (draw.time > outage_start) & (draw.time < outage_start + draw.log_uniform(2, 60))
    start = draw.uniform(0, 0.8 * draw.length, draw.per_series) * draw.chance(0.3, draw.per_series)
    return scattered | (outage & draw.chance(0.1)) | (draw.time < start * draw.chance(0.15))
