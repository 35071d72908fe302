"""Rules as they were read and checked."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Literal, NamedTuple

from gtfsrules.errors import OutputError
from gtfsrules.gtfs.relations import Relations
from gtfsrules.language.actions import Action, Delete, Keep, MergeInto, Say
from gtfsrules.language.call import Call
from gtfsrules.language.conditions import Matcher
from gtfsrules.language.context import Caution, Entries, Use
from gtfsrules.language.expressions import Template
from gtfsrules.language.nodes import Mark, Mistake
from gtfsrules.language.plugins import Extensions


class Expect(NamedTuple):
    least: int = 0
    most: int | None = None

    def allows(self, count: int) -> bool:
        return self.least <= count and (self.most is None or count <= self.most)

    def __str__(self) -> str:
        if self.most is None:
            return f"at least {self.least:,}"
        if self.least == self.most:
            return f"{self.most:,}"
        return f"{self.least:,} to {self.most:,}" if self.least else f"at most {self.most:,}"


class Rule(NamedTuple):
    name: str
    mark: Mark
    description: str
    when: Matcher
    then: tuple[Action, ...]
    otherwise: tuple[Action, ...]
    expect: Expect | None
    valid: tuple[date, date]
    keeps_on_error: bool
    runs_user_code: bool
    uses: tuple[Use, ...]
    entries: tuple[Entries, ...]

    @property
    def writes(self) -> list[str]:
        return [use.name for use in self.uses if use.role == "write"]

    @property
    def changes_rows(self) -> bool:
        return can_change_rows(self.then + self.otherwise)

    @property
    def deletes_rows(self) -> bool:
        return any(isinstance(action, Delete | MergeInto | Call) for action in self.then + self.otherwise)

    @property
    def is_always_valid(self) -> bool:
        return self.valid == (date.min, date.max)

    def is_valid_on(self, day: date) -> bool:
        return self.valid[0] <= day <= self.valid[1]


def can_change_rows(actions: tuple[Action, ...]) -> bool:
    return not all(isinstance(action, Keep | Say) for action in actions)


class Example(NamedTuple):
    mark: Mark
    row: Mapping[str, str]
    becomes: Mapping[str, str] | Literal["deleted", "unchanged", "failed", "warned"]


class RuleSet(NamedTuple):
    table: str
    marks: Mapping[str, Mark]  # of its keys
    mode: Literal["first", "all"] | None = None
    rules: tuple[Rule, ...] = ()
    rename_columns: Mapping[str, str] = {}
    drop_duplicates: Literal["identical", "first"] | None = None
    add: tuple[Mapping[str, Template], ...] = ()
    add_if_missing: tuple[Mapping[str, Template], ...] = ()
    drop_columns: tuple[str, ...] = ()
    tests: tuple[Example, ...] = ()


class Limit(NamedTuple):
    amount: Decimal
    percent: bool

    def __str__(self) -> str:
        return f"{self.amount}{'%' * self.percent}"


@dataclass
class Settings:
    """All feed blocks, added up."""

    marks: dict[str, Mark] = field(default_factory=dict)
    drop_files: dict[str, Mark] = field(default_factory=dict)
    dates: dict[str, Template] = field(default_factory=dict)
    prune: set[str] = field(default_factory=set)
    prune_already_unused: bool = False
    prefix: Template | None = None
    prefix_kinds: set[str] = field(default_factory=set)  # may hold "all"
    max_deleted: dict[str, Limit] = field(default_factory=dict)
    allow: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Rules:
    """Rule files, ready to be applied to any number of feeds."""

    sets: tuple[RuleSet, ...]
    settings: Settings
    relations: Relations
    extensions: Extensions
    runs_user_code: bool
    uses_today: bool
    files: frozenset[Path]  # all that was read for them
    # For the checks that need a feed.
    uses: tuple[Use, ...]
    named_tables: tuple[tuple[str, Mark, bool], ...]
    cautions: tuple[Caution, ...]
    mistakes: tuple[Mistake, ...]

    def sets_for(self, table: str) -> list[RuleSet]:
        return [rule_set for rule_set in self.sets if rule_set.table == table]

    def protect(self, target: Path) -> None:
        if target.resolve() in self.files:
            raise OutputError(f"{target}: is one of the rules' own files. Pick another path.")

    def close(self) -> None:
        """Ends the connections to services. The next run opens new ones."""
        for callee in self.extensions.callees.values():
            getattr(callee, "close", lambda: None)()
