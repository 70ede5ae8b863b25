"""Scores the default alerts on the yardstick's suites with no server, by the yardstick's own code.

python -m benchmarks.alerts YARDSTICK_FOLDER [SUITE...]
"""

import argparse
import importlib
import time
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from app.domain.alert_rules import DEFAULT_RULES
from app.domain.recipes import Recipe
from app.forecasting.alerts import AlertModel
from app.forecasting.backtest import rolling_folds, run_backtest
from app.forecasting.fitting import fit
from benchmarks.offline import load_suites, panel_of, related_panels

SOURCES = ("served", "forecast", "svm", "logistic")


def alerts_at(assessments, row, step):
    return [
        {
            "name": own.rule.name,
            "probability": own.probability[row, step],
            "sources": {name: chances[row, step] for name, chances in own.sources.items()},
        }
        for own in assessments
    ]


def assess_suite(suite):
    """The alerts of every point of the suite, and the mean processor time of the alert model's fit."""
    recipe, related, points, seconds = Recipe("auto", suite.horizon), related_panels(suite), [], []
    for number, origin in enumerate(suite.origins):
        panel = panel_of(suite.known(origin), suite.spec, suite.covariates)
        if number % suite.spec["retrain_every"] == 0:
            fitted = fit(recipe, panel, related)
            backtest = run_backtest(recipe, panel, rolling_folds(panel), related)
            started = time.process_time()
            model = AlertModel.fit(panel, suite.horizon, backtest, DEFAULT_RULES)
            seconds.append(time.process_time() - started)
        unreported = panel.calendar.period_of(origin.date()) - panel.origin
        assessments = model.assess(panel, fitted.predict(panel, unreported + suite.horizon), DEFAULT_RULES)
        points += [
            (
                series,
                origin,
                step,
                origin + suite.step * step,
                alerts_at(assessments, row, unreported + step - 1),
            )
            for row, series in enumerate(panel.ids)
            for step in range(1, suite.horizon + 1)
        ]
    return pd.DataFrame(points, columns=["series", "origin", "horizon", "date", "alerts"]), np.mean(seconds)


def brier_ratios(skill):
    """Alerts x sources: the Brier score over a random walk's."""
    names = sorted({key.split()[0] for key in skill})
    briers = [[skill[f"{name} {source}"]["brier"] for source in (*SOURCES, "random_walk")] for name in names]
    return np.array(briers)[:, :-1] / np.array(briers)[:, -1:]


def summary(ratios):
    means = np.exp(np.log(ratios).mean(axis=0))
    return "  ".join(f"{source} {mean:.3f}" for source, mean in zip(SOURCES, means, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("yardstick", type=Path)
    parser.add_argument("suites", nargs="*")
    arguments, ratios = parser.parse_args(), []
    for suite in load_suites(arguments.yardstick, arguments.suites):
        points, seconds = assess_suite(suite)
        skill = importlib.import_module("replay").alert_skill(suite, points)
        ratios.append(brier_ratios(skill))
        fitted = min(skill[f"p75 {source}"]["fitted"] for source in ("svm", "logistic"))
        print(f"{suite.name:24} {summary(ratios[-1])}  fitted {fitted:.2f}  fit {seconds:.1f}s", flush=True)
    print("Brier score over a random walk's, geometric mean:", summary(np.vstack(ratios)))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
