import pytest

from gtfsrules import RuleError
from gtfsrules.language.functions import FUNCTIONS
from tests.support import rule


def value_of(bench, expression, table="routes", when="{route_id: bus100}", **options):
    text = expression.replace("'", "''")
    return bench.run(rule(table, when, f"{{warn: '[{text}]'}}"), **options).result.messages[0].detail


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_functions_documented_example(bench, name):
    assert value_of(bench, f"${{{FUNCTIONS[name].example}}}") == f"[{FUNCTIONS[name].result}]"


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("${route_short_name * 0.1 + 0.2}", "10.2"),
        ("${-(1 + 2) * 3 % 4} ${7 / 2} ${100000000000 * 1000000000}", "-1 3.5 100000000000000000000"),
        ("${route_desc + 1}", ""),
        ("${route_desc or route_url or 'none'}", "none"),
        ("$${route_id} ${'}'} $5", "${route_id} } $5"),
        ("${round(route_type, 2)} ${round(2.5, 0)} ${round(-0.001, 1)}", "3.00 3 0.0"),
        ("${today} ${today + 60} ${today - '2027-05-01'}", "20270503 20270702 2"),
        ("${agency.agency_name}", "Spree City Transit"),
        ("${replace(route_id, '[0-9]+', route_color)}", "busFFFFFF"),
    ],
)
def test_expression(bench, expression, expected):
    assert value_of(bench, expression) == f"[{expected}]"


def test_times_move_by_seconds(bench):
    row = {"table": "stop_times", "when": "{trip_id: u1_late, stop_sequence: 2}"}
    assert (
        value_of(bench, "${arrival_time + 3600} ${departure_time - arrival_time}", **row) == "[25:36:00 60]"
    )
    assert value_of(bench, "${arrival_time - 90000}", **row) == "24:36:00 would move to before 00:00:00"


@pytest.mark.parametrize(
    ("expression", "problem"),
    [
        ("${route_id + 1}", "bus100 is not a number"),
        ("${1 / (route_type - 3)}", "1 / 0 divides by zero"),
        ("${pad(route_id, 999999, 'x')}", "the result is longer than the limit of 100,000 characters"),
    ],
)
def test_what_cannot_be_computed_says_why(bench, expression, problem):
    assert value_of(bench, expression) == problem


def test_variables_have_defaults_and_must_be_used(bench):
    rules = (
        "feed: {vars: {city: Berlin, n: 1}}",
        rule("agency", "", "{set: {agency_name: '${vars.city} ${vars.n + 1}'}}"),
    )
    assert bench.run(*rules, variables={"city": "${n}"}).column("agency.txt", "agency_name")[0] == "${n} 2"
    assert "No rule uses the variable citty. Did you mean city?" in bench.error(
        *rules, variables={"citty": "x"}
    )


def test_today_is_in_the_agencys_time_zone(bench):
    days = []
    for zone in ("Pacific/Kiritimati", "Etc/GMT+12"):
        bench.put("agency.txt", f"agency_id,agency_timezone\ncity,{zone}\n")
        days.append(value_of(bench, "${today}", today=None))
    assert days[0] > days[1]


@pytest.mark.parametrize(
    ("then", "expected"),
    [
        (
            "{set: {route_short_name: '${route_long_name}', route_long_name: '${route_short_name}'}}",
            "Seefähre/F10",
        ),
        (
            "[{set: {route_short_name: NO}}, {set: {route_long_name: '${route_short_name} 1.10'}}]",
            "NO/NO 1.10",
        ),
        (r"{replace: {field: route_short_name, pattern: '(.*)', with: '<\1>'}}", "<F10>/Seefähre"),
        (
            r"{replace: {field: route_short_name, pattern: '(?P<n>\d+)', with: '\g<n>0 $2'}}",
            "F100 $2/Seefähre",
        ),
        (
            r"{replace: {field: [route_short_name, route_long_name], "
            r"text: f, with: '\1.', ignore_case: true}}",
            r"\1.10/See\1.ähre",
        ),
        ("{map: {field: route_type, values: {4.0: boat}, into: route_long_name}}", "F10/boat"),
        ("{map: {field: route_short_name, values: {x: y}}}", "F10/Seefähre"),
        ("{map: {field: route_short_name, values: {x: y}, default: '${route_id}'}}", "f10/Seefähre"),
    ],
)
def test_action(bench, then, expected):
    outcome = bench.run(rule("routes", "{route_id: f10}", then))
    assert outcome.column("routes.txt", "route_short_name", "route_long_name")[-1] == expected


def test_a_new_column_needs_a_value(bench):
    assert bench.run(rule("routes", "", "{set: {route_desc: ''}}")).differing == set()
    outcome = bench.run(rule("levels", "{level_id: deep}", "{set: {x_note: low}}"))
    assert (
        outcome.after["levels.txt"].decode()
        == "level_id,level_index,level_name,x_note\nstreet,0,Straße,\ndeep,-1,U-Bahn,low\n"
    )


def test_trim_strips_only_the_chosen_rows(bench):
    bench.put("levels.txt", 'level_id,level_index,level_name\nstreet , 0, " Up, high "\ndeep ,-1,Low\n')
    outcome = bench.run(rule("levels", "{level_id: street}", "trim"))
    assert (
        outcome.after["levels.txt"] == b'level_id,level_index,level_name\nstreet,0,"Up, high"\ndeep ,-1,Low\n'
    )
    assert outcome.result.totals == (0, 1, 0)


LOOKUP = rule("stops", "", "{lookup: {table: fixes.csv, key: [stop_name, parent_station.stop_id]}}")


@pytest.mark.parametrize(
    "table",
    [
        (
            "stop_name,parent_station.stop_id,stop_lat,stop_desc\nMühlenufer (Berlin),,52.6,\nNowhere,,1,x\n"
        ).encode(),
        (
            "Fixes\r\n\r\nSTOP_NAME;parent_station.stop_id;Stop_Lat;stop_desc;\r\n"
            "Mühlenufer "
            "(Berlin);;52,6;;\r\n;;;;\r\nNowhere;;1;x;\r\n"
        ).encode("cp1252"),
        (
            "stop_name\tparent_station.stop_id\tstop_lat\tstop_desc\nMühlenufer "
            "(Berlin) \t\t52.6\t\nNowhere\t\t1\tx"
        ).encode("utf-16"),
    ],
    ids=["plain", "spreadsheet", "utf-16"],
)
def test_lookup(bench, table):
    bench.file("fixes.csv", table)
    outcome = bench.run(LOOKUP)
    assert outcome.after["stops.txt"] == outcome.before["stops.txt"].replace(b"52.526000", b"52.6")
    assert "no row met 1 of the 2 entries: Nowhere/" in outcome.texts


def test_lookup_by_expression_into_blanks(bench):
    bench.file("colours.csv", "line,route_color\n100,00FF00\n10,0000FF\n")
    key = """{line: "${extract(route_id, '([0-9]+)')}"}"""
    then = f"{{lookup: {{table: colours.csv, only_blank: true, key: {key}}}}}"
    colours = bench.run(rule("routes", "", then)).cells("routes.txt", "route_id", "route_color")
    assert (colours["bus100"], colours["f10"]) == ("FFFFFF", "0000FF")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (
            "date,exception_type\n20270506,1\n2027-05-06,2\n",
            "days.csv:3: the key 2027-05-06 has other values on line 2",
        ),
        ("date,exception_type\n20270506,1,5\n", "days.csv:2: has more cells than the header"),
        ("date,exception_type\n06.05.2027,1\n", "days.csv:2: 06.05.2027 is not a date"),
    ],
)
def test_an_ambiguous_lookup_is_an_error(bench, table, message):
    bench.file("days.csv", table)
    assert message in bench.error(
        rule("calendar_dates", "", "{lookup: {table: days.csv, key: date}}"), kind=RuleError
    )


def test_fail_gathers_every_row(bench):
    outcome = bench.run(rule("routes", "{route_color: ffffff}", "{fail: '${route_id} is white'}"))
    assert (
        outcome.texts
        == "r (rules.yaml:3): routes.txt:3: bus100 is white\nr (rules.yaml:3): routes.txt:5: s7 is white"
    )
    assert not outcome.result.ok


def test_on_error_keep_undoes_the_whole_rule_for_that_row(bench):
    then = "[{set: {route_color: 00FF00}}, {set: {route_short_name: '${route_short_name + 1}'}}]"
    assert bench.run(rule("routes", "", then)).codes == ["action-error"]
    outcome = bench.run(rule("routes", "", then) + "    on_error: keep")
    assert outcome.column("routes.txt", "route_short_name", "route_color")[:3] == [
        "U1/3A7D44",
        "101/00FF00",
        "8101/00FF00",
    ]
    assert outcome.codes == ["action-skipped"]


def test_a_pattern_that_backtracks_without_end_is_stopped_and_named(bench, monkeypatch):
    monkeypatch.setattr("gtfsrules.limits.PATTERN_SECONDS", 0.05)
    bench.swap("routes.txt", "Seefähre", "a" * 60 + "!")
    message = bench.error(
        rule("routes", "{route_long_name: {matches: '(a|aa)+'}}", "delete", name="greedy"), kind=RuleError
    )
    assert message.startswith("rules.yaml:3: in rule greedy, the pattern (a|aa)+ was stopped")
