"""What a read key sees of the database.

While `active` is set, each SELECT is prefixed with common table expressions that have the names of the tables
it reads, and so stand in for them. No route has to filter anything, and a table that refers to a series or a
group by a foreign key is covered without being named here.

    hidden groups  hold a case list's district, or a list of few cases. They do not exist, nor does anything
                   that refers to them.
    dated groups   hold a series fed by case lists. Their times are cut to the day, and their jobs left out,
                   since both follow a post within seconds, and a backtest shows when each count was known.

A total is withheld as far as its parts' groups are (see `storage.totals`).

Groups are hidden whole because their series share a model and a cached panel. So what is cached for a group
is the same whoever asked for it. The bulk tables are reached only by the keys that `series` gives.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from casecast.domain.alert_rules import QUIET_FEED
from casecast.domain.errors import Forbidden, quoted
from casecast.domain.series import Series, Withheld
from casecast.storage.tables import Moment, metadata

active: ContextVar[bool] = ContextVar("public_view", default=False)

# `{main}` makes SQLite read the real table. PostgreSQL does so until the name has been redefined.
# One unpublished district hides the others too, or the total less those would give it away.
_LISTS = """
unpublished AS (
    SELECT key, id, group_id, withheld, few_cases FROM {main}series
    WHERE withheld IN ('report_times', 'everything') AND NOT published),
hidden_groups AS (
    SELECT group_id FROM unpublished WHERE withheld = 'everything' OR few_cases
    UNION SELECT s.group_id FROM {main}series s JOIN {main}district_series d ON d.series = s.key
    WHERE d.source IN (
        SELECT source FROM {main}district_series WHERE series IN (SELECT key FROM unpublished))),
dated_groups AS (SELECT group_id FROM unpublished),
published_lists AS NOT MATERIALIZED (
    SELECT batch FROM {main}case_lists WHERE series IN (SELECT key FROM {main}series WHERE published)),
members AS NOT MATERIALIZED (SELECT key, id, group_id FROM {main}series)"""

_DATED = "IN (SELECT group_id FROM dated_groups)"
_SHOWN_ROWS = {
    "batches": "(t.kind <> 'cases' OR t.key IN (SELECT batch FROM published_lists))",
    "jobs": f"t.group_id NOT {_DATED}",
    # The notice of a quiet feed gives the date of its last report.
    "alerts": f"(t.rule <> '{QUIET_FEED}' OR t.series NOT IN (SELECT id FROM unpublished))",
    "cases": "1 = 0",
    "case_lists": "1 = 0",
}


def install(engine: sa.Engine) -> None:
    @sa.event.listens_for(engine, "before_cursor_execute", retval=True)
    def restrict(_connection: Any, _cursor: Any, statement: str, values: Any, *_: Any) -> tuple[str, Any]:
        return _restricted(statement, engine.dialect.name) if active.get() else statement, values


@contextmanager
def lifted() -> Iterator[None]:
    """For figures that say nothing of any one group."""
    token = active.set(False)
    try:
        yield
    finally:
        active.reset(token)


def withheld_groups(connection: sa.Connection) -> dict[str, Withheld]:
    """The dated groups and the hidden ones, each with what is withheld."""
    dated, hidden = (
        connection.scalars(sa.text(f"WITH {_LISTS.format(main='')} SELECT group_id FROM {name}")).all()
        for name in ("dated_groups", "hidden_groups")
    )
    found: dict[str, Withheld] = dict.fromkeys(dated, "report_times")
    found.update(dict.fromkeys(hidden, "everything"))
    return found


def hides_report_times(series: Series) -> bool:
    return active.get() and series.withheld is not None and not series.published


def check_report_times(series: Iterable[Series]) -> None:
    """Call it before answering from what was known of these series at an earlier time."""
    for member in filter(hides_report_times, series):
        raise Forbidden(
            f"{quoted(member.id)} rests on case lists, and this would show when cases were reported. "
            "Use a key of scope write, or ask an administrator to publish the series that they feed."
        )


@lru_cache(maxsize=256)
def _restricted(statement: str, dialect: str) -> str:
    start = re.match(r"\s*(?:(WITH(?: RECURSIVE)?)\b|(?=[(\s]*SELECT\b))", statement, re.IGNORECASE)
    named = sorted(metadata.tables.keys() & set(re.findall(r"\w+", statement)))
    stand_ins = [text for name in named if (text := _stand_in(metadata.tables[name], dialect))]
    if start is None or not stand_ins:
        return statement
    definitions = ",\n".join([_LISTS, *stand_ins]).format(main="main." if dialect == "sqlite" else "")
    return f"WITH {definitions}{',' if start[1] else ''}\n{statement[start.end() :]}"


def _stand_in(table: sa.Table, dialect: str) -> str | None:
    """None for a table that read keys see as it is."""
    conditions = [_SHOWN_ROWS[table.name]] if table.name in _SHOWN_ROWS else []
    links = [(key.parent.name, key.target_fullname) for key in table.foreign_keys]
    dated = []
    for name, target in [("id", "groups.id")] if table.name == "groups" else sorted(links):
        if column := {"groups.id": "group_id", "series.key": "key", "series.id": "id"}.get(target):
            owner = f'SELECT 1 FROM members m WHERE m.{column} = t."{name}" AND m.group_id'
            conditions.append(
                f'(t."{name}" IS NULL OR EXISTS ({owner} NOT IN (SELECT group_id FROM hidden_groups)))'
            )
            dated.append(f"EXISTS ({owner} {_DATED})")
    if not conditions:
        return None
    day = "date({0}) || ' 00:00:00.000000'" if dialect == "sqlite" else "date_trunc('day', {0})"
    columns = ", ".join(
        f"CASE WHEN {' OR '.join(dated)} THEN {day.format(name)} ELSE {name} END AS {name}"
        if dated and isinstance(column.type, Moment)
        else name
        for column in table.c
        for name in [f'"{column.name}"']
    )
    rows = f"SELECT {columns} FROM {{main}}{table.name} t WHERE {' AND '.join(conditions)}"
    return f"{table.name} AS NOT MATERIALIZED ({rows})"
