"""Runs the examples in the README and the how-to pages, as written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.service import ADMIN_KEY, CASECAST, dated, wait_for
from tests.simulated import pm10_driven

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", "docs/how-to.md", "docs/command-line.md", "docs/signals.md"]


def blocks(*languages):
    return [
        pytest.param(language, code, id=f"{page}:{number}")
        for page in PAGES
        for number, (language, code) in enumerate(
            re.findall(r"```(\w+)\n(.*?)```", (ROOT / page).read_text(), re.S)
        )
        if language in languages
    ]


@pytest.fixture(scope="module")
def demo(deploy):
    deployment = deploy("sqlite")
    api = deployment.serve("--demo")
    wait_for(lambda: len(api.ok("GET", "/models")["rows"]) == 2)
    yield api
    deployment.stop()


@pytest.mark.parametrize(("language", "code"), blocks("sh", "python"))
def test_an_example_runs(demo, tmp_path, language, code):
    cases, pm10 = (dated(values) for values in pm10_driven(120))
    (tmp_path / "cases.csv").write_text(
        "date,cases\n" + "".join("{date},{cases:.0f}\n".format(**row) for row in cases)
    )
    (tmp_path / "weather.csv").write_text(
        "date,pm10\n" + "".join("{date},{cases}\n".format(**row) for row in pm10)
    )
    counts = "".join(
        "{0},{date},{cases:.0f}\n".format(place, **row) for place in ("01", "NA") for row in cases
    )
    (tmp_path / "counts.csv").write_text("series,date,cases\n" + counts)
    environment = os.environ | {
        "PATH": f"{CASECAST.parent}:{os.environ['PATH']}",
        "CASECAST_URL": str(demo.base_url),
        "CASECAST_KEY": ADMIN_KEY,
    }
    command = [sys.executable, "-c", code] if language == "python" else ["sh", "-ec", code]
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert re.search("median|quantile|expected", result.stdout, re.IGNORECASE)


def test_make_run_starts_the_demo():
    planned = subprocess.run(
        ["make", "--dry-run", "run"], cwd=ROOT, capture_output=True, text=True, check=True
    )
    assert "casecast serve --demo" in planned.stdout


def test_every_link_between_pages_leads_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
                assert anchor in [
                    re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
                ], page.name
