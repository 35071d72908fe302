"""Why a row changed: the rule, and the way from its row to this one."""

from collections.abc import Iterable
from itertools import compress, groupby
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


def group_by_cause(rows: Rows, causes: list[Cause | None]) -> dict[Cause, list[int]]:
    """Leaves out rows with no cause. Neighbours mostly share one, so this works in runs."""
    hit = list(compress(rows, causes))
    groups: dict[Cause, list[int]] = {}
    start = 0
    for cause, run in groupby(filter(None, causes)):
        end = start + len(list(run))
        groups.setdefault(cause, []).extend(hit[start:end])
        start = end
    return groups


def latest(causes: Iterable[Cause | None]) -> Cause | None:
    return max(filter(None, causes), default=None)
