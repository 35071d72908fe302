import io
import json
import subprocess
from pathlib import Path

import pytest

import gtfsrules
from tests.support import COMMAND, ROOT, rule

ROWS = "rows", "-r", "rules.yaml", "--file", "things"
DOUBLE = rule("things", "{n: {gt: 1}}", "{set: {twice: '${n * 2}'}}")


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def stream(bench, rules, data, table="things", **options):
    output = io.BytesIO()
    result = gtfsrules.apply_rows(
        io.BytesIO(data), bench.file("rules.yaml", rules), output, table=table, **options
    )
    return output.getvalue(), result


def test_the_ticket_example(bench):
    done = bench.command(
        "rows",
        "-r",
        ROOT / "rules/tickets",
        "--file",
        "tickets",
        "--jsonl",
        input=(ROOT / "sample_feeds/tickets.jsonl").read_bytes(),
    )
    assert [list(record.values())[4:] for record in json_lines(done.stdout)] == [
        [25, 127.5, "EUR"],
        [0, 260, "ASI"],
        [100, 0, "EUR"],
    ]
    assert (done.returncode, done.stderr) == (0, "3 changed, 0 unchanged, 0 deleted, 0 failed\n")


def test_each_record_of_a_plugin_pipeline_lands_in_its_place(bench):
    bench.file(
        "plugin.py",
        """
        import gtfsrules

        @gtfsrules.row_function
        def judge(row):
            print("noise")
            return gtfsrules.DELETE if row["n"] == "2" else {"inverse": 1 / int(row["n"])}
    """,
    )
    bench.save(rule("things", "", "{call: {name: judge, fields: [n]}}"))
    lines = ['{"n": 1}', '{"n":  2}', '{"n": 0}', "not json", '{"n": 4}']
    done = bench.command(
        *ROWS,
        "--jsonl",
        "--plugin",
        "plugin.py",
        "--rejects",
        "rejects.jsonl",
        input="\n".join(lines).encode(),
    )
    assert done.stdout == '{"n": 1, "inverse": 1}\n{"n": 4, "inverse": 0.25}\n'
    assert [tuple(reject.values()) for reject in json_lines(Path("rejects.jsonl").read_text())] == [
        (2, "deleted", "r", "deleted by r", lines[1]),
        (3, "failed", "r", "judge raised ZeroDivisionError: division by zero", lines[2]),
        (4, "malformed", None, "not a JSON object: Expecting value", lines[3]),
    ]
    assert done.returncode == 0 and done.stderr.endswith("2 changed, 0 unchanged, 1 deleted, 2 failed\n")


def test_json_that_no_rule_wrote_keeps_its_text(bench):
    data = (
        b'{"n":1.10,"a":[1,{"n":2}],"b":null,"c":1e400,"twice":true}\n\n{ "n" : '
        b'"1" }\n{"x": "n", "n": 3, "twice": "\\u00e9"}\n'
    )
    output, result = stream(bench, DOUBLE, data, jsonl=True)
    assert output == (
        b'{"n":1.10,"a":[1,{"n":2}],"b":null,"c":1e400,"twice":2.2}\n{ "n" : '
        b'"1" }\n{"x": "n", "n": 3, "twice": 6}\n'
    )
    assert (result.changed, result.unchanged) == (2, 1)


def test_json_keys_exist_per_record_and_can_be_renamed_and_dropped(bench):
    rules = (
        rule("things", "{a: {exists: true}}", "{set: {has_a: 25}}")
        + "rename_columns: {b: c}\ndrop_columns: d"
    )
    assert (
        stream(bench, rules, b'{"a": null, "b": [1.0]}\n{"d": 1}\n', jsonl=True)[0]
        == b'{"a": null, "c": [1.0], "has_a": "25"}\n{}\n'
    )


def test_csv_is_read_as_a_feeds_table_is(bench):
    data = (
        "Stops\r\nstop_id;stop_name;stop_lat\r\n1;Mühlenufer Süd;52,5\r\n2;Schöneberg Fähre;52,7\r\n".encode(
            "cp1252"
        )
    )
    output, result = stream(bench, rule("stops", "{stop_lat: {gt: 52.6}}", "delete"), data, table="stops")
    assert output.decode() == "stop_id,stop_name,stop_lat\r\n1,Mühlenufer Süd,52.5\r\n"
    assert [message.code for message in result.messages] == ["guessed-encoding"]


def test_malformed_csv_records_are_set_aside_and_the_rest_go_on(bench):
    rejects = io.BytesIO()
    data = b'n,note\n2,"two\nlines"\n3,"open\n4,"bad" x\n5,caf\xe9\n6,"never closed\n7,\n'
    output, result = stream(bench, DOUBLE, data, rejects=rejects, encoding="utf-8")
    assert output == b'n,note,twice\n2,"two\nlines",4\n4,"bad" x,8\n7,,14\n'
    assert [(reject["line"], reject["text"]) for reject in json_lines(rejects.getvalue())] == [
        (4, '3,"open'),
        (6, "5,caf\\xe9"),
        (7, '6,"never closed'),
    ]
    assert (result.changed, result.failed) == (3, 3)


@pytest.mark.parametrize(
    ("rules", "data", "status", "output", "said"),
    [
        (DOUBLE, b'{"n": 1}\n[]\n{"n": 1}\n', 2, '{"n": 1}\n', "stdin:2: not a JSON object"),
        (
            rule("things", "", "{set: {n: '${n + 1}'}}"),
            b'{"n": "x"}\n{"n": 1}\n',
            1,
            '{"n": 2}\n',
            "stdin:1: x is not a number",
        ),
        (rule("things", "{route.route_type: 3}", "delete"), b"", 2, "", "A linked field needs a whole feed"),
        (rule("stuff", "", "delete"), b"", 2, "", "No rule set is for things.txt"),
    ],
)
def test_without_rejects_a_bad_record_fails_the_run(bench, rules, data, status, output, said):
    bench.save(rules)
    done = bench.command(*ROWS, "--jsonl", input=data)
    assert (done.returncode, done.stdout) == (status, output)
    assert said in done.stderr


def test_the_trace_has_a_line_for_each_record_and_rule(bench):
    trace = io.BytesIO()
    stream(bench, DOUBLE + "  - {name: rest, then: delete}", b"n\n2\n1\n", trace=trace)
    steps = json_lines(trace.getvalue())
    assert [(step["line"], step["rule"], step["matched"], step["outcome"]) for step in steps] == [
        (2, "r", True, "changed"),
        (2, "rest", False, "not reached"),
        (3, "r", False, "unchanged"),
        (3, "rest", True, "deleted"),
    ]
    assert steps[2]["why"] == 'n is "1", which does not meet gt: "1"'


@pytest.mark.parametrize(
    ("flags", "exchanges"),
    [
        (["--jsonl"], [('{"n": 2}', '{"n": 2, "twice": 4}'), ('{"n": 1}', '{"n": 1}')]),
        ([], [("n", "n,twice"), ("2", "2,4"), ("1", "1,")]),
    ],
)
def test_on_a_live_pipe_each_record_comes_out_at_once(bench, flags, exchanges):
    bench.save(DOUBLE)
    with subprocess.Popen(
        [*COMMAND, *ROWS, *flags], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        for sent, expected in exchanges:
            process.stdin.write(f"{sent}\n".encode())
            process.stdin.flush()
            assert process.stdout.readline().decode() == f"{expected}\n"
    assert process.returncode == 0


def test_a_key_is_renamed_record_by_record(bench):
    rules = "file: things\nrename_columns: {a: b}\ndrop_columns: c\n---\n" + rule(
        "things", "{b: 1}", "{set: {c: '${number(b)}', b: '${1}'}}"
    )
    output, result = stream(bench, rules, b'{"a": "1"}\n{"b":2}\n{"a": 1, "b": 2}\n', jsonl=True)
    assert output == b'{"b": 1, "c": 1}\n{"b":2}\n'
    assert (result.changed, result.unchanged, result.failed) == (1, 1, 1)


def test_a_named_encoding_is_for_input_that_is_not_utf_8(bench):
    for encoding in ("utf-8", "cp850"):
        assert (
            stream(bench, DOUBLE, "n,x\n1,Müller\n".encode(encoding), encoding="cp850")[0].decode()
            == "n,x,twice\n1,Müller,\n"
        )


def test_rejects_that_cannot_be_written_fail_the_run(bench):
    class Broken(io.BytesIO):
        def write(self, data):
            raise BrokenPipeError

    with pytest.raises(gtfsrules.OutputError):
        stream(bench, rule("things", "", "delete"), b"n\n1\n", rejects=Broken())
