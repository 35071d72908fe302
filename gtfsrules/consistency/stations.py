"""Which types of stop may stand inside which, and be named by which tables."""

from gtfsrules.engine import queries
from gtfsrules.engine.cause import latest
from gtfsrules.engine.rows import Row
from gtfsrules.engine.run import Run
from gtfsrules.gtfs.references import PARENT_TYPE, STOP_TYPES_ALLOWED
from gtfsrules.gtfs.spec import LOCATION_TYPES, PLATFORM, STOPS

COLUMNS = ("stop_id", "parent_station", "location_type")


def location_type(text: str) -> str:
    return text or PLATFORM


def described(type: str) -> str:
    return LOCATION_TYPES.get(type, f"of location_type {type}")


def check(run: Run) -> None:
    table, event = run[STOPS], run.event("stop")
    if not (
        event.merged
        or table.changes.added
        or queries.is_written_by_rule(table, "parent_station", "location_type")
    ):
        return
    rows = queries.all_rows(table, *COLUMNS)
    live = {row["stop_id"]: row for row in rows if not row.deleted}
    type_before = {
        event.final(row.before["stop_id"]): location_type(row.before["location_type"]) for row in rows
    }
    retyped = {
        id: row
        for id, row in live.items()
        if type_before.get(id, location_type(row["location_type"])) != location_type(row["location_type"])
    }
    for row in rows:
        if row.merged_into in live and row.merged_into is not None:
            own, other = (
                location_type(row["location_type"]),
                location_type(live[row.merged_into]["location_type"]),
            )
            if own != other:
                text = f"{row['stop_id']} is {described(own)}, and {row.merged_into} is {described(other)}"
                run.fault("merge-target", STOPS, row.at, text, row.deleted)
        elif not row.deleted and (parent := live.get(row["parent_station"])):
            _check_parent(run, row, parent, retyped)
    for reference in run.referrers("stop") if retyped else ():
        allowed = STOP_TYPES_ALLOWED.get(reference.table)
        barred = {
            id
            for id, row in retyped.items()
            if allowed and location_type(row["location_type"]) not in allowed
        }
        for id in sorted(queries.counts(run[reference.table], reference.column, barred, reference.only)):
            text = (
                f"{id} would be {described(location_type(live[id]['location_type']))}, "
                f"which {reference.table} may not name"
            )
            run.fault("wrong-location-type", STOPS, live[id].at, text, live[id].cause("location_type"))


def _check_parent(run: Run, row: Row, parent: Row, retyped: dict[str, Row]) -> None:
    own, parents = location_type(row["location_type"]), location_type(parent["location_type"])
    causes = [one.cause("location_type") for one in (row, parent) if one["stop_id"] in retyped]
    if row.added or row.written_by_rule("parent_station"):
        causes.append(row.cause("parent_station"))
    if causes and PARENT_TYPE.get(own) != parents:
        text = (
            f"{row['stop_id']} is {described(own)}, and cannot be inside "
            f"{parent['stop_id']}, which is {described(parents)}"
        )
        run.fault("wrong-location-type", STOPS, row.at, text, latest(causes))
