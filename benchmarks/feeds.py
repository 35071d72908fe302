"""Seeded feeds with the proportions of real ones: stations, line patterns, headways, shapes."""

import random
import zipfile
from collections.abc import Iterable, Iterator
from itertools import accumulate, islice, pairwise
from pathlib import Path
from typing import NamedTuple

SIZES = {"small": 50_000, "large": 5_000_000, "national": 50_000_000}
STYLES = ("plain", "quoted", "sorted", "cp1252")

_WORDS = ["Mühlen", "Linden", "Rosen", "Bahnhof", "Markt", "Schloss", "Wald", "Garten", "Hafen", "Tal"]
_ENDINGS = ["straße", "platz", "weg", "allee", "brücke", "park", "dorf", "feld"]
_CLOCK = [f"{minute // 60:02}:{minute % 60:02}:00" for minute in range(30 * 60)]
_SERVICES = 60
_STOPS_IN_A_TOWN = 250

Row = tuple[object, ...]


class Pattern(NamedTuple):
    route: str
    id: str
    stops: list[int]
    minutes: list[int]  # after the first departure
    metres: list[int]


class Trip(NamedTuple):
    id: str
    pattern: Pattern
    start: int
    service: int


def stop_id(number: int) -> str:
    return f"de:{8000 + number // _STOPS_IN_A_TOWN}:{number // 2}:{number % 2}"


class Network:
    def __init__(self, stop_times: int, seed: int = 1) -> None:
        self.random = random.Random(seed)
        self.towns = max(1, stop_times // 60_000)
        self.positions = []
        for _ in range(self.towns):
            x, y = self.random.uniform(6, 15), self.random.uniform(47.5, 54.5)
            for _ in range(_STOPS_IN_A_TOWN // 2):
                self.positions += [(self.random.gauss(x, 0.06), self.random.gauss(y, 0.04))] * 2
        self.patterns: list[Pattern] = []
        self.trips: list[Trip] = []
        while stop_times > 0:
            stop_times -= self._add_pattern()

    def _add_pattern(self) -> int:
        draw, number = self.random, len(self.patterns)
        first = number // 40 % self.towns * _STOPS_IN_A_TOWN
        stops = draw.sample(range(first, first + _STOPS_IN_A_TOWN), draw.randint(10, 34))
        minutes = [0, *accumulate(draw.randint(1, 3) for _ in stops[1:])]
        metres = [0, *accumulate(draw.randint(200, 1500) for _ in stops[1:])]
        pattern = Pattern(f"R{number // 4}", f"P{number}", stops, minutes, metres)
        self.patterns.append(pattern)
        starts = range(draw.randint(270, 400), draw.randint(1200, 1500), draw.choice([10, 10, 15, 20, 30]))
        for start in starts:
            service = draw.randrange(_SERVICES)
            self.trips.append(
                Trip(f"{1_000_000 + len(self.trips)}-{pattern.id}-S{service}", pattern, start, service)
            )
        return len(starts) * len(stops)

    def stops(self) -> Iterator[Row]:
        yield "stop_id", "stop_name", "stop_lat", "stop_lon", "location_type", "parent_station"
        for number, (x, y) in enumerate(self.positions):
            name = f"{_WORDS[number // 2 % 10]}{_ENDINGS[number // 20 % 8]} {number // 160 + 1}"
            station = f"station:{number // 2}" if number // 2 % 5 == 0 else ""
            if station and number % 2 == 0:
                yield station, name, f"{y:.6f}", f"{x:.6f}", 1, ""
            yield stop_id(number), name, f"{y:.6f}", f"{x:.6f}", 0, station

    def stop_times(self, by_clock: bool) -> Iterator[Row]:
        yield (
            "trip_id",
            "arrival_time",
            "departure_time",
            "stop_id",
            "stop_sequence",
            "pickup_type",
            "drop_off_type",
            "shape_dist_traveled",
        )
        ids = list(map(stop_id, range(len(self.positions))))

        def calls(trips: Iterable[Trip]) -> Iterator[Row]:
            for id, (_, _, stops, minutes, metres), start, _ in trips:
                for sequence, stop in enumerate(stops):
                    time = _CLOCK[start + minutes[sequence]]
                    yield id, time, time, ids[stop], sequence + 1, 0, 0, metres[sequence]

        if not by_clock:
            yield from calls(self.trips)
            return
        for hour in range(30):
            running = (
                trip
                for trip in self.trips
                if trip.start // 60 <= hour <= (trip.start + trip.pattern.minutes[-1]) // 60
            )
            yield from sorted(
                (row for row in calls(running) if row[1][:2] == f"{hour:02}"), key=lambda row: row[1]
            )

    def shapes(self, points_between_stops: int) -> Iterator[Row]:
        yield "shape_id", "shape_pt_lat", "shape_pt_lon", "shape_pt_sequence"
        for pattern in self.patterns:
            ends = [self.positions[stop] for stop in pattern.stops]
            for leg, ((x0, y0), (x1, y1)) in enumerate(pairwise(ends)):
                for step in range(points_between_stops):
                    share = step / points_between_stops
                    x, y = x0 + (x1 - x0) * share, y0 + (y1 - y0) * share
                    yield pattern.id, f"{y:.6f}", f"{x:.6f}", leg * points_between_stops + step

    def tables(self, by_clock: bool, shape_points: int) -> dict[str, Iterable[Row]]:
        routes = dict.fromkeys(pattern.route for pattern in self.patterns)
        days = "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"
        weeks = [(1, 1, 1, 1, 1, 0, 0), (0, 0, 0, 0, 0, 1, 0), (0, 0, 0, 0, 0, 0, 1)]
        periods = [(20270101, 20270630), (20270701, 20271231)]
        return {
            "agency.txt": [
                ("agency_id", "agency_name", "agency_url", "agency_timezone"),
                *((f"A{n}", f"Agency {n}", "https://example.com", "Europe/Berlin") for n in range(20)),
            ],
            "stops.txt": self.stops(),
            "routes.txt": [
                ("route_id", "agency_id", "route_short_name", "route_type"),
                *((id, f"A{n % 20}", n, (3, 3, 3, 0, 2, 700, 109)[n % 7]) for n, id in enumerate(routes)),
            ],
            "calendar.txt": [
                ("service_id", *days, "start_date", "end_date"),
                *((f"S{n}", *weeks[n % 3], *periods[n % 2]) for n in range(_SERVICES)),
            ],
            "calendar_dates.txt": [
                ("service_id", "date", "exception_type"),
                *((f"S{n}", 20270506, 2) for n in range(0, _SERVICES, 6)),
            ],
            "trips.txt": [
                ("route_id", "service_id", "trip_id", "trip_headsign", "shape_id"),
                *(
                    (t.pattern.route, f"S{t.service}", t.id, _WORDS[t.pattern.stops[-1] % 10], t.pattern.id)
                    for t in self.trips
                ),
            ],
            "stop_times.txt": self.stop_times(by_clock),
            "shapes.txt": self.shapes(shape_points),
            "transfers.txt": [
                ("from_stop_id", "to_stop_id", "transfer_type", "min_transfer_time"),
                *((stop_id(n), stop_id(n + 1), 2, 120) for n in range(0, len(self.positions), 10)),
            ],
        }


def build(folder: Path, size: str, style: str) -> Path:
    """The feed's zip, which is made once."""
    path = folder / f"{size}-{style}.zip"
    if path.exists():
        return path
    tables = Network(SIZES[size]).tables(
        by_clock=style == "sorted", shape_points=20 if size == "national" else 8
    )
    cell = '"%s"' if style == "quoted" else "%s"
    partial = path.with_suffix(".partial")
    with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, table in tables.items():
            rows = iter(table)
            with archive.open(name, "w", force_zip64=True) as member:
                while batch := list(islice(rows, 50_000)):
                    line = ",".join([cell] * len(batch[0])) + "\r\n"
                    member.write(
                        "".join(map(line.__mod__, batch)).encode("cp1252" if style == "cp1252" else "utf-8")
                    )
    return partial.replace(path)
