"""The grammar of a feed block, and how several add up."""

from collections.abc import Iterable
from graphlib import CycleError
from typing import Any

from gtfsrules.codes import CODES
from gtfsrules.errors import did_you_mean
from gtfsrules.gtfs import spec
from gtfsrules.gtfs.references import PRUNABLE, Column
from gtfsrules.gtfs.relations import Declared, Relations
from gtfsrules.gtfs.values import parse_date, parse_number
from gtfsrules.language.context import Context
from gtfsrules.language.expressions import TODAY, Template
from gtfsrules.language.model import Limit, Settings
from gtfsrules.language.nodes import Mark, Mistake, Node
from gtfsrules.language.rule_sets import ROWLESS_TEMPLATE
from gtfsrules.language.shapes import (
    FLAG,
    TEXT,
    Key,
    Shape,
    choice,
    either,
    entries_of,
    mapping_of,
    one_or_list,
    record,
)


def _marked(shape: Shape[Any]) -> Shape[tuple[Any, Mark]]:
    return shape.then(lambda value, node, context: (value, node.mark))


def _named_table(typed: str, node: Node, context: Context) -> str:
    context.named_tables.append((spec.table_name(typed), node.mark, False))
    return spec.table_name(typed)


def _window_date(template: Template) -> Template:
    if not parse_date(template.evaluate({TODAY: "20270104"}).strip()):
        raise ValueError("Expected a date here, as 2027-01-04, 20270104 or ${today + 60}.")
    return template


def _prefix(template: Template) -> Template:
    text = template.evaluate({TODAY: "20270104"})
    if not text.strip() or text != text.lstrip() or not text.isprintable():
        raise ValueError("A prefix cannot be blank, start with a space, or hold a control character.")
    return template


def _id_kind(kind: str, node: Node, context: Context) -> str:
    if kind != "all" and kind not in context.relations.kinds:
        raise ValueError(f"{kind} is not a kind of id.{did_you_mean(kind, context.relations.kinds)}")
    return kind


def _limit(text: str) -> Limit:
    amount = parse_number(text.removesuffix("%").strip())
    if amount is None or amount < 0:
        raise ValueError("Expected a number of rows here, or a share such as 5%.")
    return Limit(amount, text.endswith("%"))


def _target(text: str, node: Node, context: Context) -> Column | None:
    table, _, column = text.rpartition(".")
    if text != "none" and not (table and column and column != "txt"):
        raise ValueError("A reference names a table and its column, as stops.stop_id, or is none.")
    if text == "none":
        return None
    context.table = _named_table(table, node, context)
    return Column(context.table, context.use(column, node.mark, "declare").name)


def _declared(given: dict[str, Any]) -> Declared:
    return Declared(given["to"], given.get("on_delete") == "clear")


_PRUNED = one_or_list(choice(["all", *PRUNABLE]))
_PREFIX = ROWLESS_TEMPLATE.map(_prefix)
_TARGET = TEXT.then(_target)
_REFERRING_COLUMN = TEXT.then(lambda name, node, context: context.use(name, node.mark, "declare"))
_REFERENCE = either(
    text=_TARGET.map(Declared),
    mapping=record(
        Key("to", _TARGET, "The table and column that it names, as `stops.stop_id`.", required=True),
        Key("on_delete", choice(["delete", "clear"]), "`delete` the row (the default), or `clear` the cell."),
    ).map(_declared),
)

# These two are read first: the others, and all rule sets, depend on them.
_EARLY_KEYS = (
    Key(
        "vars",
        mapping_of(TEXT, _marked(TEXT)),
        "Defaults for `${vars.NAME}`. `--var NAME=VALUE` overrides them.",
    ),
    Key(
        "references",
        mapping_of(TEXT.map(spec.table_name), mapping_of(TEXT, _marked(_REFERENCE))),
        "`{table: {column: target}}`, for tables and columns outside the spec. A target is `stops.stop_id`, "
        "`{to: stops.stop_id, on_delete: clear}` or `none`.",
    ),
)
_LATE_KEYS = (
    Key(
        "drop_files",
        one_or_list(_marked(TEXT)),
        "Files to leave out, as if all their rows were deleted. Any member may be named.",
    ),
    Key(
        "dates",
        record(
            Key("from", _marked(ROWLESS_TEMPLATE.map(_window_date)), "The first day."),
            Key("to", _marked(ROWLESS_TEMPLATE.map(_window_date)), "The last day."),
        ),
        "`{from: DATE, to: DATE}`, either optional: keeps only the service inside this window.",
    ),
    Key(
        "prune",
        either(
            text=_PRUNED.map(lambda kinds: {"kinds": kinds}),
            sequence=_PRUNED.map(lambda kinds: {"kinds": kinds}),
            mapping=record(
                Key("kinds", _PRUNED, "`all`, or a list of kinds."),
                Key("already_unused", _marked(FLAG), "`true` also removes what arrived unused."),
            ),
        ),
        f"Removes what this run left unused: `all`, or a list of {', '.join(PRUNABLE)}.",
    ),
    Key(
        "prefix_ids",
        either(
            text=_marked(_PREFIX).map(lambda prefix: {"prefix": prefix}),
            mapping=record(
                Key("prefix", _marked(_PREFIX), "The text to put in front.", required=True),
                Key("kinds", one_or_list(TEXT.then(_id_kind)), "The kinds of id. All by default."),
            ),
        ),
        "Puts a prefix before ids, last of all. Blank and dangling references are left alone.",
    ),
    Key(
        "max_deleted",
        mapping_of(TEXT.then(_named_table), _marked(TEXT.map(_limit))),
        "`{table: 20}` or `{table: 5%}`. Deleting more, cascades included, fails the run.",
    ),
    Key("allow", one_or_list(choice(CODES)), "Codes of warnings and refusals that become notes."),
)
FEED_KEYS = (*_EARLY_KEYS, *_LATE_KEYS)
FEED_BLOCK = record(Key("feed", record(*FEED_KEYS), "Settings for the whole feed.", required=True))
_ANYTHING: Shape[None] = Shape(lambda node, context: None, {})
_OUTLINE = record(Key("feed", record(*(key._replace(shape=_ANYTHING) for key in FEED_KEYS)), ""))


class _Sum:
    """Reads one key at a time from all blocks, and refuses two values for one setting."""

    def __init__(self, blocks: list[Node], context: Context) -> None:
        self._blocks = [entries_of(block)["feed"][1] for block in blocks]
        self._context = context
        self._seen: dict[str, tuple[Any, Mark]] = {}
        self.marks: dict[str, Mark] = {}

    def given(self, name: str) -> Iterable[Any]:
        key = next(key for key in FEED_KEYS if key.name == name)
        for block in self._blocks:
            if isinstance(block.value, dict) and name in block.value:
                self.marks.setdefault(name, block.value[name][0].mark)
                if value := key.shape.attempt(block.value[name][1], self._context):
                    yield value

    def one(self, setting: str, value: Any, mark: Mark) -> Any:
        first, first_mark = self._seen.setdefault(setting, (value, mark))
        if first != value:
            self._context.mistakes.append(
                Mistake(mark, f"{setting} has another value at {first_mark}. Keep one.")
            )
        return first

    def joined(self, name: str) -> dict[str, Any]:
        mappings = self.given(name)
        return {
            key: self.one(f"{name}.{key}", *marked) for given in mappings for key, marked in given.items()
        }


def read_feed_blocks(blocks: list[Node], context: Context) -> Settings:
    """Also gives the context its variables and relations."""
    for block in blocks:
        _OUTLINE.attempt(block, context)
    total = _Sum(blocks, context)
    context.variables = total.joined("vars") | context.variables
    context.relations = _relations(total, context)
    settings = Settings(marks=total.marks)
    settings.drop_files = {name: mark for names in total.given("drop_files") for name, mark in names}
    settings.dates = total.joined("dates")
    settings.max_deleted = total.joined("max_deleted")
    settings.allow = {code for codes in total.given("allow") for code in codes}
    for prune in total.given("prune"):
        kinds = prune.get("kinds", ["all"])
        settings.prune.update(PRUNABLE if "all" in kinds else kinds)
        if "already_unused" in prune:
            settings.prune_already_unused = total.one("prune.already_unused", *prune["already_unused"])
    for prefix in total.given("prefix_ids"):
        settings.prefix = total.one("prefix_ids", *prefix["prefix"])
        settings.prefix_kinds.update(prefix.get("kinds", ["all"]))
    return settings


def _relations(total: _Sum, context: Context) -> Relations:
    declared: dict[Column, Declared] = {}
    for tables in total.given("references"):
        for table, columns in tables.items():
            for name, (reference, mark) in columns.items():
                declared[Column(table, name)] = total.one(f"The reference {table}:{name}", reference, mark)
                context.table = table
                _REFERRING_COLUMN.attempt(Node(mark, name), context)
    relations = Relations(declared)
    try:
        relations.order({})
    except CycleError as error:
        context.mistakes.append(cycle_mistake(error, total.marks["references"]))
    return relations


def cycle_mistake(error: CycleError, mark: Mark) -> Mistake:
    cycle = " → ".join(reversed(error.args[1]))
    return Mistake(mark, f"The references form a cycle: {cycle}. Set one of them to none.")
