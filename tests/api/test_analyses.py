import pytest

from tests.service import dated, unique, warning_codes
from tests.simulated import pm10_driven

CASES, PM10 = pm10_driven(120)


@pytest.fixture(scope="module")
def series(sqlite_api):
    series = sqlite_api.new_series([*CASES[:50], None, *CASES[51:]], population=200_000)
    rows = [{"location": series, "date": row["date"], "pm10": row["cases"], "wind": 3} for row in dated(PM10)]
    sqlite_api.ok("POST", "/readings", {"frequency": "weekly", "rows": rows})
    return series


def test_correlations_say_what_screening_keeps(sqlite_api, series):
    found = sqlite_api.ok("GET", f"/series/{series}/correlations", max_lag=2)
    assert found["matrix"]["variables"] == ["cases", "pm10", "wind"]
    assert found["matrix"]["r"][0] == [1, found["lags"][0]["r"], None]
    assert [(verdict["reading"], verdict["kept"]) for verdict in found["screening"]] == [
        ("pm10", True),
        ("wind", False),
    ]


def test_a_summary_has_yearly_rates_and_the_gap(sqlite_api, series):
    found = sqlite_api.ok("GET", f"/series/{series}/summary")
    assert found["years"][1] == {
        "year": 2021,
        "total": CASES[52:104].sum(),
        "per_100k": pytest.approx(CASES[52:104].sum() / 2),
        "periods_reported": 52,
        "complete": True,
    }
    assert found["gaps"] == [{"period_start": "2020-12-20", "period_end": "2020-12-26", "periods": 1}]


@pytest.mark.parametrize("analysis", ["summary", "correlations"])
def test_a_series_with_little_or_nothing_to_describe(sqlite_api, analysis):
    assert (
        "Send some"
        in sqlite_api.refused(422, "GET", f"/series/{sqlite_api.new_series()}/{analysis}")["detail"]
    )
    for cases in ([0], [0] * 100):
        assert sqlite_api.ok("GET", f"/series/{sqlite_api.new_series(cases)}/{analysis}")


@pytest.mark.parametrize(
    ("forecaster", "kind"),
    [
        ("sarima", "coefficients"),
        ("stepwise_linear", "coefficients"),
        ("random_forest", "importances"),
        ("auto", "coefficients"),
    ],
)
def test_diagnostics_test_the_residuals_and_weigh_the_inputs(sqlite_api, series, forecaster, kind):
    options = {} if forecaster == "auto" else {"readings": ["pm10"]}
    model = sqlite_api.train(series, forecaster=forecaster, options=options)["model"]["id"]
    found = sqlite_api.ok("GET", f"/models/{model}/diagnostics", periods=60)
    (residuals,) = found["series"]
    assert [row["observed"] for row in residuals["fitted"]] == CASES[60:].tolist()
    assert residuals["scores"]["r2"] > 0.1  # better than the mean
    assert 0 <= residuals["ljung_box"]["p"] <= 1
    assert len(residuals["autocorrelation"]["pacf"]) == 30
    assert ("pretrained" if forecaster == "auto" else "pm10") in str(found[kind])
    sqlite_api.refused(422, "GET", f"/models/{model}/diagnostics", series="another")


def test_days_are_summed_and_a_part_period_is_marked(sqlite_api):
    series = sqlite_api.new_series([10] * 60, "daily")  # from Sunday 5 January 2020

    def totals(**params):
        rows = sqlite_api.ok("GET", f"/series/{series}/observations", **params)["rows"]
        return [(row["period_start"], row["cases"], row["complete"]) for row in rows]

    months = [("2020-01-01", 270, False), ("2020-02-01", 290, True), ("2020-03-01", 40, False)]
    assert totals(aggregate="monthly") == months
    weeks = totals(aggregate="weekly", week_start="monday")
    assert weeks[:2] == [("2019-12-30", 10, False), ("2020-01-06", 70, True)]
    assert totals(aggregate="yearly", as_of="2019-01-01") == []


def test_a_forecast_total_is_whole_or_left_out(sqlite_api):
    series = sqlite_api.new_series([10, 12, 9] * 27, "daily", population=50_000)  # to 25 March 2020
    forecast = sqlite_api.forecast(series, aggregate="monthly", horizon=14)
    (march,) = forecast["points"]
    assert (forecast["frequency"], march["period_start"], march["period_end"]) == (
        "monthly",
        "2020-03-01",
        "2020-03-31",
    )
    assert march["parts"] == {"observed_cases": 257, "observed": 25, "forecast": 6}
    assert march["per_100k"] == 2 * march["median"] == pytest.approx(2 * (257 + 6 * 10), abs=20)
    days = sqlite_api.forecast(series, horizon=6)["points"]
    assert (
        march["median"] < march["quantiles"]["0.975"] < 257 + sum(day["quantiles"]["0.975"] for day in days)
    )
    assert "total_left_out" in warning_codes(forecast)

    later = sqlite_api.forecast(series, aggregate="weekly", start="2020-04-01", horizon=4)["points"]
    assert [(week["period_start"], week["parts"]["forecast"]) for week in later] == [("2020-03-29", 7)]
    problem = sqlite_api.refused(422, "GET", "/forecast", series=series, aggregate="monthly", horizon=3)
    assert "horizon of 6" in problem["detail"]


@pytest.mark.parametrize(("frequency", "reported", "ahead"), [("daily", 56, 31), ("weekly", 12, 5)])
def test_a_model_of_the_default_horizon_gives_the_next_month_whole(sqlite_api, frequency, reported, ahead):
    series, total = sqlite_api.new_series([100] * reported, frequency), unique()
    sqlite_api.train(series, forecaster="naive", activate="always")
    sqlite_api.ok("PUT", f"/series/{total}", {"frequency": frequency, "sum_of": [series]})
    for name in (series, total):
        [month] = sqlite_api.forecast(name, aggregate="monthly")["points"]
        assert (month["parts"]["forecast"], month["median"]) == (ahead, pytest.approx(100 * ahead, rel=0.05))
    sqlite_api.ok("DELETE", f"/series/{total}")


def test_a_gap_costs_only_its_own_series_a_total(sqlite_api):
    whole = sqlite_api.new_series([10] * 81, "daily")
    patchy = sqlite_api.new_series([*[10] * 78, None, 10, 10], "daily", group=whole)
    reply = sqlite_api.ok("GET", "/forecasts", group=whole, aggregate="monthly")
    assert [row["series"] for row in reply["rows"]] == [whole]
    assert [
        (skipped["series"], "lacks the cases of 1 day" in skipped["detail"]) for skipped in reply["skipped"]
    ] == [(patchy, True)]


def test_periods_are_never_split(sqlite_api):
    series = sqlite_api.new_series(frequency="monthly")
    problem = sqlite_api.refused(422, "GET", f"/series/{series}/observations", aggregate="weekly")
    assert "no weekly totals" in problem["detail"]
