"""Every US county beside a tenth of them: ten years of weeks and five readings, simulated."""

import time

from benchmarks.harness import deployed, peak_memory, seconds
from benchmarks.speed.simulated import as_csv, counties, post


def run(database, peers):
    small, large = (_timed(database, series) for series in (314, 3143))
    print(f"  Ten times the counties take {large / small:.1f} times as long")


def _timed(database, series):
    cases, readings = counties("county", series, 520)
    [next_week] = as_csv(readings.drop_duplicates("location").assign(date="2025-06-08"))
    cases, readings = as_csv(cases), as_csv(readings)
    with deployed(database) as deployment, peak_memory(deployment) as peaks:
        api = deployment.serve()

        def forecast_all():
            assert len(api.ok("GET", "/forecasts", group="all", limit=10_000)["rows"]) == series

        times = {
            "counts": seconds(lambda: post(api, "/observations", cases, create=True, group="all")),
            "readings": seconds(lambda: post(api, "/readings", readings)),
            "train": seconds(lambda: api.train("all")),
            "forecast all": seconds(forecast_all),
        }
        time.sleep(series / 200)
        # The worst case: a wild count takes a second `predict`, and leaves a gap in every other series.
        api.post_cases("county-0000", [{"date": "2025-06-08", "cases": 40}])
        later = {"after a count": seconds(lambda: api.forecast("county-0000"))}
        time.sleep(series / 200)  # for the archive and the alerts to follow
        supposed = {"series": "county-0000", "readings": [{"date": "2025-06-15", "pm25": 55}]}
        later["what-if"] = seconds(lambda: api.ok("POST", "/forecast", supposed))
        post(api, "/readings", [next_week], frequency="weekly")
        later["after every county's readings"] = seconds(lambda: api.forecast("county-0000"))
    steps = ", ".join(f"{name} {taken:.1f} s" for name, taken in times.items())
    memory = f"largest process {peaks['largest']:.0f} MB, all {peaks['all']:.0f} MB"
    print(f"  {series:,} counties: {steps}; {memory}")
    print(
        "    one forecast:", ", ".join(f"{name} {taken:.2f} s" for name, taken in later.items()), flush=True
    )
    return sum(times.values())
