"""Stops within stops: what parent_station follows, and which types may refer to which."""

from collections.abc import Container

from gtfsrules.engine import queries
from gtfsrules.engine.cause import Cause, latest
from gtfsrules.engine.findings import At
from gtfsrules.engine.rows import Row
from gtfsrules.engine.run import Run
from gtfsrules.gtfs.references import PARENT_TYPE, STOP_TYPES_ALLOWED
from gtfsrules.gtfs.spec import LOCATION_TYPES, PLATFORM, STOPS

COLUMNS = ("stop_id", "parent_station", "location_type")


class Family:
    """Applies each rule set's renames and deletes to the children, at the end of that set."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._ids: dict[At, str] | None = None  # of the live rows, as the last set left them

    def follow(self, actors: Container[int]) -> None:
        run, table = self._run, self._run[STOPS]
        changes = table.changes
        state = changes.deleted.total(), changes.withdrawn, len(changes.writers.get("stop_id", ()))
        if not any(state) or not run.is_new(Family, state):
            return
        rows = queries.all_rows(table, *COLUMNS)
        ids = self._ids or {row.at: row.before["stop_id"] for row in rows if not row.added}
        kept = {
            row["stop_id"]
            for row in rows
            if not row.deleted and ids.get(row.at, row["stop_id"]) == row["stop_id"]
        }
        stayed = {ids[row.at] for row in rows if not row.deleted and ids.get(row.at) == row["stop_id"]}
        gone: dict[str, Cause] = {}
        moved: dict[str, tuple[str, Cause]] = {}
        for row in rows:
            old = ids.get(row.at)
            if not old or old in stayed:
                continue
            if row.deleted and row.merged_into:
                moved.setdefault(old, (row.merged_into, row.deleted.then(STOPS, "", "repoint")))
            elif row.deleted and old not in kept:
                gone[old] = max(row.deleted, gone.get(old, row.deleted))
            elif not row.deleted:
                moved[old] = row["stop_id"], row.writers["stop_id"].then(STOPS, "", "rename")
        children: dict[str, list[Row]] = {}
        for row in rows:
            writer = row.writers.get("parent_station")
            if (
                not row.deleted
                and row["parent_station"]
                and not (writer and writer.direct and writer.actor in actors)
            ):
                children.setdefault(row["parent_station"], []).append(row)
        for old, (new, cause) in moved.items():
            for child in children.pop(old, ()):
                table.write(child, "parent_station", new, cause)
        deleted = self._delete_descendants(gone, children, ids)
        table.flush()
        self._ids = {row.at: row["stop_id"] for row in rows if not row.deleted and row not in deleted}
        run.is_new(Family, (table.changes.deleted.total(), table.changes.withdrawn, state[2]))

    def _delete_descendants(
        self, gone: dict[str, Cause], children: dict[str, list[Row]], ids: dict[At, str]
    ) -> set[Row]:
        deleted: set[Row] = set()
        waiting = sorted(gone.items(), key=lambda item: item[1])
        for parent, cause in waiting:
            for child in children.pop(parent, ()):
                if cause.direct and cause.how == "else" and location_type(child["location_type"]) == PLATFORM:
                    text = f"platform {child['stop_id']} passes the filter, but its station {parent} does not"
                    self._run.fault("filter-drops-station", STOPS, child.at, text, cause)
                with_parent = cause.then(STOPS, "parent_station", "cascade")
                self._run[STOPS].delete(child, with_parent)
                deleted.add(child)
                waiting.append((ids.get(child.at, child["stop_id"]), with_parent))
        return deleted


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
