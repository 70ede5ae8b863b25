"""Reads a group's counts and forecasts for what each rule has to say about each series."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
from sqlalchemy import Connection

from casecast.domain.alert_episodes import CALM_PERIODS, HOLDING_SHARE, Basis, Judgement
from casecast.domain.alert_rules import BOTH_CAUSES, QUIET_FEED
from casecast.domain.moments import moment_of
from casecast.domain.quantiles import MEDIAN
from casecast.forecasting.guards.data_notices import case_notices
from casecast.replies import forecast_reply
from casecast.replies.forecast_request import ForecastRequest
from casecast.replies.group_forecasts import NoForecast, SeriesOutlook
from casecast.services.alerts import summaries
from casecast.services.alerts.news import news_in
from casecast.services.alerts.observed import Count, NewestCounts
from casecast.services.forecasts.stored_groups import StoredGroup
from casecast.storage import observations
from casecast.storage.alerts import ActiveAlert
from casecast.storage.observations import NewestReport


@dataclass(frozen=True)
class Finding:
    series: str
    rule: str
    judgement: Judgement
    may_notify: bool  # its rule notifies at all
    notifies: bool  # and does so for what is found now
    summary: str
    evidence: dict[str, Any]
    severity: dict[str, Any] | None

    @property
    def cases_over(self) -> float | None:
        return self.evidence["last_cases"] if self.judgement.basis == "observed" else None


def newest_reports(connection: Connection, stored: StoredGroup) -> dict[int, NewestReport]:
    """By series key."""
    keys, reports = stored.forecasts.history.keys, dict[int, NewestReport]()
    panel = stored.forecasts.panel
    for origin in np.unique(panel.last_observed).tolist():
        rows, first = (
            np.flatnonzero(panel.last_observed == origin),
            origin if origin >= panel.first_period else None,
        )
        reports |= observations.newest_reports(connection, (keys[row] for row in rows), first)
    return reports


def findings(
    stored: StoredGroup,
    reports: dict[int, NewestReport],
    active: Mapping[tuple[str, str], ActiveAlert],
    seen_batch: int | None,
    now: datetime,
) -> Iterator[Finding]:
    """Those that raise an alert, and those for the `active` pairs of series and rule."""
    forecasts = stored.forecasts
    standing = {
        (row, alert.held_origin)
        for alert in active.values()
        if alert.opened_origin == forecasts.last_observed[row := forecasts.rows[alert.series]]
    }
    news = news_in(forecasts.history.versions, forecasts.panel.calendar, seen_batch, standing)
    counts = NewestCounts(forecasts.panel, news, forecasts.rules)
    for row in sorted(counts.positions):
        view = _SeriesView(stored, counts, row, reports[forecasts.history.keys[row]], now)
        if view.is_quiet or (view.series.id, QUIET_FEED) in active:
            yield view.silence()
        for number, rule in enumerate(forecasts.rules):
            if view.is_raised(number) or ((view.series.id, rule.name) in active and view.is_watched(number)):
                yield view.against(number)


class _SeriesView:
    """Rules are given by their number among the group's."""

    def __init__(
        self, stored: StoredGroup, counts: NewestCounts, row: int, report: NewestReport, now: datetime
    ) -> None:
        self.stored, self.counts, self.row, self.report = stored, counts, row, report
        self.panel, self.positions = stored.forecasts.panel, counts.positions[row]
        self.series, self.calendar = self.panel.series[row], self.panel.calendar
        local = self.series.local(now)
        self.today, self.reported_on = (
            local.date(),
            moment_of(report.reported).astimezone(local.tzinfo).date(),
        )
        self.origin = stored.forecasts.last_observed[row]
        if not self.panel.points[row]:  # it has only counts so far
            self.origin = int(counts.tested.period[self.positions[0]]) - 1
        self.forecast: SeriesOutlook | None = None
        with suppress(NoForecast):
            self.forecast = stored.forecasts.outlook(self.series.id, ForecastRequest())

    @cached_property
    def is_quiet(self) -> bool:
        """A feed is quiet if its counts and its last report are both old, so lateness alone is not enough."""
        since = max(self.origin + 1, self.calendar.period_of(self.reported_on))
        return self.calendar.period_of(self.today) - since > self.calendar.usual_delay

    def is_watched(self, number: int) -> bool:
        """Whether the rule has a threshold for this series."""
        if (
            self.forecast
            and np.isfinite(self.forecast.outlook.assessments[number].threshold[self.forecast.row]).any()
        ):
            return True
        return bool(np.isfinite(self.counts.thresholds[number, self.positions]).any())

    def is_raised(self, number: int) -> bool:
        return any(self.counts.over[number, at] for at in self.positions) or self._is_forecast(number)

    def silence(self) -> Finding:
        count, quiet = self.counts.telling(self.row, None), self.is_quiet
        judgement = Judgement(self.origin, "silence", quiet, self.origin if quiet else None, 0)
        summary = summaries.of_silence(self.series, count, self.reported_on)
        return Finding(
            self.series.id, QUIET_FEED, judgement, True, True, summary, self._evidence(count), None
        )

    def against(self, number: int) -> Finding:
        rule, count = self.stored.forecasts.rules[number], self.counts.telling(self.row, number)
        causes = [
            cause
            for cause, found in zip(BOTH_CAUSES, (count.is_over, self._is_forecast(number)), strict=True)
            if found
        ]
        basis: Basis = causes[0] if causes else "subsiding"
        is_held, point = self._ahead(self.forecast, number) if self.forecast else (False, None)
        held_at = [count.period] * count.is_over + [self.origin] * is_held
        calm = CALM_PERIODS[self.calendar.frequency]
        return Finding(
            self.series.id,
            rule.name,
            Judgement(self.origin, basis, bool(causes), max(held_at, default=None), calm),
            rule.notify,
            rule.notify and any(cause in rule.notify_on for cause in causes),
            summaries.of_rule(self.series, rule, basis, count, point),
            self._evidence(count, point),
            count.severity,
        )

    def _is_forecast(self, number: int) -> bool:
        """A stand-in's forecast opens no alert: the real model might withdraw it moments later."""
        if self.forecast is None or self.forecast.source.stands_in:
            return False
        return bool(
            self.forecast.outlook.assessments[number]
            .triggered[self.forecast.row, : self.forecast.steps.stop]
            .any()
        )

    def _ahead(self, forecast: SeriesOutlook, number: int) -> tuple[bool, dict[str, Any] | None]:
        """Whether any point keeps an alert open, and the first point that triggers or else the likeliest."""
        assessment, at = forecast.outlook.assessments[number], (forecast.row, slice(forecast.steps.stop))
        # As lists, which are far quicker than arrays at this size. A step with no threshold has no chance.
        chances, triggered = (
            np.fmax(assessment.probability[at], 0).tolist(),
            assessment.triggered[at].tolist(),
        )
        if not any(chances):
            return False, None
        medians, minimum = (
            forecast.outlook.quantiles[at][:, MEDIAN].tolist(),
            assessment.rule.minimum_for(self.series),
        )
        held = (
            chance >= HOLDING_SHARE * assessment.cutoff and median >= HOLDING_SHARE * minimum
            for chance, median in zip(chances, medians, strict=True)
        )
        step = triggered.index(True) if any(triggered) else chances.index(max(chances))
        return any(held), {
            "horizon": step + 1,
            "period_start": str(self.calendar.start(self.origin + 1 + step)),
            "median": medians[step],
            "threshold": float(assessment.threshold[forecast.row, step]),
            "probability": chances[step],
            "cutoff": assessment.cutoff,
        }

    def _evidence(self, count: Count, point: dict[str, Any] | None = None) -> dict[str, Any]:
        return {
            "last_observed": str(self.calendar.start(count.period)),
            "last_cases": count.cases,
            "last_threshold": count.threshold,
            "complete": count.complete,
            "point": point,
            "model": self.forecast and self.forecast.source.label,
            "batch": self.report.batch,
            "revision": self.stored.revision,
            "warnings": self._warnings,
        }

    @cached_property
    def _warnings(self) -> list[dict[str, str]]:
        if self.forecast:
            return list(map(asdict, forecast_reply.notices(self.stored.forecasts, self.forecast, self.today)))
        if self.panel.points[self.row]:
            return list(map(asdict, case_notices(self.panel, self.row, self.today)))
        return []
