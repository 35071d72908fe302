"""The rows that a matcher or action works on, a column at a time.

Nothing is computed per row: a function runs once for each distinct input, and `map` spreads the answer.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress, filterfalse, repeat
from typing import Any, NamedTuple, Protocol, TypeVar

from gtfsrules.gtfs.spec import Field
from gtfsrules.language.context import POSITION
from gtfsrules.language.expressions import TODAY, Values
from gtfsrules.language.nodes import Mark
from gtfsrules.language.values import ComputeError

T = TypeVar("T")
Rows = Sequence[int]  # ascending, with no repeats

_MEMO_ENTRIES = 100_000


def pick(column: list[T], rows: Rows) -> list[T]:
    return column if len(rows) == len(column) else list(map(column.__getitem__, rows))


def minus(rows: Rows, others: Collection[int]) -> Rows:
    if not others:
        return rows
    return list(filterfalse((others if isinstance(others, set) else set(others)).__contains__, rows))


class Cells(Protocol):
    def now(self, name: str) -> list[str]: ...

    def before(self, name: str) -> list[str]: ...

    def rows_with(self, name: str, rows: Rows) -> Rows:
        """Those whose input has the column."""


class Linked(NamedTuple):
    column: str
    values: Mapping[str, str]  # by the id in that column
    exists: bool


class Memo(dict[Any, Any]):
    """A function's answers by input. A ComputeError is an answer too."""

    def __init__(self, function: Callable[[Values], object], fields: Sequence[str], today: str) -> None:
        self._function, self._fields, self._today = function, fields, today
        self.has_errors = False

    def __missing__(self, key: Any) -> object:
        values = {self._fields[0]: key} if len(self._fields) == 1 else dict(zip(self._fields, key))
        values[TODAY] = self._today
        try:
            answer = self._function(values)
        except ComputeError as error:
            answer, self.has_errors = error.with_traceback(None), True
        self[key] = answer
        return answer


@dataclass
class Scope:
    """What rules know beyond the block at hand."""

    today: str
    links: Mapping[str, Linked] = field(default_factory=dict)
    # For each `has`: by column of this table, the input values whose rows it holds for.
    having: Mapping[Mark, Mapping[str, set[str]]] = field(default_factory=dict)

    memos: dict[int, Memo] = field(default_factory=dict)
    # Noted while computing; the evaluator collects them.
    met: dict[Mark, set[object]] = field(default_factory=dict)
    unreadable: list[tuple[Field, str]] = field(default_factory=list)

    def meet(self, mark: Mark, entries: Iterable[object]) -> None:
        self.met.setdefault(mark, set()).update(entries)

    def forget_if_large(self) -> None:
        if sum(map(len, self.memos.values())) > _MEMO_ENTRIES * 3:
            self.memos.clear()


class Batch:
    def __init__(self, cells: Cells, scope: Scope, rows: Rows) -> None:
        self.cells, self.scope, self.rows = cells, scope, rows

    def values(self, path: str) -> list[str]:
        if link := self.scope.links.get(path):
            return list(map(link.values.get, self.values(link.column), repeat("")))
        if path.rpartition(".")[2] == POSITION and not self.cells.rows_with(path, self.rows):
            stop = path.removesuffix(POSITION)
            latitudes, longitudes = self.values(f"{stop}stop_lat"), self.values(f"{stop}stop_lon")
            if any(latitudes):
                return list(map(" ".join, zip(latitudes, longitudes)))
        return pick(self.cells.now(path), self.rows)

    def where(self, mask: Iterable[object]) -> "Batch":
        return Batch(self.cells, self.scope, list(compress(self.rows, mask)))

    def without(self, other: "Batch") -> "Batch":
        rows = () if len(other.rows) == len(self.rows) else minus(self.rows, other.rows)
        return Batch(self.cells, self.scope, rows)

    def compute(self, owner: object, fields: Sequence[str], function: Callable[[Values], T]) -> list[T]:
        """`owner` stands for the function: it must be part of the rules, and always come with it."""
        memo = self.scope.memos.get(id(owner))
        if memo is None:
            memo = self.scope.memos[id(owner)] = Memo(function, fields, self.scope.today)
        if not fields:
            return [memo[()]] * len(self.rows)
        keys = self.values(fields[0]) if len(fields) == 1 else zip(*map(self.values, fields))
        return list(map(memo.__getitem__, keys))


class Work(Batch):
    """A batch under one rule's actions. Writes wait here, so that a failed row stays as it was."""

    def __init__(self, batch: Batch) -> None:
        super().__init__(batch.cells, batch.scope, batch.rows)
        self.written: dict[str, list[str]] = {}
        self.assigned: set[str] = set()  # fields given a value outright, changed or not
        self.trims = False
        self.deleted: list[int] = []
        self.merged: dict[int, str] = {}
        self.failed: dict[int, str] = {}
        self.messages: list[tuple[str, Rows, list[str]]] = []

    def values(self, path: str) -> list[str]:
        return self.written[path] if path in self.written else super().values(path)

    def compute_or_fail(
        self, owner: object, fields: Sequence[str], function: Callable[[Values], T]
    ) -> list[T]:
        """Rows for which the function raises ComputeError leave the batch."""
        answers = self.compute(owner, fields, function)
        return self.fail_errors(answers) if self.scope.memos[id(owner)].has_errors else answers

    def fail_errors(self, answers: list[T]) -> list[T]:
        fine = [not isinstance(answer, ComputeError) for answer in answers]
        self.failed.update((row, str(answer)) for row, answer, ok in zip(self.rows, answers, fine) if not ok)
        self.keep_only(fine)
        return list(compress(answers, fine))

    def keep_only(self, mask: Sequence[object]) -> None:
        self.rows = list(compress(self.rows, mask))
        self.written = {name: list(compress(values, mask)) for name, values in self.written.items()}

    def write_some(self, name: str, values: Sequence[str | None]) -> None:
        """None leaves a cell as it is."""
        self.written[name] = [old if new is None else new for old, new in zip(self.values(name), values)]

    def delete_all(self) -> None:
        self.deleted += self.rows
        self.keep_only(())
