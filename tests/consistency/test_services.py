from tests.generated import generate, to_members
from tests.support import rule


def test_a_service_lives_on_its_added_dates(bench):
    outcome = bench.run(rule("calendar", "{service_id: weekend}", "delete"))
    assert (outcome.differing, outcome.codes) == ({"calendar.txt"}, ["service-on-added-dates"])


def test_a_service_with_only_removed_dates_is_gone(bench):
    outcome = bench.run(rule("calendar", "{service_id: weekday}", "delete"))
    assert outcome.gone("calendar_dates.txt", "service_id") == ["weekday"]
    assert outcome.column("trips.txt", "trip_id") == ["u1_late", "ice_west", "ferry"]


def test_a_rename_goes_from_calendar_to_its_exceptions_but_not_back(bench):
    forth = bench.run(rule("calendar", "{service_id: weekend}", "{set: {service_id: we}}"))
    assert forth.differing == {"calendar.txt", "calendar_dates.txt", "trips.txt"}
    assert bench.run(
        rule("calendar_dates", "{service_id: weekend}", "{set: {service_id: we}}")
    ).differing == {"calendar_dates.txt"}


def test_dates_clips_and_ends_services_with_no_date_inside(bench):
    outcome = bench.run("feed: {dates: {from: '${today}', to: '${today + 2}'}}", strict=True)
    assert outcome.column("calendar.txt", "service_id", "start_date", "end_date") == [
        "weekday/20270503/20270505"
    ]
    assert outcome.column("feed_info.txt", "feed_start_date", "feed_end_date") == ["20270503/20270505"]
    assert outcome.gone("trips.txt", "trip_id") == ["u1_late", "ice_west", "ferry"]
    assert "calendar_dates.txt" not in outcome.after


def test_dates_counts_exceptions(bench):
    outcome = bench.run("feed: {dates: {from: 2027-05-06, to: 2027-05-06}}")
    assert outcome.column("trips.txt", "trip_id") == ["u1_late", "ice_west"]


def test_dates_spares_the_services_of_booking_rules_and_those_only_timeframes_use(bench):
    feed = generate(1)
    feed["trips.txt"] = [row for row in feed["trips.txt"] if row["service_id"] != "C2"]
    bench.members = to_members(feed)
    outcome = bench.run("feed: {dates: {to: 2027-07-04}}")
    assert outcome.column("calendar.txt", "end_date") == ["20270704", "20270704", "20271231", "20271231"]


def test_dates_comes_after_the_rules_that_name_a_service(bench):
    outcome = bench.run(
        "feed: {dates: {from: 2027-05-03, to: 2027-05-05}}",
        rule("calendar_dates", "{service_id: summer}", "{merge_into: weekend}"),
        rule("trips", "{trip_id: shuttle}", "{set: {service_id: weekend}}"),
    )
    assert outcome.gone("trips.txt", "trip_id") == ["u1_late", "shuttle", "ice_west", "ferry"]


def test_a_service_can_take_the_id_of_a_deleted_one(bench):
    outcome = bench.run(
        rule("calendar", "{service_id: weekday}", "delete"),
        rule("calendar", "", "{set: {service_id: weekday}}"),
    )
    assert outcome.column("trips.txt", "trip_id", "service_id")[:2] == ["u1_late/weekday", "ice_west/weekday"]
    assert outcome.column("calendar_dates.txt", "service_id", "exception_type")[0] == "weekday/1"
