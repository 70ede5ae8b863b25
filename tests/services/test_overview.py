"""The overview keeps what it has read, so it is compared with one that is read afresh. Data are simulated."""

from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest

from casecast.domain import blocks
from casecast.memo import Memo
from casecast.services.forecasts import serving
from casecast.storage import observations
from tests.in_process import opened, served
from tests.service import dated, only_on

WEEKS = 80
ROWS = dated([0] * (WEEKS + 12))


@pytest.fixture
def service(deployment):
    with opened(deployment, auto_train=False) as context, served(context) as api:
        api.context = context
        yield api


def late_feed(api, group, size):
    """Each week is first reported in part, and the larger the series' number the smaller the part."""
    random, lines = np.random.default_rng(1), ["series,date,cases,reported"]
    for number in range(size):
        for week, cases in enumerate(random.poisson(200, WEEKS)):
            start = date.fromisoformat(ROWS[week]["date"])
            for days, share in [(8, 0.9 - 0.05 * number), (15, 1)][: 1 if week == WEEKS - 1 else 2]:
                lines.append(f"{group}{number},{start},{round(cases * share)},{start + timedelta(days)}")
    api.upload("/observations", "\n".join(lines), create=True, group=group)


def glances(api):
    return {row["id"]: row for row in api.ok("GET", "/overview")["rows"]}


def test_after_any_change_it_equals_one_that_is_read_afresh(service, monkeypatch):
    api, batches, seen = service, [], [None]

    def check():
        kept = glances(api)
        with monkeypatch.context() as patch:
            patch.setattr(api.context, "memo", Memo(10**8))
            assert kept == glances(api)
        assert kept != seen[-1]
        seen.append(kept)

    def post(series, week, cases):
        return api.post_cases(series, [ROWS[week] | {"cases": cases}])["batch"]

    late_feed(api, "a", 3)
    late_feed(api, "b", 1)
    api.ok("PUT", "/series/both", {"frequency": "weekly", "sum_of": ["a0", "b0"]})
    check()
    for change in (
        lambda: post("a0", WEEKS - 5, 400),
        lambda: post("a1", WEEKS, 500),
        lambda: batches.append(post("a2", WEEKS + 10, 90)),
        lambda: api.ok("DELETE", f"/batches/{batches.pop()}"),
        lambda: (post("a1", WEEKS - 9, 1), api.ok("PUT", "/series/a1", {"group": "b"})),
        lambda: api.ok("PUT", "/series/b0", {"generation_days": 3}),
        lambda: api.ok("DELETE", "/series/a2"),
        lambda: api.new_series([7, 8, 9], group="a"),
    ):
        change()
        check()


@only_on("sqlite")
def test_only_the_periods_that_changed_are_read_again(service, monkeypatch):
    late_feed(service, "a", 2)
    late_feed(service, "b", 2)
    glances(service)
    service.post_cases("a0", [ROWS[WEEKS - 1] | {"cases": 300}])
    load, read = observations.load, []
    monkeypatch.setattr(observations, "load", lambda *asked: read.append(load(*asked)) or read[-1])
    assert glances(service)["a0"]["recent"][-1] == 300
    assert sum(map(len, read)) == 3


@only_on("sqlite")
def test_the_trend_is_the_forecasts_in_a_group_that_is_served_in_blocks(service, monkeypatch):
    for module in (blocks, serving):
        monkeypatch.setattr(module, "LARGEST_WHOLE", 5)
    late_feed(service, "a", 9)
    rows = glances(service)
    for forecast in service.ok("GET", "/forecasts", group="a")["rows"]:
        assert rows[forecast["series"]]["trend"].items() > forecast["trend"].items()


@only_on("sqlite")
def test_a_likely_trend_has_its_direction(service):
    lines = [
        f"s{at},{row['date']},{row['cases']:.0f}\n"
        for at, rate in enumerate(np.linspace(-0.15, 0.15, 61))
        for row in dated(100 * np.exp(rate * np.arange(20)))
    ]
    service.upload("/observations", "series,date,cases\n" + "".join(lines), create=True, group="g")
    assert {(row["trend"]["category"], row["trend"]["direction"]) for row in glances(service).values()} == {
        ("growing", "rising"),
        ("likely_growing", "rising"),
        ("not_changing", "steady"),
        ("likely_declining", "falling"),
        ("declining", "falling"),
    }


@only_on("sqlite")
def test_a_series_falls_behind_at_its_own_midnight(service):
    service.context.shift = datetime(2020, 1, 8, 17, tzinfo=UTC) - service.context.now()
    east, home = (service.new_series([5] * 3, "daily", time_zone=zone) for zone in ("Asia/Shanghai", "UTC"))
    assert [glances(service)[series]["periods_behind"] for series in (east, home)] == [1, 0]
