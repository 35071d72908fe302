"""A transfer that names a trip must fit that trip's stops and route."""

from collections.abc import Iterable, Mapping

from gtfsrules.consistency.calls import Trip, trips_with_calls
from gtfsrules.consistency.trips import calls_taken
from gtfsrules.engine import queries
from gtfsrules.engine.cause import Cause, latest
from gtfsrules.engine.rows import Row
from gtfsrules.engine.run import Run
from gtfsrules.gtfs.spec import STOP_TIMES, STOPS, TRANSFERS, TRIPS

_ENDS = ("from", "to")
_COLUMNS = ("transfer_type", *(f"{end}_{kind}_id" for end in _ENDS for kind in ("stop", "route", "trip")))
_IN_SEAT, _MUST_ALIGHT = "4", "5"


def _naming_trips(run: Run) -> list[Row]:
    if not run.has_column(TRANSFERS, "from_trip_id", "to_trip_id"):
        return []
    return [
        row for row in queries.rows(run[TRANSFERS], *_COLUMNS) if row["from_trip_id"] or row["to_trip_id"]
    ]


def follow_moved_trips(run: Run) -> None:
    """Before the table's own cascade, since the route that a trip left may be gone."""
    event = run.event("trip")
    if not (event.merged or queries.is_written_by_rule(run[TRIPS], "route_id")):
        return
    transfers = _naming_trips(run)
    named = {row[f"{end}_trip_id"] for row in transfers for end in _ENDS}
    trips = queries.all_rows(
        run[TRIPS], "trip_id", "route_id", where=("trip_id", named | {*event.renamed.values()})
    )
    as_input = {trip.before["trip_id"]: trip for trip in trips if not trip.added}
    as_now = {trip["trip_id"]: trip for trip in trips if not trip.deleted}
    for row in transfers:
        for end in _ENDS:
            id, column = row[f"{end}_trip_id"], f"{end}_route_id"
            old, new = as_input.get(id), as_now.get(event.renamed.get(id, id))
            if old and new and id not in event.gone and row[column] and row[column] == old.before["route_id"]:
                mover = event.renamers[id] if id in event.merged else new.cause("route_id")
                if mover and mover.direct:
                    run[TRANSFERS].write(
                        row, column, new["route_id"], mover.then(TRANSFERS, "its trip changed route")
                    )
    run.flush()


def repair_transfers(run: Run) -> None:
    if not run.has_column(TRANSFERS, "from_trip_id", "to_trip_id"):
        return
    shortened = set().union(*calls_taken(run).values())
    moved = (
        queries.is_written(run[STOP_TIMES], "stop_id")
        or queries.is_written(run[STOPS], "parent_station")
        or queries.is_written(run[TRANSFERS], *_COLUMNS)
    )
    transfers = _naming_trips(run) if shortened or moved else []
    if not transfers:
        return
    naming: dict[str, list[tuple[Row, str]]] = {}
    for row in transfers:
        for end in _ENDS:
            trip_id = row[f"{end}_trip_id"]
            if (
                trip_id
                and (moved or trip_id in shortened)
                and (row[f"{end}_stop_id"] or row["transfer_type"] == _IN_SEAT)
            ):
                naming.setdefault(trip_id, []).append((row, end))
    stops = _Stops(queries.all_rows(run[STOPS], "stop_id", "parent_station") if naming else [])
    for trip in trips_with_calls(run, naming, "stop_id"):
        for row, end in naming[trip.id]:
            _repair_end(run, row, end, trip, stops)
    _check_routes(run, transfers)


class _Stops:
    def __init__(self, rows: list[Row]) -> None:
        self.now = {row["stop_id"]: row for row in rows if not row.deleted}
        self._parent_before = {row.before["stop_id"]: row.before["parent_station"] for row in rows}

    def calls_now(self, calls: Iterable[Row], stop: str) -> list[Row]:
        parents: Mapping[str, Row] = self.now
        return [
            call
            for call in calls
            if call["stop_id"] == stop
            or (call["stop_id"] in parents and parents[call["stop_id"]]["parent_station"] == stop)
        ]

    def calls_before(self, calls: Iterable[Row], stop: str) -> list[Row]:
        return [
            call
            for call in calls
            if stop in (call.before["stop_id"], self._parent_before.get(call.before["stop_id"]))
        ]


def _repair_end(run: Run, row: Row, end: str, trip: Trip, stops: _Stops) -> None:
    table, stop_column, trip_column = run[TRANSFERS], f"{end}_stop_id", f"{end}_trip_id"
    joining = trip.before[-1:] if end == "from" else trip.before[:1]
    if row["transfer_type"] == _IN_SEAT and not row.added and (taker := trip.taker(joining)):
        table.delete(row, taker.then(TRANSFERS, "the call at which riders stay aboard is gone"))
        return
    stop = row[stop_column]
    if not stop or stop not in stops.now or stops.calls_now(trip.now, stop):
        return
    if row.added or row.written_by_rule(stop_column) or row.written_by_rule(trip_column):
        text = f"trip {trip.id} does not call at {stop}"
        run.fault("transfer-mismatch", TRANSFERS, row.at, text, row.cause(stop_column, trip_column))
    elif culprit := _who_ended_the_call(row, end, trip, stops):
        cause = culprit.then(TRANSFERS, "its trip no longer calls there")
        if row["transfer_type"] == _MUST_ALIGHT:
            table.write(row, stop_column, "", culprit.then(TRANSFERS, stop_column, "clear"))
        else:
            table.delete(row, cause)


def _who_ended_the_call(row: Row, end: str, trip: Trip, stops: _Stops) -> Cause | None:
    """None if the trip did not call there in the input either."""
    merge = row.writers.get(f"{end}_trip_id")
    if merge and merge.how == "repoint":
        return merge
    calls = stops.calls_before(trip.before, row.before[f"{end}_stop_id"])
    writers = [call.cause("stop_id") for call in calls]
    writers += [
        stops.now[call["stop_id"]].cause("parent_station") for call in calls if call["stop_id"] in stops.now
    ]
    return (
        latest(call.deleted or call.cause("trip_id") for call in calls if trip.has_lost(call))
        or latest(cause for cause in writers if cause and cause.how != "rename")
        or latest(writers)
    )


def _check_routes(run: Run, transfers: list[Row]) -> None:
    written = [
        (row, end)
        for row in transfers
        for end in _ENDS
        if row[f"{end}_route_id"]
        and (row.written_by_rule(f"{end}_route_id") or row.written_by_rule(f"{end}_trip_id"))
    ]
    named = {row[f"{end}_trip_id"] for row, end in written}
    route_of = {
        trip["trip_id"]: trip["route_id"]
        for trip in queries.rows(run[TRIPS], "trip_id", "route_id", where=("trip_id", named))
    }
    for row, end in written:
        trip, route = row[f"{end}_trip_id"], row[f"{end}_route_id"]
        if route_of.get(trip, route) != route:
            cause = row.cause(f"{end}_route_id", f"{end}_trip_id")
            run.fault("transfer-mismatch", TRANSFERS, row.at, f"trip {trip} is not on route {route}", cause)
