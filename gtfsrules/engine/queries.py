"""What the rest of the run asks of a table, put together from its blocks' answers."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from gtfsrules.engine import spool
from gtfsrules.engine.draft import Draft
from gtfsrules.engine.questions import Census, Movement, Moves, add_counts
from gtfsrules.engine.rows import Row, Select, Sort
from gtfsrules.engine.table import Table
from gtfsrules.gtfs.references import Only
from gtfsrules.language.batch import pick

_GROUPS_AT_ONCE = 2_000


def rows(table: Table, *columns: str, where: tuple[str, Collection[str]] | None = None) -> list[Row]:
    """The live rows. `where` names a column, and values that it has now or had in the input."""
    return [row for row in _select(table, Select(columns, where)) if not row.deleted]


def all_rows(table: Table, *columns: str, where: tuple[str, Collection[str]] | None = None) -> list[Row]:
    """The same, with the deleted rows."""
    return _select(table, Select(columns, where, with_deleted=True))


def _select(table: Table, select: Select) -> list[Row]:
    if select.where and not select.where[1]:
        return []
    return [row for extract in table.scan(select) for row in extract.unpack()]


def values(table: Table, column: str, only: Only | None = None) -> set[str]:
    """What the live rows hold, blanks aside."""
    found: set[str] = set()
    for census in table.ask(Census(column, only)):
        found.update(census)
    return found - {""}


def counts(table: Table, column: str, wanted: Collection[str], only: Only | None = None) -> dict[str, int]:
    """How many live rows hold each of these values. Those with none are left out."""
    total: dict[str, int] = {}
    if wanted:
        for census in table.ask(Census(column, only)):
            present = list(filter(wanted.__contains__, census))
            add_counts(total, dict(zip(present, map(census.__getitem__, present))))
    return total


def spanning(table: Table, column: str) -> set[str]:
    """The values that live rows hold in more than one block."""
    seen: set[str] = set()
    again: set[str] = set()
    for census in table.ask(Census(column)):
        again |= seen.intersection(census)
        seen.update(census)
    return again


def blocks_holding(table: Table, column: str, wanted: Collection[str]) -> list[int] | None:
    """The blocks with a live row that holds one of these. None, if only reading them all would tell."""
    if not table.knows(Census(column)):
        return None
    return [
        at for at, census in enumerate(table.ask(Census(column))) if any(map(wanted.__contains__, census))
    ]


def movement(table: Table, column: str, followed: bool = False) -> Movement:
    total = Movement()
    if is_disturbed(table, column, followed):
        for part in table.ask(Moves(column, followed)):
            total.absorb(part)
    return total


def is_disturbed(table: Table, column: str, followed: bool = False) -> bool:
    """Whether the column may have lost or gained a value."""
    changes = table.changes
    written = any(followed or cause.how != "rename" for cause in changes.writers.get(column, ()))
    return bool(written or changes.deleted or changes.withdrawn)


def is_written(table: Table, *columns: str) -> bool:
    """Other than by following a rename."""
    return any(cause.how != "rename" for name in columns for cause in table.changes.writers.get(name, ()))


def is_written_by_rule(table: Table, *columns: str) -> bool:
    return any(cause.direct for name in columns for cause in table.changes.writers.get(name, ()))


@dataclass
class _Distinct:
    columns: tuple[str, ...]
    as_input: bool

    def __call__(self, draft: Draft) -> dict[tuple[str, ...], int]:
        if not self.as_input:
            return dict(Counter(zip(*map(draft.live_values, self.columns))))
        rows = () if draft.changes.added else draft.present
        return dict(Counter(zip(*(pick(draft.before(name), rows) for name in self.columns))))


def distinct(table: Table, *columns: str, as_input: bool = False) -> dict[tuple[str, ...], int]:
    """How many rows hold each combination of values, now or in the input."""
    total: dict[tuple[str, ...], int] = {}
    for part in table.scan(_Distinct(columns, as_input)):
        add_counts(total, part)
    return total


class Group(NamedTuple):
    id: str
    now: list[Row]  # the live rows that hold the id
    before: list[Row]  # the rows that held its input id, deleted or not


def groups(table: Table, by: str, input_ids: Mapping[str, str], columns: Iterable[str]) -> Iterator[Group]:
    """The rows of each id, wherever they stand. One pass; memory holds only some groups at a time."""
    if not input_ids:
        return
    ids = sorted(input_ids)
    pile_of_now = {id: at // _GROUPS_AT_ONCE for at, id in enumerate(ids)}
    pile_of_before = {input_ids[id]: pile for id, pile in pile_of_now.items()}
    piles: dict[int, list[spool.Blob]] = {}
    for extracts in table.scan(
        Sort((by, *columns), by, pile_of_now, pile_of_before), _blocks_of(table, by, input_ids)
    ):
        for pile, extract in extracts.items():
            piles.setdefault(pile, []).append(table.spool.dump(extract))
    for pile in sorted(piles):
        now: dict[str, list[Row]] = {}
        before: dict[str, list[Row]] = {}
        for row in (row for blob in piles[pile] for row in spool.load(blob).unpack()):
            if not row.deleted:
                now.setdefault(row[by], []).append(row)
            if not row.added:
                before.setdefault(row.before[by], []).append(row)
        for id in ids[pile * _GROUPS_AT_ONCE : (pile + 1) * _GROUPS_AT_ONCE]:
            yield Group(id, now.get(id, []), before.get(input_ids[id], []))


def _blocks_of(table: Table, column: str, input_ids: Mapping[str, str]) -> set[int] | None:
    holding = blocks_holding(table, column, input_ids)
    if holding is None or (is_disturbed(table, column) and not table.knows(Moves(column))):
        return None
    blocks = set(holding)
    if is_disturbed(table, column):
        old = set(input_ids.values())
        for at, moves in enumerate(table.ask(Moves(column))):
            left = [*moves.lost.values(), *({id for id, _ in pairs} for pairs in moves.moved.values())]
            if not all(map(old.isdisjoint, left)):
                blocks.add(at)
    return blocks
