"""Scores nowcasts on the yardstick's suites that have revisions, with no server.

python -m benchmarks.nowcasts YARDSTICK_FOLDER [--forecasts]

Scores are on logs / on counts. `--forecasts` adds what the nowcast does for `auto`.
"""

import argparse
import importlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.offline import load_suites, panel_of, related_panels
from casecast.domain.quantiles import LEVEL_NAMES, LEVELS
from casecast.domain.recipes import Recipe
from casecast.forecasting.fitting import fit
from casecast.surveillance.nowcast import nowcast_of

SCORES = ["log_wis", "wis"]


def table_of(quantiles, panel, origin, first_horizon):
    horizons = first_horizon + np.arange(quantiles.shape[1])
    tasks = pd.MultiIndex.from_product([panel.ids, [origin], horizons], names=["series", "origin", "horizon"])
    return pd.DataFrame(quantiles.reshape(len(tasks), -1), tasks, LEVEL_NAMES).reset_index()


def as_reported(panel):
    return replace(panel, reports=None)


def nowcasts(panels, weeks, view=replace):
    """A week that has no nowcast counts as certain at its reported value."""
    for origin, panel in panels.items():
        nowcast = nowcast_of(view(panel))
        quantiles = nowcast.quantiles if nowcast else panel.cases[..., None].repeat(len(LEVELS), axis=-1)
        yield table_of(quantiles[:, -weeks:], panel, origin, 1 - weeks)


def losses(suite, tables):
    return importlib.import_module("nowcasts").losses(suite, pd.concat(tables).dropna())


def over(own, other):
    return " / ".join(f"{ratio:.3f}" for ratio in own[SCORES].mean() / other[SCORES].mean())


def beside_entries(suite, panels):
    own = losses(suite, nowcasts(panels, 4))
    entries = pd.read_csv(suite.folder / "peers.csv", parse_dates=["origin"]).query("horizon <= 0")
    half = len(suite.origins) // 2
    parts = {"first half": suite.origins[:half], "second half": suite.origins[half:], "all": suite.origins}
    for part, origins in parts.items():
        print(f"{suite.name}, {part}: 95% coverage {own.query('origin in @origins').cover_95.mean():.3f}")
        for name, theirs in entries[entries.origin.isin(origins)].set_index(own.index.names).groupby("peer"):
            print(f"  over {name} {over(own.loc[theirs.index], theirs)}")


def beside_reports(suite, panels):
    own, plain = (losses(suite, nowcasts(panels, 3, view)) for view in (replace, as_reported))
    by_age = own.cover_95.groupby("horizon").mean().round(3).tolist()[::-1]
    print(f"{suite.name}: 95% coverage {own.cover_95.mean():.3f}, by age {by_age}")
    print(f"  over the reported counts {over(own, plain)}")


def forecasts(suite, panels):
    related, tables = related_panels(suite), {replace: [], as_reported: []}
    for number, (origin, panel) in enumerate(panels.items()):
        if number % suite.spec["retrain_every"] == 0:
            fitted = fit(Recipe("auto", suite.horizon), panel, related)
        for view, found in tables.items():
            found.append(table_of(fitted.predict(view(panel)), panel, origin, 1))
    own, plain = (suite.losses(pd.concat(found)) for found in tables.values())
    print(f"  forecasts, over those from the reported counts {over(own, plain)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("yardstick", type=Path)
    parser.add_argument("--forecasts", action="store_true")
    arguments = parser.parse_args()
    for suite in load_suites(arguments.yardstick, ["late/sari-germany", "flu-us-2023", "flu-us-2024"]):
        panels = {origin: panel_of(suite.known(origin), suite.spec) for origin in suite.origins}
        (beside_entries if (suite.folder / "peers.csv").exists() else beside_reports)(suite, panels)
        if arguments.forecasts:
            forecasts(suite, panels)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
