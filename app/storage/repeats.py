"""Thins out values that batch after batch repeats, so that a feed may post its whole history every day.

The first of a run says when the value became known, and the last that it still holds.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from app.domain.reports import WHOLE_PERIOD
from app.storage import tables


@dataclass(frozen=True)
class Repeats:
    owner: sa.Column[int]
    cell: tuple[sa.ColumnElement[Any], ...]  # the rows that speak of one thing
    order: tuple[sa.Column[int], ...]
    content: tuple[sa.Column[Any], ...]

    def owners(self, connection: sa.Connection) -> list[int]:
        """The series or streams that may have any."""
        crowded = sa.select(self.owner).group_by(*self.cell).having(sa.func.count() > 2).subquery()
        return list(connection.scalars(sa.select(crowded).distinct()))

    def exist(self, connection: sa.Connection, owners: list[int], posted_before: datetime) -> bool:
        return bool(connection.scalar(sa.select(self._inner_rows(owners, posted_before).exists())))

    def delete(self, connection: sa.Connection, owners: list[int], posted_before: datetime) -> None:
        table = self.owner.table
        inner = sa.tuple_(*table.primary_key).in_(self._inner_rows(owners, posted_before))
        connection.execute(table.delete().where(self.owner.in_(owners), inner))

    def _inner_rows(self, owners: list[int], posted_before: datetime) -> sa.Select[*tuple[Any, ...]]:
        """The primary keys of those that are the same as the row before and the row after."""
        key = self.owner.table.primary_key
        same = sa.and_(
            *(
                neighbour(column).over(partition_by=self.cell, order_by=self.order) == column
                for neighbour in (sa.func.lag, sa.func.lead)
                for column in self.content
            )
        )
        rows = sa.select(*key, same.label("same")).where(self.owner.in_(owners)).correlate(None).subquery()
        old = sa.select(tables.batches.c.key).where(tables.batches.c.posted_at < posted_before)
        return sa.select(*(rows.c[own.name] for own in key)).where(rows.c.same, rows.c.batch.in_(old))


_counts, _readings = tables.observations.c, tables.readings.c
_SUMMED_DAY = sa.case((_counts.part, _counts.day), else_=sa.literal_column(str(WHOLE_PERIOD)))

OF_COUNTS = Repeats(
    _counts.series,
    (_counts.series, _counts.period, _SUMMED_DAY),
    (_counts.reported, _counts.batch),
    (_counts.cases, _counts.complete),
)
OF_READINGS = Repeats(
    _readings.stream,
    (_readings.stream, _readings.period),
    (_readings.batch,),
    (_readings.value, _readings.measured),
)
