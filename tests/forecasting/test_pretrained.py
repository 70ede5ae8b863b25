"""The pretrained forecaster, and the simulator that it learned from."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pytest

from casecast.domain.periods import FREQUENCIES, Calendar
from casecast.domain.quantiles import MEDIAN, NORMAL_SCORES, interval
from casecast.domain.recipes import MAX_HORIZONS, Recipe
from casecast.forecasting.fitting import fit
from casecast.forecasting.model import fittable
from casecast.forecasting.pretrained.examples import next_examples, tabulate
from casecast.forecasting.pretrained.inputs import describe
from casecast.forecasting.pretrained.network import log_quantiles
from casecast.forecasting.pretrained.peaks import slowed
from pretraining.examples import Setting, draw_examples
from pretraining.simulator import simulate
from tests.simulated import panel_of, seasonal_cases


def forecast(panel, horizon):
    return fit(Recipe("pretrained", horizon), panel).predict(panel)


@pytest.mark.parametrize("frequency", FREQUENCIES)
@pytest.mark.parametrize(("measure", "unit"), [("count", 1), ("rate", 1e-4)])
def test_four_periods_answer_the_longest_horizon(frequency, measure, unit):
    panel = panel_of(np.array([96, 110, 103, 99]) * unit, frequency, measure=measure)
    quantiles = forecast(panel, MAX_HORIZONS[frequency])[0] / unit
    lower, upper = interval(quantiles, 95)
    assert quantiles[0, MEDIAN] == pytest.approx(100, rel=0.15)
    assert ((lower < 100) & (upper > 100)).all()
    assert upper[-1] / (lower[-1] + 1) > 1.5 * upper[0] / lower[0]


def test_it_stands_in_for_auto_on_a_short_history():
    assert fittable(Recipe("auto", 4), panel_of([3, 5, 4, 8])) == Recipe("pretrained", 4)


def test_a_short_history_borrows_the_growth_of_its_group():
    random = np.random.default_rng(0)
    growing, falling = (random.poisson(200 * rate ** np.arange(6), (20, 6)) for rate in (1.3, 0.77))
    small = [4, 2, 5, 3, 6, 5]
    among_growing, among_falling = (forecast(panel_of([small, *rest]), 3) for rest in (growing, falling))
    assert among_growing[0, -1, MEDIAN] > 1.5 * among_falling[0, -1, MEDIAN]


@pytest.mark.parametrize("name", ["pretrained", "auto"])
def test_growth_is_not_carried_through_a_peak(name):
    weeks = np.arange(120)
    waves = sum(3000 / np.cosh(0.4 * (weeks - peak)) for peak in (8, 60, 112)) + 30
    cases = np.random.default_rng(0).poisson(waves, (6, 120))
    panel = panel_of(cases[:, :112])  # a week before the peak, and still rising by a fifth a week
    medians = fit(Recipe(name, 4), panel).predict(panel)[..., MEDIAN].mean(axis=0)
    assert medians.max() < 1.3 * waves.max()
    assert medians[-1] < medians[0]


def test_intervals_follow_the_groups_own_errors():
    # Steadier than any simulated count, so the network alone is too cautious.
    cases = np.random.default_rng(0).normal(1000, 12, (12, 200)).round()
    panel = panel_of(cases)
    network = np.expm1(next_examples(panel, np.log1p(cases), 1).quantiles)
    lower, upper = interval(forecast(panel, 1)[:, 0], 95)
    assert 2 * 1.96 * 12 < (upper - lower).mean() < 0.9 * np.diff(interval(network, 95), axis=0).mean()


@pytest.mark.parametrize(
    ("frequency", "length"), [("daily", 900), ("weekly", 170), ("monthly", 60), ("yearly", 30)]
)
def test_features_are_blind_to_later_periods(frequency, length):
    panel = panel_of(seasonal_cases(length, series=2), frequency, country="US")
    logs, steps = np.log1p(panel.cases), np.tile(np.arange(1, MAX_HORIZONS[frequency] + 1), (2, 1))
    logs[0, 5:8] = np.nan
    for origin in (3, length - 15):
        where = np.arange(2), np.full(2, origin), steps
        whole = tabulate(panel, logs, *where)
        cut = tabulate(panel.until(panel.first_period + origin), logs[:, : origin + 1], *where)
        for name in vars(whole).keys() - {"change"}:
            np.testing.assert_allclose(getattr(cut, name), getattr(whole, name), atol=1e-4, err_msg=name)


def test_a_series_with_no_reports_leaves_the_rest_of_its_group_alone():
    panel = panel_of(seasonal_cases(60, series=2))
    emptied = replace(panel, cases=np.vstack([panel.cases[0], np.full(60, np.nan)]))
    quantiles = fit(Recipe("pretrained", 2), panel).predict(emptied)
    assert quantiles[0, :, MEDIAN] == pytest.approx(
        forecast(panel_of(panel.cases[0]), 2)[0, :, MEDIAN], rel=0.1
    )
    assert np.isnan(quantiles[1]).all()


@pytest.mark.parametrize("frequency", ["daily", "weekly", "monthly"])
def test_the_shipped_weights_fit_todays_features_and_simulator(frequency):
    """It fails if either has changed much since the weights were built."""
    calendar, origin = Calendar(frequency), 110
    simulation = simulate(np.random.default_rng(1), calendar, 120, groups=150, size=4)
    logs = np.log1p(simulation.cases).reshape(-1, 120)
    rows = np.flatnonzero(np.isfinite(logs[:, [origin, origin + 3]]).all(axis=1))
    where = rows, np.full(len(rows), origin), np.full((len(rows), 1), 3)
    holidays = simulation.holidays.reshape(logs.shape)
    inputs = describe(logs.reshape(150, 4, 120), simulation.dates, holidays, calendar, *where)
    quantiles, observed = log_quantiles(inputs)[:, 0], logs[rows, origin + 3]
    lower, upper = interval(np.expm1(quantiles).round(), 90)
    assert (
        0.86 < ((lower <= np.expm1(observed).round()) & (np.expm1(observed).round() <= upper)).mean() < 0.97
    )
    assert (
        np.abs(observed - quantiles[:, MEDIAN]).mean() < 0.85 * np.abs(observed - logs[rows, origin]).mean()
    )


def test_one_seed_gives_the_same_training_examples():
    first, again, other = (
        draw_examples(np.random.default_rng(seed), Setting("daily", 60, 64, 200)) for seed in (0, 0, 1)
    )
    assert all(np.isfinite(part).all() for part in first)
    assert all(map(np.array_equal, first, again))
    assert not np.array_equal(first.outcome, other.outcome)


def test_a_rise_past_the_record_is_slowed_but_the_top_of_its_interval_stays():
    quantiles = np.array([[3.0], [7.0]]) + 0.5 * NORMAL_SCORES
    below, past = slowed(quantiles, np.array([5.0, 5.0]))
    np.testing.assert_array_equal(below, quantiles[0])
    assert 5.5 < past[MEDIAN] < 6.2
    assert past[-2] == quantiles[1, -2]


def ending_on(day, cases):
    panel = panel_of(cases)
    return replace(panel, first_period=panel.calendar.period_of(day) - panel.length + 1)


@pytest.mark.parametrize("day", [date(2023, 12, 10) + timedelta(weeks=week) for week in range(6)])
def test_the_turn_of_the_year_neither_moves_a_steady_series_nor_hides_an_outbreak(day):
    random = np.random.default_rng(0)
    steady = forecast(ending_on(day, random.poisson(400, 40)), 4)[0, :, MEDIAN]
    outbreak = forecast(ending_on(day, [*random.poisson(1, 156), 3, 6, 11, 19, 35, 62]), 4)[0, :, MEDIAN]
    assert steady == pytest.approx(400, rel=0.04)
    assert outbreak.min() >= 75


def test_a_rising_wave_is_expected_to_slow_after_new_year():
    cases = np.random.default_rng(0).poisson(40 + 20 * 1.3 ** np.arange(10), (20, 10))
    in_autumn, at_new_year = (
        forecast(ending_on(day, cases), 3)[:, -1, MEDIAN].mean()
        for day in (date(2023, 11, 5), date(2023, 12, 31))
    )
    assert at_new_year < 0.96 * in_autumn
