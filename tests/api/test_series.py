import pytest

from tests.service import unique


def test_a_series_is_created_with_defaults_and_updated_field_by_field(api):
    name = unique()
    created = api.put(f"/series/{name}", json={"frequency": "weekly", "population": 500, "country": "us"})
    assert created.status_code == 201
    assert (
        created.json().items()
        >= {"group": name, "location": name, "week_start": "sunday", "country": "US"}.items()
    )
    updated = api.put(f"/series/{name}", json={"disease": "mumps"})
    assert (updated.status_code, updated.json()) == (200, created.json() | {"disease": "mumps"})


@pytest.mark.parametrize("change", [{"frequency": "daily"}, {"week_start": "monday"}, {"measure": "rate"}])
def test_a_series_with_data_keeps_its_calendar_and_measure(api, change):
    api.refused(409, "PUT", f"/series/{api.new_series([1, 2])}", change)
    api.ok("PUT", f"/series/{api.new_series()}", change)


def test_a_group_has_one_calendar(api):
    group = api.new_series()
    problem = api.refused(409, "PUT", f"/series/{unique()}", {"frequency": "monthly", "group": group})
    assert "one calendar" in problem["detail"]


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({}, "frequency"),
        ({"frequency": "hourly"}, "frequency"),
        ({"frequency": "daily", "populaton": 5}, "populaton"),
        ({"frequency": "daily", "country": "Atlantis"}, "country"),
        ({"frequency": "daily", "population": 0}, "population"),
        ({"frequency": "daily", "disease": "a\0b"}, "NUL"),
    ],
)
def test_a_bad_field_is_named(api, body, named):
    assert named in api.refused(422, "PUT", f"/series/{unique()}", body)["detail"]


def test_lists_are_filtered_and_paged(api):
    disease = unique('it\'s "odd"')
    names = sorted(api.new_series(disease=disease, labels={"age": age}) for age in ("0-4", "0-4", "0-4"))
    api.new_series(disease=disease, labels={"age": "5+"})
    first = api.ok("GET", "/series", disease=disease, label="age:0-4", limit=2)
    second = api.ok("GET", "/series", disease=disease, label="age:0-4", limit=2, cursor=first["next"])
    assert [row["id"] for row in first["rows"] + second["rows"]] == names
    assert second["next"] is None
    assert "cursor" in api.refused(422, "GET", "/jobs", cursor=first["next"])["detail"]


def test_an_unknown_query_name_is_refused(api):
    assert "'diseases'" in api.refused(422, "GET", "/series", diseases="flu")["detail"]


def test_a_deleted_series_leaves_nothing_to_the_next_of_its_name(api):
    series = api.new_series(range(20))
    api.train(series, forecaster="naive")
    api.ok("DELETE", f"/series/{series}")
    api.refused(404, "GET", "/forecast", series=series)
    api.ok("PUT", f"/series/{series}", {"frequency": "weekly"})
    assert api.cases(series) == []
    assert api.ok("GET", "/models", group=series, active=True)["rows"] == []
    assert [row["action"] for row in api.ok("GET", "/audit", subject=series)["rows"]][:1] == ["series.delete"]
