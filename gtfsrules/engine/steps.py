"""The steps other than rules: references that follow their targets, and whole columns."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import repeat

from gtfsrules.engine.cause import Blame, Cause
from gtfsrules.engine.draft import Doom, Draft
from gtfsrules.gtfs.references import Only
from gtfsrules.language.batch import Rows, minus, pick


@dataclass
class Fates:
    """What became of the ids that one column may hold."""

    column: str
    only: Only | None = None
    clears: bool = False
    gone: Blame = field(default_factory=Blame)
    renamed: Mapping[str, str] = field(default_factory=dict)
    renamers: Blame = field(default_factory=Blame)


@dataclass
class Follow:
    table: str
    fates: Sequence[Fates]
    # The ids are the input's, so a cell that was written since is not theirs.
    input_ids: bool = False
    # Rules write these columns, and get their turn before a row goes.
    rescuable: Collection[str] = ()

    def __call__(self, draft: Draft) -> None:
        doomed: list[tuple[Cause, Rows]] = []
        for fates in self.fates:
            column = draft.now(fates.column)
            rows = draft.narrowed(draft.live, fates.only)
            if self.input_ids:
                rows = minus(rows, draft.writers(fates.column).keys())
            ids = pick(column, rows)
            gone = fates.gone.group(rows, ids)
            if fates.renamed:
                self._rename(draft, fates, rows, ids)
            for parent, hit in gone.items():
                cause = parent.then(self.table, fates.column, "clear" if fates.clears else "cascade")
                if fates.column in self.rescuable:
                    draft.changes.doomed.setdefault(fates.column, {}).update(
                        zip(hit, repeat(Doom(cause, fates.clears)))
                    )
                    draft.dirty = True
                elif fates.clears:
                    draft.write(fates.column, hit, [""] * len(hit), cause)
                else:
                    doomed.append((cause, hit))
        for cause, hit_rows in sorted(doomed):
            draft.delete(hit_rows, cause)

    def _rename(self, draft: Draft, fates: Fates, rows: Rows, ids: list[str]) -> None:
        # Writing an id that was not renamed changes nothing, so one cause needs no sorting out.
        groups: Mapping[Cause, Rows] = (
            {fates.renamers.sole: rows} if fates.renamers.sole else fates.renamers.group(rows, ids)
        )
        column = draft.now(fates.column)
        for parent, hit in groups.items():
            old = ids if hit is rows else pick(column, hit)
            merges = parent.chain[0].how == "merge"
            cause = parent.then(self.table, "", "repoint" if merges else "rename")
            draft.write(fates.column, hit, list(map(fates.renamed.get, old, old)), cause)


def release_doomed(draft: Draft) -> None:
    """The rules have had their turn: what they did not point elsewhere goes now."""
    groups: dict[tuple[Doom, str], list[int]] = {}
    for column, dooms in draft.changes.doomed.items():
        for row, doom in sorted(dooms.items()):
            groups.setdefault((doom, column), []).append(row)
    for (doom, column), rows in sorted(groups.items()):
        if doom.clears:
            draft.write(column, rows, [""] * len(rows), doom.cause)
        else:
            draft.delete(rows, doom.cause)
    draft.dirty |= bool(draft.changes.doomed)
    draft.changes.doomed = {}


@dataclass
class DeleteIds:
    column: str
    causes: Blame

    def __call__(self, draft: Draft) -> None:
        ids = draft.live_values(self.column)
        for cause, rows in self.causes.group(draft.live, ids).items():
            draft.delete(rows, cause)


@dataclass
class DeleteAll:
    cause: Cause

    def __call__(self, draft: Draft) -> None:
        draft.delete(draft.live, self.cause)


@dataclass
class MoveColumns:
    """Renames columns at once, or with no new name drops them: their cells read as blank from here on."""

    new_names: Mapping[str, str]
    cause: Cause

    def __call__(self, draft: Draft) -> None:
        present = {
            old: new
            for old, new in self.new_names.items()
            if old in draft.block.columns or old in draft.changes.edits
        }
        moved = {new: draft.live_values(old).copy() for old, new in present.items() if new}
        blanked = {old: [""] * len(draft.live) for old in present}
        written = draft.changes.written
        history = {new: written[old].copy() for old, new in present.items() if new and old in written}
        for name, values in (blanked | moved).items():
            draft.write(name, draft.live, values, self.cause)
        # What rules did to a column stays theirs under its new name.
        for name, writes in history.items():
            draft.changes.edits.setdefault(name, draft.now(name).copy())
            written.setdefault(name, []).extend(writes)


@dataclass
class ChooseRows:
    """Marks the rows that rules are to account for."""

    rows: Mapping[int, Rows]  # by block

    def __call__(self, draft: Draft) -> None:
        draft.traced = self.rows.get(draft.index, ())
