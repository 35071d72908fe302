import json

import pytest

from tests.support import rule

KEYS = {
    "stops": "stop_id",
    "routes": "route_id",
    "trips": "trip_id",
    "calendar": "service_id",
    "agency": "agency_id",
    "fare_attributes": "fare_id",
    "levels": "level_id",
}


def matching(bench, table, when, **options):
    label = "${trip_id}/${stop_sequence}" if table == "stop_times" else f"${{{KEYS[table]}}}"
    outcome = bench.run(rule(table, when, f"{{warn: '{label}'}}"), **options)
    return " ".join(message.detail for message in outcome.result.messages if message.code == "warn")


@pytest.mark.parametrize(
    ("table", "when", "expected"),
    [
        ("trips", "{trip_short_name: 00123}", "ice_west"),
        ("trips", "{trip_short_name: 123}", ""),
        ("routes", "{route_id: U1}", ""),
        ("routes", "{route_id: {equals: U1, ignore_case: true}}", "u1"),
        ("routes", "{route_color: FFFFFF}", "bus100 s7"),
        ("routes", "{route_type: [4, 400.0], agency_id: city}", "u1"),
        ("stops", "{stop_lat: 52.53}", "stop1"),
        ("calendar", "{start_date: 2027-01-01, sunday: 1}", "weekend"),
        ("stop_times", "{arrival_time: 8:00:00}", "u1_east/1"),
        ("stop_times", "{trip_id: bus_out, pickup_type: 0}", "bus_out/2 bus_out/3 bus_out/4"),
        ("stop_times", "{trip_id: ferry, timepoint: 1, continuous_pickup: 1}", "ferry/1 ferry/2"),
        ("fare_attributes", "{transfers: 0}", "boat"),
        ("routes", r"{route_short_name: {matches: '\d{3}'}}", "bus100"),
        ("routes", "{route_long_name: {contains: [fähre, Shuttle]}}", "bus8100 f10"),
        ("routes", "{route_long_name: {starts_with: see, ignore_case: true}}", "f10"),
        ("routes", "{route_long_name: {ends_with: park}}", "u1"),
        ("routes", "{route_short_name: {between: [100, 8100]}}", "bus100 bus8100"),
        ("routes", "{route_type: {gt: 4, lt: 400}}", "s7 ice"),
        ("stop_times", "{arrival_time: {ge: 24:36:00}}", "u1_late/2 u1_late/3"),
        ("stop_times", "{arrival_time: {le: 07:40:00}}", "bus_out/1"),
        ("stop_times", "{departure_time: {gt: '${arrival_time}'}, stop_id: p:west}", "s7_west/2"),
        ("stop_times", "{arrival_time: {empty: true}}", "u1_west/4"),
        ("agency", "{x_note: {exists: false}, agency_id: lake}", "lake"),
        ("agency", "{x_note: {exists: true}}", ""),
        (
            "routes",
            "{any: [{route_type: 4}, {all: [{route_type: 3}, {not: {route_color: ''}}]}]}",
            "bus100 f10",
        ),
        ("stops", "{position: {within: [13.2, 52.44, 13.24, 52.45]}}", "p:town pier1"),
        ("trips", "{route.agency.agency_name: Havel Rail}", "s7_west ice_west"),
        ("trips", "{service.saturday: 1}", "u1_late ice_west"),
        ("stops", "{parent_station.stop_name: Spreeplatz (Berlin), level.level_index: -1}", "hub_u"),
        (
            "stop_times",
            "{trip.route.route_type: 101, stop.position: {within: [13.4, 52.5, 13.5, 52.6]}}",
            "ice_west/1",
        ),
        ("agency", "{has: {stop_times: {stop_id: hub_s}}}", "rail"),
        ("routes", "{has: {frequencies.txt: {}}}", "bus8100"),
        ("stops", "{has: {transfers: {min_transfer_time: 1500}}}", "stop3 stop5"),
        ("stops", "{has: {stop_times: {trip.route_id: ice}}}", "hub hub_s hub_door p:town"),
        ("levels", "{has: {stop_times: {trip_id: u1_late}}}", "street deep"),
        ("routes", "{has: {trips: {has: {stop_times: {arrival_time: {gt: 24:00:00}}}}}}", "u1"),
    ],
)
def test_matcher(bench, table, when, expected):
    assert matching(bench, table, when) == expected


def test_feed_text_in_a_pattern_is_plain_text(bench):
    bench.swap("routes.txt", "ICE,Fernverkehr", "(.*,(.* Express")
    bench.swap("routes.txt", "U1,", ".*,")
    assert matching(bench, "routes", "{route_long_name: {matches: '${route_short_name} .*'}}") == "ice"


def test_a_list_file_as_a_spreadsheet_saves_it(bench):
    bench.file("names.txt", '\ufeffSeefähre\r\n\r\n"Fernverkehr"\r\nNowhere\r\n'.encode("utf-16-le"))
    assert matching(bench, "routes", "{route_long_name: {in: {file: names.txt}}}") == "ice f10"


def test_a_polygon_with_a_hole(bench):
    outer, hole = (
        [[x0, y0], [x1, y0], [x1, y1], [x0, y1], [x0, y0]]
        for x0, y0, x1, y1 in ((13, 52, 13.3, 53), (13.22, 52.4, 13.26, 52.5))
    )
    bench.file(
        "lake.geojson",
        json.dumps({"type": "Feature", "geometry": {"type": "Polygon", "coordinates": [outer, hole]}}),
    )
    assert matching(bench, "stops", "{position: {within: lake.geojson}}") == "p:west p:town"


def test_a_blank_agency_leads_to_the_only_one(bench):
    bench.put(
        "agency.txt", "agency_name,agency_url,agency_timezone\nSole,https://example.com,Europe/Berlin\n"
    )
    bench.swap("routes.txt", ",lake,", ",,")
    assert matching(bench, "routes", "{agency.agency_name: Sole}") == "f10"
    assert matching(bench, "agency", "{has: {trips: {trip_id: ferry}}, agency_name: Sole}") == ""
    assert "warn" in bench.run(rule("agency", "{has: {trips: {trip_id: ferry}}}", "{warn: yes}")).codes


def test_links_see_rewritten_parents_and_has_sees_the_input(bench):
    outcome = bench.run(
        rule("trips", "{route.route_type: 402}", "{set: {trip_headsign: Underground}}"),
        rule("routes", "{has: {trips: {trip_headsign: Rosenhof}}}", "{set: {route_type: 402}}"),
    )
    assert outcome.column("trips.txt", "trip_headsign").count("Underground") == 3
    assert outcome.codes == ["has-reads-input"]


def test_a_service_with_no_calendar_row_is_a_warning(bench):
    assert bench.run(rule("trips", "{service.sunday: 1}", "keep")).codes == ["service-without-calendar"]
