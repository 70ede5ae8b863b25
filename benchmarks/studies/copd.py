"""Estimate weekly admissions from the same week's mean pollutants, holding out the newest quarter."""

import pandas as pd

from benchmarks.offline import load_suites
from benchmarks.studies import protocol

PUBLISHED_MAPE = {
    "cart": 0.1336,
    "lwlr": 0.1349,
    "lwlr_ensemble": 0.1334,
    "lwlr_mixed_kernel": 0.1338,
    "lwlr_tree": 0.1313,
    "lwlr_kmeans": 0.1208,
}


def by_week(days, pollutants):
    weeks = days.groupby(pd.to_datetime(days.date).dt.to_period("W-SAT").dt.start_time)
    table = weeks[pollutants].mean().assign(cases=weeks.cases.sum(min_count=7))
    return protocol.one_series(table.reset_index(), frequency="weekly")


def tables(arguments):
    (coyhaique,) = load_suites(arguments.yardstick, ["daily-coyhaique"])
    hong_kong = pd.read_csv(arguments.papers / "hongkong_respiratory_admissions_daily.csv")
    panels = {
        "Hong Kong": by_week(hong_kong, ["no2", "so2", "pm10", "o3"]),
        "Coyhaique": by_week(coyhaique.data[coyhaique.data.series == "copd-asthma-visits"], ["pm25", "pm10"]),
    }
    columns = {"published": pd.Series(PUBLISHED_MAPE)}
    for place, panel in panels.items():
        start = panel.origin - panel.length // 4 + 1
        observed, options = protocol.held_out(panel, start), protocol.as_published(panel.readings)
        published = {
            name: protocol.from_same_period_readings(name, options, panel, start) for name in PUBLISHED_MAPE
        }
        published["the training weeks' mean"] = protocol.training_mean(panel, start)
        defaults = {name: protocol.medians(name, {}, panel, start) for name in (*PUBLISHED_MAPE, "naive")}
        columns[f"{place}, as published"] = protocol.scored(observed, published, "mape")
        columns[f"{place}, defaults, a week ahead"] = protocol.scored(observed, defaults, "mape")
    yield "COPD protocol: MAPE", pd.concat(columns, axis=1)
