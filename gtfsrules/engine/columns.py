"""Which columns a table ends with, and a draft written out under them."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from gtfsrules.engine.draft import Draft
from gtfsrules.feed.block import Block
from gtfsrules.feed.layout import Shape
from gtfsrules.gtfs import spec
from gtfsrules.language.batch import pick
from gtfsrules.language.load import raise_mistakes
from gtfsrules.language.model import RuleSet
from gtfsrules.language.nodes import Mistake


class ColumnPlan(NamedTuple):
    """As far as the rules tell. A new column stays only if it gets a value, and `call` may add more."""

    planned: Shape
    dropped: frozenset[str] = frozenset()
    forced: frozenset[str] = frozenset()  # new, and needed even if blank

    @property
    def known(self) -> frozenset[str]:
        return self.dropped.union(name for name, _ in self.planned)

    def shape(self, filled: Collection[str]) -> Shape:
        known = self.known
        return (
            *(
                (name, source)
                for name, source in self.planned
                if source or name in filled or name in self.forced
            ),
            *((name, "") for name in filled if name not in known),
        )


def plan_columns(table: str, header: tuple[str, ...], sets: Sequence[RuleSet]) -> ColumnPlan:
    sources = {name: name for name in header}
    seen = set(header)
    for rule_set in sets:
        renames = rule_set.rename_columns
        for old, new in renames.items():
            if old in sources and new in sources and new not in renames:
                problem = f"{table} has both {old} and {new}. Drop {new} in an earlier set."
                raise_mistakes([Mistake(rule_set.marks["rename_columns"], problem)])
        sources = {renames.get(name, name): source for name, source in sources.items()}
        written = [name for rule in rule_set.rules for name in rule.writes]
        written += [name for row in rule_set.add + rule_set.add_if_missing for name in row]
        sources |= {name: "" for name in written if name not in sources}
        seen |= sources.keys()
        sources = {name: source for name, source in sources.items() if name not in rule_set.drop_columns}
        seen.update(rule_set.drop_columns)
    adds = any(rule_set.add or rule_set.add_if_missing for rule_set in sets)
    needed = (
        []
        if header or not adds
        else [name for name, field in spec.TABLES.get(table, {}).items() if field.must_exist]
    )
    sources |= {name: "" for name in needed if name not in sources}
    return ColumnPlan(tuple(sources.items()), frozenset(seen - sources.keys()), frozenset(needed))


def touched_columns(draft: Draft, shape: Shape) -> Shape:
    """The output columns in which a cell may differ from its source."""
    return tuple(
        (name, source) for name, source in shape if name in draft.changes.edits or source not in ("", name)
    )


def render(draft: Draft, shape: Shape) -> bytes:
    assert isinstance(draft.block, Block)
    written = {}
    for name, source in touched_columns(draft, shape):
        if rows := draft.differing(name, source):
            written[name] = (rows, pick(draft.now(name), rows))
    return draft.block.render(shape, written, draft.changes.kept, draft.changes.trimmed)
