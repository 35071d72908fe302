"""The operators that test one field. Each is defined once, in OPERATORS."""

import operator
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from gtfsrules.feed.source import utf8_chunks
from gtfsrules.gtfs import spec
from gtfsrules.gtfs.spec import Field
from gtfsrules.gtfs.values import SPELLING, canonical, equal_keys, is_unreadable, magnitude
from gtfsrules.language.areas import AREA, Area
from gtfsrules.language.batch import Batch, Scope
from gtfsrules.language.context import POSITION, Context, Entries
from gtfsrules.language.expressions import Template, Values
from gtfsrules.language.nodes import Mark, Node
from gtfsrules.language.patterns import compile_pattern
from gtfsrules.language.shapes import FLAG, TEXT, Key, Shape, either, entries_of, list_of, one_or_list, record
from gtfsrules.language.templates import TEMPLATE
from gtfsrules.language.values import ComputeError
from gtfsrules.terminal import shortened


class Matcher(Protocol):
    def select(self, batch: Batch) -> Batch:
        """The rows that match."""

    def explain(self, batch: Batch) -> str:
        """Why a batch of one row matches, or does not."""


def _account(matcher: Matcher, field: Field, condition: str, batch: Batch) -> str:
    verdict = "meets" if matcher.select(batch).rows else "does not meet"
    return (
        f'{field.name} is "{shortened(batch.values(field.name)[0])}", which {verdict} {shortened(condition)}'
    )


def note_unreadable(scope: Scope, field: Field, cell: str) -> None:
    if is_unreadable(field, cell):
        scope.unreadable.append((field, cell))


class Equals(NamedTuple):
    """Equality with constants, which the evaluator can index."""

    field: Field
    keys: frozenset[str]
    ignore_case: bool
    mark: Mark
    # An unreadable cell is worth a warning, unless the rule is about such cells.
    warns: bool

    def select(self, batch: Batch) -> Batch:
        if self.field.sort == "text" and not self.ignore_case:
            cells = batch.values(self.field.name)
            if len(self.keys) > 1:
                batch.scope.meet(self.mark, self.keys.intersection(cells))
            return batch.where(map(self.keys.__contains__, cells))
        scope = batch.scope
        return batch.where(batch.compute(self, [self.field.name], lambda values: self._holds(values, scope)))

    def _holds(self, values: Values, scope: Scope) -> bool:
        cell = values[self.field.name]
        met = self.keys.intersection(_folded(equal_keys(self.field, cell), self.ignore_case))
        scope.meet(self.mark, met)
        if self.warns and not met:
            note_unreadable(scope, self.field, cell)
        return bool(met)

    def explain(self, batch: Batch) -> str:
        listed = ", ".join(f'"{key}"' for key in sorted(self.keys)[:20])
        return _account(self, self.field, f"{'in' if len(self.keys) > 1 else 'equals'}: {listed}", batch)


# Takes the field, the cell, the operands, and whether case is ignored.
Predicate = Callable[[Field, str, Sequence[str], bool], bool]
_PREDICATES: dict[str, Predicate] = {}
_ORDERINGS = ("lt", "le", "gt", "ge", "between")


class Test(NamedTuple):
    field: Field
    operator: str
    operands: tuple[Template, ...]
    ignore_case: bool

    @property
    def _reads(self) -> list[str]:
        return list(
            dict.fromkeys([self.field.name, *(name for part in self.operands for name in part.fields)])
        )

    def select(self, batch: Batch) -> Batch:
        scope = batch.scope
        return batch.where(batch.compute(self, self._reads, lambda values: self._holds(values, scope)))

    def _holds(self, values: Values, scope: Scope) -> bool:
        cell = values[self.field.name]
        if self.operator in _ORDERINGS:
            note_unreadable(scope, self.field, cell)
        try:
            operands = [operand.evaluate(values) for operand in self.operands]
            return _PREDICATES[self.operator](self.field, cell, operands, self.ignore_case)
        except ComputeError:
            return False

    def explain(self, batch: Batch) -> str:
        shown = [batch.compute(part, part.fields, part.evaluate)[0] for part in self.operands[:20]]
        return _account(
            self, self.field, f"{self.operator}: " + ", ".join(f'"{text}"' for text in shown), batch
        )


class Exists(NamedTuple):
    field: Field
    wanted: bool

    def select(self, batch: Batch) -> Batch:
        link = batch.scope.links.get(self.field.name)
        rows = (
            (batch.rows if link.exists else ())
            if link
            else batch.cells.rows_with(self.field.name, batch.rows)
        )
        having = Batch(batch.cells, batch.scope, rows)
        return having if self.wanted else batch.without(having)

    def explain(self, batch: Batch) -> str:
        exists = bool(self.select(batch).rows) == self.wanted
        return f"the input has {'the' if exists else 'no'} column {self.field.name}"


class Within(NamedTuple):
    field: Field
    area: Area

    def select(self, batch: Batch) -> Batch:
        scope = batch.scope
        return batch.where(batch.compute(self, [self.field.name], lambda values: self._holds(values, scope)))

    def _holds(self, values: Values, scope: Scope) -> bool:
        latitude, _, longitude = values[self.field.name].partition(" ")
        coordinate = spec.field_of(spec.STOPS, "stop_lat")._replace(name=self.field.name)
        y, x = magnitude(coordinate, latitude), magnitude(coordinate, longitude)
        if x is None or y is None:
            if latitude and longitude:
                note_unreadable(scope, coordinate, values[self.field.name])
            return False
        return self.area.covers(float(x), float(y))

    def explain(self, batch: Batch) -> str:
        return _account(self, self.field, f"within: {self.area}", batch)


def _folded(texts: Sequence[str], ignore_case: bool) -> Sequence[str]:
    return [text.casefold() for text in texts] if ignore_case else texts


def equal_to(operands: tuple[Template, ...], node: Node, context: Context) -> Matcher:
    field, ignore_case = context.subject, context.ignore_case
    constants = [operand.constant.strip() for operand in operands if operand.constant is not None]
    if len(constants) < len(operands):
        return Test(field, "equals", operands, ignore_case)
    keys = _folded([canonical(field, text) for text in constants], ignore_case)
    if len(set(keys)) > 1:
        context.entries.append(Entries(node.mark, dict(zip(keys, constants))))
    warns = any(constants) and not any(is_unreadable(field, text) for text in constants)
    return Equals(field, frozenset(keys), ignore_case, node.mark, warns)


def _equals(field: Field, cell: str, operands: Sequence[str], ignore_case: bool) -> bool:
    wanted = _folded([canonical(field, operand.strip()) for operand in operands], ignore_case)
    return any(key in wanted for key in _folded(equal_keys(field, cell), ignore_case))


_PREDICATES["equals"] = _equals


def _operator(name: str, operands: Shape[tuple[Template, ...]], predicate: Predicate, doc: str) -> Key:
    _PREDICATES[name] = predicate
    return Key(name, operands.then(lambda parts, node, c: Test(c.subject, name, parts, c.ignore_case)), doc)


def _text_operator(name: str, holds: Callable[[str, str], bool], doc: str) -> Key:
    def predicate(field: Field, cell: str, operands: Sequence[str], ignore_case: bool) -> bool:
        cell, *parts = _folded([cell, *operands], ignore_case)
        return any(part and holds(cell, part) for part in parts)

    return _operator(name, one_or_list(TEMPLATE.map(_not_blank)), predicate, doc)


def _not_blank(operand: Template) -> Template:
    if operand.constant == "":
        raise ValueError("A blank would match every row. To match blank cells, write empty: true.")
    return operand


def _ordering(name: str, holds: Callable[..., bool], doc: str, shape: Shape[Any] | None = None) -> Key:
    def predicate(field: Field, cell: str, operands: Sequence[str], ignore_case: bool) -> bool:
        positions = [magnitude(field, text.strip()) for text in (cell, *operands)]
        return None not in positions and holds(*positions)

    return _operator(name, shape or _BOUND.map(lambda bound: (bound,)), predicate, doc)


def _bound(operand: Template, node: Node, context: Context) -> Template:
    field = context.subject
    if operand.constant is not None and magnitude(field, operand.constant.strip()) is None:
        wanted = SPELLING.get(field.sort, SPELLING["number"])
        raise ValueError(
            f"{field.name} is compared with {wanted}, and {operand.constant or 'a blank'} is none."
        )
    return operand


def _two_bounds(bounds: tuple[Template, ...], node: Node, context: Context) -> tuple[Template, ...]:
    if len(bounds) != 2:
        raise ValueError("between takes two values: [low, high].")
    low, high = (magnitude(context.subject, (bound.constant or "").strip()) for bound in bounds)
    if low is not None and high is not None and low > high:
        raise ValueError("between takes the low value first. After midnight, times go on from 24:00:00.")
    return bounds


def read_pattern(template: Template, node: Node, context: Context) -> Template:
    """What comes from the row is matched as plain text."""
    compile_pattern(template.sketch)
    return template.quoting_cells(for_pattern=True)


def _lines_of(typed: dict[str, Any], node: Node, context: Context) -> tuple[Template, ...]:
    file, encoding = context.read_text_beside(node.mark, typed["file"])
    text = b"".join(utf8_chunks(file, encoding)).decode("utf-8-sig")
    # A spreadsheet quotes a value with a comma, even in a file of one column.
    lines = [
        re.sub(r'^"(.*)"$', lambda m: m[1].replace('""', '"'), line.strip())
        for line in re.split("[\r\n]", text)
    ]
    return tuple(map(Template.of, filter(None, lines)))


def _within(area: Area, node: Node, context: Context) -> Matcher:
    if context.subject.name.rpartition(".")[2] != POSITION:
        raise ValueError("within tests the field position of a stop, or stop.position.")
    return Within(context.subject, area)


_BOUND = TEMPLATE.then(_bound)
_LIST_FILE = record(Key("file", TEXT, "A text file with one value a line.", required=True)).then(_lines_of)
PATTERN = TEMPLATE.then(read_pattern)

OPERATORS = (
    Key("equals", TEMPLATE.map(lambda operand: (operand,)).then(equal_to), "Equal to the value."),
    Key(
        "in",
        either(sequence=list_of(TEMPLATE), mapping=_LIST_FILE).then(equal_to),
        "Equal to one of a list, or to a line of `{file: names.txt}`.",
    ),
    _operator(
        "matches",
        PATTERN.map(lambda pattern: (pattern,)),
        lambda field, cell, operands, ignore_case: compile_pattern(operands[0], ignore_case).matches(cell),
        "A Python regular expression matches the whole value.",
    ),
    _text_operator("contains", operator.contains, "Holds the text, or any text of a list."),
    _text_operator("starts_with", str.startswith, "Starts with the text, or any text of a list."),
    _text_operator("ends_with", str.endswith, "Ends with the text, or any text of a list."),
    _ordering("lt", operator.lt, "Less than, or before."),
    _ordering("le", operator.le, "At most."),
    _ordering("gt", operator.gt, "Greater than, or after."),
    _ordering("ge", operator.ge, "At least."),
    _ordering(
        "between",
        lambda value, low, high: bool(low <= value <= high),
        "`[low, high]`, both included.",
        list_of(_BOUND).then(_two_bounds),
    ),
    _operator(
        "empty",
        FLAG.map(lambda flag: (Template.of(str(flag).lower()),)),
        lambda field, cell, operands, ignore_case: (not cell) == (operands[0] == "true"),
        "`true` or `false`: the cell is blank.",
    ),
    Key(
        "exists",
        FLAG.then(lambda wanted, node, context: Exists(context.subject, wanted)),
        "`true` or `false`: the input table has the column.",
    ),
    Key(
        "within",
        AREA.then(_within),
        "A stop's `position` lies in `[west, south, east, north]`, or in a GeoJSON file's polygons.",
    ),
)
IGNORE_CASE = Key("ignore_case", FLAG, "`true` makes the text operators beside it ignore letter case.")


def _set_ignore_case(flag: bool, node: Node, context: Context) -> None:
    context.ignore_case = flag


def _conditions(found: dict[str, Any], node: Node, context: Context) -> list[Matcher]:
    if not entries_of(node).keys() - {IGNORE_CASE.name}:
        raise ValueError(f"This needs an operator: {', '.join(key.name for key in OPERATORS)}.")
    return [matcher for name, matcher in found.items() if name != IGNORE_CASE.name]


OPERATOR_MAPPING = record(IGNORE_CASE._replace(shape=FLAG.then(_set_ignore_case)), *OPERATORS).then(
    _conditions
)
