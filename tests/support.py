"""Running rules on a copy of the sample feed, and reading what came out."""

import csv
import io
import os
import subprocess
import sys
import textwrap
import zipfile
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pytest

import gtfsrules

ROOT = Path(__file__).parent.parent
TODAY = date(2027, 5, 3)
COMMAND = [sys.executable, "-m", "gtfsrules"]


def sample(name="berlin"):
    return {path.name: path.read_bytes() for path in sorted((ROOT / "sample_feeds" / name).iterdir())}


def as_bytes(text):
    return text if isinstance(text, bytes) else textwrap.dedent(text).lstrip("\n").encode()


def write_zip(path, members, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, data in members.items():
            archive.writestr(name, as_bytes(data))
    return path


def read_zip(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def parse(data):
    reader = csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline=""), restval="")
    return list(reader)


def rule(table, when, then, name="r"):
    """A rule set of one rule, from YAML in flow style."""
    condition = f"    when: {when}\n" if when else ""
    return f"file: {table}\nrules:\n  - name: {name}\n{condition}    then: {then}\n"


def documents(*texts):
    return "---\n".join(as_bytes(text).decode().rstrip("\n") + "\n" for text in texts)


@dataclass
class Outcome:
    result: gtfsrules.Result
    before: dict
    after: dict | None

    def rows(self, table):
        assert self.result.ok, self.texts
        return parse(self.after.get(table, b""))

    def column(self, table, *names):
        return ["/".join(row.get(name, "") for name in names) for row in self.rows(table)]

    def cells(self, table, key, name):
        return {row[key]: row.get(name, "") for row in self.rows(table)}

    def gone(self, table, *names):
        """The input's values of these columns that the output lacks."""
        kept = set(self.column(table, *names))
        keys = ("/".join(row.get(name, "") for name in names) for row in parse(self.before[table]))
        return [key for key in dict.fromkeys(keys) if key not in kept]

    def calls(self, trip, *names):
        return [
            "/".join(row[name] for name in names)
            for row in self.rows("stop_times.txt")
            if row["trip_id"] == trip
        ]

    @property
    def differing(self):
        assert self.result.ok, self.texts
        return {name for name in {*self.before, *self.after} if self.before.get(name) != self.after.get(name)}

    @property
    def codes(self):
        return sorted({message.code for message in self.result.messages if message.level != "note"})

    @property
    def texts(self):
        return "\n".join(message.text for message in self.result.messages)

    def blamed(self, name):
        [report] = [report for report in self.result.rules if report.name == name]
        return {table: counts.deleted for table, counts in report.effects.items() if counts.deleted}


class Bench:
    """A working directory with a feed in it, which a test may change before it runs rules."""

    def __init__(self, folder):
        self.folder, self.members = folder, sample()

    def put(self, name, text):
        self.members[name] = as_bytes(text)

    def append(self, name, *lines):
        self.members[name] += "".join(line + "\n" for line in lines).encode()

    def swap(self, name, old, new):
        assert old.encode() in self.members[name]
        self.members[name] = self.members[name].replace(old.encode(), new.encode())

    def remove(self, *names):
        for name in names:
            del self.members[name]

    def file(self, name, text):
        (self.folder / name).write_bytes(as_bytes(text))
        return name

    def save(self, *rules):
        write_zip(self.folder / "in.zip", self.members)
        return self.file("rules.yaml", documents(*rules))

    def run(self, *rules, variables=None, plugins=(), services=None, **options):
        output = self.folder / "out.zip"
        output.unlink(missing_ok=True)
        loaded = gtfsrules.load_rules(
            self.save(*rules), variables=variables, plugins=plugins, services=services, defer_mistakes=True
        )
        result = gtfsrules.apply("in.zip", loaded, "out.zip", **{"today": TODAY} | options)
        assert output.exists() == result.ok == result.written
        return Outcome(result, dict(self.members), read_zip(output) if result.ok else None)

    def error(self, *rules, kind=gtfsrules.GtfsRulesError, **options):
        with pytest.raises(kind) as caught:
            self.run(*rules, **options)
        assert not (self.folder / "out.zip").exists()
        return str(caught.value)

    def command(self, *arguments, input=b"", env=None, **options):
        done = subprocess.run(
            [*COMMAND, *arguments],
            input=input,
            capture_output=True,
            env=os.environ | (env or {}),
            timeout=120,
            **options,
        )
        done.stdout, done.stderr = (
            data.decode().replace("\r\n", "\n") for data in (done.stdout, done.stderr)
        )
        return done
