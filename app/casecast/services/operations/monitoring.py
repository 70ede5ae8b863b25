"""The figures that an operator watches."""

from dataclasses import dataclass
from datetime import datetime

from casecast.domain.errors import Busy
from casecast.domain.periods import day_number
from casecast.services.context import Context
from casecast.storage import jobs, observations, public_view, registry, schema, webhooks
from casecast.storage import series as series_store


@dataclass(frozen=True)
class Gauge:
    name: str
    description: str
    label: str
    values: dict[str, float]


def check_ready(context: Context) -> None:
    with context.db.reading() as connection:
        if not schema.is_current(connection):
            raise Busy("The database's schema is not this release's. Run `casecast migrate`, or upgrade.")
    context.db.check_writable()


def gauges(context: Context) -> list[Gauge]:
    now = context.now()
    with context.db.reading() as connection:
        with public_view.lifted():
            counts, waiting = jobs.rows.counts_by_status(connection), jobs.oldest_queued(connection)
        active, durations = registry.all_active(connection), jobs.latest_training_seconds(connection)
        newest, series = observations.newest_periods(connection), series_store.find(connection)
        messages = {"pending": 0, "failed": 0, **webhooks.messages.counts_by_status(connection)}

    def age(moment: datetime) -> float:
        return (now - moment).total_seconds()

    behind: dict[str, float] = {}
    for key, period in newest.items():
        days = day_number(series[key].local(now).date()) - int(series[key].calendar.last_days(period))
        behind[series[key].group] = max(behind.get(series[key].group, 0), days)
    waits = {kind: age(moment) for kind, moment in waiting.items()}
    model_ages = {model.group_id: age(model.created_at) for model in active}
    return [
        Gauge("jobs", "Jobs in each state.", "status", {"queued": 0, "running": 0, "failed": 0, **counts}),
        Gauge("webhook_messages", "Webhook messages in each state.", "status", {**messages}),
        Gauge("queue_age_seconds", "How long the oldest queued job has waited.", "kind", waits),
        Gauge("training_seconds", "How long the latest training took.", "group", durations),
        Gauge("model_age_seconds", "Time since the active model was trained.", "group", model_ages),
        Gauge(
            "feed_age_days", "Days since the newest period of the most delayed series ended.", "group", behind
        ),
    ]
