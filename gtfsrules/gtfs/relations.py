"""The spec's references joined with declared ones: links, kinds and the order of tables."""

from collections.abc import Iterable, Mapping
from graphlib import TopologicalSorter
from typing import NamedTuple

from gtfsrules.gtfs import spec
from gtfsrules.gtfs.references import (
    KIND_OF_DEFINER,
    KINDS,
    LABELS,
    REFERENCES,
    Column,
    Reference,
    kind_named_by,
)


class Declared(NamedTuple):
    """What a rule file says of a column. With no target, the column is no reference."""

    target: Column | None
    clears: bool = False


class Link(NamedTuple):
    column: str
    target: Column


_KNOWN: dict[Column, list[Reference]] = {}
for _reference in REFERENCES:
    _KNOWN.setdefault(Column(_reference.table, _reference.column), []).append(_reference)


class Relations:
    def __init__(self, declared: Mapping[Column, Declared]) -> None:
        self.declared = dict(declared)
        self.kinds = dict(KINDS)
        for target, _ in declared.values():
            if target and target not in KIND_OF_DEFINER:
                self.kinds[_kind_of(target)] = (target,)

    def references(self, table: str, columns: Iterable[str]) -> list[Reference]:
        return [reference for column in columns for reference in self._of_column(table, column)]

    def _of_column(self, table: str, column: str) -> list[Reference]:
        if declared := self.declared.get(Column(table, column)):
            target, clears = declared
            return [Reference(table, column, _kind_of(target), clears)] if target else []
        if known := _KNOWN.get(Column(table.lower(), column)):
            return [reference._replace(table=table) for reference in known]
        kind = kind_named_by(column)
        if not kind or column in spec.TABLES.get(table, ()):
            return []
        in_spec = table in spec.TABLES
        return [Reference(table, column, kind, clears=in_spec, has_say_in_order=not in_spec)]

    def defined_in(self, table: str) -> dict[str, str]:
        """The kinds that a table defines, each with its column."""
        return {
            kind: column.name
            for kind, columns in self.kinds.items()
            for column in columns
            if column.table == table
        }

    def merged_kind(self, table: str) -> str | None:
        """The kind whose id a `merge_into` in this table takes."""
        kinds = self.defined_in(table).items()
        return next((kind for kind, column in kinds if (table, column) not in LABELS), None)

    def link(self, table: str, name: str) -> Link | None:
        """Where `name`, a reference column less its `_id`, leads."""
        references = self.references(table, [f"{name}_id", name])
        if not references or table == spec.TRANSLATIONS:
            return None
        column, kind = references[0].column, references[0].kind
        return Link(column, self.kinds[kind][-1 if column == "location_id" else 0])

    def parents(self, table: str, columns: Iterable[str], in_use: bool = False) -> set[str]:
        """The other tables that run before this one; with `in_use`, only those that these columns name."""
        declared = [column.name for column in self.declared if column.table == table]
        return {
            definer.table
            for reference in self.references(
                table, columns if in_use else [*spec.TABLES.get(table, ()), *columns, *declared]
            )
            if reference.has_say_in_order and not (in_use and reference.fallback)
            for definer in self.kinds[reference.kind]
        } - {table}

    def order(self, headers: Mapping[str, Iterable[str]]) -> list[str]:
        """The spec's tables and these, parents first. Raises graphlib.CycleError."""
        tables = list(dict.fromkeys([*spec.TABLES, *sorted({*headers, *self.declared_tables})]))
        graph = {table: self.parents(table, headers.get(table, ())) for table in tables}
        # A translation can quote the text of any table.
        graph[spec.TRANSLATIONS] |= spec.TABLES.keys() - {spec.TRANSLATIONS}
        sorter = TopologicalSorter(graph)
        sorter.prepare()
        order: list[str] = []
        while ready := sorter.get_ready():
            order += sorted(ready, key=tables.index)
            sorter.done(*ready)
        return order

    @property
    def declared_tables(self) -> set[str]:
        targets = {target.table for target, _ in self.declared.values() if target}
        return targets | {column.table for column in self.declared}


def _kind_of(target: Column) -> str:
    return KIND_OF_DEFINER.get(target) or f"{target.table.removesuffix('.txt')}.{target.name}"
