from tests.generated import generate, to_members
from tests.support import rule


def test_only_what_this_run_left_unused_goes(bench):
    bench.append("stops.txt", "old,Old,52.5,13.4,,0,,")
    outcome = bench.run("feed: {prune: all}", rule("trips", "{trip_id: ferry}", "delete"))
    assert outcome.gone("stops.txt", "stop_id") == ["pier1", "pier2"]
    assert outcome.blamed("prune") == {
        "agency.txt": 1,
        "stops.txt": 2,
        "routes.txt": 1,
        "calendar_dates.txt": 2,
        "fare_attributes.txt": 1,
        "fare_rules.txt": 1,
        "translations.txt": 1,
    }


def test_already_unused(bench):
    bench.append("stops.txt", "old,Old,52.5,13.4,,0,,", "empty,Empty,52.5,13.4,,1,,")
    bench.append("trips.txt", "u1,weekday,no_calls,,,")
    outcome = bench.run("feed: {prune: {kinds: all, already_unused: true}}")
    assert outcome.blamed("prune") == {"stops.txt": 2, "trips.txt": 1}


def test_only_the_kinds_asked_for_go_and_renamed_ids_are_found(bench):
    outcome = bench.run(
        "feed: {prune: [shape]}",
        rule("shapes", "", "{set: {shape_id: s}}"),
        rule("trips", "{route_id: u1}", "delete"),
    )
    assert "shapes.txt" not in outcome.after
    assert "routes.txt" not in outcome.differing


def test_flex_locations_and_booking_rules(bench):
    bench.members = to_members(generate(1))
    outcome = bench.run(
        "feed: {prune: [location, booking_rule, service]}", rule("trips", "{trip_id: [X1, X3]}", "delete")
    )
    assert outcome.gone("location_groups.txt", "location_group_id") == ["G1"]
    assert outcome.gone("booking_rules.txt", "booking_rule_id") == ["B1"]
    assert outcome.gone("calendar.txt", "service_id") == ["C3"]
    assert b"F1" not in outcome.after["locations.geojson"]
