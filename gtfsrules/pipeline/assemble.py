"""What becomes of each file, and the writing of the output: all that a dry run skips."""

from pathlib import Path
from typing import Literal

from gtfsrules.engine import queries
from gtfsrules.engine.run import Run
from gtfsrules.engine.table import Table
from gtfsrules.feed.geojson import Locations
from gtfsrules.feed.members import InMemory
from gtfsrules.feed.output import open_writer
from gtfsrules.gtfs import spec

Handling = Literal["copied", "rewritten", "added", "dropped"]


def decide_files(run: Run) -> dict[str, Handling]:
    """In the output's order. Also reads what has not been read, so that no fault in it passes unseen."""
    handling: dict[str, Handling] = {}
    for name in dict.fromkeys([*run.feed.members, *filter(run.__contains__, run.order)]):
        if name not in run.feed.members:
            if run[name].tally.rows and name not in run.dropped_files:
                handling[name] = "added"
        elif name in run.dropped_files:
            handling[name] = "dropped"
        elif name in run.headers and _differs(run[name]):
            tally = run[name].tally
            emptied = tally.input_rows and not tally.rows and name not in spec.ESSENTIAL
            handling[name] = "dropped" if emptied else "rewritten"
        else:
            handling[name] = "copied"
            if not (name in run.tables and run[name].was_read):
                run.feed.verify(name)
    return handling


def _differs(table: Table) -> bool:
    changes = table.changes
    if changes.deleted or changes.changed_rows or changes.added.total() or table.shape != table.input_shape:
        return True
    return table.name in spec.TABLES and table.name != spec.LOCATIONS and bool(table.source.layout.repairs)


def write_feed(run: Run, handling: dict[str, Handling], path: Path, as_zip: bool) -> None:
    with open_writer(path, as_zip, run.workshop.jobs) as writer:
        for name, how in handling.items():
            if how == "copied":
                writer.copy(run.feed.members[name])
            elif name == spec.LOCATIONS and how == "rewritten":
                writer.copy(InMemory(name, _locations(run[name], run.feed.locations)))
            elif how != "dropped":
                size, pieces = run[name].pieces()
                writer.write(name, pieces, size)


def _locations(table: Table, locations: Locations) -> bytes:
    changes = {
        table.line(row.at) or 0: None
        if row.deleted
        else {name: new for name, new in row.now.items() if new != row.before[name]}
        for row in queries.all_rows(table, *table.source.layout.columns)
    }
    return locations.rewritten(changes)
