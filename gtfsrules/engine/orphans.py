"""Rows whose target is gone. Only a rule that writes the referring column sees what they named.

To every other rule, such a row is deleted already, or its cell is blank.
"""

from collections.abc import Collection
from dataclasses import dataclass

from gtfsrules.engine.cause import Cause
from gtfsrules.engine.draft import Draft
from gtfsrules.language.batch import Batch, Rows, minus
from gtfsrules.language.model import Rule


def has_cleared_cells(draft: Draft) -> bool:
    return any(doom.clears for dooms in draft.changes.doomed.values() for doom in dooms.values())


def visible_to(draft: Draft, rule: Rule, rows: Rows) -> Rows:
    doomed = draft.changes.doomed
    if not doomed:
        return rows
    hidden = {row for dooms in doomed.values() for row, doom in dooms.items() if not doom.clears}
    return minus(rows, hidden.difference(*(doomed.get(name, ()) for name in rule.writes)))


@dataclass
class _Uncleared:
    draft: Draft
    columns: dict[str, list[str]]

    def now(self, name: str) -> list[str]:
        return self.columns.get(name) or self.draft.now(name)

    def before(self, name: str) -> list[str]:
        return self.draft.before(name)

    def rows_with(self, name: str, rows: Rows) -> Rows:
        return self.draft.rows_with(name, rows)


def as_they_were(draft: Draft, rule: Rule, reached: Batch) -> list[Batch]:
    """The rows with a cleared cell that the rule reads and writes, with that cell's old value; if any."""
    columns: dict[str, list[str]] = {}
    rows: set[int] = set()
    for name, dooms in draft.changes.doomed.items():
        cleared = [row for row, doom in dooms.items() if doom.clears]
        if cleared and {"read", "write"} <= {use.role for use in rule.uses if use.path == name}:
            columns[name] = draft.now(name).copy()
            for row in cleared:
                columns[name][row] = draft.before(name)[row]
            rows.update(cleared)
    if not rows:
        return []
    return [Batch(_Uncleared(draft, columns), reached.scope, sorted(rows.intersection(reached.rows)))]


def rescue(
    draft: Draft, name: str, rows: Rows, values: list[str], reborn: Collection[str]
) -> tuple[list[str], bool]:
    """A row is saved by another id, or by its old one if another row has been given that.

    Returns the values to write, and whether any row was saved.
    """
    dooms, before = draft.changes.doomed[name], draft.before(name)
    count, values = len(dooms), values.copy()
    for position, row in enumerate(rows):
        if doom := dooms.get(row):
            if values[position] == before[row] and before[row] not in reborn:
                values[position] = draft.now(name)[row]
            elif values[position] or not doom.clears:
                del dooms[row]
    draft.dirty |= len(dooms) < count
    return values, len(dooms) < count


def delete(draft: Draft, among: Collection[int]) -> None:
    groups: dict[Cause, list[int]] = {}
    for row, cause in sorted(draft.dooms().items()):
        groups.setdefault(cause, []).append(row)
    for cause, rows in groups.items():
        draft.delete(sorted(set(rows).intersection(among)), cause)


def release(draft: Draft) -> None:
    """A step. The rules have had their turn: what they did not point elsewhere goes now."""
    delete(draft, draft.live)
    draft.dirty |= bool(draft.changes.doomed)
    draft.changes.doomed = {}
