"""A trip starts and ends at a time, and its frequencies are clock times at its first stop."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import compress
from math import floor
from operator import not_

from gtfsrules.consistency.calls import ORDER, TIMES, Trip, sequence_order, trips_with_calls
from gtfsrules.consistency.trips import call_losses, calls_taken
from gtfsrules.engine import queries
from gtfsrules.engine.cause import Cause, latest
from gtfsrules.engine.draft import Draft
from gtfsrules.engine.rows import Row
from gtfsrules.engine.run import Run
from gtfsrules.gtfs.spec import FREQUENCIES, STOP_TIMES
from gtfsrules.gtfs.values import format_time, parse_number, parse_time

_WINDOWS = ("start_pickup_drop_off_window", "end_pickup_drop_off_window")
_FIRST, _LAST = 0, -1


@dataclass(frozen=True)
class UntimedEnds:
    """The trips whose first or last row in this block lacks a time; and of them, those that rules wrote to.

    A trip's first row is also its first in some block, so none is missed, in whatever order rows stand.
    """

    def __call__(self, draft: Draft) -> tuple[set[str], set[str]]:
        if all(map(draft.is_filled, TIMES)):
            return set(), set()
        arrivals, departures = map(draft.live_values, TIMES)
        order = sequence_order(draft.live_values("stop_sequence"))
        trips = list(map(draft.live_values("trip_id").__getitem__, order))
        timed = list(map(list(map(min, arrivals, departures)).__getitem__, order))
        untimed: set[str] = set()
        for ends in dict(zip(trips, timed)), dict(zip(reversed(trips), reversed(timed))):
            untimed.update(compress(ends, map(not_, ends.values())))
        written: set[str] = set()
        for name in (*TIMES, *ORDER):
            for cause, rows in draft.writes(name):
                if cause.direct and (name in ORDER or not all(map(draft.now(name).__getitem__, rows))):
                    written.update(map(draft.now("trip_id").__getitem__, rows))
        return untimed, written & untimed


@dataclass(frozen=True)
class LostStarts:
    """The input ids of the trips whose first row in this block was deleted, or moved to another trip."""

    def __call__(self, draft: Draft) -> set[str]:
        moved = (rows for cause, rows in draft.writes("trip_id") if cause.direct)
        lost = set[int]().union(*draft.changes.deleted.values(), *moved)
        if not lost:
            return set()
        order = sequence_order(draft.before("stop_sequence"))[::-1]
        first_rows = dict(zip(map(draft.before("trip_id").__getitem__, order), order))
        return set(compress(first_rows, map(lost.__contains__, first_rows.values())))


def repair_ends(run: Run) -> None:
    calls = run[STOP_TIMES]
    if not call_losses(run) and not queries.is_written_by_rule(calls, *TIMES, *ORDER):
        return
    untimed: set[str] = set()
    suspects: set[str] = set()
    for some_untimed, written in calls.ask(UntimedEnds()):
        untimed |= some_untimed
        suspects |= written
    shortened = set().union(*calls_taken(run).values()) if untimed or FREQUENCIES in run else set()
    suspects |= untimed & shortened
    headways: dict[str, list[Row]] = {}
    late_starters: set[str] = set()
    for trips in calls.ask(LostStarts()) if shortened and FREQUENCIES in run else ():
        late_starters.update(shortened.intersection(map(run.event("trip").final, trips)))
    where = "trip_id", late_starters
    for row in queries.rows(run[FREQUENCIES], "trip_id", "start_time", "end_time", where=where):
        headways.setdefault(row["trip_id"], []).append(row)
    columns = (*TIMES, *_WINDOWS, "shape_dist_traveled", "timepoint")
    for trip in trips_with_calls(run, suspects | headways.keys(), *columns):
        for end in (_FIRST, _LAST):
            _time_end(run, trip, end)
        if trip.id in headways:
            _move_frequencies(run, trip, headways[trip.id])


def _time_end(run: Run, trip: Trip, end: int) -> None:
    row, calls = trip.now[end], run[STOP_TIMES]
    if all(row[name] for name in TIMES) or any(row[name] for name in _WINDOWS):
        return
    which = "first" if end == _FIRST else "last"
    if row.added or any(row.before[name] and not row[name] for name in TIMES):
        text = f"the {which} stop of trip {trip.id} needs an arrival_time and a departure_time"
        run.fault("blank-required-field", STOP_TIMES, row.at, text, row.cause(*TIMES))
        return
    if trip.before and row is trip.before[end]:
        return
    at = trip.before.index(row) if row in trip.before else None
    beyond = trip.before if at is None else trip.before[:at] if end == _FIRST else trip.before[at + 1 :]
    culprit = trip.taker(beyond) or latest(other.cause(*ORDER) for other in trip.now)
    if not culprit:
        return
    time = row["arrival_time"] or row["departure_time"]
    if (
        not time
        and at is not None
        and (seconds := _input_time(trip.before, at, "departure_time")) is not None
    ):
        seconds += _neighbours_shift(trip, at, end)
        time = format_time(seconds) if seconds >= 0 else ""
    if not time:
        text = (
            f"the {which} stop of trip {trip.id} would have no time, and no timed stop on each side gives one"
        )
        run.fault("untimed-end", STOP_TIMES, row.at, text, culprit)
        return
    cause = culprit.then(STOP_TIMES, f"now the trip's {which} stop, so it needs times")
    for name in TIMES:
        calls.write(row, name, time, cause)
    if not (row["arrival_time"] or row["departure_time"]) and "timepoint" in calls.columns:
        calls.write(row, "timepoint", "0", cause)


def _seconds(values: Mapping[str, str], preferred: str) -> int | None:
    return parse_time(values[preferred] or values["arrival_time"] or values["departure_time"])


def _input_time(rows: list[Row], at: int, preferred: str) -> int | None:
    """A row's time in the input: its own, or one between those of its timed neighbours."""
    if (own := _seconds(rows[at].before, preferred)) is not None:
        return own
    earlier = [
        (index, time)
        for index in range(at)
        if (time := _seconds(rows[index].before, "departure_time")) is not None
    ]
    later = [
        (index, time)
        for index in range(at + 1, len(rows))
        if (time := _seconds(rows[index].before, "arrival_time")) is not None
    ]
    if not (earlier and later):
        return None
    (first, start), (last, end) = earlier[-1], later[0]
    share = Fraction(at - first, last - first)
    near, here, far = (parse_number(rows[index].before["shape_dist_traveled"]) for index in (first, at, last))
    if near is not None and here is not None and far is not None and near <= here <= far and near < far:
        share = (Fraction(here) - Fraction(near)) / (Fraction(far) - Fraction(near))
    return start + floor((end - start) * share + Fraction(1, 2))


def _neighbours_shift(trip: Trip, at: int, end: int) -> int:
    """How far rules moved the nearest timed row that is left."""
    inward, facing = (
        (trip.before[at + 1 :], "arrival_time")
        if end == _FIRST
        else (trip.before[:at][::-1], "departure_time")
    )
    for row in inward:
        old, new = _seconds(row.before, facing), _seconds(row.now, facing)
        if not trip.has_lost(row) and old is not None and new is not None:
            return new - old
    return 0


def _move_frequencies(run: Run, trip: Trip, headways: list[Row]) -> None:
    first = trip.now[_FIRST]
    culprit: Cause | None = trip.taker(trip.before[:1])
    # A template that was replaced whole has no first stop to compare.
    if not culprit or all(map(trip.has_lost, trip.before)):
        return
    old = _seconds(trip.before[_FIRST].before, "departure_time")
    # The input's times are compared: moving the whole template moves no run.
    if first in trip.before:
        new = _input_time(trip.before, trip.before.index(first), "departure_time")
    else:
        new = _seconds(first.now, "departure_time")
    if old is None or new is None:
        return
    cause = culprit.then(FREQUENCIES, "the trip's first departure moved")
    for row in headways:
        for name in ("start_time", "end_time"):
            if new != old and (seconds := parse_time(row[name])) is not None:
                run[FREQUENCIES].write(row, name, format_time(max(0, seconds + new - old)), cause)
