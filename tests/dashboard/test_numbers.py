"""Rounding must not change what a number says."""

import re

from playwright.sync_api import expect

from tests.service import unique, wait_for

WORDED = [
    ("percent", 0, "0%"),
    ("percent", 0.004, "<1%"),
    ("percent", 0.5, "50%"),
    ("percent", 0.996, ">99%"),
    ("percent", 1, "100%"),
    ("percent", 2.5, "250%"),
    ("chancePercent", 0, "<1%"),
    ("chancePercent", 1, ">99%"),
    ("againstNaive", 0.002, ">99% less error"),
    ("fixed", -0.001, "0.00"),
    ("fixed", -0.256, "-0.26"),
]


def test_nearly_all_is_not_all_and_nearly_none_is_not_none(sqlite_api, open_tab):
    shown = open_tab(sqlite_api).page.evaluate(
        """async calls => {
            const words = await import("./dashboard/words.js");
            return calls.map(([name, value]) => [name, value, words[name](value)]);
        }""",
        WORDED,
    )
    assert list(map(tuple, shown)) == WORDED


def test_a_rate_just_over_its_threshold_is_shown_to_be_over(sqlite_api, open_tab):
    api, rule, tab = sqlite_api, unique("rule"), open_tab(sqlite_api)
    series = api.new_series([90] * 20 + [100.4], measure="rate")
    api.ok("POST", "/alert-rules", {"name": rule, "kind": "count", "value": 100.25, "series": series})
    wait_for(lambda: api.ok("GET", "/alerts", series=series, rule=rule)["rows"])
    tab.go(f"series?id={series}")
    tab.shows("A rate of 100.4 in the week of 24 May 2020, over the threshold of 100.25.")
    tab.go("alerts?tab=rules")
    expect(tab.page.get_by_role("row", name=rule)).to_contain_text("More than 100.25")
    api.ok("DELETE", f"/alert-rules/{rule}")


def test_a_proportion_is_not_called_a_rate(sqlite_api, open_tab):
    api, tab = sqlite_api, open_tab(sqlite_api)
    series = api.new_series([0.1, 0.11] * 20 + [0.6], measure="proportion")
    wait_for(lambda: api.ok("GET", "/alerts", series=series, basis="observed", notify=True)["rows"])
    tab.go(f"series?id={series}")
    tab.shows("A proportion of 0.6 in the week of 11 October 2020, over the threshold")
    tab.shows("Proportion per week")
    expect(tab.main).not_to_contain_text(re.compile(r"Rate per|\b[Aa] rate\b"))


def test_no_forecaster_is_best_in_a_tie(sqlite_api, open_tab):
    api, tab = sqlite_api, open_tab(sqlite_api)
    series = api.new_series([0] * 130, measure="rate")
    job = api.finished(api.ok("POST", "/backtests", {"group": series, "forecasters": ["seasonal_naive"]}))
    assert {score["relative_wis"] for score in api.ok("GET", f"/backtests/{job['id']}")["scores"]} == {1}
    tab.go(f"models?group={series}&tab=compare")
    tab.shows("Lower scores are better")
    expect(tab.main).not_to_contain_text("Best here")


def test_a_threshold_for_one_period_is_not_drawn_over_the_history(sqlite_api, open_tab):
    api, rule, tab = sqlite_api, unique("rule"), open_tab(sqlite_api)
    series = api.new_series([40, 60] * 110)
    api.ok("POST", "/alert-rules", {"name": rule, "kind": "seasonal", "series": series, "horizons": [1]})
    tab.go(f"series?id={series}")
    tab.page.get_by_role("combobox", name="Threshold").select_option(rule)
    chart = tab.page.locator(".canvas")
    line = chart.locator("path[stroke-dasharray='7 4']")
    assert line.evaluate("path => path.getTotalLength()") < chart.bounding_box()["width"] / 20
    api.ok("DELETE", f"/alert-rules/{rule}")


def test_a_time_on_the_minute_is_not_shown_a_minute_early(sqlite_api, open_tab):
    clocks = [f"{hour:02}:{minute:02}" for hour in range(24) for minute in range(60)]
    shown = open_tab(sqlite_api, timezone_id="Asia/Kathmandu").page.evaluate(
        "async times => times.map((await import('./dashboard/dates.js')).momentName)",
        [f"2027-01-02T{clock}:00Z" for clock in clocks],
    )
    assert shown == [f"2 Jan 2027, {clock} UTC" for clock in clocks]
