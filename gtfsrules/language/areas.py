"""The operand of `within`: a box, or the polygons of a GeoJSON file. The edge is inside."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple

from gtfsrules.errors import import_extra
from gtfsrules.gtfs.values import parse_number
from gtfsrules.language.context import Context
from gtfsrules.language.expressions import Template
from gtfsrules.language.nodes import Node
from gtfsrules.language.shapes import Shape, either, list_of
from gtfsrules.language.templates import TEMPLATE


class Box(NamedTuple):
    west: float
    south: float
    east: float
    north: float

    def covers(self, x: float, y: float) -> bool:
        if self.west > self.east:  # across the date line
            return (x >= self.west or x <= self.east) and self.south <= y <= self.north
        return self.west <= x <= self.east and self.south <= y <= self.north

    def __str__(self) -> str:
        return str(list(self))


@dataclass(frozen=True)
class Polygons:
    file: str
    geometry: Any

    def covers(self, x: float, y: float) -> bool:
        import shapely

        return bool(shapely.intersects_xy(self.geometry, x, y))

    def __str__(self) -> str:
        return self.file


Area = Box | Polygons


def _box(corners: tuple[Template, ...]) -> Area:
    numbers = [parse_number((corner.constant or "").strip()) for corner in corners]
    degrees = [float(number) for number in numbers if number is not None]
    if len(degrees) != 4 or len(corners) != 4:
        raise ValueError("A box is four numbers: [west, south, east, north].")
    box = Box(*degrees)
    crosses_date_line = box.west > 0 > box.east and box.west - box.east > 180
    if not (-90 <= box.south <= box.north <= 90 and max(abs(box.west), abs(box.east)) <= 180) or (
        box.west > box.east and not crosses_date_line
    ):
        raise ValueError(
            "A box is [west, south, east, north] in degrees: longitude first, and low before high."
        )
    return box


def _polygons(path: Template, node: Node, context: Context) -> Area:
    if path.constant is None:
        raise ValueError("A file's name cannot depend on the row.")
    file = context.read_beside(node.mark, path.constant)
    shapely = import_extra("shapely", "polygons", "within with a GeoJSON file")
    try:
        shapes = [shapely.geometry.shape(part) for part in _polygons_in(json.loads(b"".join(file.chunks())))]
        geometry = shapely.union_all(shapely.make_valid(shapes))
    except Exception as error:  # shapely has no one error for bad coordinates
        raise ValueError(f"{file.name} is not valid GeoJSON: {error}") from None
    if geometry.is_empty:
        raise ValueError(f"{file.name} holds no polygon.")
    if max(map(abs, geometry.bounds)) > 360:
        raise ValueError(f"{file.name} is not in degrees. Export it as WGS 84 (EPSG:4326).")
    shapely.prepare(geometry)
    return Polygons(file.name, geometry)


def _polygons_in(item: Any) -> list[Any]:
    if not item:
        return []
    if item["type"] in ("Polygon", "MultiPolygon"):
        return [item]
    parts = [*item.get("features", ()), *item.get("geometries", ()), item.get("geometry")]
    return [polygon for part in parts for polygon in _polygons_in(part)]


AREA: Shape[Area] = either(text=TEMPLATE.then(_polygons), sequence=list_of(TEMPLATE).map(_box))
