import csv
import json
import re
from pathlib import Path

import jsonschema
import pytest
from markdown_it import MarkdownIt

import gtfsrules
from gtfsrules.report import markdown, text
from tests.generated import generate, random_rules, to_members
from tests.support import ROOT, TODAY, parse, rule

BERLIN = [path.read_text("utf-8") for path in sorted((ROOT / "rules/berlin").iterdir(), reverse=True)]
HOSTILE = (
    "=1+1 <script>alert(1)</script> a|b [/b] **x** `y` "
    "[z](http://e.example) @me\x1b[31m\n::error::boom ##[error]"
)


def hostile_run(bench, **options):
    bench.swap("stops.txt", "Betriebshof", f'"{HOSTILE}"')
    bench.swap("stops.txt", "Rosenhof (Berlin)", f'"{HOSTILE} 2"')
    return bench.run(
        rule("stops", "{stop_id: depot}", "[{warn: '${stop_name}'}, delete]", name="'::error::=cmd|x'"),
        rule("stops", "{stop_id: stop1}", "{set: {stop_name: Tame}}", name="=1+1"),
        **options,
    ).result


def test_json_has_the_contracts_keys_and_fits_its_schema(bench):
    report = json.loads(gtfsrules.render(bench.run(*BERLIN, riders=True).result, "json"))
    jsonschema.validate(report, gtfsrules.report_schema())
    assert (report["version"], report["status"], report["written"]) == (1, "ok", True)
    assert report["files"]["stops.txt"] == {"deleted": 1, "changed": 7, "added": 0}
    first, second, _ = report["rules"]
    assert (first["name"], first["file"], first["source"], first["matched"]) == (
        "drop-closed-stop",
        "stops.txt",
        "rules.yaml:3",
        1,
    )
    assert first["effects"]["stop_times.txt"] == {"deleted": 4, "changed": 0, "added": 0}
    assert second["samples"][0] == {
        "file": "stops.txt",
        "line": 2,
        "before": {"stop_id": "hub", "stop_name": "Spreeplatz (Berlin)"},
        "after": {"stop_id": "hub", "stop_name": "Spreeplatz"},
    }


def test_a_stored_version_1_report_still_fits_the_schema():
    jsonschema.validate(
        json.loads(Path(__file__).with_name("version-1.json").read_bytes()), gtfsrules.report_schema()
    )


def test_a_sample_shows_what_its_own_rule_did(bench):
    result = bench.run(
        *(rule("levels", "{level_id: deep}", f"{{set: {{level_name: {name}}}}}", name) for name in "ab")
    ).result
    assert [report.samples[0].changes for report in result.rules] == [
        {"level_name": ("U-Bahn", "a")},
        {"level_name": ("a", "b")},
    ]
    assert result.totals == (0, 1, 0)


def test_what_riders_lose(bench):
    riders = bench.run(
        "feed: {dates: {to: 2027-07-02}}", rule("stops", "{stop_id: stop3}", "delete"), riders=True
    ).result.riders
    days = {str(day.date): day[1:] for day in riders.trips_per_day}
    # On a weekday, four trips and six departures of the shuttle.
    assert (days["2027-05-05"], days["2027-05-06"], days["2027-07-03"]) == ((10, 4), (2, 2), (3, 0))
    assert str(riders.dates_without_service[0]) == "2027-07-03"
    assert [route.id for route in riders.routes_without_service] == ["bus8100", "f10"]
    assert [stop.id for stop in riders.stops_without_service] == ["stop3", "pier1", "pier2"]


def test_riders_lose_nothing_by_a_rename_and_it_is_worked_out_only_on_request(bench):
    assert (
        bench.run(
            rule("stops", "{stop_id: stop3}", "{merge_into: stop5}"), "feed: {prefix_ids: x}", riders=True
        ).result.riders
        is None
    )
    assert bench.run(*BERLIN).result.riders is None


def replay(tables, log):
    """The output's rows, from the input's and the change log alone."""
    inputs = {name: [row.copy() for row in rows] for name, rows in tables.items()}
    for change in log:
        name, what = change["file"], (change["action"], change["target"])
        identifier, new = (json.loads(change[key] or "{}") for key in ("identifier", "new_value"))
        if what == ("add", "row"):
            tables.setdefault(name, []).append(new)
        elif what == ("delete", "column"):
            for row in tables[name]:
                del row[identifier["column"]]
        elif what == ("update", "column"):
            for row in tables[name]:
                row[new["column"]] = row.pop(identifier["column"])
        elif change["target"] == "row" and name in inputs:
            [row] = [now for now, old in zip(tables[name], inputs[name]) if identifier.items() <= old.items()]
            row.clear() if change["action"] == "delete" else row.update(new)
    return filled(tables)


def filled(tables):
    rows = {
        name: [{key: value for key, value in row.items() if value} for row in rows if row]
        for name, rows in tables.items()
    }
    return {name: some for name, some in rows.items() if some}


@pytest.mark.parametrize("seed", range(40))
def test_a_dry_run_reports_the_real_run_and_its_change_log_replays(bench, seed):
    feed = generate(seed, extensions=True)
    bench.members = to_members(feed)
    columns = (
        "file: trips\nrename_columns: {block_id: x_block}\ndrop_columns: "
        "trip_headsign\nrules: [{name: n, then: {set: {x_new: a}}}]"
    )
    added = "file: notes\nadd: [{note: hello}]"
    outcome = bench.run(
        *random_rules(feed, seed), *[columns, added] * (seed % 2), reports=["real.json", "real.csv"]
    )
    gtfsrules.apply("in.zip", "rules.yaml", reports=["dry.json", "dry.csv"], today=TODAY)
    real, dry = (json.loads(Path(f"{name}.json").read_bytes()) for name in ("real", "dry"))
    assert dry == real | {"written": False, "output": None}
    assert Path("dry.csv").read_bytes() == Path("real.csv").read_bytes()
    if outcome.result.ok:
        before, after = (
            {name: parse(data) for name, data in members.items() if name.endswith(".txt")}
            for members in (outcome.before, outcome.after)
        )
        log = parse(Path("real.csv").read_bytes())
        assert replay(before, log) == filled(after)
        assert all(change["note"] for change in log)


def test_text_stays_short_for_many_rules(bench):
    bench.append("stops.txt", *(f"s{number},Stop,52,13,,0,," for number in range(1000)))
    rules = [
        {"name": f"r{number}", "when": {"stop_id": f"s{number}"}, "then": "delete"} for number in range(2000)
    ]
    result = bench.run(json.dumps({"file": "stops", "rules": rules})).result
    report = gtfsrules.render(result)
    assert len(report.splitlines()) < 120
    assert "980 more rules reached 980 rows" in report and "dead-rule in 990 more rules" in report
    assert "r1999" in text.plain(text.report_lines(result, verbosity=1))
    assert len(gtfsrules.render(result, "html")) < 500_000


def test_markdown_is_cut_between_sections(bench, monkeypatch):
    monkeypatch.setattr(markdown, "MOST_BYTES", 1500)
    report = gtfsrules.render(bench.run(*BERLIN, riders=True).result, "markdown")
    assert len(report.encode()) <= 1500
    assert "What riders lose" in report and report.endswith("have the rest.*\n")


def test_github_annotations_stand_at_the_rules_line(bench):
    result = bench.run(rule("routes", "{route_type: 3}", "{fail: '100%, ${route_id}'}", name="'a,b'")).result
    assert gtfsrules.render(result, "github").splitlines() == [
        "::error file=rules.yaml,line=3,title=fail%3A a%2Cb::a,b (rules.yaml:3): routes.txt:3: "
        "100%25, bus100%0Aa,b (rules.yaml:3): routes.txt:4: 100%25, bus8100",
        "Failed with 2 errors. Nothing was written.",
    ]


@pytest.mark.parametrize("format", ["text", "json", "markdown", "github", "html"])
def test_feed_text_cannot_act_on_a_terminal_or_a_ci_log(bench, format):
    report = gtfsrules.render(hostile_run(bench, riders=True), format)
    assert "\x1b" not in report and "##[" not in report
    commands = [line.split()[0] for line in report.splitlines() if line.lstrip().startswith("::")]
    assert commands == (["::warning", "::notice", "::notice"] if format == "github" else [])


def test_feed_text_is_no_markdown(bench):
    page = (
        MarkdownIt("commonmark")
        .enable(["table", "strikethrough"])
        .render(gtfsrules.render(hostile_run(bench, riders=True), "markdown"))
    )
    assert "&lt;script&gt;alert(1)&lt;/script&gt; a|b [/b] **x** `y` [z](http://e.example)" in page
    assert not re.search("<script|<a |<strong>x", page)


def test_feed_text_is_no_formula(bench):
    hostile_run(bench, reports=["changes.csv"])
    with Path("changes.csv").open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["id", "file", "action", "target", "identifier", "initial_value", "new_value", "note"]
    assert not [cell for row in rows for cell in row if cell.startswith(("=", "+", "-", "@"))]
    assert HOSTILE in [json.loads(row[5]).get("stop_name") for row in rows]
