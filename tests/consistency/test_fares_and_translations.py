import pytest

from tests.generated import generate, to_members
from tests.support import rule


def test_a_fare_goes_with_its_last_rule_and_one_that_had_none_stays(bench):
    bench.append("fare_attributes.txt", "day,9.00,EUR,1,,city")
    assert bench.run("feed: {drop_files: fare_rules}").column("fare_attributes.txt", "fare_id") == ["day"]


def test_a_set_of_zones_goes_whole_by_cascade_but_not_by_rule(bench):
    bench.put("fare_rules.txt", "fare_id,route_id,contains_id\nABC,,A\nABC,,C\nABC,u1,A\n")
    assert bench.run(rule("stops", "{zone_id: C}", "delete")).column("fare_rules.txt", "route_id") == ["u1"]
    assert bench.run(rule("fare_rules", "{contains_id: C}", "delete")).column(
        "fare_rules.txt", "route_id"
    ) == ["", "u1"]


@pytest.mark.parametrize(
    ("priority", "rules", "codes"),
    [
        ({}, rule("areas", "{area_id: AR1}", "delete"), ["fare-widened"]),
        ({"rule_priority": "0"}, rule("areas", "{area_id: AR1}", "delete"), []),
        ({}, rule("fare_leg_rules", "{leg_group_id: LG0}", "delete"), []),
    ],
)
def test_a_blank_leg_rule_must_not_take_over(bench, priority, rules, codes):
    feed = generate(1)
    feed["fare_leg_rules.txt"].append(
        {"network_id": "N0", "to_area_id": "AR0", "fare_product_id": "P0", **priority}
    )
    bench.members = to_members(feed)
    assert bench.run(rules).codes == codes


def rename(when, name):
    return rule("stops", when, f"{{set: {{stop_name: {name}}}}}")


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ([rename("{stop_id: pier1}", "New")], ["West/Westanleger", "East/Ostanleger", "West/New"]),
        ([rename("{stop_id: pier2}", "New")], ["West/Westanleger", "East/New"]),
        ([rename("{stop_id: pier2}", "Westanleger")], ["West/Westanleger"]),
        (
            [
                rule(
                    "stops",
                    "",
                    "{map: {field: stop_name, values: {Westanleger: Ostanleger, Ostanleger: Westanleger}}}",
                )
            ],
            ["West/Ostanleger", "East/Westanleger"],
        ),
        ([rule("stops", "{stop_id: [pier1, pier2]}", "delete")], ["West/Westanleger"]),
        (
            [
                rename("{stop_id: pier2}", "New"),
                rule("trips", "{trip_id: ferry}", "delete"),
                "feed: {prune: stop}",
            ],
            ["West/Westanleger"],
        ),
    ],
    ids=["copied", "moved", "outranked", "swapped", "deleted", "pruned"],
)
def test_a_translation_by_text_follows_the_text(bench, rules, expected):
    bench.swap("stops.txt", "Havelblick", "Westanleger")
    bench.put(
        "translations.txt",
        "table_name,field_name,language,translation,field_value\nstops,stop_name,en,West,Westanleger\nstops,stop_name,en,East,Ostanleger\n",
    )
    assert bench.run(*rules).column("translations.txt", "translation", "field_value") == expected


def test_a_translation_of_a_stop_time_follows_its_row(bench):
    bench.put(
        "translations.txt",
        "table_name,field_name,language,translation,record_id,record_sub_id\n"
        + "".join(f"stop_times,stop_headsign,en,t{n},bus_out,{n}\n" for n in (1, 2, 4)),
    )
    outcome = bench.run(
        rule("stops", "{stop_id: depot}", "delete"),
        rule("trips", "{trip_id: bus_out}", "{set: {trip_id: bus}}"),
        rule("stop_times", "{trip_id: bus, stop_sequence: 4}", "{set: {stop_sequence: 40}}"),
    )
    assert outcome.column("translations.txt", "translation", "record_id", "record_sub_id") == [
        "t2/bus/2",
        "t4/bus/40",
    ]


def test_the_old_form_follows_text_in_any_table_and_ignores_deletes(bench):
    bench.put(
        "translations.txt",
        "trans_id,lang,translation\nSeestadt,en,Lake Town\nOstanleger,en,East Pier\nSeefähre,en,Ferry\n",
    )
    outcome = bench.run(
        rename("{stop_id: p:town}", "Town"),
        rule("routes", "{route_id: f10}", "{set: {route_long_name: Boot}}"),
        rule("stops", "{stop_id: pier2}", "delete"),
    )
    assert outcome.column("translations.txt", "trans_id", "translation") == [
        "Seestadt/Lake Town",
        "Ostanleger/East Pier",
        "Boot/Ferry",
        "Town/Lake Town",
    ]


def test_a_translation_goes_when_the_stop_of_its_transfer_is_cleared(bench):
    bench.append("transfers.txt", "stop4,stop4,u1_east,u1_west,5,")
    bench.put(
        "translations.txt",
        "table_name,field_name,language,translation,record_id,record_sub_id\ntransfers,x,en,t,stop4,stop4\n",
    )
    assert (
        "translations.txt"
        not in bench.run(rule("stop_times", "{trip_id: u1_east, stop_id: stop4}", "delete")).after
    )


def test_an_added_fare_goes_with_its_last_rule_too(bench):
    outcome = bench.run(
        "file: fare_attributes\nadd: [{fare_id: new, price: 1, "
        "currency_type: EUR, payment_method: 1, agency_id: city}]",
        "file: fare_rules\nadd: [{fare_id: new, route_id: ice}]",
        rule("trips", "{route_id: ice}", "delete"),
        "feed: {prune: route}",
    )
    assert outcome.differing == {"routes.txt", "trips.txt", "stop_times.txt"}


def test_an_added_translation_wins_over_one_that_follows_its_text(bench):
    added = (
        "file: translations\nadd: [{table_name: stops, field_name: stop_name, "
        "language: en, translation: Own, field_value: New}]"
    )
    assert bench.run(rename("{stop_id: stop2}", "New"), added).column("translations.txt", "translation") == [
        "Old Gasworks",
        "Lake Ferry",
        "Own",
    ]
