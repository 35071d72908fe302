"""Single rows, for the repairs that are too rare or too tangled to be done by column."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import compress, repeat
from operator import or_
from typing import NamedTuple

from gtfsrules.engine.cause import Cause, latest
from gtfsrules.engine.draft import Draft
from gtfsrules.engine.findings import At
from gtfsrules.language.batch import Rows, pick


@dataclass(slots=True, eq=False)
class Row:
    at: At
    now: Mapping[str, str]
    before: Mapping[str, str]  # in the input; all blank for an added row
    writers: Mapping[str, Cause]
    deleted: Cause | None
    added: Cause | None
    merged_into: str | None

    def __getitem__(self, name: str) -> str:
        return self.now[name]

    def cause(self, *names: str) -> Cause | None:
        """The last to add the row, or to write one of these columns."""
        return latest([self.added, *(self.writers.get(name) for name in names)])

    def written_by_rule(self, name: str) -> bool:
        writer = self.writers.get(name)
        return bool(writer and writer.direct)


class Extract(NamedTuple):
    """Rows by column, as they cross from a worker."""

    block: int
    rows: Rows
    lines: list[int]
    now: dict[str, list[str]]
    before: dict[str, list[str]]  # only the columns with edits
    writers: dict[int, dict[str, Cause]]
    fates: Mapping[int, Cause]
    added: Cause | None
    merged: dict[int, str]

    @classmethod
    def of(cls, draft: Draft, rows: Rows, columns: Collection[str]) -> "Extract":
        chosen = set(rows)
        writers: dict[int, dict[str, Cause]] = {}
        edited = [name for name in columns if name in draft.changes.edits] if rows else []
        for name in edited:
            for cause, written in draft.changes.written[name]:
                for row in chosen.intersection(written):
                    writers.setdefault(row, {})[name] = cause
        fates = {
            row: cause for cause, gone in draft.changes.deleted.items() for row in chosen.intersection(gone)
        }
        return cls(
            draft.index,
            rows,
            list(map(draft.block.line_of, rows)),
            {name: pick(draft.now(name), rows) for name in columns} if rows else {},
            {name: pick(draft.before(name), rows) for name in edited},
            writers,
            draft.dooms() | fates,
            draft.changes.added,
            draft.changes.merged,
        )

    def unpack(self) -> list[Row]:
        def mappings(columns: dict[str, list[str]]) -> list[dict[str, str]]:
            return list(map(dict, map(zip, repeat(columns), zip(*columns.values()))))

        now = mappings(self.now)
        return list(
            map(
                Row,
                map(At, repeat(self.block), self.rows, self.lines),
                now,
                mappings(self.now | self.before) if self.before else now,
                map(self.writers.get, self.rows, repeat({})),
                map(self.fates.get, self.rows),
                repeat(self.added),
                map(self.merged.get, self.rows),
            )
        )


@dataclass
class Select:
    columns: tuple[str, ...]
    # A column, and the values that it has now or had in the input.
    where: tuple[str, Collection[str]] | None = None
    with_deleted: bool = False

    def __call__(self, draft: Draft) -> Extract:
        if not self.where:
            return Extract.of(draft, draft.present if self.with_deleted else draft.live, self.columns)
        name, values = self.where
        now, before = draft.now(name), draft.before(name)
        rows = draft.present if self.with_deleted else draft.live
        mask = map(values.__contains__, pick(now, rows))
        if now is not before:
            mask = map(or_, mask, map(values.__contains__, pick(before, rows)))
        return Extract.of(draft, list(compress(rows, mask)), self.columns)


@dataclass
class Sort:
    """Deals rows into numbered piles by a column's value, now or in the input."""

    columns: tuple[str, ...]
    by: str
    pile_of_now: Mapping[str, int]
    pile_of_before: Mapping[str, int]

    def __call__(self, draft: Draft) -> dict[int, Extract]:
        piles: dict[int, set[int]] = {}
        for pile_of, column in (
            (self.pile_of_now, draft.now(self.by)),
            (self.pile_of_before, draft.before(self.by)),
        ):
            for row in compress(draft.present, map(pile_of.__contains__, pick(column, draft.present))):
                piles.setdefault(pile_of[column[row]], set()).add(row)
        return {pile: Extract.of(draft, sorted(rows), self.columns) for pile, rows in piles.items()}


@dataclass
class Patch:
    """The step that carries out what was decided for single rows."""

    deletes: dict[int, dict[Cause, set[int]]]  # by block
    writes: dict[int, dict[tuple[str, Cause], dict[int, str]]]

    def __call__(self, draft: Draft) -> None:
        for (name, cause), values in self.writes.get(draft.index, {}).items():
            rows = sorted(values)
            draft.write(name, rows, [values[row] for row in rows], cause)
            draft.pin(name, rows, cause)
        for cause, gone in sorted(self.deletes.get(draft.index, {}).items()):
            draft.delete(sorted(gone), cause)
