"""Four jobs, zip to zip, beside other tools."""

import csv
import io
import json
import shutil
import subprocess
import zipfile
from itertools import islice
from pathlib import Path

from benchmarks.measure import GTFSRULES, Cost, measure, print_header, print_row

JOBS = ("names", "routes", "stops", "ids")
PEERS = ("continuous-gtfs", "gtfs-kit", "Polars script")
_SCRIPTS = Path(__file__).resolve().with_name("peers")


def read_rows(feed: Path, table: str, limit: int | None = None) -> list[dict[str, str]]:
    with zipfile.ZipFile(feed) as archive:
        text = io.TextIOWrapper(archive.open(table), "utf-8-sig", "replace", newline="")
        return list(islice(csv.DictReader(text), limit))


def job_rules(feed: Path, job: str) -> tuple[dict[str, object], list[str]]:
    """The rule set, and the ids that it deletes."""
    if job in ("routes", "stops"):
        column = f"{job[:-1]}_id"
        ids = [row[column] for row in read_rows(feed, f"{job}.txt") if row.get("location_type") != "1"]
        ids = ids[:: 5 if job == "routes" else 50]
        return {"file": job, "rules": [{"name": job, "when": {column: ids}, "then": "delete"}]}, ids
    field, pattern, text = ("stop_name", "[aA]", "4") if job == "names" else ("stop_id", "^", "x:")
    replace = {"replace": {"field": field, "pattern": pattern, "with": text}}
    return {"file": "stops", "rules": [{"name": job, "then": replace}]}, []


def install_peers(folder: Path, python: str | None) -> Path | None:
    """A virtual environment of their own. Returns its folder of programs."""
    programs = folder / "peers" / "bin"
    python = python or shutil.which("python3.12") or shutil.which("python3.13")
    if not (programs / "continuous-gtfs").exists():
        if not python or subprocess.run([python, "-m", "venv", programs.parent]).returncode:
            print("The peers need Python 3.12 or later: name one with --peer-python. Timing gtfsrules alone.")
            return None
        subprocess.run(
            [programs / "pip", "install", "-q", "continuous-gtfs==0.1.0", "gtfs-kit", "polars", "zlib-ng"],
            check=True,
        )
    return programs


def work_done(feed: Path) -> tuple[int, list[tuple[str, str]]]:
    """How many stop times there are, and the ids and names of the first ones' stops."""
    with zipfile.ZipFile(feed) as archive, archive.open("stop_times.txt") as member:
        count = sum(chunk.count(b"\n") for chunk in iter(lambda: member.read(1 << 22), b""))
    names = {row["stop_id"]: row["stop_name"] for row in read_rows(feed, "stops.txt")}
    return count, [
        (row["stop_id"], names[row["stop_id"]]) for row in read_rows(feed, "stop_times.txt", 20_000)
    ]


def race(feed: Path, folder: Path, runs: int, programs: Path | None) -> None:
    peers = {}
    if programs:
        commands = [
            [
                programs / "continuous-gtfs",
                "schedule",
                _SCRIPTS / "continuous",
                "--input",
                f"schedule={feed}",
                "-o",
                "peer.zip",
            ],
            [programs / "python", _SCRIPTS / "with_gtfs_kit.py", feed, "peer.zip"],
            [programs / "python", _SCRIPTS / "with_polars.py", feed, "peer.zip"],
        ]
        peers = dict(zip(PEERS, commands))
    print_header(feed.stem, "gtfsrules", *peers)
    for job in JOBS:
        rules, ids = job_rules(feed, job)
        (folder / "rules.yaml").write_text(json.dumps(rules), "utf-8")
        (folder / "job.json").write_text(json.dumps({"job": job, "ids": ids}), "utf-8")
        costs = [measure([*GTFSRULES, "apply", feed, "-r", "rules.yaml", "-o", "ours.zip"], folder, runs)]
        expected = work_done(folder / "ours.zip") if peers else None
        for name, command in peers.items():
            costs.append(measure(command, folder, runs))
            if work_done(folder / "peer.zip") != expected:
                raise SystemExit(f"{name} did other work than gtfsrules on {job}.")
        print_row(job, *map(_shown, costs))


def _shown(cost: Cost) -> str:
    return f"{cost.seconds:.2f} s, {cost.megabytes:,.0f} MB"
