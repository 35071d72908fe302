import os
import shutil
import subprocess
import zipfile

import pytest

import gtfsrules
from gtfsrules import FeedError, OutputError
from tests.support import ROOT, read_zip, rule, sample

DELETE = rule("stops", "{stop_id: stop3}", "delete")
JAVA = """
import java.io.*;
import java.util.zip.*;
public class Count {
    public static void main(String[] arguments) throws Exception {
        long streamed = 0, listed = 0;
        try (var in = new ZipInputStream(new FileInputStream(arguments[0]))) {
            while (in.getNextEntry() != null) streamed += in.readAllBytes().length;
        }
        try (var zip = new ZipFile(arguments[0])) {
            for (var entry : java.util.Collections.list(zip.entries()))
                listed += zip.getInputStream(entry).readAllBytes().length;
        }
        System.out.print(streamed + " " + listed);
    }
}
"""


def test_folders_and_zips_hold_the_same(bench):
    expected = bench.run(DELETE).after
    gtfsrules.apply(ROOT / "sample_feeds/berlin", "rules.yaml", "from-folder.zip")
    (bench.folder / "empty").mkdir()
    for folder in ("new/deeper", "empty"):
        gtfsrules.apply("in.zip", "rules.yaml", folder)
        assert {path.name: path.read_bytes() for path in (bench.folder / folder).iterdir()} == expected
    assert read_zip("from-folder.zip") == expected


@pytest.mark.parametrize("zip64", [False, True])
@pytest.mark.parametrize("reader", ["unzip", "javac"])
def test_other_programs_open_the_zip(bench, treat_as_large, monkeypatch, reader, zip64):
    if not shutil.which(reader):
        pytest.skip(f"{reader} is not installed")
    treat_as_large(100)
    if zip64:
        monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 300)
    bench.put("lisez-moi-é.md", b"")
    size = sum(map(len, bench.run(DELETE, jobs=1).after.values()))
    assert (b"PK\x06\x06" in (bench.folder / "out.zip").read_bytes()) == zip64
    if reader == "unzip":
        assert (
            b"No errors detected"
            in subprocess.run(["unzip", "-t", "out.zip"], capture_output=True, check=True).stdout
        )
    else:
        done = subprocess.run(
            ["java", bench.file("Count.java", JAVA), "out.zip"], capture_output=True, text=True, check=True
        )
        assert done.stdout == f"{size} {size}"


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("in.zip", "is the input"),
        (".", "not empty"),
        ("rules.yaml", "own files"),
        ("rules.yaml/out.zip", "cannot be written"),
    ],
)
def test_a_target_that_would_lose_data_is_refused(bench, target, message):
    bench.save(DELETE)
    before = {path.name: path.read_bytes() for path in bench.folder.iterdir()}
    with pytest.raises(OutputError, match=message):
        gtfsrules.apply("in.zip", "rules.yaml", target)
    assert {path.name: path.read_bytes() for path in bench.folder.iterdir()} == before


def test_nothing_is_written_inside_an_input_folder(bench):
    shutil.copytree(ROOT / "sample_feeds/berlin", "feed")
    bench.save(DELETE)
    for options in ({"output": "feed/out.zip"}, {"reports": ["feed/stops.txt"]}):
        with pytest.raises(OutputError, match="inside it"):
            gtfsrules.apply("feed", "rules.yaml", **options)


def test_a_failed_run_leaves_an_earlier_output_alone(bench):
    bench.file("out.zip", b"earlier")
    assert not gtfsrules.apply("in.zip", bench.save(rule("routes", "", "delete")), "out.zip").ok
    with pytest.raises(OutputError):
        gtfsrules.apply("in.zip", bench.save(DELETE), "out.zip", reports=["rules.yaml/report.json"])
    assert (bench.folder / "out.zip").read_bytes() == b"earlier"
    assert sorted(os.listdir()) == ["in.zip", "out.zip", "rules.yaml"]


@pytest.mark.parametrize(
    "name", ["../escaped.md", "/tmp/escaped.md", "a\\..\\..\\escaped.md", "C:/escaped.md"]
)
def test_a_member_cannot_escape_the_output_folder(bench, name):
    bench.put(name, b"x")
    with pytest.raises(OutputError, match="outside the output folder"):
        gtfsrules.apply("in.zip", bench.save(DELETE), "out")
    assert sorted(os.listdir()) == ["in.zip", "rules.yaml"]


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_a_folder_publishes_neither_its_history_nor_what_links_point_at(bench):
    shutil.copytree(ROOT / "sample_feeds/berlin", "feed")
    (bench.folder / "feed/.git").mkdir()
    bench.file("feed/.git/config", "secret")
    gtfsrules.apply("feed", bench.save("feed: {}"), "out.zip")
    assert read_zip("out.zip") == sample()
    (bench.folder / "feed/notes.md").symlink_to(bench.folder / "rules.yaml")
    with pytest.raises(FeedError, match="link out of the feed's folder"):
        gtfsrules.apply("feed", "rules.yaml", "out.zip")
