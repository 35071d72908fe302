"""The commands, run as users run them."""

import json
import os
import re
import subprocess
from pathlib import Path

import jsonschema
import pytest

import gtfsrules
from tests.support import COMMAND, ROOT, read_zip, rule

APPLY = "apply", "in.zip", "-r", "rules.yaml"
DELETE = rule("stops", "{stop_id: stop3}", "delete")
DEAD = rule("stops", "{stop_id: nobody}", "delete")


def test_the_founding_example(bench):
    bench.save(DELETE)
    done = bench.command("apply", "in.zip", "-r", ROOT / "rules/berlin", "-o", "out.zip", "-q")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == "Wrote out.zip: 10 rows deleted, 9 changed, 0 added, in 7 of 16 files.\n"
    after = read_zip("out.zip")
    assert not re.search(rb"stop3|\(Berlin\)|,400,", b"".join(after.values()))
    assert b",402," in after["routes.txt"]


@pytest.mark.parametrize(
    ("rules", "flags", "status", "said"),
    [
        (DELETE, ["--dry-run"], 0, "Dry run: 10 rows to delete"),
        (DELETE, ["--dry-run", "-o", "out.zip", "--exit-code"], 3, "Dry run: 10 rows to delete"),
        (DEAD, ["--dry-run", "--exit-code"], 0, "No changes."),
        (
            DEAD,
            ["-o", "out.zip", "--strict"],
            1,
            "Failed with 1 warning under --strict. Nothing was written.",
        ),
        (
            rule("routes", "", "delete"),
            ["--dry-run", "--exit-code"],
            1,
            "error emptied-table  r  rules.yaml:3",
        ),
        (
            "file: stops\nrule: []",
            ["-o", "out.zip"],
            2,
            "rules.yaml:2: Unknown key rule. Did you mean rules?",
        ),
        (DELETE, [], 2, "give -o OUT.zip, or --dry-run"),
        (DELETE, ["-o", "out.zip", "--exit-code"], 2, "--exit-code goes with --dry-run"),
        (DELETE, ["--dry-run", "--today", "4.1.2027"], 2, "2027-01-04"),
        (DELETE, ["--dry-run", "--var", "city"], 2, "--var K=V"),
        (DELETE, ["-o", "out.zip", "--report", "report.pdf"], 2, "must end in .json"),
    ],
)
def test_exit_codes(bench, rules, flags, status, said):
    bench.save(rules)
    done = bench.command(*APPLY, *flags)
    assert done.returncode == status
    assert said in (done.stderr if status == 2 else done.stdout)
    assert not Path("out.zip").exists()


@pytest.mark.parametrize(
    ("rules", "status", "code"),
    [(rule("routes", "", "delete"), 1, "emptied-table"), ("file: stops\nmode: x", 2, "bad-rule")],
)
def test_reports_are_written_when_a_run_fails(bench, rules, status, code):
    bench.save(rules)
    done = bench.command(
        *APPLY,
        "-o",
        "out.zip",
        "--format",
        "json",
        *(f"--report=r.{suffix}" for suffix in ("json", "md", "html", "csv")),
    )
    report = json.loads(done.stdout)
    jsonschema.validate(report, gtfsrules.report_schema())
    assert (done.returncode, report["status"], report["written"], report["messages"][0]["code"]) == (
        status,
        "failed",
        False,
        code,
    )
    assert report == json.loads(Path("r.json").read_bytes())
    assert all("Nothing was written" in Path(name).read_text("utf-8") for name in ("r.md", "r.html"))
    assert Path("r.csv").read_text("utf-8").startswith("id,file,action")


def test_a_mistake_in_the_rules_is_an_annotation_at_its_line(bench):
    bench.save("file: stops\nmode: x")
    assert bench.command(*APPLY, "--dry-run", "--format", "github").stdout.startswith(
        "::error file=rules.yaml,line=2,title=bad-rule::"
    )


def on_a_terminal(*arguments, **env):
    pty = pytest.importorskip("pty")
    main, other = pty.openpty()
    environment = (
        {key: value for key, value in os.environ.items() if "COLOR" not in key} | {"TERM": "xterm"} | env
    )
    with subprocess.Popen([*COMMAND, *arguments], stdout=other, stderr=other, env=environment):
        os.close(other)
        seen = b""
        try:
            while chunk := os.read(main, 65536):
                seen += chunk
        except OSError:
            pass
    os.close(main)
    return seen.decode()


def test_a_terminal_gets_colour_unless_told_not_to_and_lines_that_fit(bench):
    bench.swap("stops.txt", "Alter Gasometer", "[/b] :bus: [north]")
    bench.save(DELETE)
    coloured = on_a_terminal(*APPLY, "--dry-run", COLUMNS="100")
    assert "\x1b[31m" in coloured and "[/b] :bus: [north]" in coloured
    narrow = on_a_terminal(*APPLY, "--dry-run", NO_COLOR="1", COLUMNS="40")
    assert "\x1b" not in narrow
    assert max(map(len, narrow.splitlines())) <= 40


def test_a_long_run_shows_progress_on_a_terminal_only(bench):
    bench.file(
        "slow.py",
        "import gtfsrules, time\n@gtfsrules.function\ndef slow(text):\n    time.sleep(0.7)\n    return text",
    )
    bench.save(rule("stops", "{stop_id: hub}", "{set: {stop_desc: '${slow(stop_id)}'}}"))
    arguments = *APPLY, "--dry-run", "--plugin", "slow.py"
    assert "━━━" in on_a_terminal(*arguments, COLUMNS="100")
    assert bench.command(*arguments).stderr == ""


def test_check_runs_examples(bench):
    tests = (
        "tests:\n  - {row: {stop_id: stop3}, becomes: deleted}\n  - {row: {stop_id: a}, "
        "becomes: {stop_id: b}}\n  - {row: {stop_id: stop3}, becomes: unchanged}"
    )
    bench.save(DELETE + tests)
    done = bench.command("check", "rules.yaml")
    assert done.returncode == 1
    assert 'rules.yaml:8\n  stop_id should be "b", and is "a"' in done.stdout
    assert "rules.yaml:9\n  the row should be unchanged, and is deleted" in done.stdout
    assert done.stdout.endswith("1 rule, 1 of 3 tests passed.\n")


@pytest.mark.parametrize(
    ("field", "alone", "with_feed"), [("stop_name", 0, 0), ("x_note", 0, 2), ("stop_nmae", 2, 2)]
)
def test_check_knows_more_with_a_feed(bench, field, alone, with_feed):
    bench.save(rule("stops", f"{{{field}: a}}", "delete"))
    assert bench.command("check", "rules.yaml").returncode == alone
    assert bench.command("check", "rules.yaml", "--feed", "in.zip").returncode == with_feed


def test_explain_gives_each_rule_and_the_chain_of_a_cascade(bench):
    bench.save(
        DELETE,
        rule("trips", "{route.route_type: 3}", "{set: {trip_headsign: Bus}}", "sign"),
        rule("trips", "{trip_headsign: {empty: true}}", "delete", "blank"),
    )
    assert bench.command("explain", *APPLY[1:], "trips", "trip_id=shuttle").stdout.splitlines() == [
        "trips.txt:6  route_id=bus8100  service_id=weekday  trip_id=shuttle  trip_headsign=Alter Gasometer",
        "  sign  rules.yaml:9  matched",
        '    route.route_type is "3", which meets equals: "3"',
        "    ~ trip_headsign  Alter Gasometer → Bus",
        "  blank  rules.yaml:15  did not match",
        '    trip_headsign is "Bus", which does not meet empty: "true"',
        "  because of r  rules.yaml:3",
        "    └─ stops.txt",
        "       └─ stop_times.txt: stop_id",
        "          └─ trips.txt: fewer than two stops left",
        "  Result: deleted",
    ]
    done = bench.command("explain", *APPLY[1:], "trips", "trip_id=none")
    assert done.returncode == 2 and "No row of trips.txt has trip_id=none" in done.stderr


def test_order_says_what_is_read_rewritten_and_copied(bench):
    bench.save(rule("trips", "{route.route_type: 4}", "delete"))
    handling = dict(re.findall(r"\d  (\S+) +(\w+)", bench.command("order", *APPLY[1:]).stdout))
    assert [handling[f"{name}.txt"] for name in ("shapes", "routes", "trips", "stop_times")] == [
        "copied",
        "read",
        "rewritten",
        "rewritten",
    ]
    assert (
        list(handling).index("routes.txt")
        < list(handling).index("trips.txt")
        < list(handling).index("stop_times.txt")
    )
    assert "rewritten" not in bench.command("order", "in.zip").stdout


def test_version_help_completion_and_schema(bench):
    assert bench.command("--version").stdout == f"gtfsrules {gtfsrules.__version__}\n"
    assert "gtfsrules apply feed.zip -r rules/berlin -o out.zip" in bench.command("apply", "--help").stdout
    completing = {"_GTFSRULES_COMPLETE": "complete_bash", "COMP_WORDS": "gtfsrules ap", "COMP_CWORD": "1"}
    assert bench.command(env=completing).stdout.split() == ["apply"]
    jsonschema.Draft202012Validator.check_schema(json.loads(bench.command("schema").stdout))


def test_a_missing_extra_is_named_with_its_install_command(bench):
    bench.save(DELETE)
    bench.file("gtfs_guru.py", "raise ImportError")
    done = bench.command(*APPLY, "--dry-run", "--validate")
    assert done.returncode == 2 and "pip install '.[validate]'" in done.stderr


def test_the_rules_own_files_are_never_written(bench):
    table = "stop_id,stop_desc\nhub,x\n"
    bench.file("fixes.csv", table)
    rules = Path(bench.save(rule("stops", "", "{lookup: {table: fixes.csv, key: stop_id}}"))).read_bytes()
    for arguments in (
        [*APPLY, "--dry-run", "--report", "fixes.csv"],
        ["rows", "-r", "rules.yaml", "--file", "stops", "--rejects", "rules.yaml"],
    ):
        done = bench.command(*arguments)
        assert done.returncode == 2 and "one of the rules' own files" in done.stderr
    assert (Path("fixes.csv").read_text(), Path("rules.yaml").read_bytes()) == (table, rules)
