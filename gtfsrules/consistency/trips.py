"""A trip needs two stops, and with continuous stopping a shape."""

from gtfsrules.engine import queries
from gtfsrules.engine.cascade import delete_ids
from gtfsrules.engine.cause import Cause, Hop
from gtfsrules.engine.run import Run
from gtfsrules.gtfs.spec import ROUTES, STOP_TIMES, TRIPS

_WITH_ITS_TRIP = Hop(STOP_TIMES, "cascade", "trip_id")
_CONTINUOUS = ("continuous_pickup", "continuous_drop_off")


def call_losses(run: Run) -> dict[Cause, int]:
    """What took stop times from trips that did not go themselves. It changes whenever more are taken."""
    changes = run[STOP_TIMES].changes
    deleted = {cause: count for cause, count in changes.deleted.items() if cause.chain[-1] != _WITH_ITS_TRIP}
    return {cause: 0 for cause in changes.writers.get("trip_id", ()) if cause.direct} | deleted


def calls_taken(run: Run) -> dict[Cause, dict[str, int]]:
    """By cause, in running order: the trips that lost stop times, as they are called now, and how many."""
    losses = call_losses(run)
    if not losses:
        return {}
    movement, event = queries.movement(run[STOP_TIMES], "trip_id"), run.event("trip")
    taken: dict[Cause, dict[str, int]] = {}
    for cause in sorted(losses):
        trips: dict[str, int] = dict(movement.lost.get(cause, {}))
        for (old, _), count in movement.moved.get(cause, {}).items():
            trips[old] = trips.get(old, 0) + count
        if event.gone or event.renamed:
            trips = {new: count for old, count in trips.items() if (new := event.final(old))}
        trips.pop("", None)
        taken[cause] = trips
    return taken


def drop_short_trips(run: Run) -> None:
    if not run.is_new(drop_short_trips, tuple(call_losses(run).items())):
        return
    taken = calls_taken(run)
    touched = set().union(*taken.values())
    left = queries.counts(run[STOP_TIMES], "trip_id", touched)
    short = (touched - left.keys()) | {trip for trip, count in left.items() if count < 2}
    # Undo the losses, last first: the one that brings back the second stop is to blame.
    blame: dict[str, Cause] = {}
    for cause in reversed(taken):
        hop = cause.then(TRIPS, "fewer than two stops left")
        for trip in short.intersection(taken[cause]):
            blame[trip] = hop
            left[trip] = left.get(trip, 0) + taken[cause][trip]
            if left[trip] >= 2:
                short.remove(trip)
    delete_ids(run[TRIPS], "trip_id", blame)


def check_shapes(run: Run) -> None:
    continuous_in = [table for table in (ROUTES, STOP_TIMES) if run.has_column(table, *_CONTINUOUS)]
    if not continuous_in or not queries.is_written(run[TRIPS], "shape_id"):
        return
    routes = _with_continuous_stopping(run, ROUTES, "route_id")
    trips = _with_continuous_stopping(run, STOP_TIMES, "trip_id")
    for trip in queries.rows(run[TRIPS], "trip_id", "route_id", "shape_id", where=("shape_id", {""})):
        if (
            trip.before["shape_id"]
            and not trip["shape_id"]
            and (trip["route_id"] in routes or trip["trip_id"] in trips)
        ):
            text = f"trip {trip['trip_id']} stops anywhere along its shape {trip.before['shape_id']}"
            run.fault("shape-needed", TRIPS, trip.at, text, trip.cause("shape_id"))


def _with_continuous_stopping(run: Run, table: str, id_column: str) -> set[str]:
    if not run.has_column(table, *_CONTINUOUS):
        return set()
    found = queries.distinct(run[table], id_column, *_CONTINUOUS)
    return {id for id, *kinds in found if not {"0", "2", "3"}.isdisjoint(kinds)}
