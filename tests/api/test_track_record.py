import pytest

from tests.service import dated, wait_for, warning_codes


@pytest.fixture(scope="module")
def api(manual_api):
    """These tests follow the forecasts of one model, which must not be retrained."""
    return manual_api


def feed_week_by_week(api, series, rows):
    """Asks for a forecast before each row arrives, and returns those forecasts."""
    forecasts = []
    for row in rows:
        forecasts.append(api.forecast(series))
        origin, path = forecasts[-1]["last_observed"], f"/series/{series}/forecasts"
        wait_for(lambda: any(kept["last_observed"] == origin for kept in api.ok("GET", path)["rows"]))  # noqa: B023
        api.post_cases(series, [row])
    return forecasts


def test_issued_forecasts_are_scored_and_a_model_worse_than_naive_is_flagged(manual_api):
    api = manual_api  # or a retrained model might replace a forecast in the archive
    # A year ago is a poor guide to a series that has since tripled.
    cases = [100, 104] * 35 + [300, 304] * 5
    series = api.new_series(cases[:72])
    api.train(series, forecaster="seasonal_naive")
    forecasts = feed_week_by_week(api, series, dated(cases)[72:])
    performance = api.ok("GET", f"/series/{series}/performance")
    errors = [
        forecast["points"][0]["median"] - actual
        for forecast, actual in zip(forecasts, cases[72:], strict=True)
    ]
    assert performance["by_horizon"][0]["points"] == 8
    assert performance["by_horizon"][0]["bias"] == pytest.approx(sum(errors) / 8)
    assert performance["relative_wis"] > 2
    assert "worse_than_naive" not in warning_codes(forecasts[2])
    assert "worse_than_naive" in warning_codes(api.forecast(series))


def test_a_forecast_of_periods_that_its_model_has_seen_is_not_archived(api):
    def origins(series):
        rows = api.ok("GET", f"/series/{series}/forecasts")["rows"]
        return [row["last_observed"] for row in rows if row["model"]["id"]]

    rows, ahead = dated([100, 104] * 20), api.new_series([50] * 40)
    series = api.new_series([100, 104] * 18, group=ahead)
    batch = api.post_cases(series, rows[36:])["batch"]
    api.train(ahead, forecaster="naive")
    api.ok("DELETE", f"/batches/{batch}")
    api.post_cases(ahead, dated([50] * 41)[-1:])
    assert api.forecast(series)["last_observed"] == rows[35]["date"]
    wait_for(lambda: dated([50] * 41)[-1]["date"] in origins(ahead))
    assert rows[35]["date"] not in origins(series)
