"""Scores nowcasts and trends on simulated epidemics with late reports, and compares Rt with EpiEstim's.

python -m benchmarks.situation

It needs Rscript with the EpiEstim package.
"""

import subprocess

import numpy as np

from casecast.surveillance.nowcast import nowcast_of
from casecast.surveillance.trend import reproduction_number, trends_of
from tests.late_feeds import NOTHING, delayed
from tests.simulated import panel_of

SERIES = 400
FEEDS = {
    "weekly, 40% at first": ("weekly", [0.4, 0.8, 0.95]),
    "daily, 5 days late on average": ("daily", 1 - 0.8 ** np.arange(21) * 0.9),
    "daily, a week late": ("daily", [0] * 7),
}
GENERATION_DAYS = 5
EPIESTIM = f"""
cases <- scan(file("stdin"), quiet = TRUE)
config <- EpiEstim::make_config(mean_si = {GENERATION_DAYS}, std_si = {GENERATION_DAYS / 2})
cat(tail(suppressMessages(EpiEstim::estimate_R(cases, "parametric_si", config = config))$R[["Median(R)"]], 1))
"""


def courses(weeks, random):
    """Logs of mean counts, over the newest."""
    yield "steady", np.zeros((SERIES, len(weeks)))
    yield "exponential", random.uniform(-0.15, 0.3, (SERIES, 1)) * weeks.clip(-16)
    waves = 1.5 * np.sin(2 * np.pi * (weeks / 40 + random.random((SERIES, 1))))
    yield "waves", waves - waves[:, -1:]


def simulations(random):
    print("Feed | Course | Cases a week | Nowcast covers | Growth covers | Called growing or declining")
    for name, (frequency, shares) in FEEDS.items():
        each = 7 if frequency == "daily" else 1
        for course, logs in courses(np.arange(-150 if each > 1 else -60, 1) / each, random):
            for level in (20, 1000):
                final = random.poisson(level / each * np.exp(logs) * random.gamma(100, 0.01, logs.shape))
                panel = delayed(final, shares, frequency)
                newest, trends = nowcast_of(panel).quantiles[:, -1], trends_of(panel, NOTHING)
                shares_found = (
                    (newest[:, 1] <= final[:, -1]) & (final[:, -1] <= newest[:, -2]),
                    np.abs(trends.rate - logs[:, -1] + logs[:, -2]) < 1.96 * trends.deviation,
                    np.abs(trends.chance_growing - 0.5) > 0.4,
                )
                print(name, course, level, *(f"{found.mean():.2f}" for found in shares_found), sep=" | ")


def beside_epiestim(random):
    print("Growth a day | Rt | EpiEstim's")
    for rate in (-0.05, 0, 0.03, 0.07, 0.12):
        cases = random.poisson(500 * np.exp(rate * np.arange(-55, 1)))
        [found] = trends_of(panel_of(cases, "daily"), NOTHING).rate
        text = " ".join(map(str, cases))
        peer = subprocess.run(
            ["Rscript", "-e", EPIESTIM], input=text, capture_output=True, text=True, check=True
        )
        print(f"{rate} | {reproduction_number(found, GENERATION_DAYS):.3f} | {float(peer.stdout):.3f}")


if __name__ == "__main__":
    simulations(np.random.default_rng(0))
    beside_epiestim(np.random.default_rng(0))
