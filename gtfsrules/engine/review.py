"""Compares a kind's ids in the input with its ids after the rules: which went, and which were renamed."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, repeat
from operator import itemgetter
from typing import NamedTuple

from gtfsrules.engine import queries
from gtfsrules.engine.cause import Cause
from gtfsrules.engine.questions import Movement, add_counts
from gtfsrules.engine.run import Event
from gtfsrules.engine.table import Table
from gtfsrules.gtfs.references import LABELS

Definers = Sequence[tuple[Table, str]]


class Fault(NamedTuple):
    code: str
    text: str
    id: str  # in the input
    cause: Cause


class Review:
    """`later_actor` acts after the rules, so what it deleted was still there for them to name."""

    def __init__(self, definers: Definers, later_actor: int | None = None) -> None:
        self.event, self.faults = Event(), list[Fault]()
        self.known_gone: set[str] = set()
        self.ended_later: set[str] = set()
        if not any(queries.is_disturbed(table, column, followed=True) for table, column in definers):
            return
        self._column = definers[0][1]
        self._lost: dict[str, Cause] = {}  # the input ids that lost a row
        self._merges: dict[str, tuple[str, Cause]] = {}
        self._added: set[str] = set()
        self._live: dict[str, set[str]] = {}  # by table: the ids in question that still have rows
        self._stayed: set[str] = set()  # the input ids that a row has kept
        # For the other input ids that still have rows: where those went, and who moved them.
        self._moved: dict[str, str] = {}
        self._movers: dict[str, Cause] = {}
        self._split: set[str] = set()

        movements = [queries.movement(table, column, followed=True) for table, column in definers]
        last_values: dict[str, Cause] = {}
        in_question: set[str] = set()
        for movement in movements:
            self._lost |= movement.last_causes()
            self._merges |= movement.merged
            self._added |= movement.added.keys()
            last_values |= movement.last_values()
            in_question.update(
                *(map(itemgetter(end), pairs) for pairs in movement.moved.values() for end in (0, 1))
            )
        in_question.update(self._lost, last_values, map(itemgetter(0), self._merges.values()))
        is_label = all((table.name, column) in LABELS for table, column in definers)
        sources = _sources(movements) if is_label else {}
        for table, column in definers:
            self._weigh(table.name, queries.counts(table, column, in_question), movements.pop(0))
        live = set().union(*self._live.values())
        self.ended_later = {id for id, cause in last_values.items() if cause.actor == later_actor} - live

        if is_label:
            self._review_labels(live, sources)
        else:
            self._review_deletes(live)
            self._review_renames(is_sole=len(definers) == 1 and definers[0][0].tally.rows == 1)
        self.event.gone.pop("", None)
        self.event.reborn = self.event.gone.keys() & live
        self.known_gone = (last_values.keys() | self.event.gone.keys()) - live - self.ended_later

    def _weigh(self, table: str, live: dict[str, int], movement: Movement) -> None:
        """The first table in which an id still has rows decides what became of it."""
        arrivals: dict[str, int] = dict(movement.added)
        moved: dict[str, str] = {}
        movers: dict[str, Cause] = {}
        split: set[str] = set()
        for cause, pairs in sorted(movement.moved.items()):
            ends = dict(pairs.keys())
            split.update(old for old in ends.keys() & moved.keys() if ends[old] != moved[old])
            if len(ends) < len(pairs):
                split.update(old for old, new in pairs if ends[old] != new)
            moved |= ends
            movers.update(zip(ends, repeat(cause)))
            arriving = dict(zip(map(itemgetter(1), pairs), pairs.values()))
            if len(arriving) < len(pairs):
                arriving = Counter(map(itemgetter(1), pairs.elements()))
            add_counts(arrivals, arriving)
        stayed = {id for id, count in live.items() if count > arrivals.get(id, 0)}
        self._stayed |= stayed - self._moved.keys()
        for decided in moved.keys() & {"", *self._stayed, *self._moved}:
            del moved[decided], movers[decided]
        self._moved |= moved
        self._movers |= movers
        self._split |= split & moved.keys()
        self._live[table] = set(live)

    def _review_deletes(self, live: set[str]) -> None:
        event = self.event
        emptied = self._lost.keys() - self._stayed - self._moved.keys()
        gone = emptied - self._added - self._merges.keys()
        event.gone = dict(zip(gone, map(self._lost.__getitem__, gone)))
        for old, (target, cause) in self._merges.items():
            # A location group cannot stand in for a feature, nor a feature for a group.
            exists = self._live[cause.chain[0].table] if self._column == "location_group_id" else live
            if not target or (target not in exists and target not in self.ended_later):
                text = f"there is no {target or 'blank id'} to merge {old} into"
                self.faults.append(Fault("merge-target", text, old, cause))
                event.gone |= {old: cause} if old in emptied else {}
            elif old in emptied:
                event.merged.add(old)
                event.renamed[old], event.renamers[old] = target, cause

    def _review_renames(self, is_sole: bool) -> None:
        event, column, moved, movers = self.event, self._column, self._moved, self._movers
        for old in sorted(self._split):
            self.faults.append(
                Fault("split-id", f"the rows of {old} would move to several ids", old, movers[old])
            )
            event.gone[old] = movers.pop(old)
            del moved[old]
        targets = set(moved.values())
        if "" in targets or len(targets) < len(moved) or not targets.isdisjoint(self._stayed):
            owners = {id: id for id in self._stayed}
            for old, new in sorted(moved.items()):
                if new and owners.setdefault(new, old) != old:
                    text = f"{column} {old} and {owners[new]} would both be {new}"
                    self.faults.append(Fault("duplicate-key", text, old, movers[old]))
                elif not new and column == "attribution_id":  # which is optional
                    event.gone[old] = movers.pop(old)
                    del moved[old]
                elif not new and not (column == "agency_id" and is_sole and movers[old].how == "columns"):
                    self.faults.append(Fault("blank-id", f"{column} {old} would be blank", old, movers[old]))
        event.renamed, event.renamers = moved | event.renamed, movers | event.renamers

    def _review_labels(self, live: set[str], sources: dict[str, set[str]]) -> None:
        event = self.event
        whole = {
            old: new
            for old, new in self._moved.items()
            if new and old not in self._split and new not in self._stayed and sources[new] == {old}
        }
        was_used = self._lost.keys() | self._moved.keys()
        # A label may take another's name only if that one is renamed away, or it would take its prices too.
        while blocked := [old for old, new in whole.items() if new in was_used and new not in whole]:
            for old in blocked:
                del whole[old]
        event.renamed, event.renamers = whole, {old: self._movers[old] for old in whole}
        for old in was_used - whole.keys() - live:
            event.gone[old] = max(filter(None, [self._movers.get(old), self._lost.get(old)]))


def _sources(movements: list[Movement]) -> dict[str, set[str]]:
    """By label, the labels that its newcomers had. An added row had none."""
    sources: dict[str, set[str]] = {}
    for movement in movements:
        arrivals = [("", new) for new in movement.added]
        for old, new in chain(arrivals, *movement.moved.values()):
            sources.setdefault(new, set()).add(old)
    return sources
