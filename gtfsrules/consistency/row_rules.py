"""What the spec asks of one row's fields together, as data."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from gtfsrules.gtfs import spec
from gtfsrules.gtfs.values import magnitude

Values = Mapping[str, str]
_PLACES = ("stop_id", "location_group_id", "location_id")
_TIMES = ("arrival_time", "departure_time")
_WINDOW = ("start_pickup_drop_off_window", "end_pickup_drop_off_window")


class RowRule(NamedTuple):
    table: str
    code: str
    text: str  # may name the row's fields in braces
    is_broken: Callable[[Values], object]
    by_presence: tuple[str, ...]  # of these, only whether they are blank counts
    by_value: tuple[str, ...] = ()


def _needs(table: str, field: str, when: str, types: tuple[str, ...], what: str) -> RowRule:
    def is_broken(row: Values) -> bool:
        return row[when] in types and not row[field]

    return RowRule(table, "blank-required-field", f"{what} needs a {field}", is_broken, (field,), (when,))


def _in_order(table: str, start: str, end: str, may_be_equal: bool) -> RowRule:
    def is_broken(row: Values) -> bool:
        first, last = (magnitude(spec.field_of(table, name), row[name]) for name in (start, end))
        return (
            first is not None and last is not None and (first > last or (first == last and not may_be_equal))
        )

    return RowRule(
        table,
        "end-before-start",
        f"{end} {{{end}}} is not after {start} {{{start}}}",
        is_broken,
        (),
        (start, end),
    )


def _filled(row: Values, names: tuple[str, ...]) -> int:
    return sum(bool(row[name]) for name in names)


ROW_RULES = (
    *(
        _needs(spec.STOPS, field, "location_type", ("", "0", "1", "2"), "a stop, station or entrance")
        for field in ("stop_name", "stop_lat", "stop_lon")
    ),
    _needs(
        spec.STOPS, "parent_station", "location_type", ("2", "3", "4"), "an entrance, node or boarding area"
    ),
    RowRule(
        spec.STOPS,
        "forbidden-field",
        "only a platform within a station has a stop_access",
        lambda row: (
            row["stop_access"] and (row["location_type"] not in ("", "0") or not row["parent_station"])
        ),
        ("stop_access", "parent_station"),
        ("location_type",),
    ),
    RowRule(
        spec.ROUTES,
        "blank-required-field",
        "a route needs a route_short_name or a route_long_name",
        lambda row: not (row["route_short_name"] or row["route_long_name"]),
        ("route_short_name", "route_long_name"),
    ),
    RowRule(
        spec.STOP_TIMES,
        "blank-required-field",
        "a stop time needs a stop_id, location_group_id or location_id",
        lambda row: not _filled(row, _PLACES),
        _PLACES,
    ),
    RowRule(
        spec.STOP_TIMES,
        "forbidden-field",
        "a stop time has only one of stop_id, location_group_id and location_id",
        lambda row: _filled(row, _PLACES) > 1,
        _PLACES,
    ),
    RowRule(
        spec.STOP_TIMES,
        "blank-required-field",
        "a stop time has both an arrival_time and a departure_time, or neither",
        lambda row: _filled(row, _TIMES) == 1,
        _TIMES,
    ),
    RowRule(
        spec.STOP_TIMES,
        "blank-required-field",
        "a stop time with timepoint 1 needs its times",
        lambda row: row["timepoint"] == "1" and not _filled(row, (*_TIMES, *_WINDOW)),
        (*_TIMES, *_WINDOW),
        ("timepoint",),
    ),
    RowRule(
        spec.STOP_TIMES,
        "blank-required-field",
        "a pickup window, which a location needs, has both a start and an end",
        lambda row: _filled(row, _WINDOW) < 2 and _filled(row, (*_WINDOW, *_PLACES[1:])),
        (*_WINDOW, *_PLACES[1:]),
    ),
    RowRule(
        spec.STOP_TIMES,
        "forbidden-field",
        "a stop time with a pickup window has no arrival_time or departure_time",
        lambda row: _filled(row, _WINDOW) and _filled(row, _TIMES),
        (*_TIMES, *_WINDOW),
    ),
    *(
        _needs(spec.TRANSFERS, f"{end}_{kind}_id", "transfer_type", types, "a transfer of this type")
        for kind, types in (("stop", ("", "0", "1", "2", "3")), ("trip", ("4", "5")))
        for end in ("from", "to")
    ),
    _in_order(spec.CALENDAR, "start_date", "end_date", may_be_equal=True),
    _in_order(spec.FEED_INFO, "feed_start_date", "feed_end_date", may_be_equal=True),
    _in_order(spec.FREQUENCIES, "start_time", "end_time", may_be_equal=False),
    _in_order("timeframes.txt", "start_time", "end_time", may_be_equal=False),
    _in_order(spec.STOP_TIMES, *_WINDOW, may_be_equal=False),
)
