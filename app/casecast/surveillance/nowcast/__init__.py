"""What the newest counts will be once late reports and corrections are in."""

from casecast.surveillance.nowcast.estimate import LateCounts, Nowcast, nowcast_of, periods_read
from casecast.surveillance.nowcast.uses import settled, settled_logs, with_late_doubt, with_late_reports

__all__ = [
    "LateCounts",
    "Nowcast",
    "nowcast_of",
    "periods_read",
    "settled",
    "settled_logs",
    "with_late_doubt",
    "with_late_reports",
]
