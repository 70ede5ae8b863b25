"""More cases than expected, on each page that says so."""

import re

from playwright.sync_api import expect

from tests.dashboard.browser import PHONE
from tests.service import unique, wait_for

QUIET = [10] * 30  # the last week starts on 26 July 2020
SO_FAR = {"date": "2020-08-02", "cases": 90, "reported": "2020-08-04"}


def test_the_chart_shows_what_was_expected_with_or_without_a_forecast(sqlite_api, open_tab):
    api, tab = sqlite_api, open_tab(sqlite_api, viewport=PHONE)
    series = api.new_series(QUIET, population=200_000)
    api.post_cases(series, [SO_FAR])
    newest = api.ok("GET", f"/series/{series}/signals")["rows"][-1]
    band = f"{newest['expected'] / 2:.3g} to {newest['upper'] / 2:.3g}"
    tab.page.clock.install()
    tab.go(f"series?id={series}")
    tab.shows("90 cases so far in the week of 2 August 2020. About 10 expected, so 80 extra cases.")
    tab.page.get_by_label("Per 100,000", exact=True).check()
    tab.urls.clear()
    tab.page.reload()
    tab.shows(
        "A rate of 45 per 100,000 so far in the week of 2 August 2020. "
        "About 5 per 100,000 expected, so 40 higher."
    )
    expect(tab.main.locator(".tile").first).to_contain_text("5 per 100,000")
    expect(tab.main).not_to_contain_text(re.compile(r"\d cases"))
    tab.page.get_by_text("Show as a table").click()
    expect(tab.page.locator("figure").get_by_role("row", name="2 Aug 2020")).to_contain_text(band)
    tab.check()

    tab.page.get_by_label("All", exact=True).check()
    expect(tab.page.locator("figure")).to_contain_text("5 Jan 2020")
    asked = [url.partition("/signals?")[2] for url in tab.urls if "/signals?" in url]
    assert asked == ["from=2020-01-26&limit=10000", "limit=10000"]

    api.post_cases(series, [SO_FAR | {"cases": 96, "reported": "2020-08-05"}])
    tab.page.clock.fast_forward(30_000)
    expect(tab.page.locator("figure").get_by_role("row", name="2 Aug 2020")).to_contain_text(
        "48"
    )  # still open

    tab.page.route("**/forecast?*", lambda route: route.fulfill(status=422, json={"detail": "Too short."}))
    tab.page.reload()
    tab.shows("There is no forecast")
    tab.take_refusal(422)
    tab.page.locator(".canvas").press("End")
    expect(tab.page.locator(".read-out")).to_have_text(
        f"Week of 2 Aug 2020Incomplete so far48More than expected48Expected, up to its limit{band}"
    )


def test_the_alerts_page_and_the_overview_put_the_same_series_first(sqlite_api, open_tab):
    api, group, tab = sqlite_api, unique("g"), open_tab(sqlite_api)
    small = api.new_series([*QUIET, 60], group=group)
    large = api.new_series([700, 1300, 1000] * 10 + [3500], group=group)

    def outbreaks():
        return api.ok("GET", "/alerts", group=group, rule="seasonal", basis="observed", sort="severity")[
            "rows"
        ]

    first, second = wait_for(lambda: len(found := outbreaks()) == 2 and found)
    assert (first["series"], first["severity"]["score"] < second["severity"]["score"]) == (large, True)
    tab.go(f"?group={group}")
    expect(tab.main.locator("tbody a")).to_have_text([large, small])
    tab.go(f"alerts?search={group}")
    expect(tab.main.locator("tbody th a").first).to_have_text(large)


def test_alerts_are_ranked_by_severity_and_say_it_in_words(sqlite_api, open_tab):
    api, group, tab = sqlite_api, unique("g"), open_tab(sqlite_api, viewport=PHONE)
    mild, severe = sorted(api.new_series(QUIET, group=group) for _ in range(2))
    api.post_cases(mild, [{"date": "2020-08-02", "cases": 40}])
    api.post_cases(severe, [SO_FAR])
    wait_for(lambda: len(api.ok("GET", "/alerts", group=group, rule="seasonal", notify=True)["rows"]) == 2)
    tab.go(f"?group={group}")
    expect(tab.main.locator("tbody a")).to_have_text([severe, mild])
    expect(tab.page.get_by_role("row", name=severe)).to_contain_text("90 so far")

    tab.go("alerts")
    tab.page.get_by_label("Search").fill(group)
    expect(tab.page.get_by_role("row").filter(has_text="More cases than expected")).to_contain_text(
        [re.compile(f"{severe}.*90 cases so far.*About 10 expected, so 80 extra cases"), mild]
    )
    tab.check()

    api.post_cases(mild, [{"date": "2020-08-09", "cases": 2}])
    wait_for(lambda: api.ok("GET", "/alerts", series=mild, rule="seasonal", basis="subsiding")["rows"])
    tab.go(f"series?id={mild}")
    expect(tab.page.get_by_role("row", name=f"Acknowledge {mild}, Seasonal limit")).to_contain_text(
        re.compile("Subsiding.*not over the threshold.*2 cases.*no extra cases")
    )
    expect(tab.main).not_to_contain_text("More cases than expected")
