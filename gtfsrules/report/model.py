"""The one result model, from which every report is made."""

from dataclasses import dataclass, field
from datetime import date
from typing import Literal, NamedTuple

from gtfsrules.codes import CODES, Level


class Counts(NamedTuple):
    deleted: int = 0
    changed: int = 0
    added: int = 0

    def plus(self, other: "Counts") -> "Counts":
        return Counts(*map(sum, zip(self, other)))


class Message(NamedTuple):
    level: Level
    code: str
    detail: str
    rule: str = ""
    source: str = ""  # in the rules: path:line
    place: str = ""  # in the feed: file or file:line

    @property
    def text(self) -> str:
        """All of it, in one line."""
        origin = f"{self.rule} ({self.source})" if self.rule else self.source
        return ": ".join(filter(None, (origin, self.place, self.detail)))


class MessageGroup(NamedTuple):
    """The messages of one code and rule. `total` also counts those that were not kept."""

    messages: list[Message]
    total: int

    @property
    def way_out(self) -> str:
        first = self.messages[0]
        return CODES[first.code].way_out if first.level != "note" and first.code in CODES else ""


class Sample(NamedTuple):
    """A deleted row has no `after`, and an added one no `before` or `line`."""

    file: str
    line: int | None
    label: str  # the row's key
    name: str
    before: dict[str, str] | None
    after: dict[str, str] | None

    @property
    def changes(self) -> dict[str, tuple[str, str]]:
        before, after = self.before or {}, self.after or {}
        return {name: (old, after[name]) for name, old in before.items() if after.get(name, old) != old}


@dataclass
class Effect:
    """Rows of one table that a rule reached in one way, and what followed from them."""

    file: str
    reason: str
    counts: Counts = field(default_factory=Counts)
    children: list["Effect"] = field(default_factory=list)


@dataclass
class RuleReport:
    name: str
    file: str
    source: str
    description: str
    matched: int
    skipped: bool
    effects: dict[str, Counts] = field(default_factory=dict)  # by table; a deleted row counts only once
    tree: list[Effect] = field(default_factory=list)  # its own rows, and below them what they entailed
    samples: list[Sample] = field(default_factory=list)

    @property
    def total(self) -> Counts:
        return Counts(*map(sum, zip(*self.effects.values())))


@dataclass
class FileChange:
    counts: Counts  # each row once
    rows_before: int = 0
    status: Literal["changed", "added", "dropped"] = "changed"
    columns_added: list[str] = field(default_factory=list)
    columns_dropped: list[str] = field(default_factory=list)
    columns_renamed: dict[str, str] = field(default_factory=dict)
    repaired: bool = False


class Day(NamedTuple):
    date: date
    before: int
    after: int


class Named(NamedTuple):
    id: str
    name: str


@dataclass
class RiderImpact:
    trips_per_day: list[Day]
    routes_without_service: list[Named]
    stops_without_service: list[Named]

    @property
    def dates_without_service(self) -> list[date]:
        return [day.date for day in self.trips_per_day if day.before and not day.after]


class MapStop(NamedTuple):
    fate: Literal["kept", "moved", "removed"]
    name: str
    before: tuple[float, float]  # longitude, latitude
    after: tuple[float, float]


class TablePlan(NamedTuple):
    name: str
    parents: list[str]
    handling: Literal["copied", "read", "rewritten", "added", "dropped"]


class Step(NamedTuple):
    rule: str
    source: str
    matched: bool | None  # None: the row did not reach the rule
    why: str
    outcome: str
    changes: dict[str, tuple[str, str]]


@dataclass
class Explanation:
    place: str
    before: dict[str, str]
    after: dict[str, str] | None
    steps: list[Step]
    # Each is a rule, and then each table that the change went through, with its reason.
    chains: list[list[str]]


@dataclass(kw_only=True)
class Verdict:
    message_groups: list[MessageGroup] = field(default_factory=list)  # errors first
    strict: bool = False

    @property
    def messages(self) -> list[Message]:
        return [message for group in self.message_groups for message in group.messages]

    def count(self, level: Level) -> int:
        return sum(group.total for group in self.message_groups if group.messages[0].level == level)

    @property
    def ok(self) -> bool:
        return not (self.count("error") or (self.strict and self.count("warning")))


@dataclass(kw_only=True)
class CheckResult(Verdict):
    rules: int = 0
    examples: int = 0
    failed_examples: int = 0


@dataclass(kw_only=True)
class RowsResult(Verdict):
    changed: int = 0
    unchanged: int = 0
    deleted: int = 0
    failed: int = 0  # malformed records too


@dataclass(kw_only=True)
class Result(Verdict):
    """What a run did, or in a dry run would do."""

    feed: str
    output: str | None
    file_count: int = 0
    files: dict[str, FileChange] = field(default_factory=dict)  # those that differ
    rules: list[RuleReport] = field(default_factory=list)  # in running order
    tables: list[TablePlan] = field(default_factory=list)  # in running order
    written: bool = False
    relaid: bool = False  # members were moved, renamed or dropped as debris
    riders: RiderImpact | None = None
    stops: list[MapStop] = field(default_factory=list)

    @property
    def status(self) -> Literal["ok", "failed"]:
        return "ok" if self.ok else "failed"

    @property
    def changed(self) -> bool:
        return bool(self.files) or self.relaid

    @property
    def totals(self) -> Counts:
        return Counts(*map(sum, zip(*(change.counts for change in self.files.values()))))
