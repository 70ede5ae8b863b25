"""Posts simulated CSV files of 100,000 and 1,000,000 rows while asking for forecasts. For Linux.

python -m benchmarks.large_file [observations|readings|cases] [--database-url URL]

Each size gets a new server. The forecasts are timed from the client, and no two of their URLs are alike,
so that none is answered from the cache of replies.
"""

import argparse
import itertools
import re
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from tests.service import Api, Deployment, unique

PERIODS = 1000


def simulated(kind, rows, api):
    """The file, and the options to post it with."""
    random, prefix = np.random.default_rng(0), unique()
    days = pd.date_range("2005-01-02", periods=PERIODS + 1, freq="7D")
    weeks = np.tile(days[:-1].strftime("%d/%m/%Y"), rows // PERIODS)
    places = np.repeat([f"{prefix}-{number}" for number in range(rows // PERIODS)], PERIODS)
    if kind == "observations":
        columns, options = (
            {"series": places, "cases": random.poisson(100, rows)},
            {"create": True, "group": prefix},
        )
    elif kind == "readings":
        columns, options = {"location": places, "temperature": random.normal(15, 8, rows).round(2)}, {}
    else:
        columns = {
            "id": np.arange(rows),
            "sex": random.choice(["F", "M"], rows),
            "age": random.integers(0, 90, rows),
        }
        columns |= {"reported": np.tile(days[1:].strftime("%d/%m/%Y"), rows // PERIODS)}
        columns |= {"district": random.choice(list("ABCDEFGHIJ"), rows)}
        options = {"series": api.new_series(), "by_district": True}
    return pd.DataFrame({"date": weeks, **columns}).to_csv(index=False).encode(), options


def measure(api, kind, rows):
    series = api.new_series([100 + week % 7 for week in range(60)])
    api.forecast(series)
    data, options = simulated(kind, rows, api)
    server, waits = psutil.Process(api.process.pid), []
    started, used = time.perf_counter(), sum(server.cpu_times()[:2])

    def upload():
        return Api(api.base_url).upload(f"/{kind}", data, **options), time.perf_counter() - started

    with ThreadPoolExecutor(1) as pool:
        posting = pool.submit(upload)
        for level in itertools.takewhile(lambda _: not posting.done(), itertools.count()):
            asked = time.perf_counter()
            api.forecast(series, levels=("50", "80", "95")[level % 3], horizon="0" * (level // 3) + "4")
            waits.append(time.perf_counter() - asked)
            time.sleep(0.1)
    reply, seconds = posting.result()
    assert reply["inserted"] == rows, reply
    peak = int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{server.pid}/status").read_text())[1]) * 1024
    return {
        "rows": rows,
        "file MB": len(data) / 1e6,
        "seconds": seconds,
        "processor seconds": sum(server.cpu_times()[:2]) - used,
        "peak MB": peak / 1e6,
        "forecasts": len(waits),
        "median ms": 1000 * np.median(waits),
        "slowest ms": 1000 * max(waits),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "kind", nargs="?", default="observations", choices=["observations", "readings", "cases"]
    )
    parser.add_argument("--database-url", help="an empty database; by default, a new SQLite file")
    arguments, results = parser.parse_args(), []
    for rows in (100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as scratch:
            deployment = Deployment(
                Path(scratch), arguments.database_url or f"sqlite:///{scratch}/casecast.db"
            )
            try:
                results.append(measure(deployment.serve("--no-worker"), arguments.kind, rows))
            finally:
                deployment.stop()
    print(pd.DataFrame(results).round(1).to_string(index=False))
    for clock in ("seconds", "processor seconds"):
        print(f"Ten times the rows took {results[1][clock] / results[0][clock]:.1f} times the {clock}.")


if __name__ == "__main__":
    main()
