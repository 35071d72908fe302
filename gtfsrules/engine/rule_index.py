"""Finds the rules that a row can match, so that 2,000 one-id rules cost what one list does."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import compress

from gtfsrules.gtfs.spec import Field
from gtfsrules.gtfs.values import equal_keys
from gtfsrules.language.batch import Batch
from gtfsrules.language.conditions import Equals
from gtfsrules.language.matchers import required_parts
from gtfsrules.language.model import Rule

# Fewer rules than this are quicker to try one by one.
_WORTH_IT_FROM = 8


class RuleIndex:
    def __init__(self, rules: Sequence[Rule]) -> None:
        options = [equalities(rule) for rule in rules]
        variety: dict[Field, set[str]] = defaultdict(set)
        for condition in (condition for conditions in options for condition in conditions):
            variety[condition.field] |= condition.keys
        self._positions: dict[Field, dict[str, list[int]]] = {}
        self.unindexed: list[int] = []
        worth_it = sum(map(bool, options)) >= _WORTH_IT_FROM
        for position, conditions in enumerate(options):
            if conditions and worth_it:
                best = max(conditions, key=lambda condition: len(variety[condition.field]))
                for key in best.keys:
                    self._positions.setdefault(best.field, {}).setdefault(key, []).append(position)
            else:
                self.unindexed.append(position)

    def candidates(
        self, batch: Batch, after: int, written: Collection[str] | None = None
    ) -> dict[int, list[int]]:
        """By later rule, the rows that may match it. With `written`, only as far as those fields decide."""
        found: dict[int, list[int]] = {}
        for field, positions in self._positions.items():
            link = batch.scope.links.get(field.name)
            if written is not None and (link.column if link else field.name) not in written:
                continue
            cells = batch.values(field.name)
            distinct = positions.keys() & cells if field.sort == "text" else set(cells)
            rules_of = {
                cell: [position for key in keys for position in positions[key] if position > after]
                for cell in distinct
                if (keys := positions.keys() & equal_keys(field, cell))
            }
            rows_of: dict[str, list[int]] = {cell: [] for cell in rules_of}
            hit = list(map(rows_of.__contains__, cells))
            for row, cell in zip(compress(batch.rows, hit), compress(cells, hit)):
                rows_of[cell].append(row)
            for cell, rows in rows_of.items():
                for position in rules_of[cell]:
                    found.setdefault(position, []).extend(rows)
        return found


def equalities(rule: Rule) -> list[Equals]:
    """A rule with `else` acts on the rows that do not match, so no index can spare it."""
    parts = [] if rule.otherwise else required_parts(rule.when)
    return [part for part in parts if isinstance(part, Equals) and not part.ignore_case]
