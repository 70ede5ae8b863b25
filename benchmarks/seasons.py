"""Compares the season's thresholds with those of R's `mem`, which is given the same seasons.

python -m benchmarks.seasons YARDSTICK_FOLDER

It needs Rscript with the mem package.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np

from benchmarks.offline import load_suites, panel_of, related_panels
from casecast.series_math.batches import find_batches
from casecast.surveillance.season import seasons_of

MEM = """
for (line in readLines(file("stdin"))) {
    values <- scan(text = line, quiet = TRUE)
    model <- mem::memmodel(as.data.frame(matrix(ifelse(is.nan(values), NA, values), 52)))
    cat(model$epidemic.thresholds[1], model$intensity.thresholds, "\\n")
}
"""


def mem_thresholds(seasons):
    """From series x seasons x weeks."""
    lines = "".join(" ".join(map(str, own.ravel())) + "\n" for own in seasons)
    peer = subprocess.run(["Rscript", "-e", MEM], input=lines, capture_output=True, text=True, check=True)
    return np.genfromtxt(peer.stdout.splitlines(), ndmin=2)


def compare(name, panel):
    seasons = seasons_of(panel, find_batches(panel.cases, panel.calendar))
    earlier, own = seasons.earlier[seasons.seasonal], seasons.thresholds[seasons.seasonal]
    theirs = np.fmax.accumulate(mem_thresholds(earlier), axis=1)  # none applies below the epidemic threshold
    apart = np.abs(own / theirs - 1).max(axis=1)
    rated, by_mem = ((earlier[..., None] > limits[:, None, None]).sum(axis=-1) for limits in (own, theirs))
    alike = (rated == by_mem)[np.isfinite(earlier)].mean()
    print(name, len(own), (apart < 0.001).sum(), f"{apart.max():.1%}", f"{alike:.1%}", sep=" | ")


if __name__ == "__main__":
    print("Data | Seasonal series | All within 0.1% | Largest difference | Weeks rated alike")
    influenza, dengue = load_suites(Path(sys.argv[1]), ["flu-us-2023", "dengue-noaa"])
    compare("influenza-like illness", *related_panels(influenza))
    compare("dengue", panel_of(dengue.known(dengue.origins[-1]), dengue.spec))
