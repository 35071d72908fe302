"""Whatever the rules, a valid feed stays valid. Set GTFSRULES_FEEDS for a longer run."""

import json
import os
import random
from collections import Counter

import gtfs_guru
import pytest

from gtfsrules.gtfs import spec
from gtfsrules.gtfs.references import KINDS, REFERENCES
from tests.generated import generate, random_rules, to_members
from tests.support import parse, rule, write_zip

SEEDS = range(int(os.environ.get("GTFSRULES_FEEDS", 150)))


def tables(members):
    found = {name: parse(data) for name, data in members.items() if name.endswith(".txt")}
    features = json.loads(members.get(spec.LOCATIONS, '{"features": []}'))["features"]
    return found | {spec.LOCATIONS: [{"id": feature["id"]} for feature in features]}


def holders(feed, reference):
    only = reference.only
    rows = [row for row in feed.get(reference.table, []) if row.get(reference.column)]
    return [row for row in rows if not only or (row.get(only.column, "") == only.value) == only.equal]


def ids(feed, kind):
    return {row.get(column) for table, column in KINDS[kind] for row in feed.get(table, [])}


def dangling(members):
    feed = tables(members)
    return {
        (reference.table, reference.column, row[reference.column])
        for reference in REFERENCES
        if not reference.fallback
        for row in holders(feed, reference)
        if row[reference.column] not in ids(feed, reference.kind)
    }


def validator_errors(path):
    return {error.code for error in gtfs_guru.validate(str(path), date="2027-05-03").errors()}


def lines(members):
    return {name: sorted(data.splitlines()) for name, data in members.items() if name.endswith(".txt")}


def test_the_generated_feed_is_valid_and_uses_every_table(tmp_path):
    for seed in range(10):
        feed = generate(seed)
        assert all(feed[name] for name in spec.TABLES)
        assert validator_errors(write_zip(tmp_path / "feed.zip", to_members(feed))) == set()


@pytest.mark.parametrize("seed", SEEDS)
def test_a_run_refuses_or_keeps_the_feed_valid(bench, record_property, seed):
    feed = generate(seed)
    bench.members = to_members(feed, quote_all=seed % 3 == 0)
    rules = random_rules(feed, seed, only_deletes=seed % 4 == 0)
    outcome = bench.run(*rules)
    record_property("refused", ",".join(outcome.codes) if not outcome.result.ok else "")
    if not outcome.result.ok:
        assert all(message.rule for message in outcome.result.messages if message.level == "error")
        return
    assert dangling(outcome.after) == set()
    assert validator_errors("out.zip") == set()

    # Rows that the report does not count keep their bytes.
    before, after = lines(outcome.before), lines(outcome.after)
    for name in before:
        counts = outcome.result.files[name].counts if name in outcome.result.files else (0, 0, 0)
        if name in after:
            assert (Counter(before[name]) - Counter(after[name])).total() <= counts[0] + counts[1]
            assert len(after[name]) == len(before[name]) - counts[0] + counts[2]
    blamed = Counter()
    for report in outcome.result.rules:
        blamed.update({name: counts.deleted for name, counts in report.effects.items()})
    assert blamed == Counter({name: change.counts.deleted for name, change in outcome.result.files.items()})

    if seed % 4 == 0:
        bench.members = outcome.after
        assert bench.run(*rules).differing == set()
    elif seed % 4 == 1:
        for rows in feed.values():
            random.Random(seed).shuffle(rows)
        bench.members = to_members(feed, quote_all=seed % 3 == 0)
        assert lines(bench.run(*rules).after) == after


def name_of(reference):
    return "-".join(map(str, (reference.table, reference.column, reference.kind, *(reference.only or ()))))


@pytest.mark.parametrize("reference", REFERENCES, ids=name_of)
def test_every_reference_in_the_spec_data_cascades_and_follows(bench, reference):
    feed = generate(1, extensions=True)
    bench.members = to_members(feed)
    named = [
        row[reference.column]
        for row in holders(feed, reference)
        if row[reference.column] in ids(feed, reference.kind)
    ]
    assert named, "the generated feed must use this reference"
    id = named[0]
    definers = [
        (table, column)
        for table, column in KINDS[reference.kind]
        if any(row.get(column) == id for row in feed[table])
    ]

    def values(outcome):
        assert outcome.result.ok, outcome.texts
        return [row[reference.column] for row in holders(tables(outcome.after), reference)]

    renamed = bench.run(
        *(rule(table, f"{{{column}: {id}}}", f"{{set: {{{column}: NEW}}}}") for table, column in definers)
    )
    assert values(renamed).count("NEW") == named.count(id)

    allow = "feed: {allow: [unreachable-location, level-needed, booking-service]}"
    deleted = bench.run(allow, *(rule(table, f"{{{column}: {id}}}", "delete") for table, column in definers))
    assert id not in values(deleted)
    counts = deleted.result.files[reference.table].counts
    assert counts.changed if reference.clears else counts.deleted


def test_every_foreign_id_of_the_spec_is_a_reference():
    foreign = {
        (table, name)
        for table, fields in spec.TABLES.items()
        for name, field in fields.items()
        if field.type.startswith("Foreign")
    }
    assert foreign <= {(reference.table, reference.column) for reference in REFERENCES}
