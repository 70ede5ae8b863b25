import pytest

from tests.service import unique, warning_codes


def post(api, location, *rows, **fields):
    return api.ok("POST", "/readings", {"rows": [{"location": location, **row} for row in rows], **fields})


def stored(api, location):
    return api.ok("GET", "/readings", location=location)["rows"]


def test_readings_are_normalised_merged_and_undone(api):
    place = api.new_series()
    post(api, place, {"date": "2025-01-11", "Temperature": 4.5, "PM2.5": 11})
    later = post(
        api,
        place,
        {"date": "2025-01-11", "pm2_5": 12, "temperature": None},
        {"date": "2099-01-01", "pm25": 1},
    )
    assert (later["inserted"], later["revised"], later["warnings"]) == (1, 1, [])
    assert stored(api, place) == [
        {"date": "2025-01-11", "frequency": "daily", "temperature": 4.5, "pm25": 12},
        {"date": "2099-01-01", "frequency": "daily", "pm25": 1},
    ]
    api.ok("DELETE", f"/batches/{later['batch']}")
    assert stored(api, place) == [
        {"date": "2025-01-11", "frequency": "daily", "temperature": 4.5, "pm25": 11}
    ]


def test_what_looks_mistaken_is_stored_and_named(api):
    place, variable = unique(), unique("v").replace("-", "x")
    reply = post(api, place, {"date": "2025-01-11", "humidity": 870, variable: 1})
    assert {"suspicious_value", "new_variable", "unused_location"} == set(warning_codes(reply))
    assert stored(api, place)[0]["humidity"] == 870


@pytest.mark.parametrize(
    ("change", "column"),
    [({"pm10": "high"}, "pm10"), ({"date": "2025-01-11", "pm10": 2}, "date"), ({"location": 1}, "location")],
)
def test_a_bad_row_is_named_and_nothing_is_stored(api, change, column):
    row = {"location": unique(), "date": "2025-01-11", "pm10": 1}
    problem = api.refused(422, "POST", "/readings", {"rows": [row, row | {"date": "2025-01-12"} | change]})
    assert (problem["row"], problem["column"]) == (2, column)
    assert stored(api, row["location"]) == []


def test_a_batch_of_nulls_stores_nothing(api):
    place = unique()
    assert post(api, place, {"date": "2025-01-11", "pm10": None})["inserted"] == 0
    assert stored(api, place) == []
