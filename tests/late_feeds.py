"""Simulated feeds whose cases are reported late."""

from dataclasses import replace

import numpy as np

from casecast.series_math.counts_so_far import CountsSoFar
from casecast.series_math.panel import Reports
from tests.simulated import panel_of

NOTHING = CountsSoFar(*np.zeros((4, 0), int))  # no period is under way


def delayed(final, shares, frequency="weekly", seed=0, **series_fields):
    """A panel as it stands just after its last period. A case is in by age `a` with chance `shares[a]`.

    `shares` may also have a row for each period. After its last age, every case is in.
    """
    final, random = np.atleast_2d(final).astype(int), np.random.default_rng(seed)
    steps = np.diff(np.broadcast_to(shares, (final.shape[1], np.shape(shares)[-1])), prepend=0, append=1)
    return released(random.multinomial(final, steps).cumsum(axis=-1), frequency, **series_fields)


def released(counts, frequency="weekly", **series_fields):
    """The same from series x periods x ages: each count as it stands at each age, or NaN if not released."""
    panel = panel_of(counts[..., 0], frequency, **series_fields)
    row, column, age = np.indices(counts.shape).reshape(3, -1)
    known = panel.calendar.last_days(panel.first_period + column + age) + 1
    reports = Reports(row, column, counts.ravel().astype(float), known, age < 0)
    news = (age == 0) | (np.diff(reports.cases, prepend=0) != 0)
    reports = reports.where((column + age < panel.length) & np.isfinite(reports.cases) & news)
    return replace(panel, cases=reports.newest(panel.cases.shape), reports=reports)


def wildly_revised(final, seed=0):
    """Series x periods x ages, for `released`. Most releases leave a count alone, and a few move it far."""
    random, shape = np.random.default_rng(seed), (*final.shape, 6)
    revised = random.random(shape) < random.beta(1.5, 2, (len(final), 1, 1)) * [1.5, 0.6, 0.3, 0.2, 0.1, 0.1]
    late = random.lognormal(0, 0.7, (final.shape[1], 1)) * [0.06, 0.02, 0, 0, 0, 0]
    steps = revised * (late + 0.03 * random.standard_t(2, shape)).clip(-1, 1)
    to_come = steps[..., ::-1].cumsum(axis=-1)[..., ::-1]
    return np.dstack([(final[..., None] * np.exp(-to_come)).round(), final])
