import csv
import io

import pytest

from tests.service import unique


@pytest.fixture(scope="module")
def group(sqlite_api):
    name = unique("g")
    sqlite_api.new_series([40, 44] * 10, group=name, location="01", disease='=HYPERLINK("x")')
    sqlite_api.new_series([7, 9] * 10 + [8], group=name, location="NA")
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


def test_the_hub_layout_has_one_reference_date_and_whole_counts(sqlite_api, group):
    rows = table(sqlite_api, group=group, format="hub", target="wk inc flu hosp")
    assert len(rows) == 2 * 4 * 23
    assert {(row["reference_date"], row["target"], row["output_type"]) for row in rows} == {
        ("2020-06-06", "wk inc flu hosp", "quantile")
    }
    assert {(row["horizon"], row["target_end_date"]) for row in rows} == {
        ("0", "2020-06-06"),
        ("1", "2020-06-13"),
        ("2", "2020-06-20"),
        ("3", "2020-06-27"),
    }
    assert {row["location"] for row in rows} == {"01", "NA"}
    assert all(row["value"].isdigit() for row in rows)


def test_hub_horizons_count_from_a_given_reference_date(sqlite_api, group):
    rows = table(
        sqlite_api, group=group, location="NA", format="hub", target="t", reference_date="2020-06-13"
    )
    assert (rows[0]["horizon"], rows[0]["target_end_date"]) == ("-1", "2020-06-06")
    assert table(sqlite_api, group=group, format="hub")[0]["target"] == "cases"
