import io

import pandas as pd
import pytest

from tests.hepatitis_a import FIRST_YEAR, RATES
from tests.service import unique
from tests.simulated import seasonal_cases

AR1 = {"forecaster": "arima", "options": {"order": [1, 0, 0]}, "label": "=ar1"}


def backtest(api, group, **fields):
    job = api.finished(api.ok("POST", "/backtests", {"group": group, **fields}))
    assert job["status"] == "succeeded", job
    return api.ok("GET", f"/backtests/{job['id']}")


def overall(found, name):
    return {row["forecaster"]: row[name] for row in found["scores"] if row["horizon"] is None}


def predictions(api, found, **params):
    return pd.read_csv(io.StringIO(api.get(f"/backtests/{found['id']}/predictions", params=params).text))


@pytest.fixture(scope="module")
def hepatitis(sqlite_api):
    series = sqlite_api.new_series(frequency="yearly", measure="rate")
    sqlite_api.post_cases(
        series, [{"date": str(year), "cases": rate} for year, rate in enumerate(RATES, FIRST_YEAR)]
    )
    return series


def test_forecasters_share_folds_and_their_scores_follow_from_the_predictions(api):
    group = unique("g")
    first, second = sorted(api.new_series(cases, group=group) for cases in seasonal_cases(120, series=2))
    short = api.new_series([5, 6], group=group)
    found = backtest(api, group, forecasters=["stepwise_linear", "arima"], horizon=2, origins_per_fold=3)
    assert [len(fold) for fold in found["origins"]] == [3, 3, 3]
    assert overall(found, "points") == {"stepwise_linear": 34, "arima": 34, "naive": 34}
    assert overall(found, "relative_wis")["naive"] == 1
    assert short in found["failures"]["arima"][0]

    table = predictions(api, found, series=second).dropna().query("forecaster == 'arima' and horizon == 2")
    rows = api.ok("GET", f"/backtests/{found['id']}/scores", series=second)["rows"]
    (scores,) = (row for row in rows if (row["forecaster"], row["horizon"]) == ("arima", 2))
    assert scores["sse"] == ((table["observed"] - table["0.5"]) ** 2).sum() > 0

    api.ok("POST", "/locations", {"rows": [{"id": second, "name": '=Côte, "Nord"'}]})
    table = predictions(api, found)
    assert list(table)[-2:] == ["0.99", "name"]
    assert set(zip(table["series"], table["name"], strict=True)) == {
        (first, first),
        (second, '\'=Côte, "Nord"'),
    }

    page = api.ok("GET", f"/backtests/{found['id']}/scores", limit=20)
    assert len(api.ok("GET", f"/backtests/{found['id']}/scores", cursor=page["next"])["rows"]) == 7
    api.ok("DELETE", f"/series/{second}")
    assert set(predictions(api, found)["series"]) == {first}
    assert [row["id"] for row in api.ok("GET", "/backtests", group=group)["rows"]] == [found["id"]]
    api.ok("DELETE", f"/backtests/{found['id']}")
    api.refused(404, "GET", f"/backtests/{found['id']}/predictions")


def test_a_hold_out_gives_the_hepatitis_studys_errors(sqlite_api, hepatitis):
    at_once, stepwise = (
        backtest(sqlite_api, hepatitis, forecasters=[AR1], horizon=horizon, holdout_from="1998")
        for horizon in (4, 1)
    )
    assert at_once["origins"] == [["1997-01-01"]]
    assert overall(at_once, "sse")["=ar1"] == pytest.approx(3346.84, rel=0.005)
    assert overall(stepwise, "sse")["=ar1"] == pytest.approx(1409, rel=0.005)
    assert set(predictions(sqlite_api, at_once)["forecaster"]) == {"'=ar1", "naive"}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"forecasters": ["prophet"]}, "no forecaster 'prophet'"),
        ({"forecasters": ["arima", "arima"]}, "its own `label`"),
        ({"forecasters": [{"forecaster": "arima", "label": "naive"}]}, "its own `label`"),
        ({"forecasters": [{"forecaster": "arima", "options": {"order": [99, 0, 0]}}]}, "order"),
        ({"forecasters": ["svr"]}, "needs more than 24"),
        ({"holdout_from": "2005"}, "no later than the last (2001-01-01)"),
        ({"holdout_from": "1998", "folds": 2}, "one fold"),
    ],
)
def test_a_backtest_that_cannot_run_is_refused_at_once(sqlite_api, hepatitis, fields, message):
    assert message in sqlite_api.refused(422, "POST", "/backtests", {"group": hepatitis, **fields})["detail"]


def test_too_many_origins_are_refused(sqlite_api):
    body = {"group": sqlite_api.new_series([3] * 500, "daily"), "horizon": 1, "holdout_from": "2020-02-01"}
    assert "400 origins" in sqlite_api.refused(422, "POST", "/backtests", body)["detail"]
