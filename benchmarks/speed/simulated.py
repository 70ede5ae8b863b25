"""Simulated surveillance data of any size."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

VARIABLES = ["temperature", "humidity", "precipitation", "pm25", "o3"]
_STEPS = {"daily": ("D", 365.25), "weekly": ("7D", 52.18), "monthly": ("MS", 12)}


def counties(group, series, periods, frequency="weekly", seed=1):
    """Counts (series, date, cases) and five readings (location, date, ...) that end in 2025."""
    random, (step, year) = np.random.default_rng(seed), _STEPS[frequency]
    dates = pd.date_range(end="2025-06-01", periods=periods, freq=step).strftime("%F")

    def drift(rows, memory):
        return lfilter([np.sqrt(1 - memory**2)], [1, -memory], random.normal(size=(rows, periods)))

    winter = np.cos(2 * np.pi * np.arange(periods) / year + random.normal(0, 0.3, (series, 1)))
    weather = {name: 40 + 8 * winter + 5 * drift(series, 0.5) for name in VARIABLES}
    risk = 0.9 * winter + 0.3 * drift(1, 0.9) + 0.2 * drift(series, 0.8) + 0.015 * (weather["pm25"] - 40)
    cases = random.poisson(np.exp(random.normal(3.5, 1.2, (series, 1)) + risk))
    names, days = np.repeat([f"{group}-{at:04d}" for at in range(series)], periods), np.tile(dates, series)
    readings = {name: values.ravel().round(1) for name, values in weather.items()}
    return (
        pd.DataFrame({"series": names, "date": days, "cases": cases.ravel()}),
        pd.DataFrame({"location": names, "date": days, **readings}),
    )


def as_csv(table, rows=900_000):
    """Files within the limit of one batch."""
    return [table[start : start + rows].to_csv(index=False).encode() for start in range(0, len(table), rows)]


def post(api, path, files, **options):
    for file in files:
        reply = api.post(
            path, content=file, params=options, headers={"Content-Type": "text/csv"}, timeout=900
        )
        assert reply.is_success, reply.text


def load(api, group, series, periods=520, frequency="weekly", with_readings=True):
    """Posts a group, and returns its first series' id."""
    cases, readings = counties(group, series, periods, frequency)
    post(api, "/observations", as_csv(cases), create=True, group=group)
    if with_readings:
        post(api, "/readings", as_csv(readings))
    return cases.series[0]
