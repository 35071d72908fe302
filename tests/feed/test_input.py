"""Feeds as people publish them."""

import csv
import io
import struct
import zipfile
import zlib

import inflate64
import pytest

import gtfsrules
from gtfsrules import FeedError
from tests.support import documents, parse, read_zip, rule, sample, write_zip

NOTHING = rule("stops", "{stop_id: nobody}", "delete")
RULES = (
    rule("stops", "{stop_name: Mühlenufer (Berlin), stop_lat: {gt: 52.52}}", "{set: {stop_name: Łódź}}"),
    rule("stops", "{stop_id: stop3}", "delete"),
)


def resaved(data, separator=",", quote=False, newline="\n", encoding="utf-8", above="", decimal="."):
    rows = [
        [cell.replace(".", decimal) if cell[:1].isdigit() else cell for cell in row]
        for row in csv.reader(data.decode().splitlines())
    ]
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=separator,
        lineterminator=newline,
        quoting=csv.QUOTE_ALL if quote else csv.QUOTE_MINIMAL,
    ).writerows(rows)
    return (above + text.getvalue()).encode(encoding)


@pytest.mark.parametrize(
    "how",
    [
        {"encoding": "utf-8-sig", "quote": True, "newline": "\r\n"},
        {"encoding": "cp1252"},
        {"encoding": "utf-16", "separator": "\t", "newline": "\r\n"},
        {"encoding": "utf-16-le"},
        {"encoding": "utf-16-be"},
        {"newline": "\r"},
        {"separator": ";", "decimal": ",", "encoding": "cp1252"},
        {"above": "Export, January 2027\n\n"},
        {"above": "sep=;\n", "separator": ";"},
    ],
    ids=str,
)
def test_every_way_of_saving_gives_the_same_rows(bench, how):
    clean = bench.run(*RULES)
    bench.members = {name: resaved(data, **how) for name, data in bench.members.items()}
    outcome = bench.run(*RULES)
    assert {name: parse(data) for name, data in outcome.after.items()} == {
        name: parse(data) for name, data in clean.after.items()
    }


def test_a_rule_that_matches_nothing_keeps_every_byte(bench):
    bench.put("LICENSE.txt", b'Caf\xe9 "prose\r\n')
    bench.put("docs/logo.png", b"\x89PNG\0\xff")
    outcome = bench.run(NOTHING)
    assert outcome.after == outcome.before
    assert outcome.codes == ["dead-rule"]


def test_odd_rows_keep_their_bytes_beside_a_changed_one(bench):
    odd = (
        b' u1 ,weekday,a,"King"s Road",,\r\n\nu1,weekday,b\n,,,,,\nu1,weekday,c,5" '
        b'Gauge,,,more,cells\nu1,weekday,d,"Two\nlines",\0,\n'
    )
    bench.members["trips.txt"] += odd + b"u1,weekday,e\n\x1a"
    outcome = bench.run(rule("trips", "{trip_id: e}", "{set: {trip_short_name: 'x,y'}}"))
    assert outcome.after["trips.txt"] == sample()["trips.txt"] + odd + b'u1,weekday,e,,"x,y"\n\x1a'


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ('"a","0","Up"\r\n', '"a","0","Down","new"\r\n'),
        ('"a",0,"Up"\n', '"a",0,"Down",new\n'),
        ('a,0,"Up, high"\n', "a,0,Down,new\n"),
    ],
)
def test_a_changed_row_follows_its_files_quoting(bench, row, expected):
    header = "level_id,level_index,level_name" + row[len(row.rstrip()) :]
    bench.put("levels.txt", (header + row).encode())
    outcome = bench.run(rule("levels", "", "{set: {level_name: Down, x: new}}"))
    assert outcome.after["levels.txt"].endswith(expected.encode())


def test_a_row_is_added_after_a_missing_final_newline(bench):
    bench.put("levels.txt", b"level_id,level_index\r\nstreet,0\r\ndeep,-1")
    outcome = bench.run("file: levels\nadd: [{level_id: roof, level_index: 1}]")
    assert outcome.after["levels.txt"] == b"level_id,level_index\r\nstreet,0\r\ndeep,-1\r\nroof,1\r\n"


def test_subfolder_letter_case_and_debris_are_repaired_and_reported(bench):
    bench.swap("routes.txt", "route_id,", "Route_ID,")
    bench.members = {f"Export/{name.title()}": data for name, data in bench.members.items()} | {
        "__MACOSX/._a": b"\0"
    }
    outcome = bench.run("feed: {}", strict=True)
    assert outcome.after == sample()
    for repair in (
        "moved from Export/",
        "Stops.Txt was renamed",
        "route_id got the spec's letter case",
        "macOS debris",
    ):
        assert repair in outcome.texts


def test_a_guessed_encoding_is_a_warning_with_examples_until_it_is_named(bench):
    bench.put("stops.txt", bench.members["stops.txt"].decode().encode("cp1252"))
    guessed = bench.run("feed: {}")
    assert guessed.codes == ["guessed-encoding"]
    assert "cp1252: Mühlenufer (Berlin), Kanalbrücke (Berlin)" in guessed.texts
    named = bench.run("feed: {}", encoding="latin-1", strict=True)
    assert named.after == guessed.after == sample()


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp932", ["東区役所前", "岡山駅", "県庁通り"]),
        ("cp1251", ["Вокзальная площадь", "Улица Ленина", "Больница"]),
    ],
)
def test_other_scripts_are_guessed(bench, encoding, names):
    rows = "".join(f"{index},0,{name}\n" for index, name in enumerate(names))
    bench.put("levels.txt", f"level_id,level_index,level_name\n{rows}".encode(encoding))
    assert bench.run("feed: {}").column("levels.txt", "level_name") == names


def test_a_table_outside_the_spec_keeps_its_separator(bench):
    bench.put("directions.txt", "Directions 2027\nroute_id;direction\nu1;East, then north\nf10;West\n")
    outcome = bench.run(rule("routes", "{route_id: f10}", "delete"))
    assert outcome.after["directions.txt"] == b"Directions 2027\nroute_id;direction\nu1;East, then north\n"


def test_dates_in_another_spelling_are_named_not_misread(bench):
    bench.swap("calendar.txt", "20351231", "31.12.2035")
    assert (
        "calendar.txt:2: end_date is 31.12.2035, which is not a date"
        in bench.run(rule("calendar", "{end_date: {lt: 2030-01-01}}", "delete")).texts
    )
    assert bench.run("feed: {dates: {to: 2027-06-01}}").codes == ["unreadable-date"]


def test_a_header_that_names_no_field_is_a_warning(bench):
    bench.swap("transfers.txt", ",", "|")
    assert bench.run("feed: {}").codes == ["unknown-header"]


@pytest.mark.parametrize(
    ("table", "old", "new", "message"),
    [
        ("trips.txt", ",Rosenhof", ',"Rosenhof', "trips.txt:3: a quote opens here"),
        ("trips.txt", ",Seestadt", ',"Seestadt', "trips.txt:7: a quote opens here"),
        ("trips.txt", "shape_id", "Trip_ID", "trips.txt:1: the column trip_id is named twice"),
        ("trips.txt", "shape_id", ",".join(f"c{n}" for n in range(1000)), "The limit is 1,000"),
        ("trips.txt", "Rosenhof", "x" * 3_000_000, "trips.txt:3: the row is longer than the limit"),
    ],
    ids=range(5),
)
def test_an_unreadable_table_names_its_line(bench, table, old, new, message):
    bench.swap(table, old, new)
    assert message in bench.error(rule("trips", "{trip_id: ferry}", "delete"), kind=FeedError)


def test_mixed_encodings_are_refused_not_garbled(bench):
    bench.members["stops.txt"] += "x,Süd,52.5,13.4,,0,,\n".encode("cp1252")
    assert "stops.txt:16: holds bytes that are not utf-8. The file mixes" in bench.error(NOTHING)


def test_a_wrong_encoding_names_its_line(bench):
    bench.put("stops.txt", bench.members["stops.txt"].decode().encode("cp1252"))
    assert "stops.txt:7: holds bytes that are not ascii" in bench.error(NOTHING, encoding="ascii")
    assert "is not an encoding" in bench.error(NOTHING, encoding="rot13")


def damaged_crc(data):
    return data.replace(struct.pack("<I", zlib.crc32(sample()["shapes.txt"])), b"oops")


def encrypted(data):
    at = data.index(b"PK\x01\x02") + 8
    return data[:at] + b"\x01" + data[at + 1 :]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data[: len(data) // 2], "truncated"),
        (lambda data: b"<!DOCTYPE html><title>404</title>", "web page"),
        (lambda data: b"", "empty"),
        (damaged_crc, "shapes.txt: this member of in.zip is damaged .bad CRC"),
        (encrypted, "encrypted"),
    ],
)
@pytest.mark.parametrize("output", [None, "out.zip"])
def test_an_unreadable_zip_names_its_cause(bench, spoil, message, output):
    bench.save(NOTHING)
    bench.file("in.zip", spoil((bench.folder / "in.zip").read_bytes()))
    with pytest.raises(FeedError, match=message):
        gtfsrules.apply("in.zip", "rules.yaml", output)


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"readme.md": b"Hello"}, "holds no GTFS table"),
        ({"feed.zip": b"PK"}, "It holds a zip"),
        (
            {f"{folder}/{name}": data for folder in "ab" for name, data in sample().items()},
            "holds two feeds, in a/ and in b/",
        ),
        (sample() | {"STOPS.txt": b"stop_id\n"}, "holds stops.txt twice"),
        (sample() | {"stops.txt": b"stop_id\n" + b"\n" * (40 << 20)}, "stops.txt expands from"),
        (sample() | {f"f{number}": b"" for number in range(10_001)}, "more than 10,000 files"),
    ],
    ids=range(6),
)
def test_what_is_no_single_feed_is_refused(bench, members, message):
    bench.members = members
    assert message in bench.error(NOTHING, kind=FeedError)


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_BZIP2, 9])
def test_other_compression_is_read_and_written_as_deflate(bench, monkeypatch, method):
    class Deflate64:
        def __init__(self):
            deflater = inflate64.Deflater()
            self.compress, self.flush = deflater.deflate, deflater.flush

    with monkeypatch.context() as patch:
        if method == 9:
            patch.setattr(zipfile, "_check_compression", lambda method: None)
            patch.setattr(zipfile, "_get_compressor", lambda *arguments: Deflate64())
        write_zip("other.zip", sample(), method)
    expected = bench.run(*RULES).after
    gtfsrules.apply("other.zip", bench.file("rules.yaml", documents(*RULES)), "other-out.zip")
    assert read_zip("other-out.zip") == expected
    with zipfile.ZipFile("other-out.zip") as archive:
        assert {info.compress_type for info in archive.infolist()} == {zipfile.ZIP_DEFLATED}


@pytest.mark.parametrize("start", ['"\ufeffroute_id"', "ï»¿route_id", '\t"route_id"'])
def test_a_damaged_first_name_is_still_found(bench, start):
    bench.swap("trips.txt", "route_id", start)
    assert b"ferry" not in bench.run(rule("routes", "{route_id: f10}", "delete")).after["trips.txt"]


def test_a_bom_on_a_legacy_table(bench):
    bench.put("stops.txt", b"\xef\xbb\xbf" + bench.members["stops.txt"].decode().encode("cp1252"))
    assert bench.run("feed: {}").after == sample()
    assert "stops.txt:7: holds bytes that are not utf-8" in bench.error("feed: {}", encoding="utf-8")


def test_one_utf_8_name_among_many_is_not_garbled(bench):
    names = "".join(f"{number},0,Süd {number}\n" for number in range(9))
    bench.put(
        "levels.txt", f"level_id,level_index,level_name\n{names}".encode("cp1252") + "x,0,Café\n".encode()
    )
    assert "mixes UTF-8" in bench.error("feed: {}")


@pytest.mark.parametrize("ending", [b"\x1a", b"\0\0"])
def test_an_end_of_file_mark_is_not_part_of_the_last_value(bench, ending):
    bench.put("directions.txt", b"direction,route_id\nEast,u1\nWest,f10" + ending)
    assert (
        bench.run(rule("routes", "{route_id: f10}", "delete")).after["directions.txt"]
        == b"direction,route_id\nEast,u1\n"
    )


def test_outside_the_spec_no_row_of_data_passes_for_the_header(bench):
    bench.put("staff.txt", "first-name,secret\nAnn,abc\nprice,4\n")
    assert bench.run("file: staff\ndrop_columns: secret").after["staff.txt"] == b"first-name\nAnn\nprice\n"


def test_a_file_both_beside_and_inside_the_feeds_folder_is_kept_twice(bench):
    bench.members = {f"gtfs/{name}": data for name, data in sample().items()} | {
        "gtfs/LICENSE": b"a",
        "LICENSE": b"b",
    }
    assert bench.run("feed: {}").after == sample() | {"gtfs/LICENSE": b"a", "LICENSE": b"b"}


def test_a_utf_8_name_without_its_flag_is_kept(bench):
    bench.put("Lxxsez.md", b"x")
    bench.save("feed: {}")
    bench.file("in.zip", (bench.folder / "in.zip").read_bytes().replace(b"Lxxsez", "Lésez".encode()))
    gtfsrules.apply("in.zip", "rules.yaml", "out.zip")
    assert "Lésez.md" in read_zip("out.zip")


def test_a_column_name_in_a_legacy_encoding(bench):
    bench.put("levels.txt", "level_id,level_index,höhe\nstreet,0,Straße\ndeep,-1,Süd\n".encode("cp1252"))
    assert bench.run(rule("levels", "{höhe: Süd}", "{set: {höhe: x}}")).column("levels.txt", "höhe") == [
        "Straße",
        "x",
    ]
