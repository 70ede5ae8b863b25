"""Wind directions are averaged round the compass. All figures are invented."""

import pytest

from casecast.domain.variables import is_direction
from casecast.intake.files import CountOptions, ReadingOptions, read_history, read_readings

DAYS = ("2024-01-07", "2024-01-08", "2024-01-09")


def rows(header, *patterns):
    return "\n".join([header, *(pattern.format(day) for day in DAYS for pattern in patterns)]).encode()


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (rows("time,Wind Dir,temp", "{} 00:00,350,10", "{} 08:00,20,30", "{} 16:00,990,20"), {}),
        (rows("date,Wind Dir,temp", "{},350,10", "{},20,30"), {"repeats": "mean"}),
        (
            rows("date,what,value", "{},Wind Dir,350", "{},temp,10", "{},Wind Dir,20", "{},temp,30"),
            {"repeats": "mean", "variable_column": "what"},
        ),
    ],
    ids=["hours", "monitors", "a row for each variable"],
)
def test_directions_either_side_of_north_average_to_north(text, options):
    table, _ = read_readings(text, ReadingOptions(location="town", **options))
    assert table[["Wind Dir", "temp"]].to_numpy().tolist() == [[5, 20]] * 3


def test_so_do_directions_beside_counts():
    text = rows("date,cases,wind_direction", "{},1,350", "{},2,20")
    assert read_history(text, CountOptions(repeats="sum")).readings["wind_direction"].tolist() == [5] * 3


def test_directions_are_known_by_their_names():
    names = "winddirection10m_dominant wind_deg wd10m wdf2 direção_do_vento dirección_del_viento 风向"
    assert all(map(is_direction, names.split()))
    assert not any(map(is_direction, ["wind", "wind_speed", "direct_radiation", "crowd", "wdsp"]))
