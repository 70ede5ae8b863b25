"""The rules that forecasts are checked against."""

from collections.abc import Sequence

from sqlalchemy import Connection

from app.domain.alert_rules import DEFAULT_RULES, Rule
from app.domain.series import Series


def rules_for(connection: Connection, series: Sequence[Series]) -> list[Rule]:
    """The rules that cover any of these series."""
    return [rule for rule in DEFAULT_RULES if any(map(rule.covers, series))]
