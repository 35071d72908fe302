"""Written times must not run backwards within a trip."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, compress, pairwise, repeat
from operator import and_, eq, gt
from typing import NamedTuple

from gtfsrules.consistency.calls import ORDER, TIMES, Trip, sequence_order, trips_with_calls
from gtfsrules.engine import queries
from gtfsrules.engine.cause import latest
from gtfsrules.engine.draft import Draft
from gtfsrules.engine.rows import Row
from gtfsrules.engine.run import Run
from gtfsrules.gtfs.spec import STOP_TIMES
from gtfsrules.gtfs.values import parse_time
from gtfsrules.language.batch import pick

_Time = tuple[Row, str]  # and the column


class _Shifts(NamedTuple):
    by_trip: set[tuple[str, int | None]]  # None: a time or place that the input did not have
    backwards: set[str]  # as far as this block shows


@dataclass(frozen=True)
class TimeShifts:
    """How far each trip's times moved. A trip that moved as a whole needs no closer look."""

    def __call__(self, draft: Draft) -> _Shifts:
        trips = draft.live_values("trip_id")
        shifts: set[tuple[str, int | None]] = set()
        for name in TIMES:
            new, old = draft.live_values(name), pick(draft.before(name), draft.live)
            pairs = set(zip(old, new)) if name in draft.changes.edits else {("0:00:00", "0:00:00")}
            shift_of = {pair: _shift(*pair) for pair in pairs if pair[1]}
            if len(distinct := set(shift_of.values())) == 1:
                shifts.update(zip(set(compress(trips, new)), repeat(distinct.pop())))
            else:
                shifts.update(compress(zip(trips, map(shift_of.get, zip(old, new))), new))
        for name in ORDER:
            for cause, rows in draft.writes(name):
                if cause.direct:
                    shifts.update(zip(pick(draft.now("trip_id"), rows), repeat(None)))
        shift_by_trip = dict(shifts)
        is_even = len(shift_by_trip) == len(shifts) and None not in shift_by_trip.values()
        return _Shifts(shifts, set() if is_even else _backwards_in_block(draft, trips))


def _shift(old: str, new: str) -> int | None:
    start, end = parse_time(old), parse_time(new)
    return None if start is None or end is None else end - start


def _backwards_in_block(draft: Draft, trips: list[str]) -> set[str]:
    order = sorted(sequence_order(draft.live_values("stop_sequence")), key=trips.__getitem__)
    arrivals, departures = (map(draft.live_values(name).__getitem__, order) for name in TIMES)
    texts = list(chain.from_iterable(zip(arrivals, departures)))
    seconds_of = {text: seconds for text in set(texts) if (seconds := parse_time(text)) is not None}
    timed = list(map(seconds_of.__contains__, texts))
    ordered = list(map(trips.__getitem__, order))
    owners = list(compress(chain.from_iterable(zip(ordered, ordered)), timed))
    times = list(map(seconds_of.__getitem__, compress(texts, timed)))
    return set(compress(owners, map(and_, map(gt, times, times[1:]), map(eq, owners, owners[1:]))))


def check(run: Run) -> None:
    calls = run[STOP_TIMES]
    if not queries.is_written_by_rule(calls, *TIMES, *ORDER):
        return
    shift_of: dict[str, int | None] = {}
    uneven: set[str] = set()
    suspects: set[str] = set()
    for by_trip, backwards in calls.ask(TimeShifts()):
        uneven.update(
            [trip for trip, shift in by_trip if shift_of.setdefault(trip, shift) != shift or shift is None]
        )
        suspects |= backwards
    if uneven:
        suspects = (suspects | queries.spanning(calls, "trip_id")) & uneven
    for trip in trips_with_calls(run, suspects if uneven else (), *TIMES):
        if step := next(_new_steps_back(trip), None):
            (earlier, earlier_name), (row, name) = step
            culprit = latest(other.cause(*TIMES, *ORDER) for other in (row, earlier))
            text = f"in trip {trip.id}, {name} {row[name]} would follow {earlier[earlier_name]}"
            if culprit:
                run.fault("times-backwards", STOP_TIMES, row.at, text, culprit)


def _new_steps_back(trip: Trip) -> Iterator[tuple[_Time, _Time]]:
    def runs_back(earlier: str, later: str) -> bool:
        return (_shift(earlier, later) or 0) < 0

    times = [(row, name) for row in trip.now for name in TIMES if parse_time(row[name]) is not None]
    for (first, first_name), (second, second_name) in pairwise(times):
        if runs_back(first[first_name], second[second_name]):
            were_in_order = [row for row in trip.before if row in (first, second)] == [
                *dict.fromkeys([first, second])
            ]
            if not (were_in_order and runs_back(first.before[first_name], second.before[second_name])):
                yield (first, first_name), (second, second_name)
