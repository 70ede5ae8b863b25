"""Forecast replies as flat rows, for CSV files and data frames alike."""

from collections.abc import Iterable
from typing import Any

Forecast = dict[str, Any]


def tidy_rows(forecasts: Iterable[Forecast]) -> list[dict[str, Any]]:
    """A row for each series and period."""
    return [_tidy_row(forecast, point) for forecast in forecasts for point in forecast["points"]]


def nowcast_rows(forecast: Forecast) -> list[dict[str, Any]]:
    """A row for each period whose count may yet be revised."""
    names = ("period_start", "period_end", "reported", "expected")
    return [{name: entry[name] for name in names} | _interval_ends(entry) for entry in forecast["nowcast"]]


def newest_nowcast(forecast: Forecast) -> dict[str, Any] | None:
    """That of the newest reported period, if it may yet be revised."""
    return next((entry for entry in forecast["nowcast"][-1:] if entry["horizon"] == 0), None)


def _tidy_row(forecast: Forecast, point: dict[str, Any]) -> dict[str, Any]:
    row = {name: forecast[name] for name in ("series", "group", "disease", "location", "last_observed")}
    row |= {"forecaster": forecast["model"]["forecaster"], "model_version": forecast["model"]["version"]}
    row |= {
        name: point[name] for name in ("horizon", "period_start", "period_end", "median", "mean", "per_100k")
    }
    row |= _interval_ends(point)
    row["warnings"] = " ".join(dict.fromkeys(warning["code"] for warning in forecast["warnings"]))
    for alert in point["alerts"]:
        row |= {f"{alert['name']}_{name}": alert[name] for name in ("threshold", "probability", "triggered")}
    return row | _situation(forecast, point) | {"name": forecast["name"] or forecast["series"]}


def _situation(forecast: Forecast, point: dict[str, Any]) -> dict[str, Any]:
    """The same columns for every series, empty where it has no such figure."""
    late, cases = newest_nowcast(forecast) or {}, forecast["last_cases"]
    trend, season = forecast["trend"] or {}, forecast["season"] or {}
    peak, ends = season.get("peak") or {}, _interval_ends(late) if late else {}
    peaks = {
        (each["period_start"], each["period_end"]): each["probability"] for each in peak.get("periods", ())
    }
    return {
        "last_cases": cases,
        "nowcast": late.get("expected", cases),
        **{f"nowcast_{name}": ends.get(name, cases) for name in _interval_ends(point)},
        "trend": trend.get("category"),
        **{name: trend.get(name) for name in ("growth_rate", "doubling_days", "probability_growing")},
        "rt": (trend.get("rt") or {}).get("median"),
        "season": season.get("status"),
        "intensity": season.get("intensity"),
        "peak_passed": peak.get("passed"),
        "peak_probability": peaks.get((point["period_start"], point["period_end"])),
    }


def _interval_ends(point: dict[str, Any]) -> dict[str, float]:
    return {
        f"{end}_{interval['level']:g}": interval[end]
        for interval in point["intervals"]
        for end in ("lower", "upper")
    }
