"""Carries what became of ids to the columns that refer to them."""

from collections.abc import Iterable, Mapping
from itertools import groupby

from gtfsrules.engine import ledger, queries
from gtfsrules.engine.cause import Blame, Cause
from gtfsrules.engine.run import Event, Run
from gtfsrules.engine.steps import DeleteIds, Fates, Follow
from gtfsrules.engine.table import Table
from gtfsrules.gtfs import spec
from gtfsrules.gtfs.references import BLANK_IS_SOLE_AGENCY, DELETED_BY_MERGE, Reference


def fates_of(
    run: Run, references: Iterable[Reference], events: Mapping[str, Event], input_ids: bool
) -> list[Fates]:
    """One Fates for each column, with all the kinds that it may hold. Only those with work to do."""
    found = []
    for (column, only, clears), same in groupby(references, lambda ref: (ref.column, ref.only, ref.clears)):
        gone: dict[str, Cause] = {}
        renamed: dict[str, str] = {}
        renamers: dict[str, Cause] = {}
        for reference in same:
            event = events.get(reference.kind)
            if not event or not (event.gone or event.renamed or event.sole_agency_gone):
                continue
            if reference.fallback:
                event = _without(event, _stop_ids(run, input_ids) | gone.keys() | renamed.keys())
            if event.merged and (reference.table, column) in DELETED_BY_MERGE:
                event = _merges_as_deletes(event)
            gone = gone | event.gone if gone else event.gone
            renamed, renamers = (
                (renamed | event.renamed, renamers | event.renamers)
                if renamed
                else (event.renamed, event.renamers)
            )
            if event.sole_agency_gone and (reference.table, column) in BLANK_IS_SOLE_AGENCY:
                gone = gone | {"": event.sole_agency_gone}
        if gone or renamed:
            found.append(Fates(column, only, clears, Blame(gone), renamed, Blame(renamers)))
    return found


def _stop_ids(run: Run, input_ids: bool) -> set[str]:
    rows = queries.all_rows(run[spec.STOPS], "stop_id")
    return {(row.before if input_ids else row.now)["stop_id"] for row in rows}


def _without(event: Event, ids: set[str]) -> Event:
    return Event(
        gone={id: cause for id, cause in event.gone.items() if id not in ids},
        renamed={old: new for old, new in event.renamed.items() if old not in ids},
        renamers={old: cause for old, cause in event.renamers.items() if old not in ids},
    )


def _merges_as_deletes(event: Event) -> Event:
    kept = _without(event, event.merged)
    kept.gone |= {id: event.renamers[id] for id in event.merged}
    return kept


def cascade(run: Run) -> None:
    """Follows the deletes that were made after the rules, until no more follow."""
    while True:
        named = {reference.kind for name in run.order if name in run for reference in run.references(name)}
        events = {kind: Event(gone) for kind in sorted(named) if (gone := ledger.newly_gone(run, kind))}
        if not events:
            return
        for name in filter(run.__contains__, run.order):
            table = run[name]
            if fates := fates_of(run, run.references(name), events, input_ids=False):
                holding = [queries.blocks_holding(table, part.column, part.gone) for part in fates]
                blocks = None if None in holding else {at for some in holding for at in some or ()}
                table.run([Follow(name, fates)], blocks)


def delete_ids(table: Table, column: str, causes: Mapping[str, Cause]) -> None:
    if causes:
        table.run([DeleteIds(column, Blame(causes))], queries.blocks_holding(table, column, causes))
