"""The default forecaster, on simulated data."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from casecast.domain.quantiles import MEDIAN, interval
from casecast.domain.recipes import MAX_HORIZONS, Recipe
from casecast.forecasting.evaluation.backtest import run_backtest
from casecast.forecasting.evaluation.scores import summarise
from casecast.forecasting.fitting import fit
from tests.simulated import panel_of, seasonal_cases


def forecast(panel, horizon):
    return fit(Recipe("auto", horizon), panel).predict(panel)


def scores(name, panel, horizon, origins, related=()):
    folds = [list(range(panel.origin - horizon - origins, panel.origin - horizon, 2))]
    backtest = run_backtest(Recipe(name, horizon), panel, folds, related)
    return summarise(backtest.observed, backtest.quantiles)


@pytest.mark.parametrize("frequency", MAX_HORIZONS)
def test_twelve_points_answer_the_longest_horizon_with_wide_intervals(frequency):
    quantiles = forecast(panel_of(seasonal_cases(12), frequency), MAX_HORIZONS[frequency])[0]
    lower, upper = interval(quantiles, 95)
    assert np.isfinite(quantiles).all()
    assert upper[0] > 1.3 * lower[0]
    assert upper[-1] > 3 * lower[-1]
    assert (quantiles[:, MEDIAN] < 2000).all()


@pytest.mark.parametrize("growth", [1.15, 0.87])
def test_a_short_clear_trend_is_followed(growth):
    cases = (1000 * growth ** np.arange(17)).round()
    np.testing.assert_allclose(forecast(panel_of(cases[:14]), 3)[0, :, MEDIAN], cases[14:], rtol=0.2)


def test_a_short_clear_season_is_followed():
    cases = seasonal_cases(48, year=12, level=500)[0]
    np.testing.assert_allclose(
        forecast(panel_of(cases[:36], "monthly"), 12)[0, :, MEDIAN], cases[36:], rtol=0.4
    )


def test_weekdays_keep_their_pattern():
    cases = np.random.default_rng(0).poisson(np.tile([200, 150, 150, 150, 150, 60, 40], 10))
    medians = forecast(panel_of(cases, "daily"), 7)[0, :, MEDIAN]
    np.testing.assert_allclose(medians, [200, 150, 150, 150, 150, 60, 40], rtol=0.2)


def test_it_beats_naive_with_honest_intervals():
    panel = panel_of(seasonal_cases(260, series=4))
    auto, naive = scores("auto", panel, 4, 52), scores("naive", panel, 4, 52)
    assert auto["log_wis"] < 0.7 * naive["log_wis"]
    assert 0.9 < auto["coverage_95"] < 0.995
    assert 0.4 < auto["coverage_50"] < 0.65


def test_related_history_teaches_a_season_that_the_group_has_not_seen():
    cases = seasonal_cases(280, series=6)
    short, related = panel_of(cases[:1, -56:]), panel_of(10 * cases[1:])
    assert scores("auto", short, 4, 30, [related])["log_wis"] < 0.97 * scores("auto", short, 4, 30)["log_wis"]


def test_a_ragged_group_with_zeros_and_two_countries():
    cases = seasonal_cases(150, series=4)
    cases[0, :120], cases[1, -6:], cases[2], cases[3, 40:60] = np.nan, np.nan, 0, np.nan
    panel = panel_of(cases)
    countries = zip(panel.series, ["US", "SG", None, "US"], strict=True)
    panel = replace(panel, series=tuple(replace(series, country=country) for series, country in countries))
    quantiles = forecast(panel, 4)
    assert np.isfinite(quantiles).all()
    assert (quantiles[2, :, MEDIAN] == 0).all()


def test_a_series_that_is_six_weeks_behind_its_group_gets_wider_intervals():
    random = np.random.default_rng(0)
    cases = random.poisson(1000 * np.exp(random.normal(0, 0.08, 150).cumsum()), (2, 150)).astype(float)
    cases[0, -6:] = np.nan
    lower, upper = np.log(interval(forecast(panel_of(cases), 4)[:, 0], 95))
    assert upper[0] - lower[0] > 1.5 * (upper[1] - lower[1])


def test_a_rate_is_forecast_alike_in_any_unit():
    cases = seasonal_cases(60)
    small, large = (forecast(panel_of(cases * unit, measure="rate"), 2) / unit for unit in (1e-6, 1e3))
    np.testing.assert_allclose(small, large, rtol=1e-4)


def test_a_gap_is_not_a_zero():
    cases = np.full((2, 60), 100.0)
    cases[:, 57] = np.nan, 0
    gap, zero = (forecast(panel_of(history), 4)[0] for history in cases)
    assert (gap[:, MEDIAN] == 100).all()
    assert np.ptp(zero[0]) > np.ptp(gap[0])


@pytest.mark.parametrize(
    ("cases", "median"),
    [([7] * 20, 7), ([0] * 50 + [20] + [0] * 49, 0), ([90, 70, 60, 41, 30, 22, 15, 9, 5, 2, 1, 0, 0], 0)],
)
def test_degenerate_series(cases, median):
    quantiles = forecast(panel_of(cases), 8)[0]
    assert (quantiles[:, MEDIAN] == median).all()
    assert (quantiles[:, -1] < 1000).all()


def test_reports_may_be_further_apart_than_the_horizon():
    quantiles = forecast(panel_of([50, *[np.nan] * 6] * 11 + [50], "daily"), 3)
    assert (quantiles[..., MEDIAN] == 50).all()


def test_a_long_daily_model_is_small_and_needs_only_a_tail_of_history():
    panel = panel_of(seasonal_cases(14 * 365, year=365.25), "daily")
    fitted = fit(Recipe("auto", 2), panel)
    tail = replace(panel, first_period=panel.first_period + 730, cases=panel.cases[:, 730:])
    np.testing.assert_allclose(fitted.predict(tail), fitted.predict(panel), rtol=0.02)
    assert len(pickle.dumps(fitted)) < 1_000_000


def test_members_add_up_to_the_forecast():
    panel = panel_of(seasonal_cases(120, series=2))
    fitted = fit(Recipe("auto", 3), panel)
    members = fitted.forecaster.members(panel).values()
    assert sum(weight for weight, _ in members) == pytest.approx(1)
    blend = sum(weight * medians for weight, medians in members)
    np.testing.assert_allclose(blend, fitted.predict(panel)[..., MEDIAN], rtol=0.05)
    assert fitted.forecaster.diagnostics(panel)["coefficients"].keys() == {
        "pretrained",
        "trees",
        "wave_trees",
    }


def test_a_member_that_did_better_on_the_groups_past_gets_more_weight():
    def network_weight(cases):
        return fit(Recipe("auto", 2), panel_of(cases)).forecaster.choices["member_weights"]["pretrained"]

    random = np.random.default_rng(0)
    every_third_week = np.tile([1000, 700, 850], 70)  # the simulator has nothing like it
    assert network_weight(random.poisson(every_third_week, (3, 210))) < 0.7 * network_weight(
        random.poisson(850, (3, 210))
    )


def test_trees_are_not_trusted_for_knowing_the_only_wave_by_heart():
    shared = np.exp([3, 3.1, 3.5, 3.8, 4.4, 4.9, 5.6, 6, 5.8, 5.8, 6, 6.3, 6.4, 6.3, 6.1, 5.9, 5.6])
    panel = panel_of(np.random.default_rng(0).poisson(5 * shared, (50, len(shared))))
    assert fit(Recipe("auto", 4), panel).forecaster.choices["member_weights"]["pretrained"] > 0.9
