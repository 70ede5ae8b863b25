from datetime import date

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import spearmanr
from statsmodels.stats.diagnostic import acorr_ljungbox
from statsmodels.tsa.stattools import acf, pacf

from casecast.domain.recipes import Recipe
from casecast.forecasting.analysis.correlations import correlate
from casecast.forecasting.analysis.residuals import one_step_residuals
from casecast.forecasting.analysis.summary import describe
from casecast.forecasting.evaluation.scores import point_scores
from casecast.forecasting.fitting import fit
from casecast.forecasting.readings.screening import screen, spearman
from casecast.series_math.autocorrelation import correlogram, ljung_box
from tests.hepatitis_a import RATES, hepatitis_panel
from tests.simulated import panel_of, pm10_driven

# The ARIMA column of the hepatitis A study's Table 3, from 1982.
PUBLISHED_ARIMA = [
    *(146.87, 127.39, 100.29, 55.65, 41.07, 35.86, 46.85, 44.20, 94.29, 89.64),
    *(79.81, 76.30, 84.84, 65.67, 37.11, 37.86, 49.32, 54.66, 59.11, 62.81),
]


def test_spearman_agrees_with_scipy_on_ties_and_gaps():
    cases, pm10 = pm10_driven(40)
    cases[3], pm10[[7, 8]] = np.nan, np.nan
    found, expected = spearman(cases, pm10), spearmanr(cases, pm10, nan_policy="omit")
    assert (found.r, found.pairs) == pytest.approx((expected.statistic, 37))
    assert found.p >= expected.pvalue
    assert spearman(cases, np.ones(40)).r is None


def season(random):
    return 2 * np.sin(2 * np.pi * (np.arange(260) / 52 + random.random())) + random.normal(size=260)


def memory(random):
    return lfilter([1], [1, -0.9], random.normal(size=260))


SIMULATED = {
    "noise": lambda random: random.normal(size=260),
    "memory": memory,
    "season": season,
    "gaps": lambda random: np.where(random.random(260) < 0.3, np.nan, memory(random)),
    "places that move as one": lambda random: memory(random) + random.normal(size=(8, 260)),
}


@pytest.mark.parametrize("kind", SIMULATED)
def test_unrelated_series_are_seldom_significant(kind):
    random, simulate = np.random.default_rng(0), SIMULATED[kind]
    assert np.mean([spearman(simulate(random), simulate(random)).p < 0.05 for _ in range(200)]) < 0.09


def test_a_real_link_is_significant_with_or_without_memory():
    random = np.random.default_rng(0)
    cause, noise = random.normal(size=(2, 260))
    expected = spearmanr(cause, 0.2 * cause + noise).pvalue
    assert np.log(spearman(cause, 0.2 * cause + noise).p) == pytest.approx(np.log(expected), rel=0.2)
    cause = memory(random)
    assert spearman(cause, 2 * cause + memory(random)).p < 0.001


def test_the_screening_keeps_a_reading_that_only_shares_the_season_as_the_studies_do():
    cases, sunshine = np.sin(2 * np.pi * np.arange(260) / 52) + np.random.default_rng(0).normal(
        0, 0.5, (2, 260)
    )
    [verdict] = screen(cases, {"sunshine": sunshine})
    assert (verdict.kept, verdict.p > 0.05) == (True, True)


def test_correlations_find_the_lag_and_explain_the_screening():
    random = np.random.default_rng(0)
    rain, wind = random.normal(size=(2, 200))
    cases = 100 + 10 * np.roll(rain, 2) + 5 * wind
    found = correlate(panel_of(cases, readings={"flat": np.ones(200), "rain": rain, "wind": wind}), 3)
    assert max((lagged for lagged in found.lags if lagged.r), key=lambda lagged: lagged.r).lag == 2
    assert found.matrix.r[3][0] == found.matrix.r[0][3] == pytest.approx(spearmanr(cases, wind).statistic)
    assert {verdict.reading: verdict.kept for verdict in found.screening} == {
        "wind": True,
        "rain": False,
        "flat": False,
    }


def test_autocorrelations_and_ljung_box_agree_with_statsmodels():
    cases, _ = pm10_driven(100)
    found, test = correlogram(cases, 10), ljung_box(cases, 18, 2)
    assert found.acf == pytest.approx(acf(cases, nlags=10)[1:])
    assert found.pacf == pytest.approx(pacf(cases, 10, "ywm")[1:])
    assert [test.q, test.p] == pytest.approx(acorr_ljungbox(cases, [18], model_df=2).iloc[0].tolist())
    assert correlogram(np.zeros(100), 10).acf == []


def autoregression_with_gaps(memory, length, seed):
    random = np.random.default_rng(seed)
    values = lfilter([1], [1, -memory], random.normal(size=length))
    return np.where(random.random(length) < 0.3, np.nan, values)


def test_missing_periods_do_not_shrink_autocorrelations():
    found = correlogram(autoregression_with_gaps(0.8, 5000, 0), 3)
    assert found.acf == pytest.approx([0.8, 0.64, 0.51], abs=0.05)


@pytest.mark.parametrize(("memory", "least", "most"), [(0, 0.02, 0.1), (0.4, 0.7, 1)])
def test_ljung_box_keeps_its_level_and_its_power_with_missing_periods(memory, least, most):
    rejected = [ljung_box(autoregression_with_gaps(memory, 260, seed)).p < 0.05 for seed in range(300)]
    assert least < np.mean(rejected) <= most


def test_point_scores_give_the_hepatitis_studys_figures():
    scores = point_scores(np.array(RATES), np.array([RATES[0], *PUBLISHED_ARIMA]))
    assert scores["sse"] == pytest.approx(12291.79, rel=1e-3)
    assert scores["nonlinear_r"] == pytest.approx(0.66, abs=0.01)


def test_zeros_are_left_out_of_mape_and_undefined_scores_are_null():
    scores = point_scores(np.array([0, 10, 20, np.nan]), np.array([2, 12, 16, 5]))
    expected = {"mape": 0.2, "mape_zeros_left_out": 1, "sse": 24, "r2": 0.88, "nrmse": 8**0.5 / 20}
    assert {name: scores[name] for name in expected} == pytest.approx(expected)
    undefined = {name for name, score in point_scores(np.zeros(5), np.zeros(5)).items() if score is None}
    assert undefined == {"mape", "nrmse", "r2", "nonlinear_r", "pearson_r"}


def test_fitted_values_are_the_hepatitis_studys():
    panel = hepatitis_panel(1997)
    (found,) = one_step_residuals(fit(Recipe("arima", 1, {"order": [1, 0, 0]}), panel), panel, 100)
    assert [point.fitted for point in found.fitted] == pytest.approx(PUBLISHED_ARIMA[:16], abs=0.05)
    assert found.ljung_box.degrees_of_freedom == found.ljung_box.lags - 1


def test_a_summary_has_years_peaks_gaps_and_readings():
    year = [30, 10, 10, 20, 50, 20, 10, 10, 10, 10, 20, 35]
    cases = np.array([*year * 3, *year[:6]], float)  # from January 2021
    cases[[13, 14]] = np.nan
    summary = describe(panel_of(cases, "monthly", {"pm10": np.arange(42)}, population=1_000_000))
    years = [(annual.year, annual.total, annual.per_100k, annual.complete) for annual in summary.years]
    assert years[:2] == [(2021, 235, 23.5, True), (2022, 215, 21.5, False)]
    assert years[-1] == (2024, 140, pytest.approx(14), False)
    assert summary.peak_months == [5, 12]
    assert [vars(gap) for gap in summary.gaps] == [
        {"period_start": date(2022, 2, 1), "period_end": date(2022, 3, 31), "periods": 2}
    ]
    assert (summary.readings[0].mean, summary.readings[0].max) == (20.5, 41)
