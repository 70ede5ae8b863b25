"""What a row covers, what a blank means, and which numbers are new cases. All figures are invented."""

from datetime import date, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

from casecast.domain.errors import InvalidInput
from casecast.domain.periods import Calendar
from casecast.intake.files import CountOptions, ReadingOptions, read_counts, read_history, read_readings
from tests.intake.files.tables import table

CASES = [41, 55, 38, 62]


def history(text, now=None, **options):
    return read_history(text.encode(), CountOptions(**options), "s", now)


def cases(text, **options):
    return [None if count != count else count for count in history(text, **options).observations["cases"]]


def codes(text, **options):
    return [warning.code for warning in history(text, **options).account.warnings]


@pytest.mark.parametrize(
    ("header", "pattern", "first", "options"),
    [
        ("time_period", "{day}/{end}", date(2024, 1, 1), {}),
        ("period", "{day:%Y%m%d}-{end:%Y%m%d}", date(2024, 1, 6), {}),
        ("period", "W{number} {day} - {end}", date(2023, 12, 31), {}),
        ("week", "Week {number} ({day:%d/%m/%Y} to {end:%d/%m/%Y})", date(2024, 1, 1), {}),
        ("period", "2024SunW{number}", date(2023, 12, 31), {}),
        ("periodid", "2024SatW{number}", date(2023, 12, 30), {}),
        ("Week,SDATE,EDATE", "{number},{day},{end}", date(2024, 1, 1), {}),
        ("Week,SDATE,EDATE", "{number},{day},{end}", date(2024, 1, 1), {"date_column": ["EDATE"]}),
        ("alku,loppu", "{day},{end}", date(2024, 1, 1), {"date_column": ["loppu"]}),
    ],
)
def test_a_week_that_gives_both_its_ends_starts_on_the_first(header, pattern, first, options):
    found = history(table(f"{header},cases", pattern + ",{cases}", CASES, first), **options)
    assert found.calendar == Calendar("weekly", f"{first:%A}".lower())
    assert (found.observations["date"].iloc[0], found.observations["cases"].tolist()) == (str(first), CASES)


@pytest.mark.parametrize(
    ("header", "pattern", "others", "step"),
    [
        ("start,end", "{day},{end}", ["2022-01-01,2022-12-31", "2023-01-01,2023-12-31"], 7),
        ("start,end", "{day},{end}", ["2023-10-01,2023-12-31", "2024-02-04,2024-02-06"], 7),
        ("date", "{day}", ["2023-11-01", "2023-12-01"], 7),
        ("date", "{day}", ["2022-12-31", "2023-12-31"], 7),
        ("date", "{day}", ["2023-10-01", "2023-11-01", "2023-12-01"], 1),
        ("date,resolution", "{day},Week", ["2024-01-14,Month"], 7),
        ("ISO period", "2024-W0{number}", ["2023", "2023-12"], 7),
    ],
)
def test_rows_of_other_spans_are_refused_or_skipped(header, pattern, others, step):
    weeks = table(f"{header},cases", pattern + ",{cases}", CASES, date(2024, 1, 14), step)
    text = weeks + "".join(f"{other},900\n" for other in others)
    for options in ({}, {"frequency": "weekly" if step == 7 else "daily"}):
        with pytest.raises(InvalidInput, match=r"Row 6.*other_periods=skip"):
            history(text, **options)
    assert cases(text, other_periods="skip") == CASES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table("from,to,cases", "{day},{end},{cases}", CASES, step=14), "some other span"),
        ("date,cases\n2023-01-01,4\n2023-04-01,5\n2023-07-01,3\n", "some other span"),
        (table("from,to,cases", "{day},2024-01-{cases},5", range(13, 23), step=1), "overlap"),
        (table("day,Weekly cases", "{day},{cases}", CASES, step=1), "several days"),
        ("period,cases\n2018/19,3\n2019/20,4\n2020/21,5\n", "season"),
        ("year,week,cases\n2023,51,3\n2023,52,4\n2023,1,5\n", "Row 4.*two years"),
        ("period,cases\n2023S1,3\n2023S2,4\n2024S1,5\n", "No column of dates"),
    ],
)
def test_spans_that_no_calendar_has_are_refused(text, message):
    with pytest.raises(InvalidInput, match=message):
        history(text)


@pytest.mark.parametrize(
    "text",
    [
        "date,cases\n2023-01-18,1\n2023-01-25,2\n2023-02-01,3\n2023-03-01,4\n",
        "date,cases\n2023-01-30,1\n2023-01-31,2\n2023-02-01,3\n2023-03-01,4\n",
        "from,to,cases\n2024-01-01,2024-01-02,1\n2024-01-02,2024-01-03,2\n2024-01-03,2024-01-04,3\n"
        "2024-01-04,2024-01-05,4\n",
        "place,year,ISO week,cases\nA,2023,51,1\nA,2023,52,2\nB,2023,1,3\nB,2023,52,4\n",
        "start,end,cases\n2024-01-07,1900-01-01,1\n2024-01-14,,2\n2024-01-21,2024-01-27,3\n2024-01-28,,4\n",
    ],
)
def test_gaps_and_slips_are_not_taken_for_other_spans(text):
    assert cases(text) == [1, 2, 3, 4]


def side_by_side(finer, coarser, wide=False):
    """A file in which series A has the finer dates and B the coarser, and the counts of A."""
    dates = [pd.date_range("2023-01-01", "2023-12-31", freq=step) for step in (finer, coarser)]
    both = pd.DataFrame(
        {"A": pd.Series(np.resize(CASES, len(dates[0])), dates[0]), "B": pd.Series(90, dates[1])}
    ).rename_axis("date")
    long = both.rename_axis(columns="series").stack().dropna().rename("cases")
    return (both if wide else long).to_csv(), both["A"].dropna().tolist()


@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize(
    ("finer", "coarser", "message"),
    [
        ("W", "MS", "'B' has monthly dates, in a file of weekly"),
        ("W", "ME", "'B' has monthly dates, in a file of weekly"),
        ("D", "MS", "'B' has monthly dates, in a file of daily"),
        ("D", "W", "'B' has weekly dates, in a file of daily"),
    ],
)
def test_a_series_with_longer_periods_than_the_others_is_refused_or_skipped(finer, coarser, message, wide):
    text, counts = side_by_side(finer, coarser, wide)
    with pytest.raises(InvalidInput, match=message):
        history(text)
    assert (cases(text, other_periods="skip"), codes(text, other_periods="skip")) == (counts, [])


def test_a_location_with_monthly_readings_among_weekly_ones_is_refused():
    text = side_by_side("W", "MS")[0].replace("series,cases", "location,rain")
    with pytest.raises(InvalidInput, match="'B' has monthly dates"):
        read_readings(text.encode(), ReadingOptions())


@pytest.mark.parametrize("step", [1, 7])
def test_places_that_leave_out_their_zeros_are_not_taken_for_longer_periods(step):
    random, days = np.random.default_rng(0), pd.date_range("2023-01-01", periods=90, freq=f"{step}D")
    places, at = np.nonzero(random.random((1000, 90)) < np.geomspace(0.9, 0.02, 1000)[:, None])
    text = pd.DataFrame({"series": places, "date": days[at], "cases": 1}).to_csv(index=False)
    assert len(cases(text)) == len(at)


def test_weeks_that_move_to_another_day_are_named():
    text = table("date,cases", "{day},{cases}", CASES * 2) + "2024-03-04,49\n"
    assert codes(text) == ["weeks_moved"]


@pytest.mark.parametrize(("zone", "first"), [("Europe/Berlin", "2024-03-04"), ("America/Lima", "2024-03-03")])
def test_a_local_midnight_written_in_utc_is_the_local_day(zone, first):
    text = "date,cases\n2024-03-03T23:00:00Z,3\n2024-03-04T23:00:00Z,5\n"
    assert history(text, datetime.now(ZoneInfo(zone))).observations["date"].iloc[0] == first


@pytest.mark.parametrize("empty", ["missing", "zero"])
def test_a_flag_says_what_a_blank_means(empty):
    header = 'MMWR Year,MMWR Week,Current week,"Current week, flag",Cumulative,"Cumulative, flag"'
    text = table(header, "2024,{number},{cases},,N", ["3,", ",-", ",U", "1,", ",N", ",-"])
    assert cases(text, empty=empty) == [3, 0, None, 1, None, 0]


def test_a_remark_explains_a_blank_unless_numbers_have_it_too():
    text = table("date,cases,status", "{day},{cases}", ["3,final", ",final", ",not sent", "1,final"])
    assert cases(text, empty="zero") == [3, 0, None, 1]


def test_last_weeks_that_are_blank_throughout_the_file_are_unreported():
    across = "Illness,2024-01,2024-02,2024-03,2024-04,2024-05\nMumps,3,1,2,,\nPlague,,,,,\n"
    assert cases(across, empty="zero") == [3, 1, 2, 0, 0, 0]
    assert cases(across, empty="zero", where=["Illness=Plague"]) == [0, 0, 0]
    down = table("date,Mumps,Plague", "{day},{cases}", ["3,1", "1,", "2,", ",", ","])
    assert cases(down, empty="zero", cases_column=["Plague"]) == [1, 0, 0]
    rare = table("date,cases", "{day},{cases}", [1, "", "", 1, "", ""])
    assert cases(rare, empty="zero") == [1, 0, 0, 1, 0, 0]


def test_absent_rows_are_zeros_on_request_and_blanks_stay_missing():
    text = "place,MMWR week,cases\nA,2020-W52,1\nB,2021-W01,\nA,2021-W02,2\n"
    rows = history(
        text, series_column=["place"], absent="zero", through="2021-01-20"
    ).observations.sort_values(["series", "date"])
    assert rows["date"].tolist()[:5] == ["2020-W52", "2020-W53", "2021-W01", "2021-W02", "2021-W03"]
    assert rows["cases"].fillna(-1).tolist() == [1, 0, 0, 2, 0, 0, 0, -1, 0, 0]


@pytest.mark.parametrize(
    ("totals", "new"),
    [
        ([500, 540, 585, 430, 670, 710], [40, 45, 0, 85, 40]),  # a dip
        ([500, 540, 585, 430, 440, 710], [40, 45, 0, 0, 125]),
        ([500, 540, 5850, 630, 670], [40, 0, 90, 40]),  # a peak
        ([500, 504, "", 509, 512], [4, 0, 5, 3]),
        ([500, 504, 0, 509, 512], [4, 0, 5, 3]),
        ([500, 600, 700, 800, 650, 660, 670], [50, 50, 50, None, 10, 10]),  # a lasting correction
        ([500, 540, 585, 3, 9, 20], [40, 45, None, 6, 11]),  # a fresh start
        ([500, 540, 585, 430], [40, 45, None]),
    ],
)
def test_running_totals_that_fall_or_pause(totals, new):
    text = table("date,total", "{day},{cases}", totals, step=1)
    for empty in ("missing", "zero"):
        assert cases(text, counts="cumulative", empty=empty) == [None, *new]


@pytest.mark.parametrize("seed", range(20))
def test_new_cases_add_up_to_the_rise_whatever_dips_and_is_left_out(seed):
    random = np.random.default_rng(seed)
    totals = 5000 + random.poisson(40, 60).cumsum()
    totals[random.choice(range(3, 55), 5)] += random.integers(-400, 400, 5)
    lines = table("date,total", "{day},{cases}", totals, step=1).splitlines()
    kept = [line for at, line in enumerate(lines) if at % 7 not in (2, 3)]
    new = cases("\n".join(kept), counts="cumulative")[1:]
    assert (len(new), min(new) >= 0, sum(new)) == (59, True, totals[-1] - totals[0])


def test_a_few_days_of_many_places_totals_are_asked_about():
    rows = "".join(f"{place},{','.join(str(900 + 7 * day) for day in range(9))}\n" for place in "ABC")
    with pytest.raises(InvalidInput, match="counts=cumulative"):
        history("Country," + ",".join(f"1/{day}/22" for day in range(13, 22)) + "\n" + rows)


@pytest.mark.parametrize("bounds", ["est_low,est_up", "Lower 95% CI,Upper 95% CI", "est_min,est_max"])
def test_an_estimate_is_read_without_its_bounds_and_codes(bounds):
    found = history(table(f"date,topic,est,{bounds}", "{day},7,{cases},3{number},7{number}", CASES))
    assert (found.observations["cases"].tolist(), found.readings) == (CASES, None)


def test_a_column_that_is_taken_for_a_code_is_named():
    assert codes(table("date,Mumps,Zika", "{day},{cases},5", CASES)) == ["unread_columns"]


def test_places_and_diseases_are_no_bounds():
    names = ["Lower Hutt", "Upper Hutt", "Upper respiratory"]
    found = history(table(",".join(["date", *names]), "{day},{cases},{number},{cases}", CASES))
    assert found.observations["series"].unique().tolist() == names


@pytest.mark.parametrize(
    "text",
    [
        "date,value_0w,value_1w,value_>1w\n2024-01-07,5,3,1\n2024-01-14,6,0,\n2024-01-21,4,,\n",
        "date,0,1,2\n2024-01-07,5,8,9\n2024-01-14,6,6,\n2024-01-21,4,,\n",
        "date,delay 0,delay 1,delay 2\n2024-01-07,5,3,1\n2024-01-14,6,0,0\n2024-01-21,4,0,0\n",
        "date,2024-01-13,2024-01-20,2024-01-27\n2024-01-07,5,8,9\n2024-01-14,,6,\n2024-01-21,,,4\n",
    ],
)
def test_a_reporting_triangle_gives_each_count_as_it_grew(text):
    assert history(text).observations.dropna().drop(columns="series").to_numpy().tolist() == [
        ["2024-01-07", 5, "2024-01-13"],
        ["2024-01-07", 8, "2024-01-20"],
        ["2024-01-07", 9, "2024-01-27"],
        ["2024-01-14", 6, "2024-01-20"],
        ["2024-01-21", 4, "2024-01-27"],
    ]


def test_numbered_columns_that_are_filled_to_the_end_are_no_triangle():
    frame, _ = read_counts(
        table("date,0,1,2", "{day},{cases},{number},{cases}", CASES).encode(), CountOptions()
    )
    assert frame["series"].unique().tolist() == ["0", "1", "2"]


@pytest.mark.parametrize("name", ["population", "Población", "popData2020", "Total population"])
def test_a_population_is_offered_and_is_neither_a_series_nor_a_reading(name):
    text = table(f"date,Mumps,Zika,{name}", "{day},{cases},{number},5000{number}", CASES)
    found = history(text)
    assert (set(found.observations["series"]), found.readings) == ({"Mumps", "Zika"}, None)
    assert codes(text) == ["population_column"]
    assert history(text, population_column=name).account.populations == {"Mumps": 50004, "Zika": 50004}


@pytest.mark.parametrize(("people", "total"), [((900, 1100), 2000), ((2000, 2000), 2000)])
def test_the_parts_of_a_population_are_added_but_not_its_repeats(people, total):
    text = "date,sex,cases,pop\n2024-01,F,1,{}\n2024-01,M,2,{}\n".format(*people)
    assert history(text, series="s", repeats="sum", population_column="pop").account.populations == {
        "s": total
    }


def test_a_population_in_thousands_that_is_below_the_cases_is_refused():
    with pytest.raises(InvalidInput, match="Check its unit"):
        history("date,cases,pop\n2024-01,900,52\n", population_column="pop")


@pytest.mark.parametrize(
    ("header", "pattern"),
    [
        (
            "dateRep,day,month,year,cases,deaths,countriesAndTerritories,popData2020",
            "{day:%d/%m/%Y},{day.day},{day.month},2024,{cases},0,PLACE,89000",
        ),
        (
            "topic,geography,geography_code,year,epiweek,date,metric_value,in_reporting_delay_period",
            "Measles,PLACE,E1PLACE,2024,{number},{day},{cases}.0,False",
        ),
        (
            "periodid,periodname,organisationunitname,Malaria cases",
            "2024SunW{number},W{number} {day} - {end},PLACE,{cases}",
        ),
        (
            "location,date,total_cases,new_cases,new_cases_smoothed,population",
            "PLACE,{day},9{number},{cases}.0,1.5,41000.0",
        ),
        ("Date_reported,Country,WHO_region,New_cases,Cumulative_cases", "{day},PLACE,EMRO,{cases},9{number}"),
        (
            "Indicator,Unit,Time,RegionName,NumValue,TxtValue",
            "Reported cases,N,2024-0{number},PLACE,{cases}.000000,",
        ),
    ],
)
def test_agencies_layouts_need_no_option(header, pattern):
    north, south = (table(header, pattern.replace("PLACE", place), CASES) for place in ("North", "South"))
    rows = history(north + south).observations
    assert rows.groupby("series")["cases"].agg(list).to_dict() == {"North": CASES, "South": CASES}
