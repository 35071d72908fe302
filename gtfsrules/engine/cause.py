"""Why a row changed: the rule, and the way from its row to this one."""

from collections.abc import Iterable
from functools import cached_property
from itertools import compress, groupby, islice
from typing import Literal, NamedTuple

from gtfsrules.language.batch import Rows

# A chain starts with what a rule did to its own row, and goes on with what that entailed.
How = Literal["rule", "else", "merge", "columns", "cascade", "clear", "rename", "repoint", "repair"]


class Hop(NamedTuple):
    table: str
    how: How
    reason: str = ""


class Cause(NamedTuple):
    """Causes sort in running order, since actors are numbered in it."""

    actor: int
    chain: tuple[Hop, ...]

    @classmethod
    def of(cls, actor: int, table: str, how: How = "rule", reason: str = "") -> "Cause":
        return cls(actor, (Hop(table, how, reason),))

    def then(self, table: str, reason: str, how: How = "repair") -> "Cause":
        hop = Hop(table, how, reason)
        # A cascade down a tree within one table is one hop, however deep.
        return self if hop == self.chain[-1] else Cause(self.actor, (*self.chain, hop))

    def instead(self, reason: str) -> "Cause":
        """A repair that takes the place of the last hop."""
        return Cause(self.actor, (*self.chain[:-1], Hop(self.chain[-1].table, "repair", reason)))

    @property
    def direct(self) -> bool:
        return len(self.chain) == 1

    @property
    def how(self) -> How:
        return self.chain[-1].how

    @property
    def reason(self) -> str:
        return self.chain[-1].reason


class Blame(dict[str, Cause]):
    """Ids, each with its cause. Not to be changed once it is used."""

    @cached_property
    def sole(self) -> Cause | None:
        """The cause of them all, if they share one."""
        causes = [cause for cause, _ in islice(groupby(self.values()), 2)]
        return causes[0] if len(causes) == 1 else None

    def group(self, rows: Rows, ids: list[str]) -> dict[Cause, Rows]:
        """The rows that hold one of the ids, by cause. Neighbours mostly share one, so this works in runs."""
        present = set(filter(self.__contains__, set(ids))) if self else ()
        hit = list(compress(rows, map(present.__contains__, ids))) if present else []
        if self.sole and hit:
            return {self.sole: hit}
        groups: dict[Cause, list[int]] = {}
        start = 0
        for cause, run in groupby(filter(None, map(self.get, ids)) if hit else ()):
            end = start + len(list(run))
            groups.setdefault(cause, []).extend(hit[start:end])
            start = end
        return dict(groups)


def latest(causes: Iterable[Cause | None]) -> Cause | None:
    return max(filter(None, causes), default=None)
