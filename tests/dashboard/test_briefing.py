"""From three files to a map and a report, and the overview's list. All data are simulated."""

from datetime import UTC, datetime, timedelta

import numpy as np
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.dashboard.browser import PHONE
from tests.reports import figures, table_in
from tests.service import dated, unique, wait_for
from tests.shapes import geojson, polygon, square

TOWNS = {
    "01": ("São Paulo", 900_000),
    "02": ("Campinas", 300_000),
    "03": ("Santos", 200_000),
    "04": ("Jaú", 100_000),
}
WEEKS = 70


def weeks_to_now(values):
    """They end with the last whole week."""
    today = datetime.now(UTC).date()
    return dated(values, today - timedelta(today.isoweekday() % 7 + 7 * len(values)))


def test_from_three_files_to_a_map_and_a_report(deployment, open_tab):
    api, random = deployment.serve(), np.random.default_rng(1)
    cases = {code: random.poisson(40, WEEKS).tolist() for code in TOWNS}
    counts = [f"{code},{row['date']},{row['cases']}" for code in TOWNS for row in weeks_to_now(cases[code])]
    weather = [
        f"{code},{row['date']},{row['cases']}"
        for code in TOWNS
        for row in weeks_to_now(random.normal(22, 3, WEEKS).round(1))
    ]
    shapes = geojson(
        *(
            ({"CD_MUN": int(code), "NM_MUN": name, "POP": people}, polygon(square(int(code) - 50, -23)))
            for code, (name, people) in TOWNS.items()
        )
    )
    tab = open_tab(api)
    page = tab.page

    def store(name, text):
        tab.choose_file(name, text)
        tab.press("Confirm and store")
        tab.shows("Stored")

    tab.follow("Upload a file")
    tab.follow("Counts of many series")
    store("dengue.csv", "\n".join(["municipality,week start,cases", *counts[:-1]]))  # Jaú is late
    tab.press("Train and see the forecast")
    tab.follow("Upload a GeoJSON file")
    tab.choose_file("towns.geojson", shapes)
    tab.shows("'1' was taken for the location '01'")
    tab.check()
    tab.press("Confirm and store")
    tab.press("Undo this upload")
    tab.shows("The upload was undone")
    assert api.ok("GET", "/maps")["rows"] == []
    store("towns.geojson", shapes)
    tab.follow("Readings")
    store("weather.csv", "\n".join(["municipality,date,temperature", *weather]))
    forecast = api.forecast("01")
    assert [*forecast["readings_used"], *(each["name"] for each in forecast["readings_ignored"])] == [
        "temperature"
    ]

    tab.follow("Overview")
    table = page.get_by_role("group", name="The map as a table")
    expect(table.get_by_role("link")).to_have_text(["Santos", "Campinas", "São Paulo", "Jaú"])
    expect(table.get_by_role("row", name="Jaú")).to_contain_text("Not reported")
    expect(page.locator(".map g [fill='url(#missing)']")).to_have_count(1)
    page.locator(".map g path").first.hover()
    expect(page.locator(".map-read-out")).not_to_be_empty()
    tab.check()

    page.get_by_label("When").select_option("2")
    tab.shows(", forecast")
    page.reload()
    tab.shows(", forecast")
    for key in ("Home", "ArrowDown"):
        page.locator(".map").press(key)
    second = api.ok("GET", "/maps/dengue", horizon=2)["rows"][1]
    expect(page.locator(".map-read-out")).to_have_text(f"{second['name']} {second['text']}")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_contain_text(second["name"])
    page.go_back()
    page.set_viewport_size(PHONE)
    page.get_by_label("Search").fill("sao paulo")
    expect(page.get_by_role("group", name="Series").get_by_role("link")).to_have_text(["São Paulo"])
    tab.check()

    report = tab.download("Download the report").decode()
    assert figures(table_in(report, "places")["Santos"]["Cases"]) == [cases["03"][-1]]
    assert all(url.startswith(str(api.base_url)) for url in tab.urls)
    (file := deployment.folder / "report.html").write_text(report)
    tab.urls.clear()
    page.goto(file.as_uri())
    expect(page.locator("#map g path")).to_have_count(4)
    assert tab.urls == [file.as_uri()]
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    results = Axe().run(page)
    assert not results.violations_count, results.generate_report()


def test_the_list_ranks_by_ratio_and_size_and_is_as_it_was_left(manual_api, open_tab):
    """With no training, only the counts open alerts."""
    api, group = manual_api, unique("g")
    cases = {f"{group}-{number:02}": [30] * 30 for number in range(55)}
    cases |= {f"{group}-small": [1] * 29 + [25], f"{group}-large": [500] * 29 + [1300]}
    rows = [f"{name},{row['date']},{row['cases']}\n" for name in cases for row in weeks_to_now(cases[name])]
    batch = api.upload("/observations", "series,date,cases\n" + "".join(rows), create=True, group=group)[
        "batch"
    ]
    [alert] = wait_for(lambda: api.ok("GET", "/alerts", series=f"{group}-large", notify=True)["rows"])
    api.ok("POST", f"/alerts/{alert['id']}/acknowledge")
    tab = open_tab(api)
    tab.go(f"?group={group}")
    page, names = tab.page, tab.main.locator("tbody a")
    expect(names.nth(0)).to_have_text(f"{group}-large")
    expect(names.nth(1)).to_have_text(f"{group}-small")
    expect(page.locator(".tile", has_text="Growing").locator("strong")).to_have_text(
        str(page.locator(".trend.rising").count() or "more than none")
    )

    page.get_by_label("Show", exact=True).select_option("unseen")
    expect(names).to_have_text([f"{group}-small"])
    page.get_by_label("Show", exact=True).select_option("")
    page.get_by_label("Order").select_option("name")
    tab.press("Show more")
    names.last.click()
    expect(page.get_by_role("heading", level=1)).to_contain_text(f"{group}-small")
    page.go_back()
    expect(names).to_have_count(57)
    expect(names.last).to_be_in_viewport()
    api.ok("DELETE", f"/batches/{batch}")


def test_a_map_of_stand_in_forecasts_says_so(services, open_tab):
    api = services("sqlite", auto_train="false")  # so that no model is trained
    tab = open_tab(api)
    series = api.new_series([10, 12] * 10)
    api.ok("POST", "/locations", {"rows": [{"id": series, "shape": polygon(square(0, 0))}]})
    tab.go(f"?group={series}&ahead=1")
    tab.shows("No model is active yet, so this is the pretrained forecast")
    tab.check()
    api.ok("DELETE", f"/series/{series}")
