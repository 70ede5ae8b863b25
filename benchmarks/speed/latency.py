"""Forecasts that nothing has cached, beside the model's own `predict`."""

import itertools
import time
from dataclasses import replace

from benchmarks.harness import deployed, median_ms
from benchmarks.speed.in_memory import model_and_panel
from benchmarks.speed.simulated import counties, load


def run(database, peers):
    with deployed(database) as deployment:
        api = deployment.serve()
        for size in (1, 52):
            _uncached(deployment, api, size)
        history = counties("inline", 1, 520)[0][["date", "cases"]].to_dict("records")
        fit = median_ms(lambda: api.ok("POST", "/forecast", {"frequency": "weekly", "history": history}), 5)
        print(f"  POST /forecast with ten years of weeks, fit included: {fit:.0f} ms")


def _uncached(deployment, api, size):
    group, values = f"of-{size}", itertools.count(40)
    series = load(api, group, size)
    api.train(group)

    def write():
        time.sleep(0.5)  # the last forecast has been archived
        api.post_cases(series, [{"date": "2025-06-01", "cases": next(values)}])

    def what_if():
        api.ok(
            "POST",
            "/forecast",
            {"series": series, "readings": [{"date": "2025-06-08", "pm25": next(values)}]},
        )

    times = {"first after a write": median_ms(lambda: api.forecast(series), before=write)}
    time.sleep(3)
    times["what-if"] = median_ms(what_if)
    model, panel = model_and_panel(deployment, group)
    own = median_ms(lambda: model.fitted.predict(replace(panel)))
    figures = "; ".join(f"{name} {ms:.1f} ms ({ms / own:.1f} times)" for name, ms in times.items())
    print(f"  {size} weekly series with five readings: predict {own:.1f} ms; {figures}", flush=True)
