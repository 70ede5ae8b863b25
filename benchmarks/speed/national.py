"""Every US county beside a tenth of them: ten years of weeks and five readings, simulated."""

from benchmarks.harness import deployed, peak_memory, seconds
from benchmarks.speed.simulated import as_csv, counties, post


def run(database, peers):
    small, large = (_timed(database, series) for series in (314, 3143))
    print(f"  Ten times the counties take {large / small:.1f} times as long")


def _timed(database, series):
    cases, readings = map(as_csv, counties("county", series, 520))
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
        api.post_cases("county-0000", [{"date": "2025-06-08", "cases": 40}])
        again = seconds(lambda: api.forecast("county-0000"))
    steps = ", ".join(f"{name} {taken:.1f} s" for name, taken in times.items())
    memory = f"largest process {peaks['largest']:.0f} MB, all {peaks['all']:.0f} MB"
    print(
        f"  {series:,} counties: {steps}; {memory}; first forecast after a new count {again:.2f} s",
        flush=True,
    )
    return sum(times.values())
