"""Which ids are gone and which were renamed, worked out from what became of their defining rows."""

from gtfsrules.engine import queries
from gtfsrules.engine.cause import Cause
from gtfsrules.engine.review import Definers, Review
from gtfsrules.engine.run import Run
from gtfsrules.engine.table import Table
from gtfsrules.gtfs import spec


def announce(run: Run, kind: str) -> None:
    """Once the rules of all its defining tables have run."""
    definers = run.definers(kind)
    review = Review(definers, run.window_actor)
    run.events[kind], run.known_gone[kind] = review.event, review.known_gone
    if not review.ended_later:
        run.is_new(("gone", kind), _versions(definers))
    if kind == "agency" and run[spec.AGENCY].changes.deleted:
        review.event.sole_agency_gone = _sole_agency_gone(run[spec.AGENCY])
    for table, column in definers:
        faults = [fault for fault in review.faults if fault.cause.chain[0].table == table.name]
        rows = queries.all_rows(table, column, where=(column, {fault.id for fault in faults}))
        first_rows = {row.before[column]: row.at for row in reversed(rows)}
        for code, text, id, cause in faults:
            run.say(code, text, cause, table.place(first_rows[id]) if id in first_rows else table.name)


def newly_gone(run: Run, kind: str) -> dict[str, Cause]:
    """The ids whose last row went after the rules."""
    definers = run.definers(kind)
    if not run.is_new(("gone", kind), _versions(definers)):
        return {}
    lost: dict[str, Cause] = {}
    for table, column in definers:
        lost |= queries.movement(table, column, followed=True).last_values()
    known = run.known_gone.setdefault(kind, set())
    gone = lost.keys() - known - {""}
    for table, column in definers:
        gone -= queries.counts(table, column, gone).keys()
    known |= gone
    return {id: lost[id] for id in gone}


def _versions(definers: Definers) -> tuple[int, ...]:
    return tuple(table.version for table, _ in definers)


def _sole_agency_gone(agency: Table) -> Cause | None:
    rows = queries.all_rows(agency, "agency_id")
    first = rows[0]
    if agency.tally.input_rows != 1 or first.merged_into is not None:
        return None
    defined_again = any(
        row.added and not row.deleted and row["agency_id"] == first["agency_id"] for row in rows
    )
    return None if defined_again else first.deleted
