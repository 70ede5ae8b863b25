"""Run by a Python that has statsforecast: reads histories as JSON, and writes AutoARIMA's quantiles."""

import json
import sys
import time

import numpy as np
from statsforecast.models import AutoARIMA

LEVELS = [98, 95, *range(90, 0, -10)]


def main():
    task, models, seconds, forecasts = json.load(sys.stdin), {}, 0, []
    AutoARIMA(season_length=12).fit(np.random.default_rng(0).normal(size=48))  # not timed: it warms up
    for history in task["histories"]:
        logs = np.log1p(history["cases"])
        if history["refit"]:
            started = time.process_time()
            models[history["series"]] = AutoARIMA(season_length=12).fit(logs)
            seconds += time.process_time() - started
        found = models[history["series"]].forward(logs, task["horizon"], level=LEVELS)
        columns = [*(f"lo-{level}" for level in LEVELS), "mean", *(f"hi-{level}" for level in LEVELS[::-1])]
        forecasts += np.expm1(np.column_stack([found[name] for name in columns]).clip(0)).round().tolist()
    json.dump({"seconds": seconds, "quantiles": forecasts}, sys.stdout)


if __name__ == "__main__":
    main()
