"""The output does not depend on how a table is cut, or on who works on it."""

import multiprocessing
import random

import pytest

from gtfsrules.engine import queries, workers
from tests.generated import generate, random_rules, to_members
from tests.support import rule

MANY_FEATURES = (
    rule("stops", "{stop_id: [S1, A1]}", "delete"),
    rule("stops", "{stop_id: S2}", "{set: {stop_id: 'S, \"2\"'}}"),
    rule("routes", "{has: {stop_times: {stop_id: S3}}}", "{set: {route_desc: yes}}"),
    rule(
        "stop_times",
        "{trip.route.route_short_name: 1}",
        "[{set: {arrival_time: '${arrival_time + 60}', departure_time: "
        "'${departure_time + 60}'}}, {warn: moved}]",
    ),
    "file: trips\ndrop_columns: [block_id]\nadd: [{route_id: R0, service_id: C0, trip_id: NEW}]",
    "feed: {prune: all, prefix_ids: 'x:', allow: [unreachable-location]}",
)


def account(outcome):
    result = outcome.result
    return (
        outcome.after,
        result.files,
        sorted(result.messages),
        [(one.matched, one.effects) for one in result.rules],
    )


@pytest.mark.parametrize("seed", range(40))
def test_members_and_counts_are_the_same_at_every_block_size(bench, treat_as_large, monkeypatch, seed):
    feed = generate(seed, extensions=seed % 2)
    if seed % 3 == 0:
        random.Random(seed).shuffle(feed["stop_times.txt"])
    if seed % 5 == 0:
        feed["trips.txt"][3]["trip_headsign"] = 'Two\nlines, "é"'
    bench.members = to_members(feed, quote_all=seed % 4 == 0)
    rules = MANY_FEATURES if seed < 10 else random_rules(feed, seed)
    whole = account(bench.run(*rules))
    monkeypatch.setattr(queries, "_GROUPS_AT_ONCE", 3)
    for size in (1 + seed, 100 + 13 * seed):
        treat_as_large(size)
        assert account(bench.run(*rules, jobs=1)) == whole


@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
@pytest.mark.filterwarnings("ignore:.*multi-threaded.*")
def test_the_zip_is_the_same_bytes_with_any_jobs(bench, treat_as_large, monkeypatch, method):
    bench.members = to_members(generate(7))
    treat_as_large(200)
    monkeypatch.setattr(workers, "_start_method", lambda: method)
    if method == "spawn":
        monkeypatch.setattr("gtfsrules.engine.table.WORKERS_FROM_BYTES", 2500)
    alone = bench.run(*MANY_FEATURES, jobs=1, reports=["alone.json", "alone.csv"])
    expected = (bench.folder / "out.zip").read_bytes()
    assert len(alone.differing) > 20
    for jobs in (2, 3):
        bench.run(*MANY_FEATURES, jobs=jobs, reports=["spread.json", "spread.csv"])
        assert (bench.folder / "out.zip").read_bytes() == expected
        for suffix in ("json", "csv"):
            assert (bench.folder / f"spread.{suffix}").read_bytes() == (
                bench.folder / f"alone.{suffix}"
            ).read_bytes()


def test_an_error_in_a_later_block_has_its_line(bench, treat_as_large):
    bench.swap("stop_times.txt", "s7_west,08:32:00", 's7_west,"08:32:00')
    treat_as_large(100)
    assert bench.error(rule("stops", "{stop_id: stop3}", "delete"), jobs=2).startswith(
        "stop_times.txt:22: a quote opens"
    )


@pytest.mark.parametrize("touched", [True, False])
def test_a_late_legacy_byte_in_a_large_table_is_found(bench, treat_as_large, touched):
    filler = "".join(f"s{index},Stop,52.5,13.4,,0,,\n" for index in range(4000))
    bench.members["stops.txt"] = bench.members["stops.txt"].replace(
        "ü".encode(), b"ue"
    ) + f"{filler}z,Müllerstraße Süd,52.5,13.4,,0,,\n".encode("cp1252")
    treat_as_large(10_000)
    outcome = bench.run(rule("stops", "{stop_id: s1}", "delete") if touched else "feed: {}", jobs=1)
    assert outcome.cells("stops.txt", "stop_id", "stop_name")["z"] == "Müllerstraße Süd"
