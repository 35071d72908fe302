"""Deletes, renames and merges, followed through references."""

import json

import pytest

from tests.generated import generate, to_members
from tests.support import rule


def test_a_deleted_agency_takes_all_below_it(bench):
    outcome = bench.run(rule("agency", "{agency_id: lake}", "delete"))
    assert outcome.blamed("r") == {
        "agency.txt": 1,
        "routes.txt": 1,
        "trips.txt": 1,
        "stop_times.txt": 2,
        "fare_attributes.txt": 1,
        "fare_rules.txt": 1,
        "translations.txt": 1,
    }
    assert outcome.differing == outcome.blamed("r").keys()


def test_a_row_counts_for_the_first_rule_that_doomed_it(bench):
    outcome = bench.run(
        rule("trips", "{trip_id: u1_east}", "delete", "trip"),
        rule("stops", "{stop_id: stop2}", "delete", "stop"),
    )
    assert (outcome.blamed("stop")["stop_times.txt"], outcome.blamed("trip")["stop_times.txt"]) == (3, 4)


def test_old_faults_stay_and_never_block(bench):
    bench.append("trips.txt", "ghost,weekday,t9,,,")
    bench.append("stop_times.txt", "t9,,,nowhere,1,7,,")
    assert bench.run(rule("stops", "{stop_id: stop3}", "delete"), strict=True).calls("t9", "stop_id") == [
        "nowhere"
    ]


def test_an_id_is_gone_only_with_its_last_row(bench):
    assert bench.run(rule("shapes", "{shape_pt_sequence: 2}", "delete")).differing == {"shapes.txt"}
    assert set(bench.run(rule("shapes", "", "delete")).column("trips.txt", "shape_id")) == {""}


def test_ids_swap(bench):
    outcome = bench.run(rule("stops", "", "{map: {field: stop_id, values: {pier1: pier2, pier2: pier1}}}"))
    assert outcome.calls("ferry", "stop_id") == ["pier2", "pier1"]


def test_what_named_a_deleted_row_goes_though_another_takes_its_id(bench):
    outcome = bench.run(
        rule("stops", "{stop_id: depot}", "delete"),
        rule("stops", "{stop_id: stop5}", "{set: {stop_id: depot}}"),
    )
    assert outcome.calls("bus_out", "stop_id") == ["stop1", "stop2", "depot"]


def test_an_id_that_is_added_again_is_not_gone(bench):
    again = "file: stops\nadd: [{stop_id: depot, stop_name: New, stop_lat: 52, stop_lon: 13}]"
    assert bench.run(rule("stops", "{stop_id: depot}", "delete"), again).differing == {"stops.txt"}


def test_only_a_rule_that_writes_the_reference_sees_an_orphan(bench):
    outcome = bench.run(
        rule("stops", "{stop_id: [pier2, depot]}", "delete", "close"),
        rule("stop_times", "{stop_id: [pier2, depot]}", "{warn: seen}", "watch"),
        rule("stop_times", "{stop_id: pier2}", "{set: {stop_id: p:town}}", "divert"),
    )
    assert outcome.calls("ferry", "stop_id") == ["pier1", "p:town"]
    assert (outcome.blamed("close")["stop_times.txt"], outcome.codes) == (1, [])


def test_a_rule_can_replace_a_deleted_shape(bench):
    bench.append("shapes.txt", "other,52.5,13.4,1,0", "other,52.6,13.4,2,9")
    outcome = bench.run(
        rule("shapes", "{shape_id: u1_east}", "delete"),
        rule("trips", "{shape_id: u1_east, trip_id: u1_late}", "{set: {shape_id: other}}"),
    )
    assert outcome.column("trips.txt", "shape_id")[:3] == ["", "", "other"]


@pytest.mark.parametrize(
    ("when", "zone", "fares"),
    [
        ("{zone_id: C}", "X", ["AB/A/A", "AB/A/B", "AB/B/A", "ABC/A/X", "boat//"]),
        ("{zone_id: C}", "B", ["AB/A/A", "AB/A/B", "AB/B/A", "boat//"]),
        ("{zone_id: C}", "''", ["AB/A/A", "AB/A/B", "AB/B/A", "boat//"]),
        ("{stop_id: pier1}", "X", ["AB/A/A", "AB/A/B", "AB/B/A", "ABC/A/C", "boat//"]),
    ],
    ids=["renamed", "joined", "blanked", "split"],
)
def test_a_label_is_renamed_only_as_a_whole(bench, when, zone, fares):
    outcome = bench.run(rule("stops", when, f"{{set: {{zone_id: {zone}}}}}"))
    assert outcome.column("fare_rules.txt", "fare_id", "origin_id", "destination_id") == fares


def test_a_merge_points_references_at_the_target_whose_own_rows_win(bench):
    outcome = bench.run(rule("stops", "{stop_id: stop3}", "{merge_into: stop5}"))
    assert outcome.calls("u1_east", "stop_id")[3] == "stop5"
    assert outcome.gone("translations.txt", "translation") == ["Old Gasworks"]
    bench.append("transfers.txt", "stop5,stop4,,,2,60")
    outcome = bench.run(rule("stops", "{stop_id: stop3}", "{merge_into: stop5}"))
    assert outcome.gone("transfers.txt", "min_transfer_time") == ["1200"]


def test_a_merged_trip_or_service_loses_its_own_rows(bench):
    outcome = bench.run(
        rule("trips", "{trip_id: shuttle}", "{merge_into: bus_out}"),
        rule("calendar", "{service_id: weekend}", "{merge_into: weekday}"),
    )
    assert len(outcome.calls("bus_out", "stop_id")) == 4
    assert "frequencies.txt" not in outcome.after
    assert outcome.column("calendar_dates.txt", "service_id", "exception_type") == [
        "weekday/2",
        "summer/1",
        "summer/1",
    ]
    assert "weekend" not in outcome.column("trips.txt", "service_id")


def test_columns_outside_the_spec_follow_by_name(bench):
    bench.put("Extra.txt", "from_route_id,realtime_route_id\nf10,f10\nice,ice\n")
    bench.put("levels.txt", "level_id,level_index,route_id\nstreet,0,f10\ndeep,-1,ice\n")
    outcome = bench.run(
        rule("routes", "{route_id: f10}", "delete"),
        rule("routes", "{route_id: ice}", "{set: {route_id: ic}}"),
    )
    assert outcome.after["Extra.txt"] == b"from_route_id,realtime_route_id\nic,ice\n"
    assert outcome.column("levels.txt", "route_id") == ["", "ic"]


def test_declared_references_work_to_any_depth_with_no_gtfs_table(bench):
    bench.members = {}
    bench.put("regions.txt", "id,within\nr1,\nr2,r1\nr3,\n")
    bench.put("depots.txt", "id,region,spare,route_id\nd1,r2,r3,a\nd2,r3,r1,b\n")
    bench.put("bays.csv", "bay,depot\nb1,d1\nb2,d2\n")
    declared = """
        feed:
          references:
            bays.csv: {depot: depots.id}
            regions: {within: regions.id}
            depots: {region: regions.id, spare: {to: regions.id, on_delete: clear}, route_id: none}
    """
    outcome = bench.run(
        declared, rule("regions", "{id: r1}", "delete"), rule("depots", "{id: d2}", "{set: {id: D}}")
    )
    assert outcome.after == {
        "regions.txt": b"id,within\nr3,\n",
        "depots.txt": b"id,region,spare,route_id\nD,r3,,b\n",
        "bays.csv": b"bay,depot\nb2,D\n",
    }


def test_geojson_keeps_the_text_of_all_that_is_not_changed(bench):
    bench.members = to_members(generate(1))
    feature = (
        '{{"type": "Feature", "id": {}, "properties": {{}}, "geometry": {{"coordinates": [[1.10, 2E0]]}}}}'
    ).format
    collection = '{{"features": [\n {}\n], "type": "FeatureCollection"}}'.format
    bench.put("locations.geojson", collection(",\n ".join(map(feature, ['"F0"', '"F1"', "7"]))))
    outcome = bench.run(
        rule("locations.geojson", "{id: F0}", "delete"),
        rule("locations.geojson", "{id: F1}", "{set: {id: zone}}"),
    )
    assert outcome.after["locations.geojson"].decode() == collection(
        ",\n ".join(map(feature, ['"zone"', "7"]))
    )
    assert outcome.gone("trips.txt", "trip_id") == ["X2"]
    assert outcome.calls("X3", "location_id") == ["zone", "zone"]


def test_draft_flex_follows_a_location_only_where_no_stop_has_the_id(bench):
    feed = generate(1, extensions=True)
    feed["areas.txt"].append({"area_id": "S0"})
    bench.members = to_members(feed)
    outcome = bench.run("feed: {prefix_ids: {prefix: 'x:', kinds: [area, location]}}")
    assert outcome.calls("DRAFT", "stop_id") == ["x:F0", "x:AR1", "x:G0"]
    assert "x:S0" not in outcome.column("stop_times.txt", "stop_id")
    assert json.loads(outcome.after["locations.geojson"])["features"][0]["id"] == "x:F0"


@pytest.mark.parametrize(
    ("renames", "code"),
    [("{hub_u: u}", "dangling-reference"), ("{hub_u: u, hub: hub_u}", "wrong-location-type")],
)
def test_an_id_written_back_after_a_rename_is_checked(bench, renames, code):
    back = rule("stop_times", "{stop_id: u, trip_id: u1_late}", "{set: {stop_id: hub_u}}")
    assert bench.run(rule("stops", "", f"{{map: {{field: stop_id, values: {renames}}}}}"), back).codes == [
        code
    ]


def test_a_cleared_cell_is_blank_to_a_rule_that_looks_for_blanks(bench):
    bench.append("shapes.txt", "other,52.5,13.4,1,0", "other,52.6,13.4,2,9")
    outcome = bench.run(
        rule("shapes", "{shape_id: u1_east}", "delete"),
        rule("trips", "{shape_id: u1_east}", "{warn: seen}"),
        rule("trips", "{shape_id: '', trip_id: u1_late}", "{set: {shape_id: other}}"),
        rule("trips", "", "{map: {field: shape_id, values: {other: other}}}") + "    expect: any",
    )
    assert (outcome.column("trips.txt", "shape_id")[:3], outcome.codes) == (["", "", "other"], [])


def test_an_orphan_is_no_duplicate_though_a_rule_might_save_it(bench):
    bench.swap("stop_times.txt", "ferry,11:20:00", "ferry,11:20:00,11:20:00,depot,2,,,\nferry,11:20:00")
    unrelated = rule("stop_times", "{stop_id: stop5}", "{set: {stop_id: stop4}}") + "drop_duplicates: first"
    assert bench.run(rule("stops", "{stop_id: depot}", "delete"), unrelated).calls("ferry", "stop_id") == [
        "pier1",
        "pier2",
    ]


def test_a_column_renamed_to_a_reference_cascades(bench):
    bench.swap("trips.txt", "route_id", "line")
    delete = rule("routes", "{route_id: f10}", "delete")
    assert "trips.txt: it has no column route_id" in bench.run(delete).texts
    assert bench.run(delete, "file: trips\nrename_columns: {line: route_id}", strict=True).gone(
        "trips.txt", "trip_id"
    ) == ["ferry"]


@pytest.mark.parametrize(
    ("rules", "code"),
    [
        (rule("location_groups", "{location_group_id: G0}", "{merge_into: F0}"), "merge-target"),
        (rule("stop_times", "{location_id: F0}", "{set: {location_id: G0}}"), "dangling-reference"),
    ],
)
def test_a_group_is_no_feature(bench, rules, code):
    bench.members = to_members(generate(1))
    assert bench.run(rules).codes == [code]
