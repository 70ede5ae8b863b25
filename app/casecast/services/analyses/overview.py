"""Many series at a glance: their newest counts, trend, freshness and alerts. No forecast is computed."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from typing import Any

from sqlalchemy import Connection

from casecast.domain.periods import Calendar
from casecast.domain.series import Series
from casecast.services.analyses.newest_counts import newest_counts
from casecast.services.context import Context
from casecast.storage import alerts
from casecast.storage import series as series_store

_NO_COUNTS = dict.fromkeys(("last_observed", "periods_behind", "so_far", "trend")) | {
    "stale": False,
    "recent": (),
}


def glances(context: Context, connection: Connection, series: Mapping[int, Series]) -> dict[int, Any]:
    """Each series' counts and active alerts, by series key."""
    # Whole groups are read, since a series' late reports are judged with its group's.
    others = series_store.keys_in(connection, {member.group for member in series.values()}) - series.keys()
    by_calendar = defaultdict[Calendar, dict[int, Series]](dict)
    for key, member in {**series, **series_store.find_any(connection, "key", others)}.items():
        by_calendar[member.calendar][key] = member
    found, now = dict.fromkeys(series, _NO_COUNTS), context.now()
    for calendar, members in by_calendar.items():
        counts = newest_counts(context, connection, calendar, members)
        period_of, start = cache(calendar.period_of), cache(calendar.start)
        for key in counts.keys() & series.keys():
            last, recent, so_far, trend = counts[key]
            behind = period_of(series[key].local(now).date()) - 1 - last
            found[key] = {
                "last_observed": start(last),
                "periods_behind": behind,
                "stale": behind > calendar.usual_delay,
                "recent": recent.tolist(),
                "so_far": so_far,
                "trend": trend,
            }
    active = alerts.active_in_brief(connection)
    return {key: found[key] | {"alerts": active.get(member.id, [])} for key, member in series.items()}
