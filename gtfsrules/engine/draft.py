"""A block with what this run has done to it: new values, deleted rows, and the cause of each."""

from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import compress, islice, repeat
from operator import ne
from typing import NamedTuple, Protocol

from gtfsrules.engine.cause import Cause
from gtfsrules.engine.findings import NOTES_KEPT, At, Findings, Note
from gtfsrules.feed.grid import scatter
from gtfsrules.gtfs.references import Only
from gtfsrules.language.batch import Rows, minus, pick

SAMPLES = 10


class Input(Protocol):
    """The rows under a draft: a Block, or records that are not CSV."""

    @property
    def size(self) -> int: ...

    @property
    def columns(self) -> tuple[str, ...]: ...

    def column(self, name: str) -> list[str]: ...

    def rows_with(self, name: str, rows: Rows) -> Rows: ...

    def is_filled(self, name: str) -> bool: ...

    def blank_rows(self) -> list[int]: ...

    def line_of(self, row: int) -> int: ...

    def padded_rows(self, rows: Rows) -> Rows: ...

    def padded_cells(self, row: int) -> dict[str, str]: ...


class Doom(NamedTuple):
    cause: Cause
    clears: bool


@dataclass
class Changes:
    edits: dict[str, list[str]] = field(default_factory=dict)  # whole columns, as they are now
    written: dict[str, list[tuple[Cause, Rows]]] = field(default_factory=dict)
    # For samples: by column and cause, the old and new values of the first rows.
    first_writes: dict[tuple[str, Cause], dict[int, tuple[str, str]]] = field(default_factory=dict)
    deleted: dict[Cause, list[int]] = field(default_factory=dict)
    kept: bytearray | None = None  # a flag for each row, once any is deleted
    merged: dict[int, str] = field(default_factory=dict)
    trimmed: dict[int, Cause] = field(default_factory=dict)
    # By column: rows whose target is gone, and that a rule may yet point elsewhere.
    doomed: dict[str, dict[int, Doom]] = field(default_factory=dict)
    # By column: cells that were given a value outright, even if it is the one that they had.
    pinned: dict[str, dict[int, Cause]] = field(default_factory=dict)
    added: Cause | None = None  # set for a block of new rows


class Draft:
    def __init__(self, block: Input, index: int = 0, changes: Changes | None = None) -> None:
        self.block, self.index, self.size = block, index, block.size
        self.changes = changes or Changes()
        self.findings = Findings()
        self.traced: Rows = ()
        self.notes_kept = NOTES_KEPT
        self.dirty = False
        self._present: Rows | None = None
        self._live: Rows | None = None

    def before(self, name: str) -> list[str]:
        return self.block.column(name)

    def now(self, name: str) -> list[str]:
        return self.changes.edits.get(name) or self.block.column(name)

    def rows_with(self, name: str, rows: Rows) -> Rows:
        return self.block.rows_with(name, rows)

    @property
    def present(self) -> Rows:
        """All rows but blank lines, deleted or not."""
        if self._present is None:
            self._present = minus(range(self.size), () if self.changes.added else self.block.blank_rows())
        return self._present

    @property
    def live(self) -> Rows:
        if self._live is None:
            self._live = self.alive(self.present)
        return self._live

    def alive(self, rows: Rows) -> Rows:
        kept = self.changes.kept
        if kept is None:
            return rows
        return list(compress(rows, kept if len(rows) == self.size else map(kept.__getitem__, rows)))

    def live_values(self, name: str, only: Only | None = None) -> list[str]:
        column = self.now(name)
        if self.changes.kept and not only and len(self.present) == self.size:
            return list(compress(column, self.changes.kept))
        return pick(column, self.narrowed(self.live, only))

    def is_filled(self, name: str) -> bool:
        """Whether every line, deleted or not, has a value in the column."""
        return all(self.changes.edits[name]) if name in self.changes.edits else self.block.is_filled(name)

    def narrowed(self, rows: Rows, only: Only | None) -> Rows:
        if not only:
            return rows
        test = only.value.__eq__ if only.equal else only.value.__ne__
        return list(compress(rows, map(test, pick(self.now(only.column), rows))))

    def at(self, row: int) -> At:
        return At(self.index, row, self.block.line_of(row))

    def write(self, name: str, rows: Rows, values: list[str], cause: Cause) -> Rows:
        """Returns the rows whose value changed."""
        column = self.now(name)
        differs = self._differs(pick(column, rows), values)
        if not all(differs):
            rows, values = list(compress(rows, differs)), list(compress(values, differs))
        if rows:
            if cause.direct:
                pairs = zip(map(column.__getitem__, rows[:SAMPLES]), values)
                self.changes.first_writes[name, cause] = dict(zip(rows, pairs))
            if len(rows) == self.size:
                self.changes.edits[name], rows = values.copy(), range(self.size)
            else:
                if name not in self.changes.edits:
                    column = self.changes.edits[name] = column.copy()
                scatter(column, rows, values)
            self.changes.written.setdefault(name, []).append((cause, rows))
            self.dirty = True
        return rows

    def _differs(self, old: list[str], new: list[str]) -> list[bool]:
        return list(map(ne, old, new))

    def pin(self, name: str, rows: Rows, cause: Cause) -> None:
        self.changes.pinned.setdefault(name, {}).update(zip(rows, repeat(cause)))
        self.dirty = True

    def delete(self, rows: Rows, cause: Cause) -> Rows:
        """Returns the rows that were still there."""
        rows = self.alive(rows)
        if rows:
            kept = self.changes.kept = self.changes.kept or bytearray(b"\1") * self.size
            deque(map(kept.__setitem__, rows, repeat(0)), 0)
            group = self.changes.deleted.setdefault(cause, [])
            group += rows
            if len(group) > len(rows):
                group.sort()
            self._live, self.dirty = None, True
        return rows

    def trim(self, rows: Rows, cause: Cause) -> Rows:
        padded = self.block.padded_rows(minus(rows, self.changes.trimmed.keys()))
        self.changes.trimmed.update(zip(padded, repeat(cause)))
        self.dirty |= bool(padded)
        return padded

    def note(self, code: str, actor: int, rows: Rows, texts: Iterable[str]) -> None:
        if rows:
            self.findings.note_counts[code, actor] += len(rows)
            kept = islice(zip(rows, texts), self.notes_kept)
            self.findings.notes += [Note(code, actor, self.at(row), text) for row, text in kept]

    def differing(self, name: str, source: str) -> Rows:
        """The live rows where a column is not what the input's column `source` holds."""
        groups = self.changes.written.get(name, [])
        if name == source and len(groups) < 2:
            return self.alive(groups[0][1]) if groups else ()
        return self.alive(list(compress(range(self.size), map(ne, self.now(name), self.before(source)))))

    def writes(self, name: str, source: str | None = None) -> list[tuple[Cause, Rows]]:
        """Who wrote to a column, with the live rows where that still shows."""
        groups = self.changes.written.get(name, [])
        if len(groups) < 2 and source in (None, name):
            shown = [(cause, self.alive(rows)) for cause, rows in groups]
        else:
            differing = set(self.differing(name, name if source is None else source))
            shown = [(cause, list(filter(differing.__contains__, rows))) for cause, rows in groups]
        return [(cause, rows) for cause, rows in shown if rows]

    def last_writes(self, name: str) -> list[tuple[Cause, Rows]]:
        """Each written live row under the last to write it, even if that brought the input's value back."""
        groups = self.changes.written.get(name, [])
        found, later = [], set[int]()
        for position, (cause, rows) in reversed(list(enumerate(groups))):
            if last := self.alive(minus(rows, later)):
                found.append((cause, last))
            if position:
                later.update(rows)
        return found[::-1]

    def authored(self, name: str) -> set[int]:
        """The rows whose cell no longer stands for what the input named."""
        groups = (rows for cause, rows in self.changes.written.get(name, ()) if cause.how != "columns")
        return set(self.changes.pinned.get(name, ())).union(*groups)

    def dooms(self) -> dict[int, Cause]:
        """The rows that go unless a rule saves them, each with the first cause."""
        found: dict[int, Cause] = {}
        for dooms in self.changes.doomed.values():
            found |= {
                row: min(doom.cause, found.get(row, doom.cause))
                for row, doom in dooms.items()
                if not doom.clears
            }
        return found

    def fates(self) -> Mapping[int, Cause]:
        """By deleted row, its cause."""
        found: dict[int, Cause] = {}
        for cause, rows in self.changes.deleted.items():
            found.update(zip(rows, repeat(cause)))
        return found
