"""A trip's stop times in their order, now and in the input."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from gtfsrules.engine import queries
from gtfsrules.engine.cause import Cause, latest
from gtfsrules.engine.rows import Row
from gtfsrules.engine.run import Run
from gtfsrules.gtfs.spec import STOP_TIMES
from gtfsrules.gtfs.values import parse_number

TIMES = ("arrival_time", "departure_time")
# Writing any of these can change which row comes first, or last.
ORDER = ("trip_id", "stop_sequence")


class Trip(NamedTuple):
    id: str
    now: list[Row]
    before: list[Row]  # deleted or not

    def has_lost(self, row: Row) -> bool:
        return bool(row.deleted) or row["trip_id"] != self.id

    def taker(self, rows: list[Row]) -> Cause | None:
        """The last to take one of these rows from the trip."""
        # A call is not lost while a repeat of its row is left.
        left = {sequence_number(row.before["stop_sequence"]) for row in self.before if not self.has_lost(row)}
        lost = (row for row in rows if sequence_number(row.before["stop_sequence"]) not in left)
        return latest(row.deleted or row.cause("trip_id") for row in lost)


def sequence_number(text: str) -> float:
    return (
        int(text) if text.isascii() and text.isdigit() and len(text) < 19 else float(parse_number(text) or 0)
    )


def sequence_order(sequences: list[str]) -> list[int]:
    """The positions, from the lowest stop_sequence to the highest."""
    number_of = {text: sequence_number(text) for text in set(sequences)}
    return sorted(range(len(sequences)), key=list(map(number_of.__getitem__, sequences)).__getitem__)


def trips_with_calls(run: Run, ids: Collection[str], *columns: str) -> Iterator[Trip]:
    event = run.event("trip")
    input_ids = {new: old for old, new in event.renamed.items() if old not in event.merged}

    def order(values: Mapping[str, str]) -> float:
        return sequence_number(values["stop_sequence"])

    wanted = {id: input_ids.get(id, id) for id in ids}
    for id, now, before in queries.groups(run[STOP_TIMES], "trip_id", wanted, ("stop_sequence", *columns)):
        if now:
            yield Trip(
                id,
                sorted(now, key=lambda row: order(row.now)),
                sorted(before, key=lambda row: order(row.before)),
            )
