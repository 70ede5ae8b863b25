"""Mechanisms of spread. Each gives weekly incidence, in any unit: weeks x groups x series.

`shared` says how closely the places of a group move together, from 0 to 1.
"""

import numpy as np

from pretraining.draws import Draws, Values, faded

YEAR = 365.2425 / 7
_SETTLING_WEEKS = 100  # for a model with a state to forget where it started


def incidence(
    random: np.random.Generator, weeks: Values, groups: int, size: int, endemic_share: float
) -> Values:
    """Each group has one kind of disease, with a mean near 1, and perhaps some events on top of it."""
    kinds = (endemic, recurring_waves, susceptible_depletion, winter_waves, vector_borne)
    shares = [endemic_share, *(1 - endemic_share) * np.array([0.3, 0.19, 0.39, 0.12])]
    parts = []
    for kind, count in zip(kinds, random.multinomial(groups, shares).tolist(), strict=True):
        if count:
            draw = Draws(random, weeks, count, size)
            shared = draw.uniform(0.1, 0.97) ** 0.5
            usual = kind(draw, shared) * secular_trend(draw, shared)
            usual *= year_end_break(draw, {endemic: 0.15, winter_waves: 0.8, vector_borne: 0}.get(kind, 0.45))
            usual /= usual.mean(axis=0)
            parts.append(usual * (1 + local_outbreaks(draw)) * control(draw) + emergence(draw, shared))
    return np.concatenate(parts, axis=1)[:, random.permutation(groups)]


def endemic(draw: Draws, shared: Values) -> Values:
    """Always present, like tuberculosis or hepatitis: a season, and slow and quick wandering."""
    strength = draw.log_uniform(0.04, 1.5) * draw.chance(0.85) * draw.varied(0.2)
    restlessness = draw.log_uniform(0.08, 1.5)
    slow = draw.log_uniform(0.08, 0.6) * draw.wander(1 - draw.log_uniform(0.002, 0.04), shared)
    quick = draw.log_uniform(0.03, 0.3) * draw.wander(draw.uniform(0.5, 0.93), shared)
    # Susceptible children build up, so measles, mumps and whooping cough surge every two to five years.
    years = np.where(draw.chance(0.4), 2, draw.uniform(2, 5))
    cycle = np.cos(2 * np.pi * (draw.dates / years + draw.uniform(0, 1))) * draw.chance(0.2)
    return np.exp(strength * _season(draw) + restlessness * (slow + quick + 0.5 * cycle))


def recurring_waves(draw: Draws, shared: Values) -> Values:
    """Growth that lasts for weeks and then reverses, like dengue or COVID-19, with or without a season."""
    momentum, pull = draw.uniform(0.6, 0.94), draw.log_uniform(0.003, 0.05)
    # The level is pulled back toward its mean through its growth, so it overshoots and swings.
    pushes = draw.shocks(shared) * draw.log_uniform(0.25, 1.3) * np.sqrt(2 * pull * (1 - momentum))
    logs, growth = np.zeros(draw.per_cell, np.float32), np.zeros(draw.per_series, np.float32)
    level = growth.copy()
    for week in range(-min(_SETTLING_WEEKS, draw.length), draw.length):
        growth = momentum * growth - pull * level + pushes[week]
        logs[week] = level = level + growth
    logs += draw.log_uniform(0.1, 0.8) * draw.wander(1 - draw.log_uniform(0.004, 0.05), shared)
    return np.exp(logs + draw.log_uniform(0.15, 1.6) * draw.chance(0.7) * draw.varied(0.25) * _season(draw))


def susceptible_depletion(draw: Draws, shared: Values) -> Values:
    """A SIRS model: epidemics end for want of susceptible people, and return as immunity wanes."""
    long = Draws(
        draw.random, draw.dates[0, 0] + np.arange(-_SETTLING_WEEKS, draw.length) / YEAR, *draw.per_series
    )
    generations = 1 / draw.log_uniform(0.45, 2.5)  # in a week
    reproduction = (1 + draw.log_uniform(0.25, 2.5)) * draw.varied(0.04)
    forcing = draw.log_uniform(0.04, 0.45) * draw.chance(0.88) * _season(long)
    forcing += draw.log_uniform(0.015, 0.15) * long.wander(draw.uniform(0.5, 0.97), shared)
    new_strains = long.chance(1 / 50, (long.length, *draw.per_group)) * draw.log_uniform(0.02, 0.5)
    waning = 1 / draw.log_uniform(25, 400) + new_strains * draw.chance(0.6)
    imported, travel = draw.log_uniform(2e-6, 4e-4), draw.log_uniform(0.002, 0.15)
    caution = draw.log_uniform(1, 40) * draw.chance(0.5)  # people meet less when many are ill
    clustering = draw.uniform(0, 0.05)  # contacts overlap, so growth is less than exponential

    susceptible, infected = 1 / reproduction, 5 * imported * draw.varied(0.5)
    weekly = np.empty(long.per_cell, np.float32)
    for week in range(long.length):
        spreading = reproduction * susceptible * np.exp(forcing[week] - caution * infected)
        spreading *= (infected / 2e-3) ** -clustering
        exposure = infected + travel * (infected.mean(axis=1, keepdims=True) - infected)
        weekly[week] = infected = np.minimum(exposure * spreading**generations + imported, 0.3 * susceptible)
        susceptible = susceptible - infected + (1 - susceptible) * waning[week]
    weekly = weekly[_SETTLING_WEEKS:]
    return weekly / weekly.mean(axis=0) + _background(draw, shared)


def winter_waves(draw: Draws, shared: Values) -> Values:
    """Up to three strains in each year, like influenza, each with its own date, height and steepness."""
    usual_peak = (_peak_date(draw, winter=0.6) - draw.dates[0]) * YEAR - 3
    usual_peak = usual_peak + draw.normal(draw.per_series) * draw.log_uniform(0.3, 2)
    unpunctuality, unevenness = draw.log_uniform(1.5, 6.5), draw.uniform(0.2, 0.85)
    usual_rise, local_lag = draw.log_uniform(0.17, 0.55), draw.log_uniform(0.5, 2.5)
    later_strains = draw.log_uniform(0.2, 1) * draw.chance(0.8)
    delay = np.where(draw.chance(0.85), draw.uniform(4, 9), draw.uniform(9, 28))
    total = np.zeros(draw.per_cell, np.float32)
    for year in range(-1, int(draw.length / YEAR) + 3):
        near = slice(max(int((year - 2) * YEAR), 0), int((year + 2.4) * YEAR))
        # The first strain comes early or late. Those after it keep closer to their dates, and are slower.
        for strain, share in enumerate((1, later_strains, later_strains / 2)):
            peak = (
                year * YEAR + usual_peak + delay * strain**0.8 + unpunctuality * 0.8**strain * draw.normal()
            )
            peak = peak + local_lag * draw.normal(draw.per_series)
            rise = usual_rise * 0.85**strain * np.exp(0.3 * draw.normal()) * draw.varied(0.12)
            height = share * np.exp(unevenness * draw.normal()) * draw.varied(0.3)
            height *= np.where(draw.chance(0.08), 0.05, 1)  # a strain that never comes
            total[near] += height * _wave(draw.time[near] - peak, rise, rise * draw.uniform(0.45, 1.15))
    ripples = faded(draw.wander(draw.uniform(0.5, 0.9), shared), 0.5) / 2
    total *= np.exp(draw.log_uniform(0.05, 0.3) * ripples)
    return total / total.mean(axis=0) + _background(draw, shared)


def vector_borne(draw: Draws, shared: Values) -> Values:
    """Like dengue: steady where the vector lives all year, and elsewhere absent but for some summers."""
    margin = draw.uniform(0, 1, draw.per_series) ** draw.log_uniform(0.5, 3)  # of the vector's range
    strength = draw.log_uniform(0.4, 1.3) + draw.uniform(0, 2.5) * margin
    good_years = draw.uniform(0.3, 0.9) * draw.wander(draw.uniform(0.96, 0.99), 0.7 * shared)
    flares = faded(draw.wander(draw.uniform(0.8, 0.95), 0.4 * shared), 0.7) * 0.3
    logs = strength * _season(draw, scatter=0.05) + (1 + margin) * (
        good_years + draw.uniform(0.2, 0.7) * flares
    )
    return np.exp(logs)


def year_end_break(draw: Draws, share: float) -> Values:
    """Families gather and then schools close, so spread quickens before New Year and stalls after it."""
    strength = draw.chance(share) * draw.yearly(0.35) * draw.varied(0.25)
    delay = draw.uniform(-3, 5)  # days, for the kind of case that is counted
    gatherings = draw.uniform(0, 0.17) * draw.around_new_year(delay - 9, 7)
    closed_schools = draw.uniform(0.08, 0.36) * draw.around_new_year(delay + 8, 6)
    return np.exp(faded(strength * (gatherings - closed_schools), draw.uniform(0.65, 0.93)))


def secular_trend(draw: Draws, shared: Values) -> Values:
    """Vaccines, sanitation and better tests move a disease for years, at a pace that slowly changes."""
    pace = draw.wander(1 - 1 / (YEAR * draw.log_uniform(3, 40)), shared)
    yearly = draw.log_uniform(0.025, 0.3) * draw.chance(0.75) * (pace - 0.15)
    logs = np.cumsum(yearly / YEAR, axis=0)
    return np.exp(logs - logs.mean(axis=0))


def local_outbreaks(draw: Draws) -> Values:
    """Short flare-ups in one place, as a multiple of its usual level."""
    rate = draw.log_uniform(0.001, 0.03) * draw.chance(0.4)
    starts = draw.chance(rate, draw.per_cell).astype(np.float32)
    starts[starts > 0] = np.exp(draw.normal((int(starts.sum()),))) if starts.any() else 0
    memory = draw.uniform(0.05, 0.75, draw.per_series)
    return faded(faded(starts, memory) * (1 - memory), memory)


def emergence(draw: Draws, shared: Values) -> Values:
    """A wave far above a quiet baseline: a new disease, or an old one in people with no immunity."""
    peak = draw.uniform(0, draw.length + 15) + draw.normal(draw.per_series) * draw.log_uniform(0.3, 5)
    rise = draw.log_uniform(0.15, 1) * draw.varied(0.15)
    height = draw.log_uniform(3, 2000) * draw.varied(0.6) * draw.chance(min(draw.length / 2000, 0.13) + 0.03)
    wave = _wave(draw.time - peak, rise, rise * draw.log_uniform(0.25, 1))
    return height * wave * np.exp(0.2 * draw.wander(draw.uniform(0.6, 0.9), shared))


def control(draw: Draws) -> Values:
    """A campaign or a lockdown cuts incidence within weeks, for a while or for good."""
    start, speed = draw.uniform(0, draw.length), draw.log_uniform(0.1, 1)
    end = start + draw.log_uniform(15, 600)
    in_force = np.tanh(speed * (draw.time - start)) - np.tanh(speed / 3 * (draw.time - end))
    return np.exp(-in_force / 2 * draw.log_uniform(0.3, 3) * draw.chance(min(draw.length / 4000, 0.12)))


def _season(draw: Draws, scatter: float = 0.005) -> Values:
    """A yearly curve of about unit height, with one peak or two, that comes a little early or late."""
    peak = _peak_date(draw, winter=0.3) + draw.normal(draw.per_series) * draw.log_uniform(scatter, 0.12)
    timing = draw.wander(draw.uniform(0.97, 0.99), draw.uniform(0.6, 0.95))
    angle = 2 * np.pi * (draw.dates - peak + draw.log_uniform(0.002, 0.05) * timing)
    second = draw.log_uniform(0.08, 1.3) * np.cos(2 * angle + draw.uniform(0, 2 * np.pi))
    third = draw.log_uniform(0.02, 0.35) * np.cos(3 * angle + draw.uniform(0, 2 * np.pi))
    return (np.cos(angle) + second + third) / 1.2


def _peak_date(draw: Draws, winter: float) -> Values:
    """In years: the northern winter, with this chance; else the middle of the year, or any time."""
    other = np.where(draw.chance(0.35), 0.55 + 0.07 * draw.normal(), draw.uniform(0, 1))
    return np.where(draw.chance(winter), 0.06 + 0.055 * draw.normal(), other)


def _wave(weeks_past_peak: Values, rise: Values, fall: Values) -> Values:
    """Exponential growth that turns into exponential decline."""
    before, after = (-rise * weeks_past_peak).clip(-30, 30), (fall * weeks_past_peak).clip(-30, 30)
    return 2 / (np.exp(before) + np.exp(after))


def _background(draw: Draws, shared: Values) -> Values:
    """The cases between epidemics: imported ones, and other illnesses with the same signs."""
    drift = draw.log_uniform(0.1, 0.6) * draw.wander(draw.uniform(0.9, 0.99), shared)
    return draw.log_uniform(0.01, 1.2) * np.exp(drift)
