"""What riders lose, and where: the figures behind the report's chart and map."""

from collections import Counter, defaultdict
from datetime import date

from gtfsrules.engine import queries
from gtfsrules.engine.run import Run
from gtfsrules.gtfs.calendar import CALENDAR_COLUMNS, EXCEPTION_COLUMNS, Service
from gtfsrules.gtfs.spec import CALENDAR, CALENDAR_DATES, FREQUENCIES, ROUTES, STOP_TIMES, STOPS, TRIPS
from gtfsrules.gtfs.values import parse_number, parse_time
from gtfsrules.report.model import Day, MapStop, Named, RiderImpact

# Some calendars run to 2099.
MOST_DAYS = 1_100


def rider_impact(run: Run) -> RiderImpact | None:
    """None, unless the run takes service away."""
    tables = (TRIPS, STOP_TIMES, CALENDAR, CALENDAR_DATES, FREQUENCIES)
    deletes = any(run[name].changes.deleted for name in (*tables, ROUTES, STOPS))
    if not (
        deletes
        or any(run[name].version for name in tables[2:])
        or queries.is_written(run[TRIPS], "service_id")
    ):
        return None
    days = _trips_per_day(run)
    routes = _left_without(run, ROUTES, "route_id", TRIPS, ("route_short_name", "route_long_name"))
    stops = _left_without(run, STOPS, "stop_id", STOP_TIMES, ("stop_name",))
    loses = routes or stops or run[STOP_TIMES].changes.deleted or any(day.after < day.before for day in days)
    return RiderImpact(days, routes, stops) if loses else None


def _left_without(run: Run, table: str, column: str, users: str, names: tuple[str, ...]) -> list[Named]:
    left = {id for ids in queries.movement(run[users], column).lost.values() for id in ids}
    rows = [
        row
        for row in queries.all_rows(run[table], column, *names, where=(column, left))
        if row.before[column] in left
    ]
    event = run.event(column.removesuffix("_id"))
    now = {row.before[column]: event.renamed.get(row.before[column], row.before[column]) for row in rows}
    served = queries.counts(run[users], column, set(now.values()))
    found = {
        row.before[column]: " ".join(filter(None, (row.before[name] for name in names)))
        for row in rows
        if row.before[column] in event.gone or now[row.before[column]] not in served
    }
    return [Named(*item) for item in found.items()]


def _trips_per_day(run: Run) -> list[Day]:
    states = [(_services(run, as_input), _runs_by_service(run, as_input)) for as_input in (True, False)]
    bounds = [
        day
        for services, runs in states
        for id, service in services.items()
        if runs[id]
        for day in (
            *service.added,
            *(edge for days in service.weekly if days for edge in (days[0], days[-1])),
        )
    ]
    if not bounds:
        return []
    first, last = min(bounds), max(bounds)
    if last - first >= MOST_DAYS:
        first = max(first, min(run.today.toordinal() - 30, last - MOST_DAYS + 1))
    window = range(first, min(last + 1, first + MOST_DAYS))
    totals: list[Counter[int]] = [Counter(), Counter()]
    for total, (services, runs) in zip(totals, states):
        for id, service in services.items():
            for day in service.days_within(window) if (count := runs[id]) else ():
                total[day] += count
    return [Day(date.fromordinal(day), totals[0][day], totals[1][day]) for day in window]


def _services(run: Run, as_input: bool) -> dict[str, Service]:
    services: dict[str, Service] = defaultdict(Service)
    for row in queries.distinct(run[CALENDAR], *CALENDAR_COLUMNS, as_input=as_input):
        services[row[0]].add_calendar_row(dict(zip(CALENDAR_COLUMNS, row)))
    for id, day, kind in queries.distinct(run[CALENDAR_DATES], *EXCEPTION_COLUMNS, as_input=as_input):
        services[id].add_exception(day, kind)
    return services


def _runs_by_service(run: Run, as_input: bool) -> Counter[str]:
    """A trip in frequencies.txt counts once for each departure."""
    departures: Counter[str] = Counter()
    for trip, start, end, headway in queries.distinct(
        run[FREQUENCIES], "trip_id", "start_time", "end_time", "headway_secs", as_input=as_input
    ):
        step = max(1, int(parse_number(headway) or 86_400))
        departures[trip] += len(range(parse_time(start) or 0, parse_time(end) or 0, step))
    runs: Counter[str] = Counter()
    for (service, *trip_id), count in queries.distinct(
        run[TRIPS], "service_id", *(["trip_id"] if departures else []), as_input=as_input
    ).items():
        runs[service] += count * departures.get(trip_id[0], 1) if trip_id else count
    return runs


def map_stops(run: Run) -> list[MapStop]:
    stops = []
    for row in queries.all_rows(run[STOPS], "stop_name", "stop_lon", "stop_lat"):
        after = _position(row["stop_lon"], row["stop_lat"])
        before = after if row.before is row.now else _position(row.before["stop_lon"], row.before["stop_lat"])
        start, end = before or after, after or before
        if start and end and not (row.added and row.deleted):
            stops.append(
                MapStop(
                    "removed" if row.deleted else "kept" if before == after or row.added else "moved",
                    row["stop_name"],
                    start,
                    end,
                )
            )
    return stops


def _position(longitude: str, latitude: str) -> tuple[float, float] | None:
    try:
        x, y = float(longitude), float(latitude)
    except ValueError:
        return None
    # Stops with no real position sit at 0,0, and would stretch the map over half the globe.
    return (x, y) if abs(x) <= 180 and abs(y) <= 90 and (x or y) else None
