import json
import random
from itertools import pairwise

import pytest

from gtfsrules.engine import rule_index
from tests.support import rule

RETYPE_AND_PAINT = """
rules:
  - {name: retype, when: {route_type: 400}, then: {set: {route_type: 402}}}
  - {name: paint, when: {route_type: [402, 4]}, then: {set: {route_color: 000000}}}
"""


@pytest.mark.parametrize(
    ("mode", "colour", "codes"),
    [("", "3A7D44", ["shadowed-rule"]), ("mode: first", "3A7D44", []), ("mode: all", "000000", [])],
)
def test_mode(bench, mode, colour, codes):
    outcome = bench.run(f"file: routes\n{mode}{RETYPE_AND_PAINT}")
    assert outcome.column("routes.txt", "route_type", "route_color")[0] == f"402/{colour}"
    assert outcome.codes == codes


def test_keep_shields_and_warnings_and_filters_do_not(bench):
    outcome = bench.run("""
        file: routes
        rules:
          - {name: notice, when: {route_id: u1}, then: {warn: seen}}
          - {name: shield, when: {route_id: f10}, then: keep}
          - {name: filter, when: {agency_id: city}, else: delete}
          - {name: paint, then: {set: {route_color: 000000}}}
    """)
    assert outcome.column("routes.txt", "route_id", "route_color") == [
        "u1/000000",
        "bus100/000000",
        "bus8100/000000",
        "f10/",
    ]
    assert [report.matched for report in outcome.result.rules] == [1, 1, 3, 3]


@pytest.mark.parametrize("seed", range(30))
def test_the_index_changes_nothing(bench, monkeypatch, seed):
    random_ = random.Random(seed)
    headsigns = ["Lindenpark", "Rosenhof", "Seestadt", "Ostanleger", "A", "B"]

    def random_rule(number):
        when = random_.choice(
            [
                {"trip_headsign": random_.sample(headsigns, random_.randint(1, 2))},
                {"route.route_type": random_.choice(["3", "400", "4.0"])},
                {"trip_headsign": {"ends_with": "t"}},
            ]
        )
        then = random_.choice(
            [
                "keep",
                {"warn": "${trip_id}"},
                *[{"set": {"trip_headsign": random_.choice(headsigns)}}] * 4,
                {"set": {"route_id": "f10"}},
            ]
        )
        return {"name": f"r{number}", "when": when, "then": "delete" if number == 17 else then}

    rules = json.dumps(
        {
            "file": "trips",
            **random_.choice([{}, {"mode": "first"}, {"mode": "all"}]),
            "rules": list(map(random_rule, range(20))),
        }
    )
    indexed = bench.run(rules)
    monkeypatch.setattr(rule_index, "_WORTH_IT_FROM", 100)
    plain = bench.run(rules)
    assert (indexed.after, indexed.result.rules, sorted(indexed.result.messages)) == (
        plain.after,
        plain.result.rules,
        sorted(plain.result.messages),
    )


@pytest.mark.parametrize(
    ("expect", "codes"),
    [("2", []), ("1", ["expect"]), ("{min: 3}", ["expect"]), ("{min: 1, max: 2}", []), ("any", [])],
)
def test_expect(bench, expect, codes):
    assert bench.run(f"expect: {expect}\n" + rule("routes", "{route_type: 3}", "delete")).codes == codes


def test_a_dead_rule_warns_and_fails_a_strict_run(bench):
    outcome = bench.run(rule("routes", "{route_id: f10}", "{set: {route_type: 4}}"), strict=True)
    assert (outcome.result.ok, outcome.texts) == (False, "r (rules.yaml:3): matched 1 row, and changed none")


@pytest.mark.parametrize(
    ("valid", "runs"),
    [
        ("{until: 2027-05-02}", False),
        ("{from: 20270503, until: 20270503}", True),
        ("{from: 2027-05-04}", False),
    ],
)
def test_valid(bench, valid, runs):
    outcome = bench.run(rule("routes", "{route_id: f10}", "delete") + f"    valid: {valid}", strict=True)
    assert bool(outcome.differing) == runs != outcome.result.rules[0].skipped


def test_added_rows_are_seen_by_later_sets_and_tables(bench):
    outcome = bench.run(
        rule("stop_times", "{stop_id: pier2}", "{set: {stop_id: pier3}}"),
        "file: stops\nadd: [{stop_id: pier3, stop_name: 'New, Pier', stop_lat: 52.4400, stop_lon: 13.2}]",
        rule("stops", "{stop_id: pier3}", "{set: {zone_id: C}}"),
        "file: networks\nadd: [{network_id: n}]",
    )
    assert outcome.after["stops.txt"].endswith(b'pier3,"New, Pier",52.4400,13.2,C,,,\n')
    assert outcome.calls("ferry", "stop_id") == ["pier1", "pier3"]
    assert outcome.after["networks.txt"] == b"network_id\nn\n"


def test_add_if_missing_goes_by_the_primary_key(bench):
    rows = (
        "[{service_id: summer, date: 2027-07-03, exception_type: 2}, "
        "{service_id: summer, date: 2027-07-05, exception_type: 1}]"
    )
    outcome = bench.run(
        f"file: calendar_dates\nadd_if_missing: {rows}", "file: feed_info\nadd_if_missing: [{feed_lang: en}]"
    )
    assert (
        outcome.after["calendar_dates.txt"] == outcome.before["calendar_dates.txt"] + b"summer,20270705,1\n"
    )
    assert outcome.differing == {"calendar_dates.txt"}


def test_renaming_a_column_changes_only_the_header(bench):
    bench.put("levels.txt", 'level_id,level_index,name\nstreet,0,"Up"\ndeep,-1, Down\n')
    outcome = bench.run("file: levels\nrename_columns: {name: level_name, absent: x_other}")
    assert outcome.after["levels.txt"] == outcome.before["levels.txt"].replace(b",name", b",level_name")
    assert outcome.result.totals == (0, 0, 0)
    assert "has both name and level_id" in bench.error("file: levels\nrename_columns: {name: level_id}")


def test_a_dropped_column_is_blank_to_later_sets_and_takes_its_labels(bench):
    outcome = bench.run(
        "file: stops\ndrop_columns: [zone_id, absent]", rule("stops", "{zone_id: A}", "delete")
    )
    assert "zone_id" not in outcome.rows("stops.txt")[0]
    assert outcome.column("fare_attributes.txt", "fare_id") == ["boat"]
    assert outcome.codes == ["dead-rule"]


@pytest.mark.parametrize(
    ("how", "left"),
    [("identical", ["11:00:00/1", "11:20:00/2", "11:21:00/02"]), ("first", ["11:00:00/1", "11:20:00/2"])],
)
@pytest.mark.parametrize("block_bytes", [60, 10_000])
def test_drop_duplicates(bench, treat_as_large, block_bytes, how, left):
    treat_as_large(block_bytes)
    bench.append(
        "stop_times.txt", "ferry,11:00:00,11:00:00,pier1,1,,,", "ferry,11:21:00,11:21:00,pier2,02,,,"
    )
    outcome = bench.run(f"file: stop_times\ndrop_duplicates: {how}", jobs=1)
    assert outcome.calls("ferry", "arrival_time", "stop_sequence") == left


def test_drop_files(bench):
    bench.put("LICENSE", b"text")
    outcome = bench.run("feed: {drop_files: [shapes, LICENSE, transfer.txt]}")
    assert outcome.differing == {"shapes.txt", "LICENSE", "trips.txt"}
    assert "the feed has no file transfer.txt. Did you mean transfers.txt?" in outcome.texts


@pytest.mark.parametrize(
    ("limit", "codes"), [("3", []), ("2", ["max-deleted"]), ("37.5%", []), ("37%", ["max-deleted"])]
)
def test_max_deleted_counts_cascades(bench, limit, codes):
    assert (
        bench.run(
            f"feed: {{max_deleted: {{trips: {limit}}}}}", rule("routes", "{route_id: u1}", "delete")
        ).codes
        == codes
    )


def test_prefix_ids_comes_last_and_spares_blank_and_dangling_references(bench):
    bench.append("trips.txt", "ghost,weekday,t9,,,")
    outcome = bench.run(
        "feed: {prefix_ids: {prefix: 'x:', kinds: [route, shape]}}",
        rule("trips", "{route_id: [u1, ghost]}", "{set: {trip_headsign: seen}}"),
    )
    assert outcome.column("trips.txt", "route_id", "trip_headsign", "shape_id")[:2] == [
        "x:u1/seen/x:u1_east",
        "x:u1/seen/",
    ]
    assert outcome.column("trips.txt", "route_id")[-1] == "ghost"
    assert outcome.column("translations.txt", "record_id") == ["stop3", "", "x:f10"]


def test_a_change_stays_with_its_rule_when_the_column_is_renamed(bench):
    outcome = bench.run(
        rule("levels", "{level_id: deep}", "{set: {level_name: Low}}"),
        "file: levels\nrename_columns: {level_name: x_name}",
    )
    assert outcome.column("levels.txt", "x_name") == ["Straße", "Low"]
    assert outcome.result.rules[0].effects == {"levels.txt": (0, 1, 0)}


def test_many_small_sets_take_one_pass_and_each_sees_the_one_before(bench):
    passes = []
    names = ["Betriebshof", *(f"n{number}" for number in range(20))]
    chain = [
        rule("stops", f"{{stop_name: {old}}}", f"{{set: {{stop_name: {new}}}}}")
        for old, new in pairwise(names)
    ]
    deletes = [rule("stops", f"{{stop_id: gone{number}}}", "delete") for number in range(20)]
    outcome = bench.run(*chain, *deletes, progress=lambda table, done, total: passes.append(table))
    assert outcome.cells("stops.txt", "stop_id", "stop_name")["depot"] == "n19"
    assert passes.count("stops.txt") < 10
