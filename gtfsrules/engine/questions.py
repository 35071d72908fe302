"""What can be asked of each block. A table keeps the answers, and renews them when a block changes."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple, Protocol, TypeVar

from gtfsrules.engine.cause import Cause
from gtfsrules.engine.columns import ColumnPlan, touched_columns
from gtfsrules.engine.draft import Draft
from gtfsrules.engine.findings import At
from gtfsrules.gtfs import spec
from gtfsrules.gtfs.references import Only
from gtfsrules.language.batch import Rows, pick

T_co = TypeVar("T_co", covariant=True)
SAMPLES = 10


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
    lost_now: dict[Cause, set[str]] = field(default_factory=dict)  # and by their last, if `followed`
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
            if self.followed:
                found.lost_now[cause] = set(pick(now, rows))
            if cause.how == "merge":
                found.merged |= {before[row]: (changes.merged[row], cause) for row in rows}
        if changes.added:
            found.added.update(draft.live_values(self.column))
            return found
        counted: set[int] = set()
        writes = [write for write in draft.writes(self.column) if self.followed or write[0].how != "rename"]
        for cause, written in reversed(writes):
            if len(writes) > 1:
                written = [row for row in written if row not in counted]
                counted.update(written)
            found.moved.setdefault(cause, Counter()).update(zip(pick(before, written), pick(now, written)))
        return found


@dataclass
class Tally:
    """The counts of a block or table. Each row counts once in `changed_rows`, and once for each cause."""

    input_rows: int = 0
    changed_rows: int = 0
    deleted: Counter[Cause] = field(default_factory=Counter)
    changed: Counter[Cause] = field(default_factory=Counter)
    changed_by_actor: Counter[int] = field(default_factory=Counter)
    added: Counter[Cause] = field(default_factory=Counter)
    withdrawn: int = 0  # added, then deleted
    writers: dict[str, set[Cause]] = field(default_factory=dict)
    filled: dict[str, None] = field(default_factory=dict)  # new columns with a value

    @property
    def rows(self) -> int:
        return self.input_rows - self.deleted.total() + self.added.total()

    def absorb(self, other: "Tally") -> None:
        self.input_rows += other.input_rows
        self.changed_rows += other.changed_rows
        self.withdrawn += other.withdrawn
        add_counts(self.deleted, other.deleted)
        add_counts(self.changed, other.changed)
        add_counts(self.changed_by_actor, other.changed_by_actor)
        add_counts(self.added, other.added)
        for name, causes in other.writers.items():
            self.writers.setdefault(name, set()).update(causes)
        self.filled |= other.filled


def shown_writes(draft: Draft, plan: ColumnPlan) -> dict[Cause, dict[str, Rows]]:
    """By cause and column, the live rows whose output differs. Trimming has no one column."""
    found: dict[Cause, dict[str, Rows]] = {}
    for name, source in touched_columns(draft, plan.shape(draft.changes.edits)):
        for cause, rows in draft.writes(name, source):
            if cause.how != "columns":
                columns = found.setdefault(cause, {})
                columns[name] = sorted({*columns[name], *rows}) if name in columns else rows
    for cause in set(draft.changes.trimmed.values()):
        rows = sorted(compress(draft.changes.trimmed, map(cause.__eq__, draft.changes.trimmed.values())))
        if rows := draft.alive(rows):
            found.setdefault(cause, {})[""] = rows
    return found


def _distinct_rows(groups: list[Rows], size: int) -> int:
    longest = max(map(len, groups), default=0)
    return longest if len(groups) < 2 or longest == size else len(set().union(*groups))


@dataclass(frozen=True)
class Count:
    plan: ColumnPlan

    def __call__(self, draft: Draft) -> Tally:
        changes = draft.changes
        tally = Tally(
            writers={name: {cause for cause, _ in groups} for name, groups in changes.written.items()}
        )
        sources = dict(self.plan.planned)
        tally.filled = {
            name: None for name in changes.edits if not sources.get(name) and any(draft.live_values(name))
        }
        if changes.added:
            tally.added[changes.added], tally.withdrawn = len(draft.live), draft.size - len(draft.live)
            return tally
        tally.input_rows = len(draft.present)
        tally.deleted.update({cause: len(rows) for cause, rows in changes.deleted.items()})
        by_actor: dict[int, list[Rows]] = {}
        for cause, columns in shown_writes(draft, self.plan).items():
            tally.changed[cause] = _distinct_rows(list(columns.values()), draft.size)
            by_actor.setdefault(cause.actor, []).extend(columns.values())
        for actor, groups in by_actor.items():
            tally.changed_by_actor[actor] = _distinct_rows(groups, draft.size)
        tally.changed_rows = _distinct_rows(
            [rows for groups in by_actor.values() for rows in groups], draft.size
        )
        return tally


class Sampled(NamedTuple):
    at: At
    before: dict[str, str] | None
    after: dict[str, str] | None


@dataclass(frozen=True)
class Samples:
    """The first rows that each rule itself deleted, changed or added, in the columns that name a row."""

    plan: ColumnPlan
    naming: tuple[str, ...]

    @classmethod
    def of(cls, table: str, plan: ColumnPlan) -> "Samples":
        columns = tuple(name for name, source in plan.planned if source)
        key = [name for name in spec.primary_key(table, columns) if name in columns] or columns[:1]
        names = [
            name for name in columns if name.endswith(("_name", "headsign")) and not name.startswith("tts_")
        ]
        return cls(plan, tuple(dict.fromkeys([*key, *names[:2]])))

    def __call__(self, draft: Draft) -> dict[Cause, list[Sampled]]:
        changes = draft.changes
        if changes.added:
            rows = draft.live[:SAMPLES]
            return {
                changes.added: [
                    Sampled(draft.at(row), None, self._now(draft, row, changes.edits)) for row in rows
                ]
            }
        found = {
            cause: [Sampled(draft.at(row), self._before(draft, row, ()), None) for row in rows[:SAMPLES]]
            for cause, rows in changes.deleted.items()
            if cause.direct
        }
        for cause, columns in shown_writes(draft, self.plan).items():
            if cause.direct:
                first = {name: rows[:SAMPLES] for name, rows in columns.items()}
                for row in sorted(set().union(*first.values()))[:SAMPLES]:
                    names = [name for name, rows in first.items() if row in rows]
                    padded = draft.block.padded_cells(row) if "" in names else {}
                    names = [*filter(None, names), *padded]
                    before = self._before(draft, row, names)
                    after = before | {name: draft.now(name)[row] for name in names}
                    found.setdefault(cause, []).append(Sampled(draft.at(row), before | padded, after))
        return found

    def _before(self, draft: Draft, row: int, names: Iterable[str]) -> dict[str, str]:
        sources = dict(self.plan.planned)
        return {name: draft.before(sources.get(name, name))[row] for name in (*self.naming, *names)}

    def _now(self, draft: Draft, row: int, names: Iterable[str]) -> dict[str, str]:
        return {name: value for name in (*self.naming, *names) if (value := draft.now(name)[row])}
