"""A stored group's map and report."""

from typing import Any

from casecast.domain.alert_rules import Rule
from casecast.domain.errors import NotFound, quoted
from casecast.domain.series import shared_time
from casecast.replies.forecast_request import ForecastRequest
from casecast.replies.group_forecasts import GroupForecasts
from casecast.replies.group_history import history_of
from casecast.replies.places import layers
from casecast.replies.places.outlines import Outlines, outlines
from casecast.replies.places.report import report
from casecast.replies.places.report_alerts import Alert, alerts_now
from casecast.replies.places.standing import PERIODS_COMPARED, Standing, standing_of, still_reporting
from casecast.services.context import Context
from casecast.services.forecasts import serving, track_record
from casecast.storage import alerts, groups, locations, observations
from casecast.storage import series as series_store


def outlines_of(context: Context, group: str) -> Outlines:
    with context.db.reading() as connection:
        shapes = locations.shapes_of(connection, group)
    if not shapes:
        raise NotFound(f"No place of group {quoted(group)} has a shape. Send a GeoJSON file of its places.")
    # Kept under the shapes themselves, which outlast the group's revisions.
    return context.memo.get(
        ("outlines", group),
        lambda: outlines(shapes),
        lambda _: 500 * len(shapes),
        version=hash(tuple(shapes.items())),
    )


def layer(
    context: Context, group: str, disease: str | None, show: layers.Show, horizon: int
) -> dict[str, Any]:
    if layers.needs_history(show, horizon):
        return layers.layer(_with_forecasts(context, group, disease)[1], show, horizon)
    # The overview opens with this one, so it must not wait for years of counts or for a model.
    with context.db.reading() as connection:
        members = series_store.modelled_in(connection, group)
        newest = observations.newest_periods(connection, group)
        lasts = [newest[key] for key in newest.keys() & members if disease in (None, members[key].disease)]
        live = still_reporting(lasts, next(iter(members.values())).calendar)
        first = min(live, default=0) - PERIODS_COMPARED
        panel = history_of(members, observations.load(connection, members, first)).panel
    return layers.layer(standing_of([panel], disease=disease), show, horizon)


def report_page(context: Context, group: str, disease: str | None) -> str:
    blocks, now = _with_forecasts(context, group, disease)
    with context.db.reading() as connection:
        series = {
            member.id: member
            for member in series_store.find(connection, group_id=group, disease=disease).values()
        }
        shapes = locations.shapes_of(connection, group)
        state, seen_batch = alerts.evaluated(connection, group)
        is_current = (state or "").startswith(str(groups.revision(connection, group)))
        raised = [
            Alert(series[row.series], row.rule, row.basis, row.evidence, row.severity, row.status != "open")
            for row in alerts.rows.all(connection, group=group, active=True, notify=True)
            if row.series in series and row.basis != "silence"
        ]
    newest = max(block.history.versions["batch"].to_numpy().max(initial=0) for block in blocks)
    if newest > (seen_batch or 0) or not (newest or is_current):  # counts made from case lists have no batch
        # The worker has yet to see the newest counts, and its silence must not read as an all-clear.
        found = [*raised, *alerts_now(now, _rules(blocks))]
        raised = list({(alert.series.id, alert.rule): alert for alert in found}.values())
    keys = {name: key for block in blocks for name, key in zip(block.rows, block.history.keys, strict=True)}
    counts = {keys[place.series.id]: place.reported(now.period) for place in now.places}
    scores = track_record.scores_of_period(context, now.period, counts)
    return report(blocks, now, shapes, raised, scores, shared_time(series.values(), context.now()).date())


def _with_forecasts(
    context: Context, group: str, disease: str | None
) -> tuple[list[GroupForecasts], Standing]:
    with context.db.reading() as connection:
        served = serving.ready_for(context, connection, series_store.modelled_in(connection, group).values())
    forecasts, _ = serving.forecasts_from(context, served, ForecastRequest())
    blocks = [stored.forecasts for stored, _ in served]
    return blocks, standing_of([block.history.panel for block in blocks], forecasts, _rules(blocks), disease)


def _rules(blocks: list[GroupForecasts]) -> list[Rule]:
    return list({rule.name: rule for block in blocks for rule in block.rules}.values())
