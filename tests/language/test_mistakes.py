"""One golden file for each kind of mistake. GTFSRULES_UPDATE=1 writes them anew."""

import os
import random
import re
import zipfile
from contextlib import suppress
from pathlib import Path

import jsonschema
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import gtfsrules
from gtfsrules import RuleError
from tests.support import ROOT, rule

MISTAKES = Path(__file__).with_name("mistakes")
SHIPPED = sorted((ROOT / "rules").rglob("*.yaml"))
FEED = ROOT / "sample_feeds/berlin"


@pytest.mark.parametrize("path", sorted(MISTAKES.glob("*.yaml")), ids=lambda path: path.stem)
def test_mistake(monkeypatch, path):
    monkeypatch.chdir(MISTAKES)
    with pytest.raises(RuleError) as caught:
        gtfsrules.apply(FEED, path.name)
    golden = path.with_suffix(".txt")
    if os.environ.get("GTFSRULES_UPDATE"):
        golden.write_text(f"{caught.value}\n", "utf-8")
    assert f"{caught.value}\n" == golden.read_text("utf-8")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_rule_files_as_windows_saves_them(bench, encoding):
    text = rule("routes", "{route_long_name: Seefähre}", "delete").replace("\n", "\r\n")
    assert gtfsrules.apply(FEED, bench.file("r.yaml", text.encode(encoding))).rules[0].matched == 1
    with pytest.raises(RuleError, match=r"r.yaml:4: holds bytes that are not UTF-8"):
        gtfsrules.load_rules(bench.file("r.yaml", text.encode("cp1252")))


def test_a_folder_and_its_zip_run_in_name_order(bench):
    files = {
        "b.yml": rule("routes", "{route_short_name: first}", "{set: {route_short_name: second}}", "b"),
        "a.yaml": rule(
            "routes", "{route_id: {in: {file: lists/ids.txt}}}", "{set: {route_short_name: first}}", "a"
        ),
        "lists/ids.txt": "f10",
        "notes.md": "not: [rules",
    }
    (bench.folder / "pack/lists").mkdir(parents=True)
    with zipfile.ZipFile("pack.zip", "w") as archive:
        for name, text in files.items():
            archive.write(bench.file(f"pack/{name}", text))
    for path in ("pack", "pack.zip"):
        assert [(report.name, report.matched) for report in gtfsrules.apply(FEED, path).rules] == [
            ("a", 1),
            ("b", 1),
        ]
    with pytest.raises(RuleError, match="holds no"):
        gtfsrules.load_rules("pack/lists")


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_no_link_leads_out_of_the_allowed_folders(bench, tmp_path_factory):
    secret = tmp_path_factory.mktemp("elsewhere") / "secret"
    secret.write_text("token: hunter2")
    (bench.folder / "pack").mkdir()
    for name in ("ids.txt", "pack/a.yaml"):
        (bench.folder / name).symlink_to(secret)
    assert "outside the rule file's folder" in bench.error(
        rule("routes", "{route_id: {in: {file: ids.txt}}}", "delete")
    )
    with pytest.raises(RuleError, match="outside the rule file's folder"):
        gtfsrules.load_rules("pack")


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.name)
def test_shipped_rules_have_tests_pass_them_and_fit_the_schema(path):
    result = gtfsrules.check(path, strict=True)
    assert result.ok and result.examples >= 2
    for document in yaml.safe_load_all(path.read_text("utf-8")):
        jsonschema.validate(document, gtfsrules.rule_schema())


@pytest.mark.parametrize(
    "text",
    [
        "{file: stops, rule: []}",
        "{file: stops, rules: [{name: a, then: remove}]}",
        "{file: stops, rules: [{name: a, when: {x: {like: y}}, then: keep}]}",
        "{feed: {prune: some}}",
    ],
)
def test_the_schema_refuses_what_the_parser_refuses(bench, text):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(text), gtfsrules.rule_schema())
    bench.error(text, kind=RuleError)


def survives(folder, text):
    """Whether it ran. Any exception but RuleError fails the test."""
    path = folder / "fuzz.yaml"
    path.write_bytes(text.encode(errors="ignore"))
    with suppress(RuleError):
        gtfsrules.check(path)
        return gtfsrules.apply(FEED, path).status in ("ok", "failed")
    return False


ATOMS = ["arrival_time", "stop_sequence", "stop_id", "trip.route_id", "today", "1", "0", "2.5", "9" * 20]
ATOMS += ["'a'", "'('", "'8:00:00'", "'2027-01-04'", "''"]
TOKENS = [*ATOMS, *"+-*/%(),}.'\\", " or ", "${", "vars.x"]
EXPRESSIONS = st.recursive(
    st.sampled_from(ATOMS),
    lambda inner: (
        st.tuples(inner, st.sampled_from([*"+-*/%", " or "]), inner).map(lambda parts: f"({''.join(parts)})")
        | st.tuples(
            st.sampled_from(
                ["round", "pad", "substring", "min", "abs", "number", "replace", "extract", "title"]
            ),
            st.lists(inner, min_size=1, max_size=3),
        ).map(lambda call: f"{call[0]}({', '.join(call[1])})")
    ),
    max_leaves=6,
)


@given(EXPRESSIONS | st.lists(st.sampled_from(TOKENS), max_size=8).map("".join) | st.text(max_size=8))
def test_no_expression_gives_a_traceback(tmp_path_factory, expression):
    then = {"set": {"stop_headsign": "${" + expression + "}"}}
    survives(
        tmp_path_factory.getbasetemp(),
        yaml.dump({"file": "stop_times", "rules": [{"name": "r", "then": then}]}),
    )


PIECES = [
    *"{}[],:-#&*!|>'\"\n\t \0%@",
    ": ",
    "- ",
    "\n  ",
    "''",
    "---\n",
    "${",
    "&a ",
    "*a",
    "<<: ",
    "any",
    "has",
    "not",
    "feed",
    "file",
    "then",
    "else",
    "set",
    "add",
    "stop_id",
    "stops",
    "-1",
    "1e999",
]


@given(st.integers(0, 1 << 40))
def test_no_damaged_rule_file_gives_a_traceback(tmp_path_factory, seed):
    random_ = random.Random(seed)
    sources = [*SHIPPED, *sorted(MISTAKES.glob("*.yaml")), Path(__file__).with_name("every_key.yaml")]
    text = random_.choice([*sources, *sources[-1:] * 40]).read_text("utf-8")
    for _ in range(random_.randint(1, 3)):
        words = list(re.finditer(r"[\w.]+|\[[^][]*\]|\{[^{}]*\}|.", text, re.DOTALL))
        start, end = random_.choice(words).span()
        text = (
            text[:start] + random_.choice([random_.choice(PIECES), random_.choice(words)[0], ""]) + text[end:]
        )
    survives(tmp_path_factory.getbasetemp(), text)


def test_the_file_that_is_damaged_runs_when_whole(tmp_path):
    assert survives(tmp_path, Path(__file__).with_name("every_key.yaml").read_text("utf-8"))
