import numpy as np
import pytest

from casecast.domain.recipes import Recipe
from casecast.forecasting.fitting import fit
from casecast.forecasting.model import Model
from casecast.replies import situation
from casecast.surveillance.season.moving_epidemic import thresholds
from tests.late_feeds import NOTHING
from tests.simulated import panel_of


def season_of(cases, frequency="weekly"):
    panel = panel_of(cases, frequency)
    return situation.season(Model(fit(Recipe("pretrained", 4), panel)).outlook(panel, 4, [], NOTHING), 0, 4)


def waves(week, height=1, each=1):
    """Five seasons that peak in their week 26, and a sixth up to this week."""
    weeks = np.arange(round((5 * 52.18 + week) * each) + 1) / each
    heights = np.array([400, 600, 500, 700, 450, 500 * height])[(weeks // 52.18).astype(int)]
    return np.random.default_rng(0).poisson(20 + heights * np.exp(-(((weeks % 52.18 - 26) / 5) ** 2)))


@pytest.mark.parametrize(("frequency", "each"), [("weekly", 1), ("daily", 7)])
def test_a_season_begins_peaks_and_ends(frequency, each):
    before, height, after = (season_of(waves(*at, each), frequency) for at in ((8, 1), (26, 3), (42, 1)))
    assert (before["status"], before["intensity"], before["onset"]) == ("not_begun", "baseline", None)
    assert (height["status"], height["intensity"]) == ("under_way", "very_high")
    assert (after["status"], after["intensity"]) == ("over", "baseline")
    assert min(before["peak"]["later"], after["peak"]["passed"]) > 0.9
    peak = height["peak"]
    assert peak["passed"] + peak["later"] + sum(
        period["probability"] for period in peak["periods"]
    ) == pytest.approx(1)
    assert [year["cases"] for year in height["earlier_years"]] == pytest.approx(
        [470, 720, 520, 620, 420], rel=0.15
    )


def test_a_series_with_no_rated_season_says_why():
    assert season_of(waves(26)[-120:])["status"] == "too_few_seasons"
    assert season_of(np.random.default_rng(1).poisson(np.linspace(50, 500, 300)))["status"] == "not_seasonal"
    assert season_of([50] * 30, "yearly") is None


@pytest.mark.parametrize(
    ("frequency", "each", "newest"),
    [("weekly", 1, [0]), ("weekly", 1, [0, 0]), ("daily", 7, [0] * 7), ("daily", 7, [np.nan] * 6 + [500])],
)
def test_missed_reports_do_not_end_a_season(frequency, each, newest):
    season = season_of(np.append(waves(24, each=each), newest), frequency)
    assert season["status"] == "under_way"
    assert season["level"] > 300


@pytest.mark.parametrize(("frequency", "each", "missed"), [("weekly", 1, 2), ("daily", 7, 12)])
def test_a_batch_that_catches_up_counts_in_the_periods_that_it_makes_up_for(frequency, each, missed):
    cases = waves(26, each=each)
    late = np.append(cases[: -missed - 1], [*[0] * missed, cases[-missed - 1 :].sum()])
    season, on_time = season_of(late, frequency), season_of(cases, frequency)
    assert season["level"] == pytest.approx(on_time["level"], rel=0.1)
    assert season["intensity"] in ("low", "moderate")
    assert season["peak"]["periods"][0]["probability"] < 0.6


def test_an_earlier_seasons_batch_does_not_raise_the_thresholds():
    cases = waves(10)
    late = np.concatenate([cases[:77], [0, 0, cases[77:80].sum()], cases[80:]])
    assert season_of(late)["thresholds"] == pytest.approx(season_of(cases)["thresholds"], rel=0.03)


def four_seasons():
    week, shapes = np.arange(52), [(40, 24, 4), (90, 28, 3), (60, 22, 6), (25, 30, 5)]
    return np.round(
        [
            3 + height * np.exp(-(((week - peak) / width) ** 2)) + (7 * week + year) % 5
            for year, (height, peak, width) in enumerate(shapes)
        ]
    )[None]


def test_the_thresholds_are_those_of_rs_mem():
    assert thresholds(four_seasons())[0] == pytest.approx([13.26394, 35.90864, 72.8763, 99.64351], rel=1e-6)


def test_a_gap_does_not_cut_an_epidemic_short():
    gappy = four_seasons()
    gappy[0, 2, 17:20] = np.nan
    assert thresholds(gappy) == pytest.approx(thresholds(four_seasons()), rel=0.05)


def test_a_mild_season_is_rated_too():
    cases = np.random.default_rng(0).poisson(1000 + 200 * np.cos(2 * np.pi * np.arange(262) / 52.18))
    assert list(season_of(cases)["thresholds"].values()) == pytest.approx([1220] * 4, rel=0.05)
