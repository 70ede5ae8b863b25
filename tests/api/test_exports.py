import csv
import io

import pandas as pd
import pytest

from casecast import Client
from tests.service import ADMIN_KEY, unique


@pytest.fixture(scope="module")
def group(sqlite_api):
    name = unique("g")
    sqlite_api.new_series([40, 44] * 10, group=name, location="01", disease='=HYPERLINK("x")')
    return name


def table(api, **params):
    reply = api.get("/forecasts", params=params)
    assert reply.headers["content-type"].startswith("text/csv"), reply.text
    return list(csv.DictReader(io.StringIO(reply.text)))


def test_the_csv_is_tidy_and_runs_no_formula(sqlite_api, group):
    rows = table(sqlite_api, group=group, location="01", format="csv")
    points = sqlite_api.forecast(rows[0]["series"])["points"]
    assert [(float(row["median"]), float(row["upper_95"])) for row in rows] == [
        (point["median"], point["quantiles"]["0.975"]) for point in points
    ]
    assert (rows[0]["location"], rows[0]["disease"]) == ("01", '\'=HYPERLINK("x")')
    assert "fallback_model" in rows[0]["warnings"]


def test_the_csv_ends_with_the_places_name(sqlite_api):
    api, place = sqlite_api, unique("p")
    series = api.new_series([40, 44] * 10, location=place)
    [before, *_] = table(api, group=series, format="csv")
    api.ok("POST", "/locations", {"rows": [{"id": place, "name": "Bonaire, Saba"}]})
    [after, *_] = table(api, group=series, format="csv")
    assert (list(after)[-1], before["name"], after["name"]) == ("name", series, "Bonaire, Saba")
    assert list(after)[:5] == ["series", "group", "disease", "location", "last_observed"]
    assert after["location"] == place


@pytest.fixture
def states(sqlite_api):
    """Reported up to the weeks that end on 23 and 30 May 2020, with their total."""
    name = unique("g")
    parts = [
        sqlite_api.new_series(cases, group=name, location=location)
        for cases, location in (([40, 44] * 10, "01"), ([7, 9] * 10 + [8], "NA"))
    ]
    sqlite_api.new_series(group=name, location="US", sum_of=parts)
    sqlite_api.train(name, forecaster="naive", horizon=6, activate="always")
    return {"group": name, "format": "hub", "target": "wk inc flu hosp"}


def test_a_hub_file_has_one_reference_date_four_horizons_and_whole_counts(sqlite_api, states):
    rows = table(sqlite_api, **states)
    assert len(rows) == 3 * 4 * 23
    assert {(row["reference_date"], row["target"], row["output_type"]) for row in rows} == {
        ("2020-06-06", "wk inc flu hosp", "quantile")
    }
    assert {(row["horizon"], row["target_end_date"]) for row in rows} == {
        ("0", "2020-06-06"),
        ("1", "2020-06-13"),
        ("2", "2020-06-20"),
        ("3", "2020-06-27"),
    }
    assert {row["location"] for row in rows} == {"01", "NA", "US"}
    assert all(row["value"].isdigit() for row in rows)
    assert table(sqlite_api, group=states["group"], format="hub")[0]["target"] == "cases"


def test_a_hub_file_starts_at_the_reference_date_and_has_whole_paths(sqlite_api, states, tmp_path):
    with Client(str(sqlite_api.base_url), ADMIN_KEY) as client:
        query = {"reference_date": "2020-06-13", "samples": 100, "hub_model": "Team-cast_1"}
        path = client.save_hub_file(tmp_path, **states, **query)
    assert path == tmp_path / "2020-06-13-Team-cast_1.csv"
    rows = pd.read_csv(path, dtype={"location": str}, keep_default_na=False)
    assert sorted(set(zip(rows.horizon, rows.target_end_date, strict=True))) == [
        (0, "2020-06-13"),
        (1, "2020-06-20"),
        (2, "2020-06-27"),
        (3, "2020-07-04"),
    ]
    paths = rows[rows.output_type == "sample"].groupby("output_type_id")
    assert (len(paths), set(paths.size()), set(paths.location.nunique())) == (300, {4}, {1})
    assert (rows.value.dtype, rows.output_type_id.str.len().max() <= 15) == (int, True)


def test_a_hub_file_that_would_mislead_is_refused(sqlite_api, states):
    for change, reason in [
        ({"reference_date": "2020-06-10"}, "ends on 2020-06-13"),
        ({"reference_date": "2020-05-09"}, "is reported up to"),
        ({"target": "peak inc flu hosp"}, "another quantity"),
        ({"target": "peak week inc flu hosp"}, "another quantity"),
        ({"target": "wk flu hosp rate change"}, "another quantity"),
        ({"target": "wk inc flu prop ed visits"}, "takes proportions"),
        ({"target": "day inc flu hosp"}, "is daily"),
        ({"hub_model": 'a"; b'}, "hub_model"),
        ({"location": "nowhere"}, "No series matches"),
    ]:
        assert reason in str(sqlite_api.refused(422, "GET", "/forecasts", **states | change))
    short = sqlite_api.new_series([3, 4, 5, 4, 3, 4])
    assert "fallback" in sqlite_api.refused(422, "GET", "/forecasts", **states | {"group": short})["detail"]


def test_a_proportion_is_never_above_one(sqlite_api):
    api = sqlite_api
    series = api.new_series([0.01] * 14 + [0.03, 0.1, 0.3, 0.7, 0.95], measure="rate")
    assert api.forecast(series)["points"][-1]["quantiles"]["0.99"] > 1
    api.ok("PUT", f"/series/{series}", {"measure": "proportion"})
    api.train(series, activate="always")
    rows = table(api, group=series, format="hub", target="wk inc flu prop ed visits", samples=100)
    assert max(float(row["value"]) for row in rows) == 1
    too_high = {"rows": [{"series": series, "date": "2020-05-17", "cases": 3.4}]}
    assert "above 1" in api.refused(422, "POST", "/observations", too_high)["detail"]
    assert (
        "do not add up" in api.refused(422, "GET", "/forecast", series=series, aggregate="monthly")["detail"]
    )
    percentages = api.new_series([1.5, 2.5], measure="rate")
    assert "2.5" in api.refused(409, "PUT", f"/series/{percentages}", {"measure": "proportion"})["detail"]
