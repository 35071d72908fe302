"""Every change, in the columns of GTFS Diff v1, streamed a block at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from gtfsrules.engine.cause import Cause
from gtfsrules.engine.columns import ColumnPlan
from gtfsrules.engine.draft import Draft
from gtfsrules.engine.run import Run
from gtfsrules.engine.tally import shown_writes
from gtfsrules.feed.layout import Shape
from gtfsrules.gtfs import spec
from gtfsrules.report.changes import Change, change
from gtfsrules.report.model import FileChange


@dataclass
class _RowChanges:
    table: str
    plan: ColumnPlan
    shape: Shape
    key: tuple[str, ...]
    names: Sequence[str]  # of the actors

    def __call__(self, draft: Draft) -> list[Change]:
        changes = draft.changes
        if changes.added:
            columns = {name: draft.now(name) for name, _ in self.shape}
            rows = ({name: column[row] for name, column in columns.items()} for row in draft.live)
            return [
                change(self.table, "add", "row", self._identify(row), None, row, self._note([changes.added]))
                for row in rows
            ]
        lines: dict[int, Change] = {}
        before = {name: draft.before(name) for name in draft.block.columns}
        for cause, deleted in changes.deleted.items():
            for row in deleted:
                values = {name: column[row] for name, column in before.items()}
                lines[row] = change(
                    self.table, "delete", "row", self._identify(values), values, None, self._note([cause])
                )
        sources = dict(self.shape)
        updates: dict[int, tuple[dict[str, str], dict[str, str], list[Cause]]] = {}
        for cause, columns_written in shown_writes(draft, self.plan).items():
            for name, written in columns_written.items():
                for row in written:
                    old, new, causes = updates.setdefault(row, ({}, {}, []))
                    causes.append(cause)
                    texts = (
                        {name: draft.before(sources[name])[row]} if name else draft.block.padded_cells(row)
                    )
                    for column in filter(sources.__contains__, texts):
                        old[column], new[column] = texts[column], draft.now(column)[row]
        for row, (old, new, causes) in updates.items():
            identifier = self._identify({name: column[row] for name, column in before.items()})
            lines[row] = change(self.table, "update", "row", identifier, old, new, self._note(causes))
        return [lines[row] for row in sorted(lines)]

    def _identify(self, values: dict[str, str]) -> dict[str, str]:
        """By its key; or, where it has none, by all its values."""
        key = {name: values[name] for name in self.key if name in values}
        return key if any(key.values()) else values

    def _note(self, causes: list[Cause]) -> str:
        if len(causes) == 1:
            return self.names[causes[0].actor]
        return ", ".join(dict.fromkeys(self.names[cause.actor] for cause in sorted(causes)))


def changes(run: Run, files: Mapping[str, FileChange]) -> Iterator[Change]:
    return chain.from_iterable(_of_file(run, name, file) for name, file in files.items())


def _of_file(run: Run, name: str, file: FileChange) -> Iterator[Change]:
    names = [actor.name for actor in run.actors]

    def note(actors: list[int]) -> str:
        return ", ".join(dict.fromkeys(names[actor] for actor in sorted(actors)))

    def column_line(action: str, column: str, old: object = None, new: object = None) -> Change:
        actors = [cause.actor for cause in run[name].changes.writers.get(column, ())]
        movers = [actor for actor, rule_set in run.column_actors if rule_set.table == name]
        return change(name, action, "column", {"column": column}, old, new, note(actors or movers))

    if name in run.order:
        table = run[name]
        if file.status == "added":
            yield change(
                name,
                "add",
                "file",
                {"filename": name},
                None,
                None,
                note([cause.actor for cause in table.changes.added]),
            )
        for old, new in file.columns_renamed.items():
            yield column_line("update", old, {"column": old}, {"column": new})
        for column in file.columns_dropped:
            yield column_line("delete", column)
        for column in table.columns if file.status == "added" else file.columns_added:
            yield column_line("add", column)
        query = _RowChanges(name, table.plan, table.shape, spec.primary_key(name, table.columns), names)
        yield from chain.from_iterable(table.scan(query, table.changed_blocks))
    if file.status == "dropped":
        actors = (
            [run.dropped_files[name]]
            if name in run.dropped_files
            else [cause.actor for cause in run[name].changes.deleted]
        )
        yield change(name, "delete", "file", {"filename": name}, None, None, note(actors))
