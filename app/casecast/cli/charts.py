"""Forecasts and signals as pictures."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from casecast.cli.forecast_facts import cautions, last_period, thresholds
from casecast.domain.tidy import Forecast, newest_nowcast
from casecast.series_math.panel import Panel

Content = TypeVar("Content")

_MOST_CHARTS = 12
_SHOWN_PERIODS = {"daily": 120, "weekly": 78, "monthly": 60, "yearly": 40}
_BLUE, _ORANGE = "#0072b2", "#d55e00"
_THRESHOLD_LOOKS: list[dict[str, Any]] = [
    {"color": colour, "marker": marker}
    for colour, marker in (("#e69f00", "v"), (_ORANGE, "^"), ("#7b3294", "s"))
]


def draw_forecasts(panel: Panel, forecasts: Sequence[Forecast], path: Path) -> list[str]:
    """Returns warnings."""
    by_series = {forecast["series"]: forecast for forecast in forecasts}
    return _draw_each(panel, by_series, lambda axes, forecast: _draw_fan(axes, panel, forecast), path)


def draw_signals(panel: Panel, by_series: Mapping[str, Sequence[dict[str, Any]]], path: Path) -> list[str]:
    """Returns warnings."""
    flagged_first = sorted(by_series.items(), key=lambda item: not any(row["flagged"] for row in item[1]))
    return _draw_each(panel, {series: rows for series, rows in flagged_first if rows}, _draw_band, path)


@rc_context({"date.converter": "concise"})
def _draw_each(
    panel: Panel, by_series: Mapping[str, Content], draw: Callable[[Axes, Content], None], path: Path
) -> list[str]:
    shown = list(by_series)[:_MOST_CHARTS]
    figure = Figure(figsize=(9, 0.8 + 3.2 * len(shown)), layout="constrained")
    for axes, series in zip(figure.subplots(len(shown), squeeze=False)[:, 0], shown, strict=True):
        draw(axes, by_series[series])
        axes.set_title(series, loc="left", parse_math=False)
        measure = panel.series[panel.ids.index(series)].measure
        axes.set_ylabel(f"{'Cases' if measure == 'count' else measure.capitalize()} a {panel.calendar.unit}")
        axes.set_ylim(bottom=0)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.3)
    # A short series may lack a threshold that the others have.
    keys = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(keys.values(), keys, loc="outside lower center", ncols=4, frameon=False)
    note_lines = sum(len(axes.get_xlabel().splitlines()) for axes in figure.axes)
    figure.set_figheight(figure.get_figheight() + 0.15 * note_lines)
    figure.savefig(path, dpi=150)
    return [f"The chart shows only the first {_MOST_CHARTS} series."] if len(shown) < len(by_series) else []


def _draw_band(axes: Axes, rows: Sequence[dict[str, Any]]) -> None:
    days = np.array([row["period_start"] for row in rows], "datetime64[D]")
    cases, expected, upper = (
        np.array([row[name] for row in rows], float) for name in ("cases", "expected", "upper")
    )
    flagged = np.array([row["flagged"] for row in rows])
    axes.fill_between(days, 0, upper, color=_BLUE, alpha=0.15, linewidth=0, label="Usual range")
    axes.plot(days, expected, color=_BLUE, linewidth=1, label="Expected")
    axes.plot(days, cases, ".-", color="#333333", linewidth=1, markersize=3, label="Reported")
    axes.plot(days[flagged], cases[flagged], "^", color=_ORANGE, label="More than expected")


def _draw_fan(axes: Axes, panel: Panel, forecast: Forecast) -> None:
    points, recent = forecast["points"], slice(-_SHOWN_PERIODS[panel.calendar.frequency], None)
    past = panel.first_days().astype("datetime64[D]")[recent]
    cases = panel.cases[panel.ids.index(forecast["series"]), recent]
    axes.plot(past, cases, ".-", color="#333333", linewidth=1, markersize=3, label="Reported")
    if late := forecast["nowcast"]:
        starts = np.array([entry["period_start"] for entry in late], "datetime64[D]")
        lower, upper = ([entry["intervals"][-1][end] for entry in late] for end in ("lower", "upper"))
        axes.vlines(starts, lower, upper, color=_BLUE, alpha=0.4)
        axes.plot(starts, [entry["expected"] for entry in late], "x", color=_BLUE, label="After late reports")
    # The fan opens from the last count, as it is expected to end.
    days = np.array(
        [forecast["last_observed"], *(point["period_start"] for point in points)], "datetime64[D]"
    )
    last = newest["expected"] if (newest := newest_nowcast(forecast)) else forecast["last_cases"]
    axes.plot(days, [last, *(point["median"] for point in points)], color=_BLUE, label="Median")
    for at, interval in enumerate(points[0]["intervals"]):
        lower, upper = (
            [last, *(point["intervals"][at][end] for point in points)] for end in ("lower", "upper")
        )
        label = f"{interval['level']}% interval"
        axes.fill_between(days, lower, upper, color=_BLUE, alpha=0.3 - 0.08 * at, linewidth=0, label=label)
    for (name, alerts), looks in zip(thresholds(forecast).items(), cycle(_THRESHOLD_LOOKS)):
        levels = [alert["threshold"] if alert else np.nan for alert in alerts]
        axes.plot(days[1:], levels, **looks, markersize=3, linewidth=1, label=f"{name} threshold")
    # The picture will be seen without the terminal.
    notes = [f"Last reported: {last_period(forecast)}. Periods are drawn at their first day."]
    notes += [f"Warning: {detail}" for detail in cautions(forecast)]
    lines = "\n".join(textwrap.fill(note, 130) for note in notes)
    axes.set_xlabel(lines, loc="left", fontsize=8, parse_math=False)
