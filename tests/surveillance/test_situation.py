from datetime import date

import numpy as np
import pytest

from casecast.domain.alert_rules import DEFAULT_RULES
from casecast.domain.quantiles import MEDIAN
from casecast.domain.recipes import Recipe
from casecast.forecasting.fitting import fit
from casecast.forecasting.model import train
from casecast.surveillance import signals
from casecast.surveillance.methods import detect
from casecast.surveillance.nowcast import nowcast_of, settled, with_late_reports
from casecast.surveillance.trend import reproduction_number, trends_of
from tests.late_feeds import NOTHING, delayed, released, wildly_revised
from tests.simulated import panel_of, seasonal_cases

WEEKLY, DAILY = [0.4, 0.8, 0.95], 1 - 0.8 ** np.arange(14) * 0.9


def counts(mean, series=100, periods=100):
    return np.random.default_rng(1).poisson(mean, (series, periods))


@pytest.mark.parametrize(
    ("level", "frequency", "shares"),
    [(300, "weekly", WEEKLY), (4, "weekly", WEEKLY), (20, "daily", DAILY), (20, "daily", [0] * 7)],
)
def test_a_steady_late_feed_is_nowcast_truly_and_has_no_trend(level, frequency, shares):
    final = counts(level, 300)
    panel = delayed(final, shares, frequency)
    newest = nowcast_of(panel).quantiles[:, -1]
    assert ((newest[:, 1] <= final[:, -1]) & (final[:, -1] <= newest[:, -2])).mean() > 0.9
    assert newest[:, MEDIAN].mean() == pytest.approx(level, rel=0.1)
    assert newest[:, MEDIAN].max() < 1.05 * final.max()
    assert (newest[:, 0] >= panel.cases[:, -1]).all()
    chance = trends_of(panel, NOTHING).chance_growing
    assert (np.abs(chance - 0.5) < 0.4).mean() >= 0.8


def test_counts_that_are_revised_down_are_lowered():
    final = counts(500, 1)
    assert settled(released(np.dstack([(1.3 * final).round(), final]))).cases[0, -1] == pytest.approx(
        final[0, -1], rel=0.02
    )


@pytest.mark.parametrize("periods", [3, 5, 30])
def test_rare_and_wild_revisions_are_covered_from_a_feeds_first_weeks(periods):
    final, covered = counts(np.geomspace(5, 1000, 50)[:, None], 50, periods), []
    for seed in range(6):
        nowcast = nowcast_of(released(wildly_revised(final, seed)))
        lower, upper = nowcast.quantiles[:, -3:, 1], nowcast.quantiles[:, -3:, -2]
        covered.append((lower <= final[:, -3:]) & (final[:, -3:] <= upper))
    assert 0.93 < np.mean(covered) < 0.995


def test_one_revision_of_a_small_count_is_not_taken_for_its_delay():
    ages = np.full((20, 2, 2), 100.0)
    ages[0] = [[1, 4], [4, 4]]
    ages[1:, 0, 0] += np.arange(-9, 10)
    assert settled(released(ages)).cases[0, -1] <= 6


def test_a_count_is_not_certain_at_an_age_that_no_other_has_passed():
    final = counts(1000, 1, 2)
    assert nowcast_of(delayed(final, WEEKLY)).quantiles[0, -2, -2] > final[0, -2]


def test_weeks_with_no_release_are_not_taken_for_quick_reporting():
    ages = np.tile([500.0, 900, 1000, 1001], (1, 60, 1))
    ages[0, np.add.outer(np.arange(60), np.arange(4)) % 5 == 2] = np.nan
    assert settled(released(ages)).cases[0, -2:] == pytest.approx(1000, rel=0.02)


@pytest.mark.parametrize("periods", [98, 100])
def test_each_weekday_has_its_own_delay(periods):
    final = counts(400, 1, periods)
    shares = np.where(np.arange(periods) % 7 == 6, 0.2, 0.8)[:, None]
    assert settled(delayed(final, shares, "daily")).cases[0, -1] == pytest.approx(final[0, -1], rel=0.06)


def test_a_holiday_slows_reports():
    final = counts(2000, 4, 60)
    days = panel_of(final).first_days().astype("datetime64[D]").tolist()
    holidays = [date(2023, 5, 29), date(2023, 6, 19), date(2023, 7, 4), date(2023, 9, 4), date(2023, 11, 23)]
    holidays += [
        date(2023, 12, 25),
        date(2024, 1, 1),
        date(2024, 1, 15),
        date(2024, 2, 19),
        date(2024, 5, 27),
    ]
    shares = [[0.5 if any(0 <= (off - day).days < 7 for off in holidays) else 0.8] for day in days]
    with_country, without = (
        nowcast_of(delayed(final, shares, country=code)).share[0, -1] for code in ("US", None)
    )
    assert with_country < 0.65 < without


def test_late_reports_neither_hide_an_outbreak_nor_invent_one():
    final = counts(100)
    final[:10, -1] = 220
    panel = delayed(final, WEEKLY)
    tested = signals.Tested(np.arange(100), np.full(100, panel.origin), panel.cases[:, -1])
    tested = with_late_reports(panel, tested)
    flagged = tested.cases > detect(settled(panel), tested).upper
    assert flagged[:10].sum() >= 9
    assert not flagged[10:].any()


def test_forecast_alerts_on_a_late_feed_are_those_of_its_nowcast():
    final = seasonal_cases(170, level=300, series=2)
    final[0, -2:] *= 2
    model, _ = train(Recipe("pretrained", 2), panel_of(final[:, :-10]), DEFAULT_RULES, folds=[])
    assert model.alerts.classifiers
    late = delayed(final, WEEKLY)
    quantiles = model.fitted.predict(late)
    found, of_nowcast, of_reports = (
        np.array(
            [
                [each.threshold, each.probability]
                for each in model.alerts.assess(panel, quantiles, DEFAULT_RULES)
            ]
        )
        for panel in (late, panel_of(settled(late).cases), panel_of(late.cases))
    )
    assert found == pytest.approx(of_nowcast)
    assert found != pytest.approx(of_reports, rel=0.02)


@pytest.mark.parametrize("name", ["naive", "pretrained"])
def test_any_forecaster_starts_from_the_nowcast(name):
    panel = delayed(counts(1000, 1), WEEKLY)
    assert fit(Recipe(name, 1), panel).predict(panel)[0, 0, MEDIAN] == pytest.approx(1000, rel=0.1)


@pytest.mark.parametrize("rate", [-0.1, 0.2])
def test_the_growth_rates_interval_holds_the_truth(rate):
    trends = trends_of(delayed(counts(300 * np.exp(rate * np.arange(-29, 1)), 200, 30), WEEKLY), NOTHING)
    assert (np.abs(trends.rate - rate) < 1.96 * trends.deviation).mean() > 0.9
    assert trends.rate.mean() == pytest.approx(rate, abs=0.02)


def test_a_missed_report_is_no_fall_and_a_lone_count_has_no_trend():
    missed, alone = trends_of(panel_of([[100] * 19 + [0], [np.nan] * 19 + [5]]), NOTHING).chance_growing
    assert missed == pytest.approx(0.5, abs=0.1)
    assert np.isnan(alone)


def test_rt_solves_the_renewal_equation():
    days = np.arange(0.005, 60, 0.01)
    weights = days**3 * np.exp(-days / 1.25)  # a mean of 5 days, and a deviation of 2.5
    assert reproduction_number(0.1, 5) == pytest.approx(weights.sum() / (weights @ np.exp(-0.1 * days)))
