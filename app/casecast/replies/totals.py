"""The forecast of a sum of series, added up from their sample paths. Their own forecasts stay as they are."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from casecast.domain import quantiles as read
from casecast.domain import reports
from casecast.domain.alert_rules import Rule
from casecast.domain.arrays import Floats
from casecast.domain.errors import InvalidInput, Notice, listed, quoted
from casecast.domain.series import Series
from casecast.forecasting.alerts import AlertModel
from casecast.forecasting.analysis.paths import PATHS, late_paths, sample_paths
from casecast.forecasting.model import Outlook
from casecast.replies.forecast_request import ForecastRequest
from casecast.replies.group_forecasts import GroupForecasts, NoForecast, SeriesOutlook, Source
from casecast.replies.group_history import GroupHistory, history_from
from casecast.series_math.panel import Panel
from casecast.series_math.windows import values_at
from casecast.surveillance.nowcast import LateCounts, nowcast_of, settled

TOTAL = "total"  # the id of a sum that is not stored

_MIXED = {"id": None, "version": None, "forecaster": "sum"}  # for parts that have different models
_ROWS_AT_ONCE = 64
_LATE_PATHS = 500


class Counted(NamedTuple):
    """A series with counts of its own, and the group that forecasts it."""

    group: GroupForecasts
    series: str


@dataclass(frozen=True)
class Sum(Source):
    """What a total's forecast is added up from."""

    parts: Mapping[str, Sequence[SeriesOutlook]] = field(default_factory=dict)  # as in `TotalForecasts`
    periods: range = range(0)  # those after the total's origin

    @property
    def views(self) -> list[SeriesOutlook]:
        return list(chain.from_iterable(self.parts.values()))

    @property
    def stands_in(self) -> bool:
        return any(view.source.stands_in for view in self.views)

    def paths(self, count: int) -> Floats:
        """Paths x steps."""
        return self._added(
            self.views, lambda outlook, rows: sample_paths(outlook.panel, outlook.quantiles, count, rows)
        )

    def means(self, part: str) -> Floats:
        return self._added(self.parts[part], lambda outlook, rows: read.mean(outlook.quantiles[rows, None]))[
            0
        ]

    def late_counts(self, total: Panel) -> LateCounts | None:
        """The parts' nowcasts, added up. None if they have none."""
        nowcasts = (nowcast_of(view.outlook.panel) for view in self.views)
        if (first := next(filter(None, nowcasts), None)) is None:
            return None
        periods = range(self.periods.start - first.columns.shape[1], self.periods.start)

        def counts_in(panel: Panel, row: int) -> Floats:
            return values_at(panel.cases, np.array([[row]]), np.array([periods]) - panel.first_period)

        def first_step(outlook: Outlook, rows: list[int]) -> Floats:
            return sample_paths(outlook.panel, outlook.quantiles[:, :1], _LATE_PATHS, rows)

        paths, reported = replace(self, periods=periods)._added(self.views, first_step), counts_in(total, 0)
        expected = np.sum([counts_in(settled(view.outlook.panel), view.row) for view in self.views], axis=0)
        quantiles = np.quantile(paths, read.LEVELS, axis=0).T.round()
        quantiles = np.where(np.isnan(reported)[..., None], np.nan, quantiles)
        return LateCounts(np.array([periods]) - total.first_period, reported, expected, quantiles)

    def _added(
        self, views: Sequence[SeriesOutlook], coming: Callable[[Outlook, list[int]], Floats]
    ) -> Floats:
        """`coming` gives rows x paths x steps. A part that is reported further brings its nowcast first."""
        by_outlook, sums = defaultdict(list), []
        for view in views:
            by_outlook[id(view.outlook), view.origin].append(view)
        for alike in by_outlook.values():
            outlook, panel = alike[0].outlook, alike[0].outlook.panel
            reported = np.arange(self.periods.start, alike[0].origin + 1)
            for first in range(0, len(alike), _ROWS_AT_ONCE):
                rows = [view.row for view in alike[first : first + _ROWS_AT_ONCE]]
                later = coming(outlook, rows)
                known = values_at(panel.cases, np.array(rows)[:, None], reported - panel.first_period)
                known = known[:, None] + late_paths(panel, rows, reported, later)
                # The forecast of a part's next period stands in for one that it skipped.
                known = np.where(np.isnan(known), later[..., :1], known)
                sums.append(np.concatenate([known, later], axis=-1)[..., : len(self.periods)].sum(axis=0))
        return np.sum(sums, axis=0)


class TotalForecasts(GroupForecasts):
    """A total is served as a group of one, so no model takes it for one more place.

    `parts` has, for each series that the total names, the series with counts that add up to it.
    """

    def __init__(
        self, history: GroupHistory, parts: Mapping[str, Sequence[Counted]], rules: Sequence[Rule]
    ) -> None:
        horizons = (part.group.source.horizon for part in chain.from_iterable(parts.values()))
        super().__init__(history, Source(_MIXED, min(filter(None, horizons), default=None)), rules)
        self._parts = parts

    def outlook(self, series_id: str, request: ForecastRequest) -> SeriesOutlook:
        if not self.panel.points[0]:
            raise NoForecast(
                f"{quoted(series_id)} has no period that all of its parts have reported in full."
            )
        trained, asked = self._steps(0, request, self.source)
        steps = max(asked.stop, trained)
        outlook, source = self.remember(("sum", trained, steps), lambda: self._summed(trained, steps))
        return SeriesOutlook(outlook, 0, asked, source)

    def _summed(self, trained: int, steps: int) -> tuple[Outlook, Sum]:
        panel = self.panel
        periods = range(panel.origin + 1, panel.origin + 1 + steps)
        parts = {
            name: [self._through(part, periods[-1], trained) for part in counted]
            for name, counted in self._parts.items()
        }
        views = list(chain.from_iterable(parts.values()))
        labels = [view.source.label for view in views]
        label = labels[0] if labels.count(labels[0]) == len(labels) else _MIXED
        source = Sum(label, trained, notices=self._notices(views), parts=parts, periods=periods)
        quantiles = np.quantile(source.paths(PATHS), read.LEVELS, axis=0).T[None]
        quantiles = quantiles.round().clip(0, panel.series[0].ceiling)
        return Outlook(panel, quantiles, AlertModel().assess(panel, quantiles, self.rules)), source

    def _through(self, part: Counted, last: int, trained: int) -> SeriesOutlook:
        """The part's forecast, as far as this period."""
        steps = last - part.group.last_observed[part.group.rows[part.series]]
        start = str(self.panel.calendar.start(last - trained + 1)) if steps > trained else None
        try:
            return part.group.outlook(part.series, ForecastRequest(trained, start))
        except NoForecast as error:
            raise NoForecast(
                f"{quoted(self.panel.ids[0])} needs a forecast of its part {quoted(part.series)}. {error}"
            ) from None

    def _notices(self, views: Sequence[SeriesOutlook]) -> tuple[Notice, ...]:
        """One of each kind that the parts' models have, and which parts hold the total back."""
        found = {notice.code: notice for view in views for notice in view.source.notices}
        notices = [Notice(code, f"For a part of this total: {found[code].detail}") for code in found]
        calendar, newest = self.panel.calendar, max(view.origin for view in views)
        if behind := [view for view in views if view.origin < newest]:
            names = listed([view.outlook.panel.ids[view.row] for view in behind])
            detail = (
                f"Some parts are reported up to the {calendar.unit} of {calendar.start(newest)}, but not "
                f"{names}. Until then, this adds the others' counts to their forecasts."
            )
            notices.append(Notice("parts_behind", detail))
        return tuple(notices)


def sum_of(counted: Sequence[Counted], name: str = TOTAL) -> TotalForecasts:
    """The sum of some of a group's series, as a group whose only series has this name."""
    parts = [part.group.panel.series[part.group.rows[part.series]] for part in counted]
    if any(part.measure != "count" for part in parts):
        raise InvalidInput("Only counts add up, and some of these series hold rates or proportions.")
    people = [part.population or 0 for part in parts]

    def shared(key: str) -> Any:
        values = {getattr(part, key) for part in parts}
        return values.pop() if len(values) == 1 else None

    total = Series(
        name,
        parts[0].calendar,
        parts[0].group,
        name,
        **{key: shared(key) for key in ("disease", "country", "time_zone", "generation_days")},
        population=sum(people) if all(people) else None,
        sum_of=tuple(part.id for part in parts),
    )
    numbers: dict[GroupForecasts, dict[int, int]] = {}  # by block and row, the part's number
    for number, part in enumerate(counted):
        numbers.setdefault(part.group, {})[part.group.rows[part.series]] = number
    versions = pd.concat(
        own.assign(series=own["series"].map(rows))
        for block, rows in numbers.items()
        for own in [block.history.versions[block.history.versions["series"].isin(rows)]]
    ).sort_values("series", kind="stable", ignore_index=True)
    history = history_from({0: total}, reports.summed(versions, len(parts)))
    return TotalForecasts(history, {part.series: [part] for part in counted}, counted[0].group.rules)


def paths_of(view: SeriesOutlook, count: int) -> Floats:
    """Paths x steps, from the period after the origin. A total's are the sums of its parts' paths."""
    if isinstance(view.source, Sum):
        paths = view.source.paths(count).clip(0, view.outlook.panel.series[0].ceiling)
    else:
        [paths] = sample_paths(view.outlook.panel, view.outlook.quantiles, count, [view.row])
    return paths[:, : view.steps.stop]


def late_counts_of(view: SeriesOutlook) -> LateCounts | None:
    """A total's are the sums of its parts'."""
    outlook = view.outlook
    if not isinstance(view.source, Sum):
        return nowcast_of(outlook.panel)
    if "nowcast" not in outlook.derived:
        outlook.derived["nowcast"] = view.source.late_counts(outlook.panel)
    return outlook.derived["nowcast"]


def with_parts(points: list[dict[str, Any]], view: SeriesOutlook) -> dict[str, Any]:
    """A reply's `points` and, for a total, `sum_of`. Its mean is then exact, not read from its quantiles."""
    if not isinstance(view.source, Sum):
        return {"points": points}
    means = {part: view.source.means(part)[view.steps.start : view.steps.stop] for part in view.source.parts}
    sums = np.sum(list(means.values()), axis=0).clip(0, view.outlook.panel.series[0].ceiling).round(4)
    return {
        "points": [point | {"mean": mean} for point, mean in zip(points, sums.tolist(), strict=True)],
        "sum_of": [{"series": part, "means": values.round(4).tolist()} for part, values in means.items()],
    }
