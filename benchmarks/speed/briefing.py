"""The overview with its map beside an earlier one with none, and a report beside its forecasts."""

import json
import shutil
import time
from contextlib import ExitStack, suppress
from functools import partial
from itertools import count

import numpy as np
import pandas as pd
import psutil
import shapely
from playwright.sync_api import sync_playwright

from benchmarks.harness import commands, deployed, seconds
from benchmarks.speed.simulated import as_csv, counties, post
from tests.dashboard.browser import QUIET_FLAGS
from tests.service import ADMIN_KEY

_REPEATS = 5
_WAIT = """selector => new Promise(found => {
    const look = () => (document.querySelector(selector) ? found() : setTimeout(look, 10));
    look();
})"""


def run(database, peers):
    for size in (52, 3143):
        with ExitStack() as stack:
            chromium = stack.enter_context(sync_playwright()).chromium
            page = chromium.launch(executable_path=shutil.which("chromium"), args=QUIET_FLAGS).new_page()
            apis = {
                name: stack.enter_context(deployed(database, command=command)).serve("--no-worker")
                for name, command in commands(peers).items()
            }
            timings = pd.concat(dict(_timings(apis, page, size)))
        print(f"{size} series, ms\n{timings.round().to_string()}", flush=True)


def _timings(apis, page, size):
    now, (cases, _), turns, spots = apis["now"], counties("s", size, 156), count(1), count(250, 9)

    def send(table):
        for api in apis.values():
            post(api, "/observations", as_csv(table), create=True, group="s")

    def new_counts():
        newest = cases[cases.date == cases.date.max()]
        page.goto("about:blank")
        send(newest.assign(cases=newest.cases + next(turns)))

    def new_shape():
        """After this, the service can use neither the counts nor the outlines that it has kept."""
        new_counts()
        shape = shapely.box(-100, 40, -99.9, 40.1 + next(turns) / 1000).__geo_interface__
        now.ok("POST", "/locations", {"rows": [{"id": cases.series[0], "shape": shape}]})

    def overview(api):
        page.goto(f"{api.base_url}/#key={ADMIN_KEY}")
        for selector in [".sparkline", *[".map g path[fill]"] * (api is now)]:
            page.evaluate(_WAIT, selector)
        _painted(page)

    def point():
        page.mouse.move(next(spots), 550)
        _painted(page)

    def get(path, **query):
        return lambda: now.get(path, params={"group": "s", **query}).raise_for_status()

    overviews = {name: partial(overview, api) for name, api in apis.items()}
    send(cases)
    now.upload("/locations", _geojson(size))
    yield "overview", _medians(overviews, new_counts)
    yield "overview, with nothing kept", _medians(overviews, new_shape)
    overview(now)
    yield "pointing at another place", _medians({"now": point}, lambda: None)
    yield (
        "GET",
        _medians({"/forecasts": get("/forecasts", limit=10_000), "/report": get("/report")}, new_counts),
    )
    send(_first_reports(cases))
    yield "overview, with late reports", _medians(overviews, new_counts)


def _first_reports(cases):
    """The last half year as it came in: 70% of each week's cases at first, and the rest a week later."""
    recent = cases[cases.date > "2024-12-01"]
    starts = pd.to_datetime(recent.date)
    return pd.concat(
        recent.assign(cases=(share * recent.cases).astype(int), reported=starts + pd.Timedelta(days=days))
        for days, share in ((8, 0.7), (15, 1))
    )


def _medians(works, before):
    """Milliseconds by the clock, and of the services' and the browser's processor time, after a warm-up.

    The works take turns, so that other load on the machine falls on them alike.
    """
    runs = {name: [] for name in works}
    for _ in range(_REPEATS + 1):
        for name, work in works.items():
            before()
            started = _settled_processor_seconds()
            runs[name].append((seconds(work), _processor_seconds() - started))
    medians = {name: 1000 * np.median(times[1:], axis=0) for name, times in runs.items()}
    return pd.DataFrame(medians, ["wall", "processor"]).T


def _settled_processor_seconds():
    """Waits for work in the background, such as archiving the last run's forecasts."""
    earlier = -1
    while (now := _processor_seconds()) - earlier > 0.03:
        earlier = now
        time.sleep(0.3)
    return now


def _processor_seconds():
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def _painted(page):
    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")


def _geojson(size):
    """Invented places with winding borders, and about 500,000 points between them."""
    random, land = np.random.default_rng(1), shapely.box(-120, 28, -70, 48)
    seeds = shapely.multipoints(random.uniform([-120, 28], [-70, 48], (size, 2)))
    cells = shapely.intersection(shapely.get_parts(shapely.voronoi_polygons(seeds)), land)
    cells = shapely.segmentize(cells, shapely.length(cells).sum() / 500_000)
    cells = shapely.transform(cells, lambda points: (points + 0.04 * np.sin(12 * points[:, ::-1])).round(5))
    features = [
        {
            "type": "Feature",
            "properties": {"id": f"s-{at:04d}", "population": 500_000},
            "geometry": cell.__geo_interface__,
        }
        for at, cell in enumerate(cells)
    ]
    return json.dumps({"type": "FeatureCollection", "features": features})
