"""What can be asked of each block. A table keeps the answers, and renews them when a block changes."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from gtfsrules.engine.cause import Cause
from gtfsrules.engine.draft import Draft
from gtfsrules.gtfs.references import Only
from gtfsrules.language.batch import pick

T_co = TypeVar("T_co", covariant=True)


class Question(Protocol[T_co]):
    def __call__(self, draft: Draft) -> T_co: ...


@dataclass(frozen=True)
class Census:
    """How many live rows have each value."""

    column: str
    only: Only | None = None

    def __call__(self, draft: Draft) -> dict[str, int]:
        return dict(Counter(draft.live_values(self.column, self.only)))


@dataclass
class Movement:
    lost: dict[Cause, Counter[str]] = field(default_factory=dict)  # deleted rows, by their input value
    # And by their last, if `followed` or it may differ.
    lost_now: dict[Cause, set[str]] = field(default_factory=dict)
    moved: dict[Cause, Counter[tuple[str, str]]] = field(
        default_factory=dict
    )  # live rows: input value, value now
    added: Counter[str] = field(default_factory=Counter)
    merged: dict[str, tuple[str, Cause]] = field(default_factory=dict)

    def absorb(self, other: "Movement") -> None:
        for cause, values in other.lost.items():
            add_counts(self.lost.setdefault(cause, Counter()), values)
        for cause, last_values in other.lost_now.items():
            self.lost_now.setdefault(cause, set()).update(last_values)
        for cause, pairs in other.moved.items():
            add_counts(self.moved.setdefault(cause, Counter()), pairs)
        self.added.update(other.added)
        self.merged |= other.merged

    def last_causes(self) -> dict[str, Cause]:
        """By input value, what deleted the last of its deleted rows."""
        found: dict[str, Cause] = {}
        for cause in sorted(self.lost):
            found |= dict.fromkeys(self.lost[cause], cause)
        return found

    def last_values(self) -> dict[str, Cause]:
        """By the value that it had in the end, what deleted the last row."""
        found: dict[str, Cause] = {}
        for cause in sorted(self.lost_now):
            found |= dict.fromkeys(self.lost_now[cause], cause)
        return found

    def departures(self) -> dict[str, Cause]:
        """By input value, the last cause that took a row from it, by deleting or by moving the row."""
        found: dict[str, Cause] = {}
        for cause in sorted({*self.lost, *self.moved}):
            found |= dict.fromkeys(self.lost.get(cause, ()), cause)
            found |= {old: cause for old, _ in self.moved.get(cause, ())}
        return found


K = TypeVar("K")


def add_counts(total: dict[K, int], more: dict[K, int]) -> None:
    """Counter.update, in C for the keys that are new."""
    shared = {key: total[key] + more[key] for key in total.keys() & more.keys()}
    dict.update(total, more)
    dict.update(total, shared)


@dataclass(frozen=True)
class Moves:
    """What became of a column's values. Renames that only follow their target count if `followed`."""

    column: str
    followed: bool = False

    def __call__(self, draft: Draft) -> Movement:
        changes, found = draft.changes, Movement()
        if not (changes.deleted or changes.added or self.column in changes.edits):
            return found
        before, now = draft.before(self.column), draft.now(self.column)
        for cause, rows in changes.deleted.items():
            if not changes.added:
                found.lost[cause] = Counter(pick(before, rows))
            if self.followed or now is not before:
                found.lost_now[cause] = set(pick(now, rows))
            if cause.how == "merge":
                found.merged |= {before[row]: (changes.merged[row], cause) for row in rows}
        if changes.added:
            found.added.update(draft.live_values(self.column))
            return found
        for cause, written in draft.last_writes(self.column):
            if self.followed or cause.how != "rename":
                pairs = Counter(zip(pick(before, written), pick(now, written)))
                if len(changes.written[self.column]) > 1:
                    pairs = Counter({(old, new): count for (old, new), count in pairs.items() if old != new})
                add_counts(found.moved.setdefault(cause, Counter()), pairs)
        return found
