"""`when`: conditions joined by all, any and not, and `has`."""

from collections.abc import Iterator
from typing import NamedTuple

from gtfsrules.errors import did_you_mean
from gtfsrules.gtfs import spec
from gtfsrules.language.batch import Batch, pick
from gtfsrules.language.conditions import OPERATOR_MAPPING, Matcher, equal_to
from gtfsrules.language.context import Context
from gtfsrules.language.nodes import Mark, Node
from gtfsrules.language.shapes import (
    TEXT,
    Key,
    Shape,
    either,
    entries_of,
    list_of,
    one_or_list,
    read_all,
    refuse,
)
from gtfsrules.language.templates import TEMPLATE


class All(NamedTuple):
    parts: tuple[Matcher, ...]

    def select(self, batch: Batch) -> Batch:
        for part in self.parts:
            if not batch.rows:
                break
            batch = part.select(batch)
        return batch

    def explain(self, batch: Batch) -> str:
        failing = [part for part in self.parts if not part.select(batch).rows]
        return " and ".join(part.explain(batch) for part in failing[:1] or self.parts) or "every row matches"


class AnyOf(NamedTuple):
    parts: tuple[Matcher, ...]

    def select(self, batch: Batch) -> Batch:
        rest = batch
        for part in self.parts:
            rest = rest.without(part.select(rest))
        return batch.without(rest)

    def explain(self, batch: Batch) -> str:
        holding = [part for part in self.parts if part.select(batch).rows]
        return " and ".join(part.explain(batch) for part in holding[:1] or self.parts)


class Not(NamedTuple):
    inner: Matcher

    def select(self, batch: Batch) -> Batch:
        return batch.without(self.inner.select(batch))

    def explain(self, batch: Batch) -> str:
        return f"under not, {self.inner.explain(batch)}"


class Has(NamedTuple):
    table: str
    inner: Matcher
    mark: Mark

    def select(self, batch: Batch) -> Batch:
        rest = batch
        for column, ids in batch.scope.having.get(self.mark, {}).items():
            rest = rest.without(
                rest.where(map(ids.__contains__, pick(batch.cells.before(column), rest.rows)))
            )
        return batch.without(rest)

    def explain(self, batch: Batch) -> str:
        return f"it has {'a' if self.select(batch).rows else 'no'} matching row in {self.table}"


EVERY_ROW = All(())


def walk(matcher: Matcher) -> Iterator[Matcher]:
    """The matcher and its parts, short of what is inside a `has`."""
    yield matcher
    if isinstance(matcher, All | AnyOf):
        for part in matcher.parts:
            yield from walk(part)
    elif isinstance(matcher, Not):
        yield from walk(matcher.inner)


def required_parts(matcher: Matcher) -> list[Matcher]:
    """Conditions that hold for every row that matches."""
    if isinstance(matcher, All):
        return [condition for part in matcher.parts for condition in required_parts(part)]
    return [matcher]


def _all_of(parts: list[Matcher]) -> Matcher:
    return parts[0] if len(parts) == 1 else All(tuple(parts))


def _read_matcher(node: Node, context: Context) -> Matcher:
    return _all_of(read_all(entries_of(node).values(), lambda entry: _read_entry(*entry, context)))


def _read_entry(key: Node, value: Node, context: Context) -> Matcher:
    if combinator := _COMBINATORS.get(str(key.value)):
        matcher: Matcher = combinator.shape.read(value, context)
        return matcher
    tests_existence = isinstance(value.value, dict) and "exists" in value.value
    subject = TEXT.then(
        lambda path, node, _: context.use(path, node.mark, "exists" if tests_existence else "read")
    )
    context.subject, context.ignore_case = subject.read(key, context), False
    return _CONDITION.read(value, context)


def _read_has(node: Node, context: Context) -> Matcher:
    def read_entry(entry: tuple[Node, Node]) -> Matcher:
        key, value = entry
        outer = context.table, context.in_has
        table = spec.table_name(str(key.value))
        if not context.relations.defined_in(context.table):
            raise refuse(
                key, context, f"No table refers to the rows of {context.table}, so they have nothing."
            )
        if table not in spec.TABLES and isinstance(value.value, str):
            problem = f"has takes a table and a matcher: {{stop_times.txt: {{{key.value}: ...}}}}."
            raise refuse(key, context, problem + did_you_mean(table, spec.TABLES))
        context.named_tables.append((table, key.mark, False))
        context.table, context.in_has = table, True
        try:
            return Has(table, MATCHER.read(value, context), key.mark)
        finally:
            context.table, context.in_has = outer

    if not entries_of(node):
        raise ValueError("has needs a table, as in has: {stop_times.txt: {}}.")
    return _all_of(read_all(entries_of(node).values(), read_entry))


MATCHER: Shape[Matcher] = Shape(_read_matcher, {"$ref": "#/$defs/matcher"})

_EQUAL_TO = one_or_list(TEMPLATE).then(equal_to)
_CONDITION: Shape[Matcher] = either(text=_EQUAL_TO, sequence=_EQUAL_TO, mapping=OPERATOR_MAPPING.map(_all_of))

COMBINATORS = (
    Key("all", list_of(MATCHER).map(All), "Every matcher in the list holds."),
    Key("any", list_of(MATCHER).map(AnyOf), "At least one matcher in the list holds."),
    Key("not", MATCHER.map(Not), "The matcher does not hold."),
    Key(
        "has",
        Shape(_read_has, {"type": "object", "additionalProperties": MATCHER.schema}),
        "`{table: matcher}`: in the input feed, a row of that table that refers to this row, directly or "
        "through other tables, matches. `{}` matches any row.",
    ),
)
_COMBINATORS = {key.name: key for key in COMBINATORS}

MATCHER_SCHEMA = {
    "type": "object",
    "description": (
        "Conditions that must all hold: `field: value`, `field: [values]` or `field: {operator: operand}`."
    ),
    "properties": {key.name: key.schema for key in COMBINATORS},
    "additionalProperties": {"anyOf": [_EQUAL_TO.schema, OPERATOR_MAPPING.schema]},
}
