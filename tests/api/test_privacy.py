"""What a read key can learn from a case list. All cases are invented."""

import itertools
import re
from datetime import date, timedelta

from tests.service import unique, wait_for, warning_codes

TIME_OF_DAY = re.compile(r"\d{4}-\d\d-\d\d[T ](?!00:00:00)\d\d:\d\d")
SPAN = {"from": "2023-01-01", "through": "2023-12-30"}


def post(api, series, rows):
    return api.ok("POST", "/cases", {"series": series, "rows": rows, "by_district": True, **SPAN})


def one_case(district, case_id="lone"):
    return {"id": case_id, "date": "2023-12-27", "reported": "2024-01-02T09:41:27Z", "district": district}


def every_get(api, names):
    """Each GET route's URL and query, with each value that its parameters may have."""
    for template, methods in api.get("/openapi.json").json()["paths"].items():
        if "get" not in methods or methods["get"].get("security") != [{"key": ["read"]}]:
            continue
        parameters = methods["get"].get("parameters", [])
        needed = [each["name"] for each in parameters if each["required"]]
        optional = [each["name"] for each in parameters if not each["required"] and each["name"] in names]
        for extra in [[], *([name] for name in optional)]:
            for values in itertools.product(*(names.get(name, ["x"]) for name in needed + extra)):
                given = dict(zip(needed + extra, values, strict=True))
                query = {name: value for name, value in given.items() if f"{{{name}}}" not in template}
                yield template.format(**given), query


def test_no_route_gives_a_read_key_a_district_or_a_time_of_report(api):
    series, reader = api.new_series(), api.with_scope("read")
    rows = [
        {"id": f"{day}.{n}", "date": str(date(2023, 1, 1) + timedelta(day)), "district": "Bigtown"}
        for day in range(0, 364, 7)
        for n in range(6)
    ]
    post(api, series, [*(row | {"reported": row["date"]} for row in rows), one_case("Smallville")])
    districts, lone = f"{series}-districts", f"{series}-smallville"
    for name in (series, lone):
        api.ok("POST", "/alert-rules", {"name": unique(), "kind": "count", "value": 0.5, "series": name})
    for whom in ({"group": districts}, {"label": {"district": "Smallville"}}):
        api.ok("POST", "/alert-rules", {"name": unique(), "kind": "count", "value": 900, **whom})
    jobs = [
        api.ok("POST", path, {"group": group, **recipe})
        for group in (series, districts)
        for path, recipe in (("/train", {"forecaster": "naive"}), ("/backtests", {"forecasters": ["naive"]}))
    ]
    assert {api.finished(job)["status"] for job in jobs} == {"succeeded"}
    for name in (series, lone):
        wait_for(lambda name=name: api.ok("GET", "/alerts", series=name)["rows"])
        wait_for(lambda name=name: api.forecast(name) and api.ok("GET", f"/series/{name}/forecasts")["rows"])

    wait_for(lambda: api.ok("GET", "/alerts", series=series, rule="quiet_feed")["rows"])

    def ids(path):
        return [api.ok("GET", path, group=group)["rows"][0]["id"] for group in (series, districts)]

    names = {
        **dict.fromkeys(("series", "series_id"), (series, lone)),
        **dict.fromkeys(("model", "model_id"), ids("/models")),
        "group": [series, districts],
        "job_id": ids("/jobs"),
        "backtest_id": ids("/backtests"),
        "alert_id": ids("/alerts"),
        "name": [rule["name"] for rule in api.ok("GET", "/alert-rules")["rows"] if rule["series"] == lone],
        "as_of": ["2024-01-02T09:41:28Z"],
        "format": ["csv"],
    }
    shown_to_admin, answered = set(), 0
    for path, query in every_get(api, names):
        full = api.get(path, params=query)  # first, so that it is in every cache
        reply = reader.get(path, params=query)
        assert reply.status_code < 500, (path, query)
        if "smallville" in full.text.lower():
            shown_to_admin.add(path)
        assert districts in f"{path}{query}" or districts not in reply.text, (path, query)
        if lone in f"{path}{query}" and reply.status_code != 200:
            continue  # the refusal repeats the name that it was asked for
        assert not re.search("smallville|bigtown", reply.text.lower()), (path, query)
        if reply.status_code == 200:
            answered += 1
            is_json = "json" in reply.headers["content-type"]
            parts = reply.json().get("rows", [reply.json()]) if is_json else []
            if lone in f"{path}{query}":
                assert parts == [], (path, query)
            about = [part for part in parts if series in f"{path}{query}{part}"]
            assert not TIME_OF_DAY.search(str(about)), (path, query)
            assert "2024-01-02" not in str(about), (path, query)
    assert len(shown_to_admin) >= 9
    assert answered >= 30

    assert reader.cases(series) == api.cases(series)
    assert reader.forecast(series)["points"]
    reader.refused(403, "GET", f"/series/{series}/observations", as_of="2024-01-02")
    reader.refused(403, "GET", f"/models/{names['model'][0]}/diagnostics")
    reader.refused(404, "GET", f"/backtests/{names['backtest_id'][0]}/predictions")
    reader.refused(404, "POST", "/forecast", {"series": lone})
    assert districts not in reader.get("/metrics").text

    api.ok("DELETE", f"/series/{series}")
    assert not {lone, f"{series}-bigtown"} & api.series_ids()
    assert api.ok("GET", "/models", group=districts)["rows"] == []


def test_an_admin_publishes_the_districts_that_there_are_and_all_together(api):
    series, reader = api.new_series(), api.with_scope("read")
    batch = post(api, series, [one_case("East"), *(one_case("West", n) for n in range(4))])["batch"]
    east = f"{series}-east"
    api.ok("PUT", f"/series/{east}", {"group": unique()})
    assert series in api.refused(409, "POST", f"/series/{east}/publish")["detail"]
    reader.refused(404, "GET", f"/series/{east}")

    assert api.ok("POST", f"/series/{series}/publish")["published"]
    assert sum(reader.cases(east, as_of="2024-01-03")) == 1
    assert reader.ok("GET", "/batches", limit=1)["rows"][0]["id"] == batch

    added = post(api, series, [one_case("12 High Street", "third")])
    assert "districts_withheld" in warning_codes(added)
    assert {name for name in reader.series_ids() if series in name} == {series}
    assert api.ok("DELETE", f"/batches/{added['batch']}")["removed_series"] == [f"{series}-12-high-street"]
    assert sum(reader.cases(east)) == 1

    api.ok("POST", f"/series/{series}/unpublish")
    reader.refused(404, "GET", f"/series/{east}")


def test_a_list_of_under_five_cases_is_hidden_whole_and_so_is_a_total_that_would_give_it_away(api):
    group, total, reader = unique(), unique(), api.with_scope("read")
    series = api.new_series(group=group)
    api.ok("PUT", f"/series/{total}", {"frequency": "weekly", "sum_of": [series, api.new_series([7, 8])]})

    def is_seen():
        return [name in reader.series_ids() for name in (series, total)]

    assert "group_withheld" in warning_codes(post(api, series, [one_case("East", n) for n in range(4)]))
    assert is_seen() == [False, False]
    fifth = post(api, series, [one_case("East")])
    assert ("group_withheld" in warning_codes(fifth), is_seen()) == (False, [True, True])
    api.ok("DELETE", f"/batches/{fifth['batch']}")
    reader.refused(404, "GET", f"/series/{series}/observations")
    api.ok("POST", f"/series/{series}/publish")
    assert sum(reader.cases(series)) == 4
    api.ok("DELETE", f"/series/{total}")


def test_a_model_or_backtest_that_learns_from_a_hidden_group_does_not_name_it(sqlite_api):
    api, reader = sqlite_api, sqlite_api.with_scope("read")
    source, shown, series = api.new_series(), api.new_series([5, 6] * 9), api.new_series([7, 8] * 9)
    post(api, source, [one_case("East")])
    related = {"learn_from": [f"{source}-districts", shown]}
    model = api.train(series, forecaster="naive", activate="never", **related)["model"]
    backtest = api.ok("POST", "/backtests", {"group": series, "forecasters": ["naive"], **related})
    for path in (f"/models/{model['id']}", f"/backtests/{backtest['id']}"):
        assert [source in key.get(path).text for key in (api, reader)] == [True, False]
        assert shown in reader.get(path).text
