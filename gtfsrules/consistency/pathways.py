"""In a station with pathways, riders must be able to get in and out."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from gtfsrules.consistency import stations
from gtfsrules.engine import queries
from gtfsrules.engine.cause import Cause, latest
from gtfsrules.engine.rows import Row
from gtfsrules.engine.run import Run
from gtfsrules.gtfs.spec import BOARDING_AREA, ENTRANCE, NODE, PATHWAYS, PLATFORM, STATION, STOPS

_ENDS = ("from_stop_id", "to_stop_id")
_COLUMNS = (*_ENDS, "is_bidirectional", "pathway_mode")
_ELEVATOR = "5"


class Network:
    """Stops and the pathways between them, as they are or as they were."""

    def __init__(self, stops: Iterable[Mapping[str, str]], pathways: Iterable[Mapping[str, str]]) -> None:
        self.types: dict[str, str] = {}
        self.parents: dict[str, str] = {}
        for stop in stops:
            self.types[stop["stop_id"]] = stations.location_type(stop["location_type"])
            self.parents[stop["stop_id"]] = stop["parent_station"]
        self.onward: dict[str, set[str]] = defaultdict(set)
        self.back: dict[str, set[str]] = defaultdict(set)
        for pathway in pathways:
            start, end = (pathway[name] for name in _ENDS)
            for here, there in [(start, end), (end, start)][: 2 if pathway["is_bidirectional"] == "1" else 1]:
                self.onward[here].add(there)
                self.back[there].add(here)
        self.linked = self.onward.keys() | self.back.keys()
        self.with_boarding_areas = {
            self.parents[id] for id, type in self.types.items() if type == BOARDING_AREA
        }

    def station(self, id: str) -> str:
        parent = self.parents.get(id, "")
        return self.parents.get(parent, "") if self.types.get(id) == BOARDING_AREA else parent

    def reachable(self, among: Collection[str]) -> set[str]:
        """Those with a path from an entrance and to one that stays among them."""
        entrances = [id for id in among if self.types.get(id) == ENTRANCE]
        return _flood(entrances, among, self.onward) & _flood(entrances, among, self.back)

    def connected(self, ids: Iterable[str]) -> set[str]:
        return _flood(ids, self.linked, self.onward, self.back)

    def cut_off(self) -> set[str]:
        with_pathways = set(map(self.station, self.linked)) - {""}
        needing = {
            id
            for id, type in self.types.items()
            if type not in (STATION, ENTRANCE)
            and id not in self.with_boarding_areas
            and self.station(id) in with_pathways
        }
        return needing - self.reachable(self.linked)


def _flood(starts: Iterable[str], among: Collection[str], *directions: Mapping[str, set[str]]) -> set[str]:
    found = set(starts)
    waiting = list(found)
    for here in waiting:
        for there in (there for steps in directions for there in steps.get(here, ())):
            if there not in found and there in among:
                found.add(there)
                waiting.append(there)
    return found


class Survey(NamedTuple):
    stops: list[Row]
    pathways: list[Row]
    now: Network
    before: Network

    @classmethod
    def of(cls, run: Run) -> "Survey":
        stops, pathways = (
            queries.all_rows(run[STOPS], *stations.COLUMNS, "level_id"),
            queries.all_rows(run[PATHWAYS], *_COLUMNS),
        )
        now = Network(*([row.now for row in rows if not row.deleted] for rows in (stops, pathways)))
        before = Network(*([row.before for row in rows if not row.added] for rows in (stops, pathways)))
        return cls(stops, pathways, now, before)

    def newly_cut_off(self) -> list[tuple[Row, Cause | None]]:
        """Each with the last change in its station."""
        now, before = self.now.cut_off(), self.before.cut_off()
        rows = [
            row
            for row in self.stops
            if not row.deleted and row["stop_id"] in now and row.before["stop_id"] not in before
        ]
        changes: dict[str, list[Cause | None]] = defaultdict(list)
        for row, columns in (
            [(row, _ENDS) for row in self.pathways] + [(row, ("stop_id",)) for row in self.stops]
            if rows
            else []
        ):
            causes = [
                row.deleted,
                row.added,
                *(cause for cause in row.writers.values() if cause.how != "rename"),
            ]
            for name in columns:
                changes[self.now.station(row[name])] += causes
                changes[self.before.station(row.before[name])] += causes
        anywhere = latest(cause for causes in changes.values() for cause in causes)
        return [(row, latest(changes[self.now.station(row["stop_id"])]) or anywhere) for row in rows]


def _may_have_changed(run: Run) -> bool:
    return PATHWAYS in run and (
        bool(run[PATHWAYS].changes.deleted or run[STOPS].changes.deleted)
        or queries.is_written(run[PATHWAYS], *_COLUMNS)
        or queries.is_written(run[STOPS], "parent_station", "location_type", "level_id")
        or bool(run[STOPS].changes.added)
    )


def drop_loops(run: Run) -> None:
    if run.event("stop").merged and run.changed(drop_loops, PATHWAYS):
        for row in queries.rows(run[PATHWAYS], *_ENDS):
            merge = latest(cause for cause in row.writers.values() if cause.how == "repoint")
            if merge and row["from_stop_id"] == row["to_stop_id"] and len(set(row.before.values())) > 1:
                run[PATHWAYS].delete(row, merge.instead("the merge made it a loop"))


def drop_cut_off_nodes(run: Run) -> None:
    if _may_have_changed(run) and run.changed(drop_cut_off_nodes, STOPS, PATHWAYS):
        survey = Survey.of(run)
        was_reachable = survey.before.reachable(survey.before.linked)
        for row, cause in survey.newly_cut_off():
            if cause and row["location_type"] == NODE and row.before["stop_id"] in was_reachable:
                run[STOPS].delete(row, cause.then(STOPS, "cut off from the entrances"))


def check(run: Run) -> None:
    if not _may_have_changed(run):
        return
    survey = Survey.of(run)
    now, before = survey.now, survey.before
    for row, cause in survey.newly_cut_off():
        text = (
            f"{row['stop_id']} would have no path from an entrance of "
            f"{now.station(row['stop_id'])}, or none to one"
        )
        run.fault("unreachable-location", STOPS, row.at, text, cause)
    elevators = [row for row in survey.pathways if not row.deleted and row["pathway_mode"] == _ELEVATOR]
    elevator_ends = {row[name] for row in elevators for name in _ENDS}
    for row in (row for row in survey.stops if not row.deleted):
        id, old_id = row["stop_id"], row.before["stop_id"]
        if id in elevator_ends and row.before["level_id"] and not row["level_id"]:
            text = f"{id} is the end of an elevator, and would lose its level {row.before['level_id']}"
            run.fault("level-needed", STOPS, row.at, text, row.cause("level_id"))
        if (
            now.types[id] == PLATFORM
            and id in now.linked
            and id in now.with_boarding_areas
            and not (old_id in before.linked and old_id in before.with_boarding_areas)
        ):
            related = [
                other.cause("parent_station") for other in survey.stops if other["parent_station"] == id
            ]
            related += [other.cause(*_ENDS) for other in survey.pathways if id in other.now.values()]
            text = (
                f"{id} would have both pathways and boarding areas; "
                "the pathways must lead to the boarding areas"
            )
            run.fault("wrong-location-type", STOPS, row.at, text, latest(related))
