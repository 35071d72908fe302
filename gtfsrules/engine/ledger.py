"""Which ids are gone and which were renamed, worked out from what became of their defining rows."""

from collections import Counter
from collections.abc import Sequence

from gtfsrules.engine import queries
from gtfsrules.engine.cause import Cause
from gtfsrules.engine.questions import Movement
from gtfsrules.engine.run import Event, Run
from gtfsrules.engine.table import Table
from gtfsrules.gtfs import spec
from gtfsrules.gtfs.references import LABELS

Definers = Sequence[tuple[Table, str]]


def announce(run: Run, kind: str) -> None:
    """Once the rules of all its defining tables have run."""
    definers = run.definers(kind)
    review = Review(definers)
    run.events[kind], run.known_gone[kind] = review.event, review.known_gone
    run.is_new(("gone", kind), _versions(definers))
    if kind == "agency" and run[spec.AGENCY].changes.deleted:
        review.event.sole_agency_gone = _sole_agency_gone(run[spec.AGENCY])
    for code, text, old, cause in review.faults:
        table, column = next((pair for pair in definers if pair[0].name == cause.chain[0].table), definers[0])
        first = next(
            row for row in queries.all_rows(table, column, where=(column, {old})) if row.before[column] == old
        )
        run.fault(code, table.name, first.at, text, cause)
        if run.message_counts[code, cause.actor] >= 20:
            break


def newly_gone(run: Run, kind: str) -> dict[str, Cause]:
    """The ids whose last row went after the rules."""
    definers = run.definers(kind)
    if not run.is_new(("gone", kind), _versions(definers)):
        return {}
    lost: dict[str, Cause] = {}
    for table, column in definers:
        lost |= _last_values(queries.movement(table, column, followed=True))
    known = run.known_gone.setdefault(kind, set())
    gone = lost.keys() - known - {""}
    for table, column in definers:
        gone -= queries.counts(table, column, gone).keys()
    known |= gone
    return {id: lost[id] for id in gone}


def _versions(definers: Definers) -> tuple[int, ...]:
    return tuple(table.version for table, _ in definers)


def _last_values(movement: Movement) -> dict[str, Cause]:
    found: dict[str, Cause] = {}
    for cause in sorted(movement.lost_now):
        found |= dict.fromkeys(movement.lost_now[cause], cause)
    return found


def _sole_agency_gone(agency: Table) -> Cause | None:
    rows = queries.all_rows(agency, "agency_id")
    first = rows[0]
    if agency.tally.input_rows != 1 or first.merged_into is not None:
        return None
    defined_again = any(
        row.added and not row.deleted and row["agency_id"] == first["agency_id"] for row in rows
    )
    return None if defined_again else first.deleted


class Review:
    """Compares a kind's ids in the input with its ids after the rules."""

    def __init__(self, definers: Definers) -> None:
        self.event = Event()
        self.known_gone: set[str] = set()
        self.faults: list[tuple[str, str, str, Cause]] = []  # code, text, input id, cause
        self._definers = definers
        if not any(queries.is_disturbed(table, column, followed=True) for table, column in definers):
            return
        self._movements = [queries.movement(table, column, followed=True) for table, column in definers]
        self._lost: dict[str, Cause] = {}
        self._merges: dict[str, tuple[str, Cause]] = {}
        self._added: set[str] = set()
        last_values: set[str] = set()
        for movement in self._movements:
            self._lost |= movement.last_causes()
            self._merges |= movement.merged
            self._added |= movement.added.keys()
            last_values.update(*movement.lost_now.values())
        pairs = {pair for movement in self._movements for moved in movement.moved.values() for pair in moved}
        involved = {*self._lost, *last_values, *(id for pair in pairs for id in pair)}
        involved.update(target for target, _ in self._merges.values())
        self._live: Counter[str] = Counter()
        self._stayed: set[str] = set()
        # By input id that no row has kept: where its rows went, how many to each, and who moved them.
        self._ends: dict[str, dict[str, tuple[int, Cause]]] = {}
        for (table, column), movement in zip(definers, self._movements):
            self._weigh(queries.counts(table, column, involved), movement)
        self._ends.pop("", None)
        if all((table.name, column) in LABELS for table, column in definers):
            self._review_labels()
        else:
            self._review_ids()
        self.event.gone.pop("", None)
        self.event.reborn = self.event.gone.keys() & self._live.keys()
        self.known_gone = (last_values | self.event.gone.keys()) - self._live.keys()

    def _weigh(self, live: dict[str, int], movement: Movement) -> None:
        """The first table in which an id still has rows decides what became of it."""
        arrivals = movement.added.copy()
        ends: dict[str, dict[str, tuple[int, Cause]]] = {}
        for cause, pairs in movement.moved.items():
            for (old, new), count in pairs.items():
                arrivals[new] += count
                earlier = ends.setdefault(old, {}).get(new, (0, cause))
                ends[old][new] = earlier[0] + count, max(earlier[1], cause)
        self._stayed |= {id for id, count in live.items() if count > arrivals.get(id, 0)} - self._ends.keys()
        self._ends = {old: found for old, found in ends.items() if old not in self._stayed} | self._ends
        self._live.update(live)

    def _review_ids(self) -> None:
        event, column = self.event, self._definers[0][1]
        emptied = self._lost.keys() - self._stayed - self._ends.keys()
        event.gone = {id: self._lost[id] for id in emptied - self._added - self._merges.keys()}
        for old, (target, cause) in self._merges.items():
            if not (target and self._live[target]):
                self.faults.append(
                    ("merge-target", f"there is no {target or 'blank id'} to merge {old} into", old, cause)
                )
            elif old in emptied:
                event.merged.add(old)
                event.renamed[old], event.renamers[old] = target, cause
                continue
            if old in emptied:
                event.gone[old] = cause
        owners = {id: id for id in self._stayed}
        for old, ends in sorted(self._ends.items()):
            new, (_, cause) = next(iter(ends.items()))
            if len(ends) > 1:
                self.faults.append(
                    (
                        "split-id",
                        f"the rows of {old} would move to {' and '.join(sorted(ends)[:3])}",
                        old,
                        cause,
                    )
                )
            if len(ends) > 1 or (not new and column == "attribution_id"):
                event.gone[old] = cause
                continue
            if not new:
                self.faults.append(("blank-id", f"{column} {old} would be renamed to blank", old, cause))
            elif owners.setdefault(new, old) != old:
                self.faults.append(
                    ("duplicate-key", f"{column} {old} and {owners[new]} would both be {new}", old, cause)
                )
            event.renamed[old], event.renamers[old] = new, cause

    def _review_labels(self) -> None:
        event = self.event
        whole = {
            old: (new, cause)
            for old, ends in self._ends.items()
            for new, (count, cause) in ends.items()
            if len(ends) == 1 and new and self._live[new] == count
        }
        was_used = self._lost.keys() | self._ends.keys()
        # A label may take another's name only if that one is renamed away, or it would take its prices too.
        while blocked := [old for old, (new, _) in whole.items() if new in was_used and new not in whole]:
            for old in blocked:
                del whole[old]
        for old, (new, cause) in whole.items():
            event.renamed[old], event.renamers[old] = new, cause
        for old in was_used - whole.keys() - self._live.keys():
            causes = [cause for _, cause in self._ends.get(old, {}).values()]
            event.gone[old] = max([*causes, *filter(None, [self._lost.get(old)])])
