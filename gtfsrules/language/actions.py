"""`then` and `else`: each action with its keys and its entry in the reference."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

from gtfsrules.errors import did_you_mean
from gtfsrules.gtfs.spec import Field
from gtfsrules.gtfs.values import canonical, equal_keys
from gtfsrules.language.batch import Scope, Work
from gtfsrules.language.call import CALL
from gtfsrules.language.conditions import PATTERN, note_unreadable
from gtfsrules.language.context import Context, Entries
from gtfsrules.language.expressions import Template, Values
from gtfsrules.language.lookup import LOOKUP
from gtfsrules.language.nodes import Mark, Node
from gtfsrules.language.patterns import compile_pattern
from gtfsrules.language.shapes import (
    EDITED_FIELD,
    FLAG,
    READ_FIELD,
    TEXT,
    WRITTEN_FIELD,
    Key,
    Shape,
    either,
    entries_of,
    list_of,
    mapping_of,
    one_or_list,
    record,
    record_schema,
    refuse,
)
from gtfsrules.language.templates import TEMPLATE
from gtfsrules.language.values import cell_for


class Action(Protocol):
    def apply(self, work: Work) -> None: ...


class Delete:
    """Deletes the row. Later actions and rules do not run."""

    def apply(self, work: Work) -> None:
        work.delete_all()


class Keep:
    """Does nothing. In `first` mode, it shields the row from the rest of the set."""

    def apply(self, work: Work) -> None:
        pass


class Trim:
    """Strips surrounding spaces from every cell of the row."""

    def apply(self, work: Work) -> None:
        work.trims = True


class Assignment(NamedTuple):
    field: Field
    value: Template

    def compute(self, values: Values) -> str:
        return cell_for(self.field, self.value.evaluate(values))


class Set(NamedTuple):
    assignments: tuple[Assignment, ...]

    def apply(self, work: Work) -> None:
        # Held under other names until all are computed, so that each reads the row as it was.
        for assignment in self.assignments:
            values = work.compute_or_fail(assignment, assignment.value.fields, assignment.compute)
            work.written[f" {assignment.field.name}"] = values
        for field, _ in self.assignments:
            work.written[field.name] = work.written.pop(f" {field.name}")
            work.assigned.add(field.name)


class Replace(NamedTuple):
    field: Field
    pattern: Template
    replacement: Template
    ignore_case: bool

    def apply(self, work: Work) -> None:
        fields = list(dict.fromkeys([self.field.name, *self.pattern.fields, *self.replacement.fields]))
        values = work.compute_or_fail(self, fields, self._compute)
        work.written[self.field.name] = values

    def _compute(self, values: Values) -> str:
        cell, source = values[self.field.name], self.pattern.evaluate(values)
        if not source:
            return cell
        pattern = compile_pattern(source, self.ignore_case)
        replaced = pattern.replace(cell, pattern.read_replacement(self.replacement.evaluate(values)))
        return cell if replaced == cell else cell_for(self.field, replaced)


class Map(NamedTuple):
    field: Field
    into: Field
    values: Mapping[str, Template]
    default: Template | None
    reads: tuple[str, ...]
    mark: Mark

    def apply(self, work: Work) -> None:
        scope = work.scope
        work.write_some(
            self.into.name, work.compute_or_fail(self, self.reads, lambda row: self._compute(row, scope))
        )

    def _compute(self, values: Values, scope: Scope) -> str | None:
        cell = values[self.field.name]
        keys = [key for key in equal_keys(self.field, cell) if key in self.values]
        scope.meet(self.mark, keys[:1])
        if not keys:
            note_unreadable(scope, self.field, cell)
        template = self.values[keys[0]] if keys else self.default
        return template and cell_for(self.into, template.evaluate(values))


class MergeInto(NamedTuple):
    target: Template

    def apply(self, work: Work) -> None:
        targets = work.compute_or_fail(self, self.target.fields, self.target.evaluate)
        work.merged.update(zip(work.rows, map(str.strip, targets)))
        work.keep_only(())


class Say(NamedTuple):
    code: str
    text: Template

    def apply(self, work: Work) -> None:
        texts = work.compute_or_fail(self, self.text.fields, self.text.evaluate)
        work.messages.append((self.code, work.rows, texts))


def _set(values: dict[Field, Template]) -> list[Action]:
    if not values:
        raise ValueError("set needs a field and its value.")
    return [Set(tuple(Assignment(*entry) for entry in values.items()))]


def _replace(given: dict[str, Any], node: Node, context: Context) -> list[Action]:
    if ("pattern" in given) == ("text" in given):
        raise ValueError("replace takes either pattern (a regular expression) or text.")
    pattern: Template = given.get("pattern") or given["text"].quoting_all(for_pattern=True)
    if pattern.constant == "":
        raise ValueError("There is nothing to look for. To fill blank cells, write pattern: '^$'.")
    replacement: Template = given["with"]
    if "text" in given:
        replacement = replacement.quoting_all(for_pattern=False)
    else:
        try:
            compile_pattern(pattern.sketch).read_replacement(replacement.sketch)
        except ValueError as error:
            raise refuse(entries_of(node)["with"][1], context, str(error)) from None
        replacement = replacement.quoting_cells(for_pattern=False)
    return [Replace(field, pattern, replacement, given.get("ignore_case", False)) for field in given["field"]]


def _map(given: dict[str, Any], node: Node, context: Context) -> list[Action]:
    field: Field = given["field"]
    entries = entries_of(node)
    into = given.get("into") or WRITTEN_FIELD.read(entries["field"][1], context)
    spelling: dict[object, str] = {}
    values: dict[str, Template] = {}
    for typed, template in given["values"].items():
        key = canonical(field, typed.strip())
        if spelling.setdefault(key, typed) != typed:
            raise ValueError(f"{spelling[key]} and {typed} are the same {field.name}. Keep one.")
        values[key] = template
    default: Template | None = given.get("default")
    templates = [*values.values(), *([default] if default else [])]
    reads = tuple(dict.fromkeys([field.name, *(name for template in templates for name in template.fields)]))
    context.entries.append(Entries(node.mark, spelling))
    return [Map(field, into, values, default, reads, node.mark)]


def _merge_into(target: Template, node: Node, context: Context) -> list[Action]:
    if not context.relations.merged_kind(context.table):
        raise ValueError(f"The rows of {context.table} have no id, so they cannot be merged.")
    return [MergeInto(target)]


WORDS: dict[str, Action] = {"delete": Delete(), "keep": Keep(), "trim": Trim()}

ACTIONS = (
    Key(
        "set",
        mapping_of(WRITTEN_FIELD, TEMPLATE).map(_set),
        "`{field: value}`. All values are computed from the row as it was before this `set`. "
        "A new column is appended if any row gets a value that is not blank.",
    ),
    Key(
        "replace",
        record(
            Key("field", one_or_list(EDITED_FIELD), "The field, or a list of them.", required=True),
            Key("pattern", PATTERN, "A Python regular expression."),
            Key("text", TEMPLATE, "Literal text, in place of `pattern`. Then `with` is literal too."),
            Key("with", TEMPLATE, r"The replacement. `\1` and `\g<name>` name groups.", required=True),
            Key("ignore_case", FLAG, "`true` ignores letter case."),
        ).then(_replace),
        "Replaces every occurrence, but no empty match straight after another: `(.*)` matches once.",
    ),
    Key(
        "map",
        record(
            Key("field", READ_FIELD, "The field to read.", required=True),
            Key("values", mapping_of(TEXT, TEMPLATE), "`{old: new}`.", required=True),
            Key("default", TEMPLATE, "The value on a miss. Without it, a miss changes nothing."),
            Key("into", WRITTEN_FIELD, "The field to write, if it is another."),
        ).then(_map),
        "Translates values.",
    ),
    Key("lookup", LOOKUP.map(lambda lookup: [lookup]), "Sets fields from the matching row of a CSV table."),
    Key(
        "merge_into",
        TEMPLATE.then(_merge_into),
        "Deletes the row, and points what referred to it at this id (as it is after this table's rules).",
    ),
    Key("warn", TEMPLATE.map(lambda text: [Say("warn", text)]), "A warning, with the row's place."),
    Key(
        "fail",
        TEMPLATE.map(lambda text: [Say("fail", text)]),
        "An error, with the row's place. It fails the run, once all failures are gathered.",
    ),
    Key(
        "call",
        CALL.map(lambda call: [call]),
        "Hands fields to a function or service, and sets what comes back.",
    ),
)
_NAMES = [*WORDS, *(key.name for key in ACTIONS)]


def _word(word: str) -> list[Action]:
    if word in WORDS:
        return [WORDS[word]]
    if word in _NAMES:
        raise ValueError(f"{word} needs its settings, as in {word}: {{...}}.")
    raise ValueError(f"Unknown action {word}.{did_you_mean(word, _NAMES)}")


def _read_mapping(node: Node, context: Context) -> list[Action]:
    entries = entries_of(node)
    if len(entries) != 1:
        raise ValueError("Each action is one key. Write several as a list, in the order in which they run.")
    [(name, (key, value))] = entries.items()
    if name in WORDS:
        raise refuse(key, context, f"{name} takes no value. Write the word alone.")
    if name not in _NAMES:
        raise refuse(key, context, f"Unknown action {name}.{did_you_mean(name, _NAMES)}")
    actions: list[Action] = next(action for action in ACTIONS if action.name == name).shape.read(
        value, context
    )
    return actions


_WORD = TEXT.map(_word)
_WORD.schema = {"anyOf": [{"const": word, "description": action.__doc__} for word, action in WORDS.items()]}
_MAPPING = Shape(_read_mapping, record_schema(ACTIONS) | {"minProperties": 1, "maxProperties": 1})
_LIST = list_of(either(text=_WORD, mapping=_MAPPING)).map(
    lambda lists: [one for some in lists for one in some]
)
ACTION_LIST = either(text=_WORD, sequence=_LIST, mapping=_MAPPING).map(tuple)
ACTIONS_SCHEMA, ACTION_LIST.schema = ACTION_LIST.schema, {"$ref": "#/$defs/actions"}
