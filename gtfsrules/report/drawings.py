"""The geometry of the HTML report's chart and map. Its size does not grow with the feed."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from gtfsrules.report.model import Day, MapStop

WIDTH = 960
_CHART_HEIGHT = 180
_MAP_HEIGHTS = (280, 560)
_MAP_MARGIN = 36
_NAMED_STOPS = 300
# Beyond this, single days would be thinner than the gaps of their weekends.
_MOST_SINGLE_DAYS = 400


class Chart(NamedTuple):
    before: str  # SVG paths
    after: str
    levels: list[tuple[float, str]]  # in percent from the top
    dates: list[tuple[float, str]]  # in percent from the left
    weekly: bool
    height: int = _CHART_HEIGHT


def trips_chart(days: Sequence[Day]) -> Chart:
    span = 7 if len(days) > _MOST_SINGLE_DAYS else 1
    bars = [days[start : start + span] for start in range(0, len(days), span)]
    before, after = (
        [fmean(day.before for day in bar) for bar in bars],
        [fmean(day.after for day in bar) for bar in bars],
    )
    peak = max(1, *before, *after)
    magnitude = 10 ** math.floor(math.log10(peak))
    sizes = (magnitude // 5, magnitude // 2, magnitude, 2 * magnitude, 5 * magnitude)
    step = next(size for size in sizes if peak <= 4 * size)
    top = math.ceil(peak / step) * step

    def area(counts: list[float]) -> str:
        steps = (
            f"V{_CHART_HEIGHT * (1 - count / top):.1f}H{WIDTH * (at + 1) / len(bars):.1f}"
            for at, count in enumerate(counts)
        )
        return f"M0 {_CHART_HEIGHT}{''.join(steps)}V{_CHART_HEIGHT}Z"

    if len(days) > 100:
        marks = [(at, day.date.strftime("%b %Y")) for at, day in enumerate(days) if day.date.day == 1]
    else:
        marks = [(at, f"{day.date.day} {day.date:%b}") for at, day in enumerate(days)]
    return Chart(
        before=area(before),
        after=area(after),
        weekly=span > 1,
        levels=[(100 * (1 - level / top), f"{level:,}") for level in range(0, top + 1, step)],
        dates=[
            (100 * at / len(days), label)
            for at, label in marks[:: math.ceil(len(marks) / 6)]
            if at / len(days) < 0.92
        ],
    )


class Dot(NamedTuple):
    x: int
    y: int
    stop: MapStop


class Map(NamedTuple):
    height: int
    dot_size: float
    layers: dict[str, str]  # by fate, a path of dots
    moves: str
    named: list[Dot]  # the first removed and moved stops, for a tooltip
    counts: dict[str, int]
    outside: int
    scale: tuple[int, str]  # a bar's length, and what it stands for


def stop_map(stops: Sequence[MapStop]) -> Map:
    (west, east), (south, north) = (_extent([stop.after[axis] for stop in stops]) for axis in (0, 1))
    squeeze = max(0.05, math.cos(math.radians((south + north) / 2)))
    span_x, span_y = max((east - west) * squeeze, 0.005), max(north - south, 0.005)
    tallest = _MAP_HEIGHTS[1] if len(stops) > 100 else _MAP_HEIGHTS[0]
    scale = min((WIDTH - 2 * _MAP_MARGIN) / span_x, (tallest - 2 * _MAP_MARGIN) / span_y)
    height = max(_MAP_HEIGHTS[0], round(span_y * scale) + 2 * _MAP_MARGIN)

    def project(position: tuple[float, float]) -> tuple[int, int]:
        x, y = (position[0] - (west + east) / 2) * squeeze, position[1] - (south + north) / 2
        return round(WIDTH / 2 + x * scale), round(height / 2 - y * scale)

    dots = [Dot(*project(stop.after), stop) for stop in stops]
    visible = [dot for dot in dots if 0 <= dot.x <= WIDTH and 0 <= dot.y <= height]
    # One dot stands for all stops in its cell.
    cell = 1 if len(stops) < 5_000 else 4
    cells: dict[str, dict[tuple[int, int], Dot]] = {"kept": {}, "moved": {}, "removed": {}}
    for dot in visible:
        cells[dot.stop.fate].setdefault((dot.x // cell, dot.y // cell), dot)
    starts = [(project(dot.stop.before), dot) for dot in list(cells["moved"].values())[:_NAMED_STOPS]]
    kilometres = WIDTH / 6 / scale * 111.2
    power = 10.0 ** math.floor(math.log10(kilometres))
    rounded = max(size * power for size in (1, 2, 5) if size * power <= kilometres)
    return Map(
        height=height,
        dot_size=9 if len(stops) < 100 else 5 if len(stops) < 1_500 else 3,
        layers={
            fate: "".join(f"M{dot.x} {dot.y}h0" for dot in found.values()) for fate, found in cells.items()
        },
        moves="".join(f"M{x} {y}L{dot.x} {dot.y}" for (x, y), dot in starts),
        named=[*cells["removed"].values(), *cells["moved"].values()][:_NAMED_STOPS],
        counts={fate: sum(stop.fate == fate for stop in stops) for fate in cells},
        outside=len(dots) - len(visible),
        scale=(
            round(rounded / 111.2 * scale),
            f"{rounded:g} km" if rounded >= 1 else f"{rounded * 1000:g} m",
        ),
    )


def _extent(values: list[float]) -> tuple[float, float]:
    """Without the few stops whose coordinates are far off, which would shrink the rest to a speck."""
    values.sort()
    low, high = values[len(values) // 50], values[-1 - len(values) // 50]
    near = [value for value in values if low - (high - low) <= value <= high + (high - low)]
    return near[0], near[-1]
