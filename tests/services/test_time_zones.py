"""A series' own day decides what is stale, quiet or measured. The service is in UTC."""

from datetime import UTC, datetime

import pytest

from casecast.services.alerts import watch
from casecast.storage import readings
from tests.in_process import opened, served
from tests.service import dated, warning_codes

ZONES = {"east": "Asia/Shanghai", "home": None}


@pytest.fixture
def context(deploy):
    with opened(deploy("sqlite"), time_zone="UTC") as shifted:
        yield shifted


@pytest.fixture
def api(context):
    with served(context) as client:
        for name, zone in ZONES.items():
            client.ok("PUT", f"/series/{name}", {"frequency": "daily", "group": "both", "time_zone": zone})
        yield client


def set_clock(context, day, hour):
    context.shift += datetime(2020, 2, day, hour, tzinfo=UTC) - context.now()


def test_data_go_stale_and_a_feed_quiet_at_the_series_own_midnight(context, api, monkeypatch):
    monkeypatch.setattr(watch, "_SETTLING_SECONDS", 0)
    set_clock(context, 2, 6)
    for name in ZONES:
        api.post_cases(name, dated([10] * 28, days=1))  # to 1 February
    watcher, seen = watch.AlertWatch(), []
    for day, hour in ((9, 15), (9, 17), (10, 1)):  # midnight in Shanghai is at 16:00
        set_clock(context, day, hour)
        watcher.evaluate_changed_groups(context)
        stale = [name for name in ZONES if "stale_data" in warning_codes(api.forecast(name))]
        listed = api.ok("GET", "/forecasts", group="both")["rows"]
        assert [row["series"] for row in listed if "stale_data" in warning_codes(row)] == stale
        assert sorted(row["series"] for row in api.ok("GET", "/alerts", rule="quiet_feed")["rows"]) == stale
        seen.append(stale)
    assert seen == [[], ["east"], ["east", "home"]]


def test_a_reading_of_the_series_yesterday_is_measured_and_not_a_forecast(context, api):
    set_clock(context, 2, 23)
    for name in ZONES:
        api.ok(
            "POST",
            "/readings",
            {"frequency": "daily", "rows": [{"location": name, "date": "2020-02-02", "pm10": 40}]},
        )
    with context.db.reading() as connection:
        assert [readings.load(connection, name)["measured"].item() for name in ZONES] == [True, False]


def test_a_file_of_local_midnights_written_in_utc_has_the_series_days(api):
    rows = "2020-01-04T16:00:00Z,3\n2020-01-05T16:00:00Z,5\n"
    counts = api.upload("/observations", f"date,cases\n{rows}", series="east")
    weather = api.upload("/readings", f"date,pm10\n{rows}", location="east")
    assert [reply["file"]["first_date"] for reply in (counts, weather)] == ["2020-01-05"] * 2
