"""The `lookup` action: a CSV table that is read once, with the rules."""

from collections.abc import Mapping
from itertools import product
from typing import Any, NamedTuple

from gtfsrules.errors import did_you_mean
from gtfsrules.feed.source import read_small_table
from gtfsrules.gtfs import spec
from gtfsrules.gtfs.spec import Field
from gtfsrules.gtfs.values import SPELLING, canonical, equal_keys, is_unreadable
from gtfsrules.language.batch import Scope, Work
from gtfsrules.language.conditions import note_unreadable
from gtfsrules.language.context import Context, Entries
from gtfsrules.language.expressions import Cell, Template, Values
from gtfsrules.language.nodes import Mark, Node
from gtfsrules.language.shapes import FLAG, READ_FIELD, TEXT, Key, either, mapping_of, one_or_list, record
from gtfsrules.language.templates import TEMPLATE
from gtfsrules.language.values import cell_for


class Lookup(NamedTuple):
    key: tuple[tuple[Field, Template], ...]
    columns: tuple[str, ...]
    rows: Mapping[tuple[str, ...], tuple[str | None, ...]]
    only_blank: bool
    mark: Mark

    def apply(self, work: Work) -> None:
        scope = work.scope
        reads = list(dict.fromkeys(name for _, template in self.key for name in template.fields))
        found = work.compute_or_fail(self, reads, lambda values: self._find(values, scope))
        for name, values in zip(self.columns, zip(*found)):
            if self.only_blank:
                work.written[name] = [old or new or "" for old, new in zip(work.values(name), values)]
            else:
                work.write_some(name, values)

    def _find(self, values: Values, scope: Scope) -> tuple[str | None, ...]:
        cells = [(field, template.evaluate(values).strip()) for field, template in self.key]
        for key in product(*(equal_keys(field, cell) for field, cell in cells)):
            if key in self.rows:
                scope.meet(self.mark, [key])
                return self.rows[key]
        for field, cell in cells:
            note_unreadable(scope, field, cell)
        return (None,) * len(self.columns)


def _compared_as(column: str, template: Template, table: str) -> Field:
    first = template.parts[0]
    return (
        first.field if len(template.parts) == 1 and isinstance(first, Cell) else spec.field_of(table, column)
    )


def _lookup(given: dict[str, Any], node: Node, context: Context) -> Lookup:
    key = {name: (_compared_as(name, part, context.table), part) for name, part in given["key"].items()}
    file, encoding = context.read_text_beside(node.mark, given["table"])
    known = spec.TABLES.get(context.table, {}) | {name.lower(): field for name, (field, _) in key.items()}
    header, rows = read_small_table(file, encoding, known)
    for name in key:
        if name.lower() not in header:
            raise ValueError(f"{file.name} has no column {name}.{did_you_mean(name, header)}")
    key_at = [header.index(name.lower()) for name in key]
    value_at = [at for at, name in enumerate(header) if at not in key_at and not name.startswith("(column ")]
    if not value_at:
        raise ValueError(f"{file.name} has only key columns, so there is nothing to set.")
    targets = [context.use(header[at], node.mark, "write") for at in value_at]

    table: dict[tuple[str, ...], tuple[str | None, ...]] = {}
    lines: dict[tuple[str, ...], int] = {}
    spelling: dict[object, str] = {}
    for line, row in rows:
        for at, (field, _) in zip(key_at, key.values()):
            if is_unreadable(field, row[at]):
                raise ValueError(
                    f"{file.name}:{line}: {row[at]} is not {SPELLING[field.sort]}, "
                    f"so no {field.name} would match it."
                )
        found = tuple([canonical(field, row[at]) for at, (field, _) in zip(key_at, key.values())])
        values = tuple([cell_for(field, row[at]) or None for at, field in zip(value_at, targets)])
        spelling[found] = "/".join([row[at] for at in key_at])
        if table.setdefault(found, values) != values:
            raise ValueError(
                f"{file.name}:{line}: the key {spelling[found]} has "
                f"other values on line {lines[found]}. Keep one."
            )
        lines.setdefault(found, line)
    context.entries.append(Entries(node.mark, spelling))
    names = tuple(field.name for field in targets)
    return Lookup(tuple(key.values()), names, table, given.get("only_blank", False), node.mark)


_KEY_FIELDS = one_or_list(READ_FIELD).map(
    lambda fields: {field.name: Template((Cell(field),), (field.name,)) for field in fields}
)

LOOKUP = record(
    Key(
        "table",
        TEXT,
        "A CSV file whose header names fields. It is read as leniently as a feed.",
        required=True,
    ),
    Key(
        "key",
        either(text=_KEY_FIELDS, sequence=_KEY_FIELDS, mapping=mapping_of(TEXT, TEMPLATE)),
        "The columns to match on (links allowed), or `{column: expression}`. The other columns are set; "
        "a miss or a blank cell changes nothing.",
        required=True,
    ),
    Key("only_blank", FLAG, "`true` fills only blank cells."),
).then(_lookup)
