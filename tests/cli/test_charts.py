import pytest

from casecast.cli.charts import draw_signals
from tests.simulated import panel_of

ROW = {"period_start": "2024-05-26", "cases": 1, "expected": 1, "upper": 1, "flagged": False}


@pytest.mark.parametrize(("measure", "name"), [("count", "Cases"), ("proportion", "Proportion")])
def test_the_axis_names_the_measure(tmp_path, measure, name):
    draw_signals(panel_of([1], measure=measure), {"s0": [ROW]}, tmp_path / "chart.svg")
    assert f"{name} a week" in (tmp_path / "chart.svg").read_text()
