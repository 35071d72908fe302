"""`prefix_ids`. A prefix is a function of the id, so no process holds a map of all ids."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from gtfsrules.engine.cause import Cause
from gtfsrules.engine.draft import Draft
from gtfsrules.engine.links import today_text
from gtfsrules.engine.questions import Census
from gtfsrules.engine.run import Run
from gtfsrules.engine.samples import Samples
from gtfsrules.gtfs import spec
from gtfsrules.gtfs.references import KINDS, Only, Reference
from gtfsrules.language.batch import pick
from gtfsrules.language.expressions import TODAY


class _Column(NamedTuple):
    name: str
    only: Only | None
    spared: set[str]


@dataclass
class _Prefix:
    prefix: str
    columns: list[_Column]
    cause: Cause

    def __call__(self, draft: Draft) -> None:
        for name, only, spared in self.columns:
            column = draft.now(name)
            rows = draft.narrowed(draft.live, only)
            ids = pick(column, rows)
            prefixed = {id: self.prefix + id for id in set(ids) - spared if id}
            draft.write(name, rows, list(map(prefixed.get, ids, ids)), self.cause)


def _kinds(run: Run) -> set[str]:
    asked = run.settings.prefix_kinds
    if "all" not in asked:
        return asked
    # A declared target in a spec table, such as stop_code, is no id of this feed's making.
    return {
        kind
        for kind, columns in run.relations.kinds.items()
        if kind in KINDS or columns[0].table not in spec.TABLES
    }


def _references(run: Run, table: str) -> Iterable[tuple[tuple[str, Only | None], list[Reference]]]:
    own, kinds = run.relations.defined_in(table), _kinds(run)
    references = [
        ref
        for ref in run.references(table)
        if own.get(ref.kind) != ref.column and run.has_column(table, ref.column)
    ]
    for key, group in groupby(references, lambda reference: (reference.column, reference.only)):
        if (same := list(group)) and any(reference.kind in kinds for reference in same):
            yield key, same


def censuses(run: Run, table: str) -> list[Census]:
    """What prefixing will ask of a table."""
    if not run.settings.prefix:
        return []
    defined = [
        column
        for kind, column in run.relations.defined_in(table).items()
        if kind in _kinds(run) and run.referrers(kind)
    ]
    return [*(Census(column, only) for (column, only), _ in _references(run, table)), *map(Census, defined)]


def add_prefixes(run: Run) -> None:
    if not run.settings.prefix:
        return
    prefix, kinds = run.settings.prefix.evaluate({TODAY: today_text(run)}), _kinds(run)
    actor = run.enlist("prefix_ids", "", run.settings.marks["prefix_ids"])
    ids: dict[str, set[str]] = {}
    plans: dict[str, dict[tuple[str, Only | None], set[str]]] = {}
    for name in filter(run.__contains__, run.order):
        defined = run.relations.defined_in(name).items()
        plan = plans[name] = {
            (column, None): set() for kind, column in defined if kind in kinds and column in run[name].columns
        }
        for (column, only), references in _references(run, name):
            for kind in {reference.kind for reference in references} - ids.keys():
                ids[kind] = run.ids(kind)
            spared = plan[column, only] = set()
            for census in run[name].ask(Census(column, only)):
                unclaimed = census.keys() - {""}
                for reference in references:
                    if reference.kind not in kinds:
                        spared |= unclaimed & ids[reference.kind]
                    unclaimed = unclaimed - ids[reference.kind]
                spared |= unclaimed
    ids.clear()
    run.workshop.renders_early = run.workshop.writes
    for name, plan in plans.items():
        if plan:
            table, columns = run[name], [_Column(*key, spared) for key, spared in plan.items()]
            table.watch_only(Samples.of(table.name, table.plan))
            table.run([_Prefix(prefix, columns, Cause.of(actor, name))])
