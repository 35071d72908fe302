"""The steps other than rules: references that follow their targets, and whole columns."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress, repeat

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
                rows = minus(rows, draft.authored(fates.column))
            ids = pick(column, rows)
            gone = fates.gone.group(rows, ids)
            if fates.renamed:
                self._rename(draft, fates, rows, ids)
            for parent, hit in gone.items():
                cause = parent.then(self.table, fates.column, "clear" if fates.clears else "cascade")
                if fates.column in self.rescuable:
                    dooms = draft.changes.doomed.setdefault(fates.column, {})
                    dooms.update(zip(hit, repeat(Doom(cause, fates.clears))))
                    draft.dirty = True
                elif not fates.clears:
                    doomed.append((cause, hit))
                if fates.clears:
                    draft.write(fates.column, hit, [""] * len(hit), cause)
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
        written = draft.changes.written
        moves = [(old, new, self._holding(draft, old)) for old, new in self.new_names.items()]
        values = {old: pick(draft.now(old), rows).copy() for old, _, rows in moves}
        history = {old: written.get(old, []) for old in self.new_names}
        for old, _, rows in moves:
            if old in written:
                written[old] = [(self.cause, some) for _, some in written[old]]
            draft.write(old, rows, [""] * len(rows), self.cause)
        for old, new, rows in moves:
            if new and rows:
                taken = list(compress(rows, pick(draft.now(new), rows)))
                draft.note("action-error", self.cause.actor, taken, repeat(f"it has both {old} and {new}"))
                draft.write(new, rows, values[old], self.cause)
                # What rules did to a column stays theirs under its new name.
                if history[old]:
                    draft.changes.edits.setdefault(new, draft.now(new).copy())
                    written.setdefault(new, []).extend(history[old])

    @staticmethod
    def _holding(draft: Draft, name: str) -> Rows:
        """In a table, all rows or none have a column. JSON records differ."""
        rows = draft.rows_with(name, draft.live)
        if len(rows) < len(draft.live):
            return sorted({*rows, *compress(draft.live, draft.live_values(name))})
        return rows


@dataclass
class ChooseRows:
    """Marks the rows that rules are to account for."""

    rows: Mapping[int, Rows]  # by block

    def __call__(self, draft: Draft) -> None:
        draft.traced = self.rows.get(draft.index, ())
