"""A GeoJSON geometry as it is stored: checked, whole across the antimeridian, and simplified."""

from typing import Any

import numpy as np
import shapely

from casecast.domain.arrays import Floats
from casecast.domain.errors import quoted

_DETAIL = 600  # bends smaller than a place's width over this are dropped; no map shows them


def checked_shape(geometry: Any, *more: Any) -> bytes:
    """One MultiPolygon in degrees, as WKB. Raises ValueError, so that it can serve as a field validator."""
    try:
        polygons = [_polygon(rings) for each in (geometry, *more) for rings in _polygons(each) if rings]
    except (TypeError, KeyError, OverflowError, RecursionError):
        raise ValueError("the shape is not a GeoJSON Polygon or MultiPolygon. Export it again") from None
    shape = shapely.MultiPolygon([polygon for polygon in polygons if polygon is not None])
    # A ring that crosses itself is drawn well enough, but its own area may come to nothing.
    if not (area := shapely.area(shapely.envelope(shapely.get_parts(shape))).sum()):
        raise ValueError("the shape has no area. Give its outline, or null")
    return shapely.to_wkb(shapely.simplify(shape, np.sqrt(area) / _DETAIL))


def _polygons(geometry: Any) -> list[Any]:
    """Each is a list of rings, the outer one first."""
    kind = geometry["type"]
    if kind == "GeometryCollection":  # clipping leaves stray points and lines beside the polygons
        parts = [part for part in geometry["geometries"] if "Polygon" in part["type"]]
        return [polygon for part in parts for polygon in _polygons(part)]
    if kind not in ("Polygon", "MultiPolygon"):
        raise ValueError(f"the shape is a {quoted(kind)}, but a map needs outlines: Polygon or MultiPolygon")
    return [geometry["coordinates"]] if kind == "Polygon" else geometry["coordinates"]


def _polygon(rings: Any) -> shapely.Polygon | None:
    """None for a sliver, which earlier simplifying often leaves of an islet."""
    shell, *holes = map(_ring, rings)
    if len(shell) < 3:
        return None
    middle = shell[:, 0].mean()
    near = [hole - [360 * round((hole[0, 0] - middle) / 360), 0] for hole in holes if len(hole) >= 3]
    return shapely.Polygon(shell, near)


def _ring(positions: Any) -> Floats:
    try:
        points = np.array(positions)
    except ValueError:
        points = np.array([])
    if points.ndim != 2 or points.shape[1] < 2 or points.dtype.kind not in "if":
        raise ValueError(
            "the shape has a ring that is not a list of [longitude, latitude], as numbers. Export it again"
        )
    points = points[:, :2].astype(float)
    # Maps of the Pacific often run on past 180 degrees.
    for x, y in points[~(np.abs(points) <= [360, 90.001]).all(axis=1)][:1]:
        advice = (
            "Put longitude first" if abs(x) <= 90 and abs(y) <= 180 else "Export it in WGS 84 (EPSG:4326)"
        )
        raise ValueError(f"the point [{x:.7g}, {y:.7g}] is not a longitude and latitude in degrees. {advice}")
    if np.ptp(points[:, 0]) > 180:
        # A step from 179 to -179 goes the short way, unless the ring then runs round a pole.
        unwrapped = np.unwrap(points[:, 0], period=360)
        if abs(unwrapped[-1] - unwrapped[0]) < 180:
            points[:, 0] = unwrapped
    return points
