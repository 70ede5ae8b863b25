"""Each message that names an option has an example here, in which following it gives the right values."""

import ast
import re
from dataclasses import dataclass, field
from pathlib import Path

import pytest

import casecast
from tests.intake.files.tables import table, workbook
from tests.service import unique

SOURCES = [
    "intake/**/*.py",
    "services/feeds/*.py",
    "api/routes/feeds.py",
    "api/routes/cases.py",
    "api/feed_schemas.py",
]
NOT_A_POST = "population=female"  # the breakdown shares a file with the route for case lists
OPTION = re.compile(r"([a-z_]+)=(?!=)")

A, B, C = "2024-01-07", "2024-01-14", "2024-01-21"
RIGHT = [(A, 3), (B, 5)]
PLAIN = f"date,cases\n{A},3\n{B},5\n"
SEXES = f"date,sex,cases\n{A},F,3\n{A},M,1\n{B},F,5\n{B},M,1\n"
PLACES = f"date,region,cases\n{A},North,3\n{B},North,5\n"
SITES = f"date,site,no2\n{A},North,3\n{B},North,5\n"
MONITORS = f"date,poc,no2\n{A},1,3\n{A},2,5\n{B},1,5\n{B},2,5\n"
SHEET = [["date", "cases"], [A, 3], [B, 5]]
LIST = f"onset,sex,area\n{A},F,East\n{B},M,East\n2024-01-20,M,West\n"
COUNTED = [(A, 1), (B, 2)]
TOTALS = [100 + 9 * at + 4 * (at % 2) for at in range(25)]
ADDED = "date,reported,cases\n" + "".join(
    f"{day},2024-02-0{late},{cases}\n" for day in (A, B, C) for late, cases in ((1, 4), (2, 1))
)


@dataclass(frozen=True)
class Example:
    """A post that gets advice, and each way to follow it: the options to change, and the rows then read.

    An option of None is left out. A row is its date and its values, or its last value alone.
    NAME stands for a new name. With `stored`, that series exists, with those fields and any `list` of cases.
    """

    file: str | bytes | dict
    ways: list[tuple[dict, list]]
    options: dict = field(default_factory=dict)
    route: str = "observations"
    stored: dict | None = None


def counts(file, *ways, stored=None, **options):
    return Example(file, _with_rows(ways), {"series": "NAME", "create": True} | options, stored=stored)


def readings(file, *ways, **options):
    return Example(file, _with_rows(ways), {"location": "NAME"} | options, "readings")


def cases(file, *ways, stored=None, **options):
    return Example(
        file, _with_rows(ways, COUNTED), {"series": "NAME", "create": True} | options, "cases", stored
    )


def places(file, *ways):
    """Its rows are a name, a population and a shape."""
    return Example(file, _with_rows(ways, [("Upland", None, None)]), route="locations")


def _with_rows(ways, usual=RIGHT):
    return [way if isinstance(way, tuple) else (way, usual) for way in ways]


def people(sex, age):
    return "id,onset,sex,age\n" + "".join(f"{at},2024-01-{7 + at:02},{sex},{age + at}\n" for at in range(7))


EXAMPLES = {
    # Places
    "no column of ids": places("a,b\nN1,Upland\n", {"id_column": "a", "name_column": "b"}),
    "a blank id": places("id,key,name\n,N1,Upland\n", {"id_column": "key"}),
    "a repeated id": places("id,key,name\nX,N1,Upland\nX,S1,Lowland\n", ({"id_column": "key"}, [None, None])),
    "ids that no series has": places("id,key,name\nNAME,N1,Upland\n", {"id_column": "key"}),
    "no names or populations": places(
        "id,a,b\nN1,Upland,900\n", {"name_column": "a"}, ({"population_column": "b"}, [(None, 900, None)])
    ),
    "a fraction of a person": places(
        "id,pop\nN1,900.2\n", ({"population_column": "pop"}, [(None, 900, None)])
    ),
    # Where the table is
    "other sheets": counts(
        workbook(a=SHEET[:2], b=[SHEET[0], SHEET[2]]),
        {"sheet": "*"},
        ({"sheet": "b"}, [(B, 5)]),
        frequency="weekly",
        week_start="sunday",
    ),
    "no such sheet": counts(workbook(a=SHEET), {"sheet": "a"}, sheet="b"),
    "cover sheet": counts(workbook(cover=[["About"]], a=SHEET), {"sheet": "a"}),
    "renamed column": counts(
        workbook(a=[["date", "DF"], [A, 3]], b=[["date", "Dengue"], [B, 5]]),
        {"series": "NAME", "cases_column": ["DF", "Dengue"]},
        series=None,
        sheet="*",
        series_prefix="NAME",
    ),
    "encoding": counts(
        PLAIN.replace("cases", "Fälle").encode("cp1252"), {"encoding": "cp1252"}, encoding="utf-8"
    ),
    "no header": counts(
        PLAIN.replace(",", " "), {"separator": "space", "header_row": 1, "date_column": "date"}
    ),
    "empty header row": counts("\n" + PLAIN, {"header_row": 2}, header_row=1),
    "undated rows": counts(PLAIN + ",8\n", {"last_row": 3}),
    "filter without value": counts(SEXES, {"where": "sex=F"}, where="sex"),
    "filter matches nothing": counts(SEXES, {"where": "sex=F"}, where="sex=W"),
    # Dates
    "no dates": counts("x,cases\n07012024,3\n14012024,5\n", {"date_column": "x", "date_format": "%d%m%Y"}),
    "odd dates": counts(
        "date,cases\n07012024,3\n14012024,5\n", {"date_format": "%d%m%Y"}, date_column="date"
    ),
    "two dates": counts(f"a,b,cases\n{A},{B},3\n{B},{C},5\n", {"date_column": "a"}),
    "two years": counts(
        "year,epi year,week,cases\n2020,2020,52,3\n2021,2020,53,5\n",
        ({"date_column": ["epi year", "week"]}, [("2020-W52", 3), ("2020-W53", 5)]),
        week_start="sunday",
    ),
    "unnamed parts": counts(
        "a,b,cases\n2024,1,3\n2024,2,5\n",
        ({"date_column": ["a", "b"], "frequency": "monthly"}, [("2024-01", 3), ("2024-02", 5)]),
        date_column=["a", "b"],
    ),
    "no year": counts("month,cases\nJan,3\n", ({"year": 2024}, [("2024-01", 3)])),
    "date order": counts(
        "date,cases\n04/02/2024,3\n11/02/2024,5\n",
        ({"date_order": "dmy"}, [("2024-02-04", 3), ("2024-02-11", 5)]),
    ),
    "month or week": counts(
        "period,cases\n202401,3\n",
        ({"frequency": "monthly"}, [("2024-01", 3)]),
        ({"frequency": "weekly"}, [("2024-W01", 3)]),
        week_start="sunday",
    ),
    "week 13": counts(
        "period,cases\n2024-13,3\n", ({"frequency": "weekly"}, [("2024-W13", 3)]), week_start="sunday"
    ),
    "month or day": counts(
        "date,cases\nJan-07,3\nJan-14,5\n",
        {"year": 2024, "date_format": "%b-%d"},
        ({"frequency": "monthly"}, [("2007-01", 3), ("2014-01", 5)]),
    ),
    "one date": counts(f"date,cases\n{A},3\n", ({"frequency": "daily"}, [(A, 3)])),
    "week numbers": counts("week,cases\n2024-W02,3\n", ({"week_start": "sunday"}, [("2024-W02", 3)])),
    "days for weeks": counts(
        f"date,cases\n{A},3\n2024-01-08,5\n", ({"frequency": "daily"}, [3, 5]), frequency="weekly", stored={}
    ),
    "months among weeks": counts(
        f"date,cases\n2023-11-01,90\n2023-12-01,80\n{A},3\n{B},5\n{C},4\n",
        ({"other_periods": "skip"}, [3, 5, 4]),
        ({"other_periods": "keep"}, [90, 80, 3, 5, 4]),
        frequency="weekly",
        week_start="sunday",
    ),
    "a series of months among weeks": counts(
        table("series,date,cases", "NAME,{day},{cases}", [3, 5, 4, 6, 2])
        + "NAME-2,2024-01-01,90\nNAME-2,2024-02-01,80\n",
        ({"other_periods": "skip"}, [3, 5, 4, 6, 2]),
        ({"other_periods": "keep"}, [3, 5, 4, 6, 2, 90, 80]),
        series=None,
        frequency="weekly",
        week_start="sunday",
    ),
    "totals of months between weeks": counts(
        table("date,cases", "{day},{cases}", [3, 5, 4] * 3) + "2024-02-01,80\n2024-03-01,70\n",
        ({"other_periods": "skip"}, [3, 5, 4] * 3),
    ),
    # Series and their columns
    "no name": counts(PLACES.replace("region", "x"), {"series": "NAME"}, {"series_column": "x"}, series=None),
    "two names": counts(
        PLACES, {"series_column": None}, {"series": None, "series_prefix": "NAME"}, series_column="region"
    ),
    "several names": counts(
        f"date,series,cases\n{A},NAME,3\n{B},NAME,5\n{B},NAME2,1\n",
        {"where": "series=NAME"},
        ({"series": None}, [3, 5, 1]),
    ),
    "no series": counts(
        PLACES.replace("North", "NAME2"),
        {"create": True},
        {"series": "NAME"},
        series=None,
        create=None,
        stored={},
    ),
    "group without create": counts(
        PLAIN,
        {"create": True},
        {"group": None, "disease": None},
        create=None,
        group="NAME",
        disease="flu",
        stored={},
    ),
    "namesake": counts(
        PLACES.replace("North", "NAME"),
        {"series_prefix": "south-"},
        {"group": None},
        series=None,
        group="NAME2",
        stored={},
    ),
    "two diseases": counts(
        f"date,Mumps,Zika\n{A},3,1\n{B},5,2\n",
        {"cases_column": "Mumps"},
        ({"series": None, "cases_column": "*"}, [3, 5, 1, 2]),
    ),
    "no counts": counts(PLAIN.replace("cases", "id"), {"cases_column": "id"}),
    "unread column": counts(f"date,IA,ID,IL\n{A},1,3,1\n{B},2,5,2\n", {"cases_column": "ID"}, series=None),
    "population": counts(f"date,cases,pop\n{A},3,900\n{B},5,900\n", {"population_column": "pop"}),
    "parts": counts(
        SEXES,
        {"where": "sex=F"},
        ({"repeats": "sum"}, [4, 6]),
        ({"series": None, "series_column": "sex"}, [3, 1, 5, 1]),
    ),
    "parts and total": counts(
        SEXES + f"{A},All,4\n{B},All,6\n", ({"where": "sex=All"}, [4, 6]), repeats="sum"
    ),
    "versions": counts(
        f"date,issue,cases\n{A},{B},2\n{A},{C},3\n{B},{C},5\n",
        ({"reported_column": "issue"}, [(A, 2, B), (A, 3, C), (B, 5, C)]),
    ),
    # Numbers
    "decimal": counts(f"date;cases\n{A};1.234\n{B};5\n", ({"decimal": "comma"}, [1234, 5])),
    "decimal in rates": counts(
        f'date,cases\n{A},"1,234"\n', ({"decimal": "comma"}, [1.234]), stored={"measure": "rate"}
    ),
    "words": counts(
        f"date,cases\n{A},nil\n{B},5\n", ({"zero": "nil"}, [0, 5]), ({"missing": "nil"}, [None, 5])
    ),
    "fractions": counts(f"date,value\n{A},2.5\n{B},5\n", ({"measure": "rate"}, [2.5, 5])),
    "a column of fractions": counts(
        f"date,Mumps,NAME\n{A},3,0.5\n{B},5,1\n", {"cases_column": "Mumps"}, series=None, stored={}
    ),
    "blanks": counts(
        table("date,cases,flag", "{day},{cases}", ["1,", ",", "-,", ",U", "2,"]),
        ({"empty": "zero"}, [1, 0, None, None, 2]),
        ({"zero": "-"}, [1, None, 0, None, 2]),
    ),
    "blank end": counts(
        table("date,cases", "{day},{cases}", [3, "", "", ""]),
        ({"through": C}, [3, 0, 0]),
        empty="zero",
        frequency="weekly",
    ),
    "absent rows": counts(
        f"date,cases\n{A},1\n{B},2\n2024-01-28,1\n",
        ({"absent": "zero"}, [(A, 1), (B, 2), ("2024-01-28", 1), (C, 0)]),
    ),
    "named totals": counts(
        table("date,cumulative", "{day},{cases}", [500, 540, 430, 600]),
        ({"counts": "cumulative"}, [None, 40, None, 60]),
        ({"counts": "new"}, [500, 540, 430, 600]),
    ),
    "totals with reports": counts(
        f"date,cases,as_of\n{A},3,{B}\n{B},8,{C}\n", ({"reported_column": ""}, [None, 5]), counts="cumulative"
    ),
    "totals as JSON": counts(
        {
            "rows": [
                {"series": "NAME", "date": f"2024-01-{at + 1:02}", "cases": total}
                for at, total in enumerate(TOTALS)
            ]
        },
        ({"counts": "cumulative"}, [None, *[13, 5] * 9, 13]),
        stored={"frequency": "daily"},
    ),
    "rolling name": counts(f"date,weekly cases\n{A},3\n2024-01-08,5\n", ({"counts": "new"}, [3, 5])),
    "additions": counts(
        ADDED,
        *(
            (
                {"reports": reports},
                sorted(
                    [
                        (day, cases, f"2024-02-0{late}")
                        for day in (A, B, C)
                        for late, cases in ((1, 4), (2, last))
                    ],
                    key=order,
                ),
            )
            for reports, last, order in (("added", 5, lambda row: row[2]), ("whole", 1, lambda row: row[0]))
        ),
    ),
    # Readings
    "no location": readings(SITES, {"location": "NAME"}, {"location_column": "site"}, location=None),
    "two locations": readings(SITES, {"location": None}, {"location_column": None}, location_column="site"),
    "monitors": readings(
        MONITORS,
        {"where": "poc=1"},
        ({"repeats": "mean"}, [4, 5]),
        ({"location": None, "location_column": "poc"}, [3, 5, 5, 5]),
    ),
    "no readings": readings(PLAIN, {"variable": "cases=visits"}),
    "too many readings": readings(
        table("date," + ",".join(f"v{at}" for at in range(201)), "{day}" + ",{cases}" * 201, [3, 5]),
        {"variable": "v7"},
    ),
    "a row a variable": readings(
        "PARAMETER,YEAR,JAN,FEB,ANN\nDAMP,2024,60,61,9\nWARMTH,2024,3,5,9\n",
        ({"variable_column": "PARAMETER"}, [("2024-01", 60, 3), ("2024-02", 61, 5)]),
        repeats="mean",
    ),
    "two columns of values": readings(
        f"date,what,a,b\n{A},no2,3,1\n{B},no2,5,1\n",
        {"variable_column": "what", "variable": "a"},
        variable_column="what",
    ),
    # Case lists
    "no series for cases": cases(LIST, {"series": "NAME"}, series=None),
    "new series of cases": cases(LIST, {"create": True}, create=None),
    "undated case": cases(LIST + ",F,East\n", {"undated": "skip"}),
    "two sexes": cases(LIST.replace("area", "gender"), {"sex_column": "sex"}),
    "no district": cases(LIST, {"district_column": "area"}, by_district=True),
    "other people": cases(people("F", 20), ({"corrections": True}, [7]), stored={"list": people("M", 60)}),
}


def advising_texts():
    """Every piece of a message that names an option. In an f-string, each piece of fixed text is one."""
    for path in (path for source in SOURCES for path in Path(casecast.__file__).parent.glob(source)):
        nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = (node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
        yield from (text for text in texts if isinstance(text, str) and re.search(r"[a-z]=|^= \w", text))


def post(api, example, name, changes=None):
    def named(value):
        return value.replace("NAME", name) if isinstance(value, str) else value

    options = example.options | (changes or {}) | {"dry_run": True}
    options = {option: named(value) for option, value in options.items() if value is not None}
    file = example.file
    if isinstance(file, dict):
        if not changes:
            return api.post(
                f"/{example.route}", json={"rows": [row | {"series": name} for row in file["rows"]]}
            )
        file = "date,cases\n" + "".join("{date},{cases}\n".format(**row) for row in file["rows"])
    return api.post(
        f"/{example.route}", content=named(file), params=options, headers={"Content-Type": "text/csv"}
    )


def advice_for(api, example):
    """The name that stands for NAME, and all that the service says of the post."""
    name = unique()
    if example.stored is not None:
        fields = dict(example.stored)
        earlier = fields.pop("list", None)
        name = api.new_series(**fields)
        if earlier:
            api.upload("/cases", earlier, series=name)
    reply = post(api, example, name).json()
    return name, reply.get("detail") or " ".join(warning["detail"] for warning in reply["warnings"])


@pytest.mark.parametrize("title", EXAMPLES)
def test_following_the_advice_gives_the_right_values(sqlite_api, title):
    example = EXAMPLES[title]
    name, advice = advice_for(sqlite_api, example)
    for changes, right in example.ways:
        assert any(f"{option}=" in advice for option in changes), advice
        reply = post(sqlite_api, example, name, changes)
        assert reply.status_code == 200, reply.text
        rows = [tuple(row.values())[1:] for row in reply.json()["preview"]]
        assert (rows if isinstance(right[0], tuple) else [row[-1] for row in rows]) == right


def test_every_option_in_every_message_is_followed_in_some_example(sqlite_api):
    followed = [
        (advice_for(sqlite_api, example)[1], {option for changes, _ in example.ways for option in changes})
        for example in EXAMPLES.values()
    ]
    texts, untried = {text for text in advising_texts() if NOT_A_POST not in text}, {}
    for text in texts:
        tried = {option for advice, options in followed if text in advice for option in options}
        # A piece may start in the middle of an option's name, as `_column=` does.
        left = [name for name in OPTION.findall(text) if not any(option.endswith(name) for option in tried)]
        if left or not tried:
            untried[text] = left
    assert (untried, len(texts) > 50) == ({}, True)
