"""What a case list would do to the stored cases that its sender may not expect."""

from collections.abc import Collection, Iterator

import pandas as pd

from casecast.domain.case_history import NO_ID, NOT_DROPPED, UNKNOWN, CaseHistory, CaseList
from casecast.domain.errors import InvalidInput, Notice, quoted
from casecast.domain.periods import day_date
from casecast.domain.series import Series
from casecast.domain.small_cells import SMALLEST_SHOWN

_FEWEST_REPLACED = 5
_PERSONAL = ("sex", "age", "district")
_CONFIRM = "If they do correct the stored cases, give corrections=true."


def check_overlap(before: CaseHistory, new: CaseList, rows: pd.DataFrame, span_given: bool) -> None:
    stored = before.current[before.current["day"].between(new.first_day, new.last_day)]
    if new.replaces and len(stored) and not span_given:
        raise InvalidInput(
            f"These cases have no ids, so they would replace those stored from {day_date(new.first_day)} "
            f"to {day_date(new.last_day)}. Give `from` and `through` to confirm the span."
        )
    if not new.replaces and rows["day"].isin(stored.loc[stored["id"] == NO_ID, "day"]).any():
        raise InvalidInput(
            "Cases without ids are stored for these dates, and would be counted twice. "
            "Clear their span first, by posting `from` and `through` with no rows."
        )


def check_same_people(before: CaseHistory, new: CaseList, rows: pd.DataFrame, span_given: bool) -> None:
    """Refuses a list that would overwrite other people than its own, as another district's would."""
    if not before.lists:
        return
    posted = before.plus(new, rows.assign(dropped_by=NOT_DROPPED)).coded.iloc[len(before.rows) :]
    if new.replaces:
        _check_same_districts(before.current, posted, new)
    else:
        _check_ids_not_reused(before.current, posted[~posted["withdrawn"]], new, span_given)


def _check_same_districts(stored: pd.DataFrame, posted: pd.DataFrame, new: CaseList) -> None:
    replaced = stored.loc[stored["day"].between(new.first_day, new.last_day), "district"]
    old, given = set(replaced) - {UNKNOWN}, set(posted["district"]) - {UNKNOWN}
    if len(replaced) >= _FEWEST_REPLACED and old and given and old.isdisjoint(given):
        raise InvalidInput(
            f"These cases have no ids, so they would replace {len(replaced):,} stored cases, all of other "
            f"districts. Send every district in one list, or each to a series of its own. {_CONFIRM}"
        )


def _check_ids_not_reused(
    stored: pd.DataFrame, posted: pd.DataFrame, new: CaseList, span_given: bool
) -> None:
    """A correction changes one thing about a case. Numbering cases from 1 again changes several."""
    pairs = posted.merge(stored, on="id", suffixes=("", "_stored"))
    now, then = (pairs[[name + suffix for name in _PERSONAL]].to_numpy() for suffix in ("", "_stored"))
    known = (now != UNKNOWN) & (then != UNKNOWN)
    differences = (known & (now != then)).sum(axis=1)
    moved = pairs["day"] != pairs["day_stored"]
    same_person = (known & (now == then))[:, :2].all(axis=1)
    confirmed = span_given & pairs["day_stored"].between(new.first_day, new.last_day)
    for others, fewest, share in (
        (differences >= 2, 2, 1 / 2),
        (differences + moved >= 2, _FEWEST_REPLACED, 1 / 3),
        (moved & ~same_person & ~confirmed, _FEWEST_REPLACED, 1 / 2),
    ):
        if len(days := pairs.loc[others, "day_stored"]) >= fewest and len(days) > share * len(pairs):
            raise InvalidInput(
                f"{len(days):,} of these ids belong to cases stored from {day_date(days.min())} to "
                f"{day_date(days.max())}, which seem to be other people and would be overwritten. If they "
                f"are new cases, give them ids such as east-1, or a series of their own. {_CONFIRM}"
            )


def outranked(before: CaseHistory, rows: pd.DataFrame) -> list[Notice]:
    stored = before.coded
    days = stored["reported_day"].where(stored["timed"], before.of_lists("posted_day")[stored["last"]])
    newest = days[stored["id"] != NO_ID].groupby(stored["id"]).max()
    late = rows.index[rows["reported_day"] < rows["id"].map(newest)]
    detail = (
        f"{len(late):,} rows were reported before the stored version of their case, and do not change it. "
        "To correct a case, leave out `reported` or give a later one."
    )
    return [Notice("older_reports", detail)] if len(late) else []


def unpublished_districts(source: Series, created: Collection[Series]) -> Iterator[Notice]:
    if source.published and created:
        yield Notice(
            "districts_withheld",
            f"This list adds {len(created):,} districts, so read keys see none of the districts until an "
            f"administrator publishes {quoted(source.id)} again.",
        )


def too_few_to_show(source: Series, has_few_cases: bool) -> Iterator[Notice]:
    """Only where other series go out of sight with it."""
    if has_few_cases and not source.published and source.group != source.id:
        yield Notice(
            "group_withheld",
            f"{quoted(source.id)} has fewer than {SMALLEST_SHOWN} cases in all, so read keys see nothing of "
            f"its group, {quoted(source.group)}. Until it has more, keep it in a group of its own.",
        )


def left_out(before: CaseHistory, new: CaseList, rows: pd.DataFrame) -> Iterator[Notice]:
    """Warns that omitted cases still count: a sender who deletes rows from an export expects them to go."""
    if new.replaces:
        return
    stored = before.current.loc[before.current["day"].between(new.first_day, new.last_day), "id"]
    if 0 < (absent := int((~stored.isin(rows["id"])).sum())) < len(stored) / 2:
        yield Notice(
            "cases_kept",
            f"{absent:,} stored cases of these dates are not in the list, and still count. "
            "To remove a case, send its id with `withdrawn`.",
        )
