"""`prune`: removes what this run left unused. Rows that merely describe a thing do not use it."""

from collections import defaultdict
from typing import NamedTuple

from gtfsrules.consistency import stations
from gtfsrules.consistency.pathways import Network, Survey
from gtfsrules.engine import queries
from gtfsrules.engine.cascade import delete_ids
from gtfsrules.engine.cause import Cause
from gtfsrules.engine.rows import Row
from gtfsrules.engine.run import Run
from gtfsrules.gtfs.references import PRUNABLE
from gtfsrules.gtfs.spec import PATHWAYS, PLATFORM, ROUTES, STATION, STOP_TIMES, STOPS, TRIPS

USERS = {
    "trip": [(STOP_TIMES, "trip_id")],
    "route": [(TRIPS, "route_id")],
    "agency": [(ROUTES, "agency_id")],
    "stop": [(STOP_TIMES, "stop_id"), (STOP_TIMES, "location_group_id")],
    "service": [
        (TRIPS, "service_id"),
        ("timeframes.txt", "service_id"),
        ("booking_rules.txt", "prior_notice_service_id"),
    ],
    "shape": [(TRIPS, "shape_id")],
    "level": [(STOPS, "level_id")],
    # Draft Flex names locations in stop_id.
    "location": [
        (STOP_TIMES, "location_group_id"),
        (STOP_TIMES, "location_id"),
        (STOP_TIMES, "stop_id"),
        ("stop_areas.txt", "stop_id"),
    ],
    "booking_rule": [(STOP_TIMES, "pickup_booking_rule_id"), (STOP_TIMES, "drop_off_booking_rule_id")],
}
# A stop is in use while a group that holds it is.
_GROUPS = (("location_group_stops.txt", "location_group_id"), ("stop_areas.txt", "area_id"))


class _Usage(NamedTuple):
    used: set[str]
    left: set[str]  # the ids that lost a user


def users(run: Run) -> list[tuple[str, str]]:
    """The columns that pruning will ask about."""
    kinds = [kind for kind in run.settings.prune if kind != "trip" or run.settings.prune_already_unused]
    return [
        user for kind in sorted(kinds) if run.definers(kind) for user in USERS[kind] if run.has_column(*user)
    ]


def enlist(run: Run) -> int | None:
    return run.enlist("prune", "", run.settings.marks["prune"]) if run.settings.prune else None


def prune(run: Run, actor: int) -> None:
    for kind in PRUNABLE:
        tables = [name for name, _ in (*USERS[kind], *run.relations.kinds[kind])]
        if kind not in run.settings.prune or not run.definers(kind):
            continue
        # A trip that this run empties is gone without pruning.
        if kind == "trip" and not run.settings.prune_already_unused:
            continue
        tables += [PATHWAYS, *(name for name, _ in _GROUPS)] if kind == "stop" else []
        if not run.is_new((prune, kind), tuple(run[name].version for name in tables)):
            continue
        unused = _unused_stops(run) if kind == "stop" else _unused(run, kind, _usage(run, kind))
        if kind == "agency":
            unused = _sparing_an_agency(run, unused)
        for table, column in run.definers(kind):
            delete_ids(table, column, dict.fromkeys(unused, Cause.of(actor, table.name, reason="unused")))


def _usage(run: Run, kind: str) -> _Usage:
    usage = _Usage(set(), set())
    for name, column in USERS[kind]:
        if run.has_column(name, column):
            usage.left.update(run.event(kind).left_by(queries.movement(run[name], column)))
    if usage.left or run.settings.prune_already_unused or kind == "stop":
        for name, column in USERS[kind]:
            if run.has_column(name, column):
                usage.used.update(queries.values(run[name], column))
    return usage


def _unused(run: Run, kind: str, usage: _Usage) -> set[str]:
    if run.settings.prune_already_unused:
        return run.ids(kind) - usage.used
    return usage.left - usage.used


def _sparing_an_agency(run: Run, unused: set[str]) -> set[str]:
    # A route with no agency_id may mean any of them.
    if not unused or queries.counts(run[ROUTES], "agency_id", {""}):
        return set()
    return unused if run.ids("agency") - unused else unused - {min(unused & run.ids("agency"), default="")}


def _unused_stops(run: Run) -> set[str]:
    usage = _usage(run, "stop")
    stops = queries.all_rows(run[STOPS], *stations.COLUMNS)
    _add_members_of_groups(run, usage, stops)
    live = [row for row in stops if not row.deleted]
    type_of = {row["stop_id"]: stations.location_type(row["location_type"]) for row in live}
    usage.used.update([row["parent_station"] for row in live if row["stop_id"] in usage.used])
    platforms = {id for id in _unused(run, "stop", usage) if type_of.get(id) == PLATFORM}

    # A station's users are its platforms.
    for row in stops:
        if stations.location_type(row["location_type"]) == PLATFORM:
            usage.left.add(run.event("stop").final(row.before["parent_station"]) or "")
            if not row.deleted and row["stop_id"] not in platforms:
                usage.used.add(row["parent_station"])
    empty_stations = {id for id in _unused(run, "stop", usage) if type_of.get(id) == STATION}
    if PATHWAYS in run and (platforms or empty_stations):
        return _not_needed_as_links(Survey.of(run).now, platforms, empty_stations)
    return platforms | empty_stations


def _add_members_of_groups(run: Run, usage: _Usage, stops: list[Row]) -> None:
    groups = [(run[name], column) for name, column in _GROUPS if name in run]
    if not groups:
        return
    # In draft Flex, a stop_id names an area only where it names no stop.
    used = usage.used - {row["stop_id"] for row in stops}
    left = {id for user in USERS["stop"] for id in queries.movement(run[user[0]], user[1]).departures()}
    left -= {"", *(row.before["stop_id"] for row in stops)}
    for table, column in groups:
        for row in queries.all_rows(table, column, "stop_id", where=(column, used | left)):
            if row[column] in used and not row.deleted:
                usage.used.add(row["stop_id"])
            else:
                usage.left.add(run.event("stop").final(row.before["stop_id"]) or "")


def _not_needed_as_links(network: Network, platforms: set[str], empty_stations: set[str]) -> set[str]:
    family: dict[str, set[str]] = defaultdict(set)
    for id in network.types:
        for owner in (id, network.parents[id], network.station(id)):
            family[owner].add(id)
    removed: set[str] = set()
    # Whole stations first, or their own halls would hold on to their platforms.
    waiting = [*sorted(empty_stations), *sorted(platforms)]
    count = -1
    while count != len(removed):
        count = len(removed)
        for id in (id for id in waiting if id not in removed):
            around = network.connected(family[id] & network.linked) - removed
            if network.reachable(around) - family[id] <= network.reachable(around - family[id]):
                removed |= family[id]
    return removed & (platforms | empty_stations)
