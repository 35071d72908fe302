"""The examples in the docs run, and the generated tables are fresh."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer.main
import yaml

import gtfsrules
from gtfsrules.cli.commands import app
from tests.support import ROOT, parse, sample, write_zip

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


@pytest.fixture
def checkout(bench):
    for folder in ("rules", "sample_feeds"):
        shutil.copytree(ROOT / folder, folder)
    return bench


@pages
def test_tables_are_fresh_and_links_lead_somewhere(page):
    text = page.read_text("utf-8")
    assert runpy.run_path(str(ROOT / "docs/generate.py"))["regenerated"](text) == text, "run make docs"
    for target in re.findall(r"\]\(([\w./]+)", text):
        assert (page.parent / target).exists()


def test_every_command_and_option_is_documented():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    for name, command in typer.main.get_command(app).commands.items():
        assert f"\n## {name}\n" in text
        assert [
            option
            for parameter in command.params
            for option in parameter.opts
            if option.startswith("--") and option not in text
        ] == []


@pytest.mark.parametrize(
    "name",
    [
        "README.md",
        *(f"docs/{name}.md" for name in ("rules", "commands", "consistency", "codes", "python", "rows")),
    ],
)
def test_examples(checkout, name):
    text, ran = (ROOT / name).read_text("utf-8"), 0
    for language in ("python", "yaml"):
        for block in blocks(text, language):
            ran += 1
            if named := re.match(r"# (\S+)\n", block):
                checkout.file(named[1], block.encode())
            elif language == "yaml":
                assert gtfsrules.check(
                    checkout.file("example.yaml", block), "sample_feeds/berlin", strict=True
                ).ok
            else:
                subprocess.run([sys.executable, checkout.file("example.py", block)], check=True, timeout=120)
    for command, expected in re.findall(
        r"^\$ gtfsrules (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks(text, "console")), re.MULTILINE
    ):
        arguments, _, source = command.partition(" < ")
        done = checkout.command(*shlex.split(arguments), input=Path(source).read_bytes() if source else b"")
        assert (done.returncode, (done.stdout + done.stderr).replace(os.sep, "/")) == (0, expected)
        ran += 1
    assert ran


def test_the_ci_steps(checkout):
    write_zip("feed.zip", sample())
    github, gitlab = map(yaml.safe_load, blocks((ROOT / "docs/reports.md").read_text("utf-8"), "yaml"))
    lines = [step.get("run", "") for step in github["jobs"]["rules"]["steps"]] + gitlab["rewrite"]["script"]
    assert [
        checkout.command(*shlex.split(line)[1:]).returncode for line in lines if line.startswith("gtfsrules")
    ] == [0] * 4
    assert all(Path(name).exists() for name in ("report.md", "report.html", "out.zip"))


# By recipe: a table, some of its columns, and what they must hold, row by row.
RECIPES = {
    1: ("stops", "stop_lat", "52.3001 52.3052 52.3100 52.3201"),
    2: ("transfers", "from_stop_id", "hub_u hub de:11000:3 stop5"),
    3: ("transfers", "from_stop_id", "hub_u:1 hub_u stop3 stop5"),
    4: ("fare_attributes", "fare_id", "AB ABC"),
    5: ("agency", "agency_id", "city"),
    6: ("routes", "route_id", "u1 bus100 bus8100 f10"),
    7: ("routes", "route_id", "u1 bus100 s7 ice f10"),
    8: ("routes", "route_id", "u1 s7 ice f10"),
    9: ("routes", "route_id", "u1 bus100 bus8100 s7 f10"),
    10: ("stop_times", "stop_id", "1 2 4"),
    11: ("routes", "route_id", "u1 bus100"),
    12: (
        "stops",
        "stop_id",
        "hub hub_u hub_s hub_door stop1 stop2 stop3 stop4 p:west p:town",
        "hub hub_u hub_door stop3 stop4",
    ),
    13: ("routes", "route_type", "1 3 3 1 2 4"),
    14: ("routes", "route_color", "3A7D44 CCCCCC  CCCCCC  "),
    15: ("routes", "route_color", "3A7D44 FFFFFF  ffffff  0080C0"),
    16: ("stop_times", "shape_dist_traveled", " " * 25),
    17: ("agency", "agency_url", "http://www.valley.example.com"),
    18: ("trips", "trip_short_name", "     07001 ICE 123 "),
    19: ("trips", "shape_id wheelchair_accessible", "u1_east/1 /1 u1_east/1 u1_east/1 /1 /1 /1 /1"),
    20: ("calendar_dates", "service_id", "b_weekday b_weekend b_summer b_summer"),
    21: ("calendar", "start_date end_date", "20270301/20271211 20270301/20271211"),
    22: (
        "stops",
        "stop_id",
        "hub hub_u hub_s hub_door stop1 stop2 stop3 stop4 stop5 p:west p:town pier1 pier2",
    ),
    23: ("trips", "shape_id", " " * 7),
    24: ("feed_info", "feed_lang feed_id", "en/valley"),
    25: ("stops", "stop_id", " ".join(row["stop_id"] for row in parse(sample()["stops.txt"])) + " pier3"),
}


@pytest.mark.parametrize("number", range(1, 26))
def test_recipe(bench, number):
    text = (ROOT / "docs/cookbook.md").read_text("utf-8").split("\n## ")[number]
    table, columns, *expected = RECIPES[number]
    bench.members = sample("untidy" if number in (1, 10, 17, 24) else "berlin")
    for name, content in zip(re.findall(r"^`(\S+)`:$", text, re.MULTILINE), blocks(text, "text")):
        bench.file(name, content)
    outcomes = [
        bench.run(recipe, strict=True, validate=number not in (1, 10, 24)) for recipe in blocks(text, "yaml")
    ]
    assert [" ".join(outcome.column(f"{table}.txt", *columns.split())) for outcome in outcomes] == expected


@pytest.mark.parametrize(
    ("name", "feed", "table", "column", "expected"),
    [
        ("basic-route-types", "berlin", "routes", "route_type", ["1", "3", "3", "2", "2", "4"]),
        (
            "tidy-names",
            "untidy",
            "stops",
            "stop_name",
            ["Market Square", "St Mary's Church", "Border point", "Mill Lane"],
        ),
        ("cut-region", "berlin", "routes", "route_id", ["u1", "bus100", "bus8100"]),
        ("next-60-days", "berlin", "calendar", "end_date", ["20270701", "20270701"]),
        ("drop-non-revenue", "untidy", "stop_times", "stop_id", ["1", "2", "3", "4"]),
        ("ci-guards", "berlin", "agency", "agency_id", ["city", "rail", "lake"]),
    ],
)
def test_shipped_rule_set(bench, name, feed, table, column, expected):
    bench.members = sample(feed)
    assert (
        bench.run((ROOT / f"rules/{name}.yaml").read_text("utf-8"), strict=True).column(
            f"{table}.txt", column
        )
        == expected
    )
