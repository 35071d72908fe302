"""Finds rows that share a key, without holding all keys: a set of them would take gigabytes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from gtfsrules.engine import queries
from gtfsrules.engine.draft import Draft
from gtfsrules.engine.questions import Census
from gtfsrules.engine.rows import Row
from gtfsrules.engine.table import Table
from gtfsrules.gtfs import spec
from gtfsrules.gtfs.values import canonical


@dataclass(frozen=True)
class _Repeats:
    """The first column's values under which a key repeats within the block."""

    table: str
    key: tuple[str, ...]
    by_value: bool

    def __call__(self, draft: Draft) -> set[str]:
        columns = []
        for name in self.key:
            values, field = draft.live_values(name), spec.field_of(self.table, name)
            if self.by_value and field.sort != "text":
                spelling = {value: canonical(field, value) for value in set(values)}
                values = list(map(spelling.__getitem__, values))
            columns.append(values)
        if len(set(zip(*columns))) == len(draft.live):
            return set()
        return {key[0] for key, count in Counter(zip(*columns)).items() if count > 1}


def watch_for_duplicates(table: Table, key: tuple[str, ...], by_value: bool = True) -> None:
    table.watch(_Repeats(table.name, key, by_value), Census(key[0]))


def duplicates(table: Table, key: tuple[str, ...], by_value: bool = True) -> Iterator[list[Row]]:
    """Each set of live rows that share the key, in file order. The key's first column must be text."""
    watch_for_duplicates(table, key, by_value)
    suspects = set().union(*table.ask(_Repeats(table.name, key, by_value))) | queries.spanning(table, key[0])
    fields = [spec.field_of(table.name, name) if by_value else spec.Field(name) for name in key]
    for group in queries.groups(table, key[0], {id: id for id in suspects}, key):
        rows_of: dict[tuple[str, ...], list[Row]] = {}
        for row in group.now:
            rows_of.setdefault(tuple([canonical(field, row[field.name]) for field in fields]), []).append(row)
        yield from (rows for rows in rows_of.values() if len(rows) > 1)
