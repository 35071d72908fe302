"""What steps learn on their way through the blocks."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from gtfsrules.language.nodes import Mark

# For each code and rule. The rest are counted.
NOTES_KEPT = 1_000


class At(NamedTuple):
    """A row's place in its table. The line counts from the block's first."""

    block: int
    row: int
    line: int


class Note(NamedTuple):
    code: str
    actor: int
    at: At
    text: str


class Traced(NamedTuple):
    """What one rule did with one row."""

    at: At
    actor: int
    matched: bool | None  # None: the row did not reach the rule
    why: str
    outcome: str
    changed: dict[str, tuple[str, str]]


@dataclass
class Findings:
    matched: Counter[int] = field(default_factory=Counter)
    effective: set[int] = field(default_factory=set)  # the actors that changed a row
    met: dict[Mark, set[object]] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    note_counts: Counter[tuple[str, int]] = field(default_factory=Counter)
    trace: list[Traced] = field(default_factory=list)

    def absorb(self, other: "Findings") -> None:
        self.matched.update(other.matched)
        self.effective |= other.effective
        for mark, entries in other.met.items():
            self.met.setdefault(mark, set()).update(entries)
        seen = self.note_counts.copy() if other.notes else Counter()
        for note in other.notes:
            seen[note.code, note.actor] += 1
            if seen[note.code, note.actor] <= NOTES_KEPT:
                self.notes.append(note)
        self.note_counts.update(other.note_counts)
        self.trace += other.trace
