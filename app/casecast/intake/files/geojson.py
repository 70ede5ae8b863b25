"""A GeoJSON file as a table: a row for each feature, and a column for each property."""

import json
import re
from typing import Any

import numpy as np
import pandas as pd
from pydantic_core import from_json

from casecast.domain import limits
from casecast.domain.errors import InvalidInput, TooLarge, quoted
from casecast.intake.files.grid import check_size, tidy
from casecast.intake.files.table import Table

FEATURE_ID = "feature id"  # the column for the id that stands beside a feature's properties

_GEOJSON = re.compile(r'"type"\s*:\s*"(Feature|FeatureCollection|Topology)"')


def is_geojson(data: bytes) -> bool:
    """Or meant to be, so that one with something around it is not refused as a table."""
    return bool(_GEOJSON.search((data[:100_000] + data[-1000:]).decode(json.detect_encoding(data), "ignore")))


def read_features(data: bytes, encoding: str | None) -> tuple[Table, list[Any]]:
    """The properties as text, and each feature's geometry."""
    features = _features(_parsed(data, encoding or json.detect_encoding(data)))
    rows = [{FEATURE_ID: each.get("id"), **(each.get("properties") or {})} for each in features]
    names = list(dict.fromkeys(name for row in rows for name, value in row.items() if _text(value)))
    check_size(len(rows), len(names))
    cells = np.array(["", *(_text(row.get(name)) for row in rows for name in names)], object)
    codes, texts = pd.factorize(cells)
    codes = codes[1:].astype(np.int32).reshape(len(rows), len(names))
    return Table(names, codes, texts, np.arange(1, len(rows) + 1)), [
        each.get("geometry") for each in features
    ]


def _parsed(data: bytes, encoding: str) -> Any:
    # Counted before parsing, since a small text can stand for millions of objects.
    points = limits.MAX_SHAPE_POINTS
    if (
        len(data) > limits.MAX_FILE_BYTES
        or data.count(b"[") + data.count(b"{") > points
        or data.count(b",") > 4 * points
    ):
        raise TooLarge(
            f"The file is over the limit of {points:,} points or {limits.MAX_FILE_BYTES:,} bytes. "
            "Send it in parts, or use a less detailed edition of these boundaries."
        )
    try:
        text = data.decode(encoding)
    except (ValueError, LookupError):
        raise InvalidInput(
            f"The file cannot be decoded as {quoted(encoding)}. Name its encoding, as in encoding=cp1252."
        ) from None
    try:
        return from_json(text)
    except ValueError as error:
        raise InvalidInput(
            f"The file is not valid JSON: {error}. Export it as one GeoJSON FeatureCollection."
        ) from None


def _features(content: Any) -> list[dict[str, Any]]:
    if not isinstance(content, dict):
        content = {"features": content}
    if content.get("type") == "Topology":
        raise InvalidInput("This is TopoJSON. Convert it to GeoJSON, as QGIS and mapshaper can.")
    features = [content] if content.get("type") == "Feature" else content.get("features")
    if not isinstance(features, list) or not features:
        raise InvalidInput("The file has no features. Send a GeoJSON FeatureCollection.")
    for row, each in enumerate(features, 1):
        if not isinstance(each, dict) or not isinstance(each.get("properties") or {}, dict):
            raise InvalidInput("this is not a GeoJSON Feature. Export the file again.", row)
    return features


def _text(value: Any) -> str:
    if type(value) is float:
        return f"{value:.15g}"
    return tidy(str(value)) if type(value) in (str, int) else ""
