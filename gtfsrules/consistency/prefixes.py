"""`prefix_ids`. A prefix is a function of the id, so no worker holds a map of all ids.

Every reference gets it in one pass. The few that should have been left alone then lose it again.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import groupby

from gtfsrules.engine import queries
from gtfsrules.engine.cause import Cause
from gtfsrules.engine.draft import Draft
from gtfsrules.engine.questions import Census
from gtfsrules.engine.run import Run
from gtfsrules.engine.samples import Samples
from gtfsrules.gtfs import spec
from gtfsrules.gtfs.references import KINDS
from gtfsrules.language.batch import pick


@dataclass
class _Prefix:
    prefix: str
    cells: Census
    cause: Cause
    undo: Collection[str] = ()  # instead, takes the prefix off these

    def __call__(self, draft: Draft) -> None:
        column = draft.now(self.cells.column)
        rows = draft.narrowed(draft.live, self.cells.only)
        ids = pick(column, rows)
        if self.undo:
            new = {id: id.removeprefix(self.prefix) for id in set(ids) if id in self.undo}
        else:
            new = {id: self.prefix + id for id in set(ids) if id}
        draft.write(self.cells.column, rows, list(map(new.get, ids, ids)), self.cause)


def add_prefixes(run: Run) -> None:
    if not run.settings.prefix:
        return
    mark = run.settings.marks["prefix_ids"]
    prefix, kinds = run.compute(run.settings.prefix, mark), _kinds(run)
    actor = run.enlist("prefix_ids", "", mark)
    run.workshop.renders_early = run.workshop.writes
    references = {name: dict(_references(run, name, kinds)) for name in run.order if name in run}
    for name, referring in references.items():
        table, defined = run[name], run.relations.defined_in(name).items()
        own = [Census(column) for kind, column in defined if kind in kinds and column in table.columns]
        if columns := dict.fromkeys([*own, *referring]):
            table.watch_only(Samples.of(name, table.plan), *columns)
            table.run([_Prefix(prefix, cells, Cause.of(actor, name)) for cells in columns])
    ids: dict[str, set[str]] = {}
    for name, referring in references.items():
        for cells, named_kinds in referring.items():
            ids |= {kind: run.ids(kind) for kind in named_kinds if kind not in ids}
            targets = [(ids[kind], kind in kinds) for kind in named_kinds]
            wrong = {
                id for census in run[name].ask(cells) for id in _misprefixed(set(census), targets, prefix)
            }
            if wrong:
                blocks = None if cells.only else queries.blocks_holding(run[name], cells.column, wrong)
                run[name].run([_Prefix(prefix, cells, Cause.of(actor, name), undo=wrong)], blocks)


def _kinds(run: Run) -> set[str]:
    if "all" not in run.settings.prefix_kinds:
        return run.settings.prefix_kinds
    # A declared target in a spec table, such as stop_code, is no id of this feed's making.
    known = run.relations.kinds
    return {kind for kind, columns in known.items() if kind in KINDS or columns[0].table not in spec.TABLES}


def _references(run: Run, table: str, kinds: set[str]) -> Iterator[tuple[Census, list[str]]]:
    """The cells that may name one of these kinds, with all the kinds that they may name, in order."""
    own = run.relations.defined_in(table)
    present = [ref for ref in run.references(table) if ref.column in run[table].columns]
    for cells, same in groupby(present, lambda reference: Census(reference.column, reference.only)):
        named = [reference.kind for reference in same if own.get(reference.kind) != reference.column]
        if kinds.intersection(named):
            yield cells, named


def _misprefixed(values: set[str], targets: list[tuple[set[str], bool]], prefix: str) -> set[str]:
    """Those that name nothing, or an id that got no prefix."""
    wrong: set[str] = set()
    for ids, got_prefix in targets:
        if got_prefix:
            values = values - ids
        else:
            wrong |= {value for value in values if value.removeprefix(prefix) in ids}
    return (wrong | values) - {""}
