"""What a rule did with the rows that `explain` or `rows --trace` follows."""

from collections.abc import Iterator

from gtfsrules.engine.draft import Draft
from gtfsrules.engine.findings import Traced
from gtfsrules.language.batch import Batch
from gtfsrules.language.model import Rule


class Trace:
    """One rule's effect on the traced rows: made before its actions run, and read after."""

    def __init__(self, draft: Draft, actor: int, rule: Rule, reached: Batch, matched: list[Batch]) -> None:
        self._draft, self._actor, self._rule = draft, actor, rule
        self._matched = {row: batch.cells for batch in matched for row in batch.rows}
        self._first_note = len(draft.findings.notes)
        self._alive = set(draft.alive(draft.traced))
        rows = sorted(set(reached.rows).intersection(draft.traced))
        self._why = {
            row: rule.when.explain(Batch(self._matched.get(row, draft), reached.scope, [row])) for row in rows
        }
        self._old = {name: column.copy() for name, column in draft.changes.edits.items()}

    def steps(self) -> Iterator[Traced]:
        draft = self._draft
        alive = set(draft.alive(draft.traced))
        notes = {note.at.row: note for note in draft.findings.notes[self._first_note :]}
        for row in draft.traced:
            if row not in self._why:
                why = (
                    "an earlier rule fired, or its parent is gone" if row in self._alive else "it is deleted"
                )
                yield Traced(draft.at(row), self._actor, None, why, "not reached", {})
                continue
            pairs = {
                name: ((self._old.get(name) or draft.before(name))[row], column[row])
                for name, column in draft.changes.edits.items()
            }
            if (trimmer := draft.changes.trimmed.get(row)) and trimmer.actor == self._actor:
                pairs |= {
                    name: (text, draft.now(name)[row]) for name, text in draft.block.padded_cells(row).items()
                }
            changed = {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}
            outcome = "deleted" if row not in alive else "changed" if changed else "unchanged"
            if note := notes.get(row):
                outcome += f" ({note.code}: {note.text})"
            yield Traced(draft.at(row), self._actor, row in self._matched, self._why[row], outcome, changed)
