"""The grammar of a rule set and of a rule."""

from collections.abc import Mapping
from datetime import date
from pathlib import PureWindowsPath
from typing import Any

from gtfsrules.gtfs import spec
from gtfsrules.gtfs.values import parse_date
from gtfsrules.language.actions import ACTION_LIST
from gtfsrules.language.context import Context, Role
from gtfsrules.language.expressions import Template
from gtfsrules.language.matchers import EVERY_ROW, MATCHER
from gtfsrules.language.model import Example, Expect, Rule, RuleSet
from gtfsrules.language.nodes import Node
from gtfsrules.language.shapes import (
    COUNT,
    TEXT,
    Key,
    Shape,
    choice,
    either,
    entries_of,
    list_of,
    mapping_of,
    one_or_list,
    record,
    refuse,
)
from gtfsrules.language.templates import TEMPLATE


def _without_fields(template: Template) -> Template:
    if template.fields:
        raise ValueError(f"There is no row here to read {template.fields[0]} from. Use vars or today.")
    return template


ROWLESS_TEMPLATE = TEMPLATE.map(_without_fields)


def _date(template: Template) -> date:
    day = parse_date(template.constant or "")
    if not day:
        raise ValueError("Expected a date here, as 2027-01-04 or 20270104.")
    return day


def _valid(given: dict[str, Any]) -> tuple[date, date]:
    first, last = given.get("from", date.min), given.get("until", date.max)
    if first > last:
        raise ValueError("until lies before from, so the rule would never run.")
    return first, last


def _expect_range(given: dict[str, Any]) -> Expect:
    expect = Expect(given.get("min", 0), given.get("max"))
    if not expect.allows(expect.least):
        raise ValueError("min is greater than max.")
    return expect


def _expect_word(text: str, node: Node, context: Context) -> Expect:
    if text == "any":
        return Expect()
    if not text.isdigit():
        raise ValueError("expect takes a number, {min: 1, max: 50} or any.")
    count = COUNT.read(node, context)
    return Expect(count, count)


_EXPECT = either(
    text=TEXT.then(_expect_word),
    mapping=record(Key("min", COUNT, "At least this many."), Key("max", COUNT, "At most this many.")).map(
        _expect_range
    ),
)


def _name(text: str, node: Node, context: Context) -> str:
    if not text.strip():
        raise ValueError("A rule's name cannot be blank.")
    context.rule_name = text
    return text


RULE_KEYS = (
    Key("name", TEXT.then(_name), "Unique within its set. Reports trace each change to it.", required=True),
    Key("description", TEXT, "Free text, shown in reports."),
    Key("when", MATCHER, "A matcher. Left out, every row matches."),
    Key("then", ACTION_LIST, "One action or a list, run in order, for the rows that match."),
    Key("else", ACTION_LIST, "The same, for the rows that do not."),
    Key(
        "expect",
        _EXPECT,
        "How many of the rows that reach the rule must match: `3`, `{min: 1, max: 50}` or `any`. "
        "A miss fails the run.",
    ),
    Key(
        "valid",
        record(
            Key("from", TEMPLATE.map(_date), "The first day."),
            Key("until", TEMPLATE.map(_date), "The last day."),
        ).map(_valid),
        "`{from: DATE, until: DATE}`, both included and either optional. On other days the rule is skipped.",
    ),
    Key(
        "on_error",
        choice(["fail", "keep"]),
        "When an action cannot be computed for a row: `fail` (the default), or `keep` the row as it was "
        "before this rule, with a warning.",
    ),
)
_RULE_RECORD = record(*RULE_KEYS)


def _read_rule(node: Node, context: Context) -> Rule:
    context.rule += 1
    uses, entries = len(context.uses), len(context.entries)
    try:
        given = _RULE_RECORD.read(node, context)
    finally:
        context.rule_name = ""
    if not given.keys() & {"then", "else", "expect"}:
        raise ValueError("The rule does nothing. Give it then, else or expect.")
    if "else" in given and "when" not in given:
        raise ValueError("With no when, every row matches, and else would never run.")
    return Rule(
        name=given["name"],
        mark=node.mark,
        description=given.get("description", "").strip(),
        when=given.get("when", EVERY_ROW),
        then=given.get("then", ()),
        otherwise=given.get("else", ()),
        expect=given.get("expect"),
        valid=given.get("valid", (date.min, date.max)),
        keeps_on_error=given.get("on_error") == "keep",
        runs_user_code=context.rule in context.rules_with_user_code,
        uses=tuple(context.uses[uses:]),
        entries=tuple(context.entries[entries:]),
    )


def _read_rules(node: Node, context: Context) -> tuple[Rule, ...]:
    first_lines: dict[object, Node] = {}
    for child in node.value if isinstance(node.value, list) else ():
        name = child.value.get("name", (child, child))[1] if isinstance(child.value, dict) else child
        if name is not child and isinstance(name.value, str):
            if first := first_lines.get(name.value):
                refuse(name, context, f"The rule on line {first.mark.line} is named {name.value} too.")
            first_lines[name.value] = name
    return _RULE_LIST.read(node, context)


_RULE_LIST = list_of(Shape(_read_rule, _RULE_RECORD.schema), may_be_empty=True)


def _column(role: Role) -> Shape[str]:
    return TEXT.then(lambda name, node, context: context.use(name, node.mark, role).name)


def _new_row(row: Mapping[str, Template]) -> Mapping[str, Template]:
    if all(value.constant == "" for value in row.values()):
        raise ValueError("A new row needs a value.")
    return row


def _renames(renames: dict[str, str]) -> dict[str, str]:
    if len(set(renames.values())) < len(renames):
        raise ValueError("Two columns would get one name.")
    return renames


def _drop_duplicates(how: str, node: Node, context: Context) -> str:
    if how == "first" and context.table not in spec.TABLES:
        raise ValueError(f"{context.table} is outside the spec, and has no primary key. Use identical.")
    return how


def _new_rows_by_key(rows: tuple[Any, ...], node: Node, context: Context) -> tuple[Any, ...]:
    if context.table == spec.LOCATIONS:
        raise ValueError(f"A feature needs a geometry, so none can be added to {spec.LOCATIONS}.")
    return rows


def _enter_table(typed: str, node: Node, context: Context) -> str:
    context.table = spec.table_name(typed.strip())
    if ".." in typed or PureWindowsPath(typed).anchor or not typed.strip() or not typed.isprintable():
        raise ValueError("Expected the name of a table here, such as stops.txt.")
    return context.table


_NEW_ROWS = list_of(mapping_of(_column("add"), ROWLESS_TEMPLATE).map(_new_row)).then(_new_rows_by_key)
_TEXT_ROW = mapping_of(TEXT, TEXT)
_BECOMES: Shape[Any] = either(text=choice(["deleted", "unchanged", "failed", "warned"]), mapping=_TEXT_ROW)
_EXAMPLE = record(
    Key("row", _TEXT_ROW, "The row's fields. It may give linked fields too.", required=True),
    Key(
        "becomes",
        _BECOMES,
        "Fields and their values afterwards; or `deleted`, `unchanged`, `failed` or `warned`.",
        required=True,
    ),
).then(lambda given, node, context: Example(node.mark, given["row"], given["becomes"]))

# In the order in which they act.
SET_KEYS = (
    Key("file", TEXT.then(_enter_table), "The table: `stops.txt` or `stops`.", required=True),
    Key(
        "mode",
        choice(["first", "all"]),
        "`first` (the default): the first rule that fires on a row is its last in this set, unless it only "
        "warns. `all`: every rule is tried, and sees the changes before it.",
    ),
    Key("expect", _EXPECT, "The default `expect` of the rules."),
    Key(
        "rename_columns",
        mapping_of(_column("drop"), _column("rename")).map(_renames),
        "`{old: new}`, before the rules. An absent column is ignored.",
    ),
    Key(
        "drop_duplicates",
        choice(["identical", "first"]).then(_drop_duplicates),
        "Before the rules. `identical`: repeats of a whole row go. `first`: of the rows with one primary "
        "key, the first stays.",
    ),
    Key("rules", Shape(_read_rules, _RULE_LIST.schema), "The rules, in order."),
    Key(
        "add",
        _NEW_ROWS,
        "Rows to append after the rules, as mappings. Creates the file and columns as needed. "
        "Later sets see these rows.",
    ),
    Key(
        "add_if_missing",
        _NEW_ROWS,
        "The same, but only rows whose primary key is not there yet. For feed_info.txt: if it has no row. "
        "Outside the spec, the fields given are the key.",
    ),
    Key("drop_columns", one_or_list(_column("drop")), "Columns to drop, last. An absent column is ignored."),
    Key("tests", list_of(_EXAMPLE), "Examples that `gtfsrules check` runs: `{row: {...}, becomes: {...}}`."),
)
_SET_RECORD = record(*SET_KEYS)


def _read_set(node: Node, context: Context) -> RuleSet:
    entries = entries_of(node)
    context.table = ""
    try:
        given = _SET_RECORD.read(node, context)
    finally:
        if context.table:
            adds = bool(entries.keys() & {"add", "add_if_missing"})
            context.named_tables.append((context.table, entries["file"][1].mark, adds))
    expect = given.pop("expect", None)
    given["rules"] = tuple(rule._replace(expect=rule.expect or expect) for rule in given.get("rules", ()))
    return RuleSet(given.pop("file"), {name: key.mark for name, (key, _) in entries.items()}, **given)


RULE_SET = Shape(_read_set, _SET_RECORD.schema)
