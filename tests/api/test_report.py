"""The map and the report, against the routes that give the same numbers. All data are simulated."""

import itertools
import re
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from casecast.cli.main import cli
from casecast.domain import blocks
from casecast.services.alerts.evaluation import evaluate
from casecast.services.forecasts import serving
from tests.in_process import finish_background_work, opened, run_queued, served
from tests.reports import figures, section, table_in, text_of
from tests.service import dated, unique, warning_codes
from tests.shapes import geojson, polygon, square

WEEKS = 260  # the last starts on 22 December 2024
NAMES = {"01": "Alder", "02": "<b>Birch</b> & {{ Co }}", "03": "Cedar", "04": "Damson"}
PEOPLE = {"01": 400_000, "02": 900_000, "03": 150_000, "04": 250_000}
PLACES = geojson(
    *(
        ({"code": int(code), "name": NAMES[code], "pop": PEOPLE[code]}, polygon(square(int(code), 50)))
        for code in NAMES
    )
)


def simulated_counts():
    """Cedar has an outbreak in the last week, and Damson has not reported it."""
    season = np.exp(1.3 * np.cos(2 * np.pi * (np.arange(WEEKS) - 3) / 52.18))
    random = np.random.default_rng(3)
    cases = {code: random.poisson(people / 8000 * season).tolist() for code, people in PEOPLE.items()}
    cases["03"][-1] *= 4
    del cases["04"][-1]
    return cases


CASES = simulated_counts()


def as_file(cases, weeks=WEEKS):
    rows = (f"{name},{row['date']},{row['cases']}\n" for name in cases for row in dated(cases[name][:weeks]))
    return "series,date,cases\n" + "".join(rows)


@pytest.fixture(scope="module")
def service(deploy):
    with opened(deploy("sqlite"), auto_train=False) as context, served(context) as api:
        context.shift = date(2024, 12, 30) - context.now().date()
        api.upload("/observations", as_file(CASES, WEEKS - 1), create=True, group="flu")
        api.upload("/locations", PLACES)
        for _ in range(2):
            api.ok("POST", "/train", {"group": "flu", "activate": "always"})
            run_queued(context)
            evaluate(context, "flu")
            finish_background_work(context)
            api.upload("/observations", as_file(CASES))
        api.context = context
        yield api


def report(api, group="flu", **query):
    reply = api.get("/report", params={"group": group, **query})
    assert (reply.status_code, reply.headers["content-type"]) == (200, "text/html; charset=utf-8"), reply.text
    return reply.text


def next_week(forecast):
    point = next(point for point in forecast["points"] if point["period_start"] == "2024-12-29")
    return [point["median"], point["intervals"][-1]["lower"], point["intervals"][-1]["upper"]]


def test_the_reports_numbers_are_the_apis(service):
    api, page = service, report(service)
    api.ok(
        "PUT", "/series/all", {"frequency": "weekly", "sum_of": ["01", "02", "03"], "population": 1_450_000}
    )
    table = table_in(page, "places")
    assert list(table) == [
        "Total",
        "Cedar",
        *sorted([NAMES["01"], NAMES["02"]], key=lambda name: -float(table[name]["Per 100,000"])),
        "Damson",
    ]
    for series, name in {"all": "Total", **{code: NAMES[code] for code in ("01", "02", "03")}}.items():
        row, cases, forecast = table[name], api.cases(series), api.forecast(series)
        people = api.ok("GET", f"/series/{series}")["population"]
        assert figures(row["Cases"]) + figures(row["A year ago"]) == [cases[-1], cases[-53]]
        assert figures(row["Per 100,000"]) == [pytest.approx(cases[-1] / people * 1e5, rel=0.005)]
        change = round(100 * (cases[-1] / cases[-2] - 1))
        assert row["Change"] == (f"{'up' if change > 0 else 'down'} {abs(change)}%" if change else "level")
        assert figures(row["Next week (95% range)"]) == next_week(forecast)
        assert row["Trend"].lower() == forecast["trend"]["category"].replace("_", " ")
        assert row["Intensity"].lower() == forecast["season"]["intensity"].replace("_", " ")
    assert figures(table["Damson"]["Cases"]) == []
    assert figures(table["Damson"]["Next week (95% range)"]) == next_week(api.forecast("04"))

    first, *_, last = sentences = re.findall("<p>(.*?)</p>", section(page, "summary"))
    assert len(sentences) in (3, 4)
    assert first.startswith(
        f"In the week of 22 to 28 December 2024, 3 of the 4 places reported {api.cases('all')[-1]:,.0f} cases"
    )
    assert figures(last)[-4:] == [
        *next_week(api.forecast("all"))[:1],
        95,
        *next_week(api.forecast("all"))[1:],
    ]

    signal = api.ok("GET", "/series/03/signals")["rows"][-1]
    alerts = table_in(page, "alerts")
    assert next(iter(alerts)) == "Cedar"
    assert figures(alerts["Cedar"]["What is happening"])[:2] == [
        signal["cases"],
        pytest.approx(signal["expected"], rel=0.005),
    ]
    raised = api.ok("GET", "/alerts", group="flu", active=True, notify=True)["rows"]
    assert set(alerts) == {NAMES[alert["series"]] for alert in raised}
    assert any(alert["summary"].startswith("Cedar (03): ") for alert in raised)
    assert "Newly more cases than expected: Cedar." in text_of(section(page, "news"))
    assert "Last reported for the week of 15 to 21 December 2024: Damson." in text_of(section(page, "feeds"))

    scores = [api.ok("GET", f"/series/{code}/performance") for code in ("01", "02", "03")]
    [row] = table_in(page, "track-record").values()
    assert figures(row["Mean miss"]) == [pytest.approx(np.mean([each["mae"] for each in scores]), rel=0.005)]
    assert figures(row["Within the 95% range"]) == [sum(each["coverage_95"] for each in scores), 3]


def test_the_report_needs_no_other_file_and_names_stay_text(service):
    page = report(service)
    assert not re.search(r"<b>Birch|<script|https?:|src=|@import", page)
    assert NAMES["02"] in table_in(page, "places")
    drawn = re.findall(r'<path d="([^"]+)" fill="([^"]+)"><title>', page)
    layer, outlines = service.ok("GET", "/maps/flu"), service.ok("GET", "/maps/flu/outlines")
    colours = {
        row["location"]: row["shade"] is not None and layer["legend"][row["shade"]]["colour"]
        for row in layer["rows"]
    }
    assert drawn == [(path, colours[place] or "url(#missing)") for place, path in outlines["paths"]]


def test_the_command_writes_the_same_page_with_no_server(service, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("casecast.cli.file_history.now", service.context.now)
    (tmp_path / "flu.csv").write_text(as_file(CASES))
    (tmp_path / "places.geojson").write_text(PLACES)
    result = CliRunner().invoke(cli, ["report", "flu.csv", "--locations", "places.geojson"])
    assert result.exit_code == 0, result.output
    local, page = (tmp_path / "flu-report.html").read_text(), report(service)
    for name in ("news", "map", "feeds"):
        assert section(local, name) == section(page, name)
    assert table_in(local, "alerts")["Cedar"]["Alert"] == "More than expected"
    assert table_in(local, "places") == table_in(page, "places")


def test_each_layer_of_the_map_shows_what_the_api_says(service):
    def rows(**query):
        return {row["series"]: row for row in service.ok("GET", "/maps/flu", **query)["rows"]}

    forecast, signal = service.forecast("03"), service.ok("GET", "/series/03/signals")["rows"][-1]
    assert rows()["03"]["value"] == pytest.approx(CASES["03"][-1] / 1.5)
    assert rows(horizon=2)["03"]["value"] == pytest.approx(forecast["points"][1]["per_100k"])
    assert rows(horizon=2)["04"]["value"] == pytest.approx(service.forecast("04")["points"][2]["per_100k"])
    assert rows(horizon=5)["03"]["text"] == "No forecast"
    excess = rows(show="excess")
    assert (excess["03"]["shade"], excess["01"]["shade"]) == (3, 0)
    assert excess["03"]["value"] == pytest.approx(signal["cases"] - signal["expected"])
    assert rows(show="trend")["03"]["value"] == forecast["trend"]["growth_rate"]
    assert (rows(show="trend")["03"]["text"], rows(show="intensity")["03"]["text"]) == (
        "Likely growing",
        "Very high",
    )
    ahead = service.forecast("01")
    passed = [ahead["points"][3]["median"] > limit for limit in ahead["season"]["thresholds"].values()]
    assert rows(show="intensity", horizon=4)["01"]["shade"] == sum(passed)
    for show in ("rate", "trend", "intensity", "excess"):
        assert rows(show=show, horizon=1)["01"]["shade"] is not None
        assert (
            list(rows(show=show).values())[-1].items()
            >= {"series": "04", "shade": None, "text": "Not reported"}.items()
        )
    assert {"group": "flu", "series": 4} in service.ok("GET", "/maps")["rows"]


def test_a_map_says_that_a_model_file_is_lost_only_until_it_is_back(service):
    series = service.new_series([10, 30] * 20)
    service.ok("POST", "/train", {"group": series, "forecaster": "naive", "activate": "always"})
    before = set(Path(service.context.settings.models_store).rglob("*"))
    run_queued(service.context)
    made = set(Path(service.context.settings.models_store).rglob("*")) - before
    [(file, content)] = [(path, path.read_bytes()) for path in made if path.is_file()]
    file.unlink()
    assert warning_codes(service.ok("GET", f"/maps/{series}", horizon=1)) == ["model_unavailable"]

    file.write_bytes(content)
    layer = service.ok("GET", f"/maps/{series}", horizon=1)
    assert layer["warnings"] == []
    assert layer["rows"][0]["value"] == service.forecast(series)["points"][0]["median"]


def test_new_shapes_replace_those_that_were_drawn(service):
    series = service.new_series([5] * 3)
    for ring, is_wide in (
        ([[0, 0], [4, 0], [4, 1], [0, 0]], True),
        ([[0, 0], [1, 0], [1, 4], [0, 0]], False),
    ):
        service.ok("POST", "/locations", {"rows": [{"id": series, "shape": polygon(ring)}]})
        drawn = service.ok("GET", f"/maps/{series}/outlines")
        assert (drawn["width"] > drawn["height"]) == is_wide


def test_an_outbreak_that_the_worker_has_yet_to_see_is_no_all_clear(service):
    series = service.new_series([10] * 30 + [90])
    assert service.ok("GET", "/alerts", series=series)["rows"] == []
    assert f"{series} has an alert: 90 cases, with about 10 expected." in section(
        report(service, series), "summary"
    )


def test_nor_is_one_in_a_case_list_that_the_worker_has_yet_to_see(service):
    series, days = service.new_series(), [row["date"] for row in dated(range(31))]
    rows = [{"date": day} for day, cases in zip(days, [10] * 30 + [90], strict=True) for _ in range(cases)]
    service.ok("POST", "/cases", {"series": series, "rows": rows, "through": "2020-08-08"})
    assert f"{series} has an alert: 90 cases" in section(report(service, series), "summary")


def test_late_reports_are_not_a_fall(service):
    """Half of each week's cases are reported a week after the rest."""
    group = unique("g")
    for series in [service.new_series(group=group) for _ in range(2)]:
        reports = [
            row | {"cases": cases, "reported": str(date.fromisoformat(row["date"]) + timedelta(days))}
            for row in dated([0] * 30)
            for cases, days in ((100, 8), (200, 15))
        ]
        service.post_cases(series, reports[:-1])
    page = report(service, group)
    for row in table_in(page, "places").values():
        assert figures(row["With late reports"])[0] == pytest.approx(2 * figures(row["Cases"])[0], rel=0.05)
        assert sum(figures(row["Change"])) <= 5
    assert "once late reports bring it to about" in section(page, "summary")


def test_a_total_among_its_parts_is_not_counted_twice(service):
    parts = {
        name: [size + week % 7 for week in range(30)] for name, size in (("a", 10), ("b", 20), ("c", 45))
    }
    whole = np.sum(list(parts.values()), axis=0).tolist()
    service.upload("/observations", as_file(parts | {"nation": whole}), create=True, group="with-total")
    page = report(service, "with-total")
    assert f"nation reported {whole[-1]} cases" in text_of(section(page, "summary"))
    assert list(table_in(page, "places")) == ["nation", "c", "b", "a"]
    assert "This is not today's situation" in text_of(page)
    assert 'id="map"' not in page


def test_one_early_report_does_not_set_the_period_and_diseases_are_not_summed(service):
    group = unique("g")
    for weeks, disease in ((30, "mumps"), (30, "mumps"), (30, "measles"), (31, "measles")):
        service.new_series([7] * weeks, group=group, disease=disease)
    mixed, mumps = report(service, group), report(service, group, disease="mumps")
    assert "26 July to 1 August 2020" in section(mixed, "summary")
    assert "Total" not in table_in(mixed, "places")
    assert table_in(mumps, "places")["Total"]["Cases"] == "14"
    service.refused(422, "GET", "/report", group=group, disease="plague")


def test_a_group_that_is_served_in_blocks_is_reported_whole(service, monkeypatch):
    group = unique("g")
    cases = {f"{group}-{size}": [size] * 30 for size in range(10, 16)}
    service.upload("/observations", as_file(cases), create=True, group=group)
    for module in (blocks, serving):
        monkeypatch.setattr(module, "LARGEST_WHOLE", 3)
    table = table_in(report(service, group), "places")
    assert [figures(row["Cases"])[0] for row in table.values()] == [75, 15, 14, 13, 12, 11, 10]
    assert figures(table["Total"]["Next week (95% range)"])[0] == pytest.approx(75, abs=5)


def test_a_read_key_gets_no_report_or_map_of_unpublished_districts(service):
    series, reader = service.new_series(), service.with_scope("read")
    days = [str(date(2024, 1, 7) + timedelta(7 * week)) for week in range(30)]
    rows = [{"id": day, "date": day, "district": "Smallville"} for day in days]
    service.ok("POST", "/cases", {"series": series, "rows": rows, "by_district": True})
    group, place = f"{series}-districts", service.ok("GET", f"/series/{series}-smallville")["location"]
    service.ok("POST", "/locations", {"rows": [{"id": place, "shape": polygon(square(0, 0))}]})

    assert "smallville" in report(service, group).lower()
    for path, query in (
        ("/report", {"group": group}),
        (f"/maps/{group}", {}),
        (f"/maps/{group}/outlines", {}),
    ):
        assert service.get(path, params=query).status_code == 200
        reader.refused(404, "GET", path, **query)
    assert group not in reader.get("/maps").text
    assert "smallville" not in report(reader, series).lower()
    service.ok("POST", f"/series/{series}/publish")
    assert report(reader, group) == report(service, group)


@pytest.mark.parametrize(
    ("fields", "days", "cases"),
    [
        ({"frequency": "weekly"}, 7, [0] * 60),
        ({"frequency": "daily"}, 1, [3]),
        ({"frequency": "monthly", "measure": "rate"}, 31, [0.004, None, 0.002] * 8),
        ({"frequency": "yearly", "measure": "proportion"}, 366, [0.2, 0.3, 0.25, 0.4]),
    ],
)
def test_odd_groups_have_a_report_and_every_layer(service, fields, days, cases):
    group = unique("g")
    for counts in (cases, cases, []):
        series = service.new_series(group=group, **fields)
        if counts:
            service.post_cases(series, dated(counts, date(2020, 1, 5), days))
    page = report(service, group)
    assert f"Never reported: {series}." in text_of(section(page, "feeds"))
    assert not re.search(r"\b(None|nan|inf)\b", text_of(page))
    assert (
        sum(
            figures(row.get("Cases") or row["Reported"]) == [cases[-1]]
            for row in table_in(page, "places").values()
        )
        >= 2
    )
    for show, horizon in itertools.product(("rate", "trend", "intensity", "excess"), (0, 1)):
        rows = service.ok("GET", f"/maps/{group}", show=show, horizon=horizon)["rows"]
        assert [row["shade"] for row in rows if row["series"] == series] == [None]
