"""Rows that would mean something else once the last row that refers to them is gone."""

from typing import NamedTuple

from gtfsrules.engine import queries
from gtfsrules.engine.cascade import delete_ids
from gtfsrules.engine.cause import Hop
from gtfsrules.engine.run import Run


class Need(NamedTuple):
    kind: str
    table: str
    column: str
    reason: str


NEEDS = (
    Need("fare", "fare_rules.txt", "fare_id", "with no rules left, it would apply everywhere"),
    Need("trip", "frequencies.txt", "trip_id", "with no frequencies left, its template would become a run"),
    Need("location", "location_group_stops.txt", "location_group_id", "no stop left"),
)


def drop_bereft_parents(run: Run) -> None:
    for need in NEEDS:
        if not run.changed(need, need.table):
            continue
        children, event = run[need.table], run.event(need.kind)
        with_parent = Hop(need.table, "cascade", need.column)
        left = event.left_by(queries.movement(children, need.column))
        takers = {id: cause for id, cause in left.items() if cause.chain[-1] != with_parent}
        bereft = takers.keys() - queries.counts(children, need.column, takers).keys()
        parent, column = run.relations.kinds[need.kind][0]
        delete_ids(run[parent], column, {id: takers[id].then(parent, need.reason) for id in bereft})
