"""Written times must not run backwards within a trip."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress, pairwise, repeat
from operator import and_, eq, gt, is_, ne, sub
from typing import NamedTuple

from gtfsrules.consistency.calls import ORDER, TIMES, Trip, sequence_number, trips_with_calls
from gtfsrules.engine import queries
from gtfsrules.engine.cause import latest
from gtfsrules.engine.draft import Draft
from gtfsrules.engine.rows import Row
from gtfsrules.engine.run import Run
from gtfsrules.gtfs.spec import STOP_TIMES
from gtfsrules.gtfs.values import parse_time
from gtfsrules.language.batch import pick

_Time = tuple[Row, str]  # and the column
_NO_TIME = -(10**9)


class _Seconds(dict[str, int]):
    def __missing__(self, text: str) -> int:
        seconds = parse_time(text)
        if seconds is None:
            return _NO_TIME
        self[text] = seconds
        return seconds


# Holds only times, of which there are only so many.
_SECONDS = _Seconds({"": _NO_TIME})


def _seconds(texts: list[str]) -> list[int]:
    return list(map(_SECONDS.__getitem__, texts))


class _Shifts(NamedTuple):
    by_trip: dict[str, int | None]  # None: its times did not all move alike
    backwards: set[str]  # as far as this block shows
    # The sequence numbers and times of the block's first and last trip, which may go on in the next.
    edges: dict[str, list[tuple[float, int, int]]]


@dataclass(frozen=True)
class TimeShifts:
    """How far each trip's times moved. A trip that moved as a whole needs no closer look."""

    def __call__(self, draft: Draft) -> _Shifts:
        trips = draft.live_values("trip_id")
        by_trip = _shift_by_trip(draft, trips)
        sequences, arrivals, departures = map(draft.live_values, ("stop_sequence", *TIMES))
        edges: dict[str, list[tuple[float, int, int]]] = {}
        for trip in {*trips[:1], *trips[-1:]}:
            start, end = trips.index(trip), len(trips) - trips[::-1].index(trip)
            if len(set(trips[start:end])) == 1:
                numbers = map(sequence_number, sequences[start:end])
                edges[trip] = list(
                    zip(numbers, _seconds(arrivals[start:end]), _seconds(departures[start:end]))
                )
        if None not in by_trip.values():
            return _Shifts(by_trip, set(), edges)
        return _Shifts(by_trip, _backwards(trips, sequences, _seconds(arrivals), _seconds(departures)), edges)


def _shift_by_trip(draft: Draft, trips: list[str]) -> dict[str, int | None]:
    shifts: set[tuple[str, int]] = set()
    columns = [(pick(draft.before(name), draft.live), draft.live_values(name)) for name in TIMES]
    # In many feeds no vehicle ever waits, and one column tells all.
    for old, new in columns[: 1 if columns[0] == columns[1] else 2]:
        owners, moved = trips, list(map(ne, old, new))
        if not all(moved):
            timed_as_before = map(gt, map(bool, new), moved)
            shifts.update(zip(set(compress(trips, timed_as_before)), repeat(0)))
            owners, old, new = (list(compress(column, moved)) for column in (trips, old, new))
        seconds = list(compress(map(sub, _seconds(new), _seconds(old)), new))
        if len(set(seconds)) == 1:
            shifts.update(zip(set(compress(owners, new)), repeat(seconds[0])))
        else:
            shifts.update(zip(compress(owners, new), seconds))
    by_trip: dict[str, int | None] = dict(shifts)
    if len(by_trip) < len(shifts):
        by_trip |= {trip: None for trip, shift in shifts if by_trip[trip] != shift}
    for cause, rows in (write for name in ORDER for write in draft.writes(name)):
        if cause.direct:
            by_trip |= dict.fromkeys(pick(draft.now("trip_id"), rows))
    return by_trip


def _backwards(
    trips: list[str], sequences: list[str], arrivals: list[int], departures: list[int]
) -> set[str]:
    number_of = {text: sequence_number(text) for text in set(sequences)}
    numbers = list(map(number_of.__getitem__, sequences))
    same_trip = list(map(eq, trips, trips[1:]))
    is_grouped = same_trip.count(False) < len(set(trips))
    if not is_grouped or any(compress(map(gt, numbers, numbers[1:]), same_trip)):
        trips, _, arrivals, departures = map(list, zip(*sorted(zip(trips, numbers, arrivals, departures))))
        same_trip = list(map(eq, trips, trips[1:]))
    if _NO_TIME in arrivals or _NO_TIME in departures:
        later = list(map(max, arrivals, departures))
        timed = list(map(_NO_TIME.__ne__, later))
        trips = list(compress(trips, timed))
        arrivals, departures = (
            list(compress([other if time == _NO_TIME else time for time, other in zip(times, later)], timed))
            for times in (arrivals, departures)
        )
        same_trip = list(map(eq, trips, trips[1:]))
    between_stops = compress(trips, map(and_, map(gt, departures, arrivals[1:]), same_trip))
    return {*compress(trips, map(gt, arrivals, departures)), *between_stops}


def _suspects(answers: Iterator[_Shifts]) -> set[str]:
    shift_of: dict[str, int | None] = {}
    uneven: set[str] = set()
    backwards: set[str] = set()
    spanning: set[str] = set()
    inside_a_block: set[str] = set()
    edges: dict[str, list[tuple[float, int, int]]] = {}
    for block in answers:
        again = shift_of.keys() & block.by_trip.keys()
        uneven.update(trip for trip in again if shift_of[trip] != block.by_trip[trip])
        uneven.update(compress(block.by_trip, map(is_, block.by_trip.values(), repeat(None))))
        inside_a_block.update(trip for trip in again if trip not in block.edges or trip not in edges)
        shift_of |= block.by_trip
        spanning |= again
        backwards |= block.backwards
        for trip, calls in block.edges.items():
            edges.setdefault(trip, []).extend(calls)
    for trip in (spanning & uneven) - inside_a_block:
        times = [time for _, *both in sorted(edges[trip]) for time in both if time != _NO_TIME]
        if times != sorted(times):
            backwards.add(trip)
    return (backwards | inside_a_block) & uneven


def check(run: Run) -> None:
    if not queries.is_written_by_rule(run[STOP_TIMES], *TIMES, *ORDER):
        return
    for trip in trips_with_calls(run, _suspects(run[STOP_TIMES].ask(TimeShifts())), *TIMES):
        if step := next(_new_steps_back(trip), None):
            (earlier, earlier_name), (row, name) = step
            culprit = latest(other.cause(*TIMES, *ORDER) for other in (row, earlier))
            text = f"in trip {trip.id}, {name} {row[name]} would follow {earlier[earlier_name]}"
            if culprit:
                run.fault("times-backwards", STOP_TIMES, row.at, text, culprit)


def _new_steps_back(trip: Trip) -> Iterator[tuple[_Time, _Time]]:
    def runs_back(earlier: str, later: str) -> bool:
        return _SECONDS[earlier] > _SECONDS[later] >= 0

    times = [(row, name) for row in trip.now for name in TIMES if parse_time(row[name]) is not None]
    for (first, first_name), (second, second_name) in pairwise(times):
        if runs_back(first[first_name], second[second_name]):
            were_in_order = [row for row in trip.before if row in (first, second)] == [
                *dict.fromkeys([first, second])
            ]
            if not (were_in_order and runs_back(first.before[first_name], second.before[second_name])):
                yield (first, first_name), (second, second_name)
