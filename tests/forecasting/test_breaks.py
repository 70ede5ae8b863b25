import numpy as np
import pytest

from casecast.domain.quantiles import MEDIAN, interval
from casecast.domain.recipes import Recipe
from casecast.forecasting.fitting import fit
from casecast.forecasting.guards.breaks import find_breaks
from tests.simulated import panel_of, seasonal_cases

STEADY = np.random.default_rng(0).normal(412, 20, 150).round().tolist()
RARE = np.random.default_rng(0).choice([0, 0, 0, 1], 150).tolist()


def forecast(past, news, name="auto", retrained=False):
    panel = panel_of([*past, *news])
    return fit(Recipe(name, 4), panel if retrained else panel.until(panel.origin - len(news))).predict(panel)[
        0
    ]


@pytest.mark.parametrize("retrained", [False, True])
@pytest.mark.parametrize("name", ["auto", "pretrained", "naive", "svr"])
@pytest.mark.parametrize(
    ("past", "news"), [(STEADY, [1200]), (STEADY, [12_000]), (STEADY, [0]), (RARE, [20]), ([0] * 99, [20])]
)
def test_after_a_move_like_none_before_the_interval_holds_the_new_level_and_the_old(
    past, news, name, retrained
):
    lower, upper = interval(forecast(past, news, name, retrained), 95)
    assert (lower <= min(np.median(past), news[-1])).all()
    assert (upper >= max(np.median(past), news[-1])).all()


@pytest.mark.parametrize("name", ["auto", "pretrained", "naive", "svr"])
def test_a_first_outbreak_of_a_rare_disease_may_grow_or_fade(name):
    lower, upper = interval(forecast(RARE, [3, 9, 27], name)[-1], 95)
    assert lower < 27 < 81 < upper


@pytest.mark.parametrize("retrained", [False, True])
@pytest.mark.parametrize("name", ["auto", "pretrained"])
@pytest.mark.parametrize("quiet", [0.3, 1, 2])
def test_a_doubling_outbreak_after_quiet_years_is_expected_to_grow(name, quiet, retrained):
    quantiles = forecast(
        np.random.default_rng(0).poisson(quiet, 156), [3, 6, 11, 19, 35, 62], name, retrained
    )
    lower, upper = interval(quantiles, 95)
    assert 75 <= quantiles[0, MEDIAN] <= 130
    assert 20 <= lower[0] < upper[0] <= 400
    assert (np.diff(upper - lower) > 0).all()


@pytest.mark.parametrize("retrained", [False, True])
@pytest.mark.parametrize("name", ["auto", "pretrained"])
@pytest.mark.parametrize("seed", range(2))
def test_a_spike_that_has_passed_leaves_no_trace(name, seed, retrained):
    quantiles = forecast(np.random.default_rng(seed).poisson(20, 260), [26, 2000, 17], name, retrained)
    assert quantiles[:, MEDIAN] == pytest.approx(20, abs=3)
    assert interval(quantiles, 95)[1].max() < 50


@pytest.mark.parametrize("weeks", range(2, 9))
def test_auto_believes_a_new_level_that_a_second_count_confirms(weeks):
    assert forecast(STEADY, [1200, 1250, 1230, 1190][-2:] * (weeks // 2))[0, MEDIAN] == pytest.approx(
        1210, rel=0.2
    )


def test_seasons_noise_and_a_blip_that_has_passed_are_no_break():
    for cases in (
        seasonal_cases(200, series=50),
        seasonal_cases(200, level=1, series=50),
        [*STEADY, 1200, 410],
    ):
        panel = panel_of(cases)
        assert find_breaks(panel) == []


@pytest.mark.parametrize("at", [10, 48, 49, 50, 51, 90, 98])
def test_a_single_burst_among_zeros_is_not_expected_again(at):
    panel = panel_of(20 * (np.arange(100) == at))
    assert not fit(Recipe("auto", 8), panel).predict(panel)[..., MEDIAN].any()


def test_a_slipped_digit_a_year_ago_has_little_echo():
    cases = seasonal_cases(156, level=400)[0]
    slipped = np.where(np.arange(156) == 105, 10, 1) * cases
    clean, after = (
        fit(Recipe("auto", 4), panel_of(history)).predict(panel_of(history)) for history in (cases, slipped)
    )
    assert after[..., MEDIAN] == pytest.approx(clean[..., MEDIAN], rel=0.25)


@pytest.mark.parametrize("last", [0, 179])
def test_a_count_that_collapses_during_a_rise_leaves_room_for_the_rise_to_go_on(last):
    rising = [*seasonal_cases(150, level=600)[0], 700, 850, 1050, 1250, 1450, 1650]
    quantiles = forecast(rising, [last])
    lower, upper = interval(quantiles, 95)
    assert (lower <= last).all()
    assert (upper > 1850).all()


def test_a_fall_like_none_before_is_a_break_though_a_rise_was_nearly_as_steep():
    waves = np.exp(np.cumsum([7, *([0.8] + [-0.05] * 16) * 3])).round().tolist()
    assert find_breaks(panel_of([*waves, waves[-1] // 3])) == [0]
    assert find_breaks(panel_of([*waves, waves[-1] // 1.1])) == []


@pytest.mark.parametrize("since_gap", [1, 2, 3])
def test_the_change_over_a_long_gap_is_no_break(since_gap):
    cases = (100 * np.exp(2.2 * np.sin(2 * np.pi * np.arange(247 + since_gap) / 52))).round()
    cases[225:247] = np.nan
    assert find_breaks(panel_of(cases)) == []
