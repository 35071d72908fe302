"""Each refusal has its code, names its rule and row, and gives way to `allow`."""

import pytest

from tests.generated import generate, to_members
from tests.support import rule, sample


def setting(table, when, values):
    return rule(table, f"{{{when}}}", f"{{set: {{{values}}}}}")


REFUSALS = [
    ("dangling-reference", "trips.txt:9", setting("trips", "trip_id: ferry", "route_id: nowhere")),
    (
        "dangling-reference",
        "trips.txt (added row)",
        "file: trips\nadd: [{route_id: u1, service_id: never, trip_id: t}]",
    ),
    ("wrong-location-type", "stop_times.txt:26", setting("stop_times", "stop_id: pier1", "stop_id: hub")),
    ("wrong-location-type", "stops.txt:14", setting("stops", "stop_id: pier1", "location_type: 1")),
    ("wrong-location-type", "stops.txt:14", setting("stops", "stop_id: pier1", "parent_station: pier2")),
    ("duplicate-key", "stops.txt:14", setting("stops", "stop_id: pier1", "stop_id: pier2")),
    (
        "duplicate-key",
        "calendar_dates.txt:4",
        setting("calendar_dates", "service_id: summer", "service_id: weekend"),
    ),
    ("duplicate-key", "stop_times.txt:27", setting("stop_times", "stop_id: pier2", "stop_sequence: 01")),
    ("duplicate-key", "levels.txt (added row)", "file: levels\nadd: [{level_id: deep, level_index: 1}]"),
    ("blank-id", "levels.txt:3", setting("levels", "level_id: deep", "level_id: ''")),
    ("split-id", "shapes.txt:2", rule("shapes", "", "{set: {shape_id: 's${shape_pt_sequence % 2}'}}")),
    ("merge-target", "stops.txt:14", rule("stops", "{stop_id: pier1}", "{merge_into: nowhere}")),
    ("merge-target", "stops.txt:14", rule("stops", "{stop_id: pier1}", "{merge_into: hub}")),
    *(
        ("invalid-value", f"{table}.txt:2", rule(table, "", f"{{set: {{{values}}}}}"))
        for table, values in [
            ("routes", "route_color: '#FF0000'"),
            ("routes", "route_type: 99"),
            ("routes", "route_sort_order: 1.5"),
            ("routes", 'route_desc: "two\\nlines"'),
            ("agency", "agency_url: www.example.com"),
            ("agency", "agency_timezone: Berlin"),
            ("agency", "agency_lang: German (DE)"),
            ("stops", "stop_lat: 91"),
            ("calendar", "end_date: 20270230"),
            ("frequencies", "start_time: 9am"),
            ("frequencies", "headway_secs: 0"),
        ]
    ),
    ("blank-required-field", "agency.txt:2", "file: agency\ndrop_columns: agency_url"),
    ("blank-required-field", "transfers.txt", "file: transfers\ndrop_columns: transfer_type"),
    (
        "blank-required-field",
        "routes.txt (added row)",
        "file: routes\nadd: [{route_id: r, route_type: 3, route_short_name: r}]",
    ),
    (
        "blank-required-field",
        "routes.txt:2",
        setting("routes", "route_id: u1", "route_short_name: '', route_long_name: ''"),
    ),
    ("blank-required-field", "stops.txt:14", setting("stops", "stop_id: pier1", "stop_lat: ''")),
    ("blank-required-field", "stops.txt:5", setting("stops", "stop_id: hub_door", "parent_station: ''")),
    ("blank-required-field", "stop_times.txt:26", setting("stop_times", "stop_id: pier1", "stop_id: ''")),
    (
        "blank-required-field",
        "stop_times.txt:27",
        setting("stop_times", "stop_id: pier2", "arrival_time: '', departure_time: ''"),
    ),
    ("forbidden-field", "stops.txt:14", setting("stops", "stop_id: pier1", "stop_access: 1")),
    (
        "times-backwards",
        "stop_times.txt:27",
        setting("stop_times", "stop_id: pier1", "departure_time: 11:30:00"),
    ),
    ("times-backwards", "stop_times.txt:26", setting("stop_times", "stop_id: pier1", "stop_sequence: 3")),
    (
        "end-before-start",
        "calendar.txt:2",
        setting("calendar", "service_id: weekday", "end_date: 2026-12-31"),
    ),
    (
        "mixed-time-zones",
        "agency.txt:4",
        setting("agency", "agency_id: lake", "agency_timezone: Europe/Paris"),
    ),
    (
        "second-feed-info",
        "feed_info.txt",
        "file: feed_info\nadd: [{feed_publisher_name: a, feed_publisher_url: "
        "'https://example.com', feed_lang: en}]",
    ),
    ("emptied-table", "trips.txt", rule("trips", "", "delete")),
    ("required-file", "feed_info.txt", "feed: {drop_files: feed_info}"),
    ("required-file", "stop_times.txt", "feed: {drop_files: stop_times}"),
    (
        "transfer-mismatch",
        "transfers.txt:3",
        setting("transfers", "from_trip_id: u1_east", "from_stop_id: pier1"),
    ),
    (
        "filter-drops-station",
        "stops.txt:3",
        "file: stops\nrules: [{name: r, when: {location_type: 0}, else: delete}]",
    ),
    ("unreachable-location", "stops.txt:3", rule("pathways", "{pathway_id: stairs}", "delete")),
]


@pytest.mark.parametrize(
    ("code", "place", "rules"), REFUSALS, ids=[f"{code}-{place}" for code, place, _ in REFUSALS]
)
@pytest.mark.parametrize("block_bytes", [None, 70])
def test_refusal(bench, treat_as_large, block_bytes, code, place, rules):
    if block_bytes:
        treat_as_large(block_bytes)
    refused = bench.run(rules, jobs=1)
    [first, *_] = [message for message in refused.result.messages if message.code == code]
    assert (first.level, first.place) == ("error", place)
    assert first.rule and first.source.startswith("rules.yaml:")
    assert bench.run(rules, f"feed: {{allow: {refused.codes}}}", strict=True, jobs=1).result.ok


@pytest.mark.parametrize(
    "rules",
    [
        setting("routes", "route_id: u1", "route_type: 1700, route_long_name: ''"),
        setting("stop_times", "trip_id: u1_east, stop_sequence: 2", "arrival_time: '', departure_time: ''"),
        setting("stop_times", "stop_id: hub_u", "departure_time: '${departure_time + 30}'"),
        setting("fare_attributes", "fare_id: boat", "transfers: ''"),
        "file: stops\nadd: [{stop_id: lone, stop_name: Lone, stop_lat: -60, stop_lon: 180}]",
    ],
)
def test_what_is_valid_passes(bench, rules):
    assert bench.run(rules, strict=True, validate=True).differing


def test_a_fault_that_the_row_had_is_not_the_rules(bench):
    bench.swap("stop_times.txt", "ferry,11:20:00,11:20:00", "ferry,10:20:00,10:20:00")
    bench.swap("stops.txt", "Westanleger", "")
    shift = "arrival_time: '${arrival_time + 1}', departure_time: '${departure_time + 2}'"
    outcome = bench.run(
        setting("stop_times", "trip_id: ferry", shift),
        setting("stops", "stop_id: pier1", "stop_lat: 52"),
        validate=True,
    )
    assert outcome.codes == []


def test_a_second_agency_makes_agency_ids_required(bench):
    bench.members = sample("untidy")
    second = (
        "file: agency\nadd: [{agency_id: b, agency_name: B, agency_url: "
        "'https://example.com', agency_timezone: Europe/Berlin}]"
    )
    assert "routes.txt:2: with two agencies, agency_id is required" in bench.run(second).texts
    assert bench.run(second, setting("routes", "agency_id: ''", "agency_id: valley")).result.ok


@pytest.mark.parametrize(
    ("code", "rules"),
    [
        ("shape-needed", rule("shapes", "{shape_id: SH0}", "delete")),
        ("level-needed", rule("levels", "{level_id: L1}", "delete")),
        ("booking-service", rule("calendar", "{service_id: C3}", "delete")),
        ("duplicate-key", setting("location_groups", "location_group_id: G0", "location_group_id: S0")),
        ("forbidden-field", setting("routes", "route_id: R0", "network_id: N0")),
    ],
)
def test_refusal_beyond_the_sample_feed(bench, code, rules):
    feed = generate(1)
    feed["routes.txt"][0]["continuous_pickup"] = "0"
    bench.members = to_members(feed)
    assert bench.run(rules).codes == [code]


def test_validate_fails_only_on_errors_that_the_run_introduced(bench):
    bench.append("transfers.txt", "nowhere,stop1,,,0,")
    outcome = bench.run(
        setting("stop_times", "trip_id: u1_east, stop_sequence: 3", "shape_dist_traveled: 0.5"), validate=True
    )
    assert outcome.codes == ["validator-error"]
    assert "1 new error decreasing_or_equal_stop_time_distance" in outcome.texts
    assert "foreign_key" not in outcome.texts
