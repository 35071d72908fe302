"""How many rows each cause deleted, changed and added."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import compress

from gtfsrules.engine.cause import Cause
from gtfsrules.engine.columns import ColumnPlan, touched_columns
from gtfsrules.engine.draft import Draft
from gtfsrules.engine.questions import add_counts
from gtfsrules.language.batch import Rows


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
