"""The state of one run: its tables, their order, and what became of their ids."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property, partial
from graphlib import CycleError

from gtfsrules.engine import queries
from gtfsrules.engine.cause import Cause
from gtfsrules.engine.columns import plan_columns
from gtfsrules.engine.findings import At, Findings, Traced
from gtfsrules.engine.journal import Journal
from gtfsrules.engine.questions import Movement
from gtfsrules.engine.table import Table, Workshop
from gtfsrules.errors import FeedError
from gtfsrules.feed.feed import Feed
from gtfsrules.feed.layout import Layout
from gtfsrules.feed.members import InMemory
from gtfsrules.feed.source import Source
from gtfsrules.gtfs import spec
from gtfsrules.gtfs.references import BLANK_IS_SOLE_AGENCY, Reference
from gtfsrules.gtfs.values import format_date
from gtfsrules.language.expressions import TODAY, Template
from gtfsrules.language.feed_blocks import cycle_mistake
from gtfsrules.language.load import rule_error
from gtfsrules.language.model import Rules, RuleSet
from gtfsrules.language.nodes import Mark, Mistake
from gtfsrules.language.patterns import SlowPatternError
from gtfsrules.language.values import ComputeError


@dataclass
class Event:
    """What rules did to the ids of one kind, in terms of the input's ids."""

    gone: dict[str, Cause] = field(default_factory=dict)
    renamed: dict[str, str] = field(default_factory=dict)  # merged ids too
    renamers: dict[str, Cause] = field(default_factory=dict)
    merged: set[str] = field(default_factory=set)
    reborn: set[str] = field(default_factory=set)  # gone, and given to another row
    sole_agency_gone: Cause | None = None

    def final(self, id: str) -> str | None:
        """What an input id is called now, unless its rows went."""
        return None if id in self.gone or id in self.merged else self.renamed.get(id, id)

    def left_by(self, movement: Movement) -> dict[str, Cause]:
        """The ids, as they are called now, that a row which referred to them has left. Added rows count."""
        left = {id: cause for id, cause in movement.last_values().items() if id not in self.reborn}
        left |= {new: cause for old, cause in movement.departures().items() if (new := self.final(old))}
        left.pop("", None)
        return left


class Run(Journal):
    def __init__(
        self, feed: Feed, rules: Rules, workshop: Workshop, today: date | None, wants_riders: bool
    ) -> None:
        super().__init__(rules.settings.allow)
        self.feed, self.rules, self.workshop, self.wants_riders = feed, rules, workshop, wants_riders
        self.relations, self.settings = rules.relations, rules.settings
        self.column_actors: list[tuple[int, RuleSet]] = []
        self.trace: list[Traced] = []
        self.dropped_files: dict[str, int] = {}  # with the actor
        self.window_actor: int | None = None  # of `dates`
        self.events: dict[str, Event] = {}
        self.known_gone: dict[str, set[str]] = {}  # by kind, in terms of the ids after the rules
        self.headers = table_headers(feed, rules)
        self.tables: dict[str, Table] = {}
        self._today = today
        self._states: dict[Hashable, Hashable] = {}

    @cached_property
    def order(self) -> list[str]:
        """The tables that the feed has or the rules name, parents first."""
        planned = self.headers | {
            rule_set.table: self.planned_columns(rule_set.table) for rule_set in self.rules.sets
        }
        try:
            return [name for name in self.relations.order(planned) if name in planned]
        except CycleError as error:
            raise rule_error([cycle_mistake(error, self.settings.marks["references"])]) from None

    @cached_property
    def today(self) -> date:
        """In the agency's time zone."""
        if self._today:
            return date.fromordinal(self._today.toordinal())  # it may be a datetime
        from datetime import datetime
        from zoneinfo import ZoneInfo

        zones = [
            row.before["agency_timezone"] for row in queries.all_rows(self[spec.AGENCY], "agency_timezone")
        ]
        try:
            return datetime.now(ZoneInfo(zones[0])).date()
        except (LookupError, ValueError, OSError):
            return date.today()

    def compute(self, template: Template, mark: Mark) -> str:
        """A value that reads no row."""
        try:
            return template.evaluate({TODAY: format_date(self.today)} if template.constant is None else {})
        except (ComputeError, SlowPatternError) as error:
            raise rule_error([Mistake(mark, f"The expression cannot be computed: {error}.")]) from None

    def __getitem__(self, name: str) -> Table:
        """A table that the feed lacks is empty."""
        if name not in self.tables:
            plan = plan_columns(name, self.headers.get(name, ()), self.rules.sets_for(name))
            source = partial(self.feed.source, name) if name in self.headers else partial(_no_source, name)
            size = self.feed.members[name].size if name in self.headers else 0
            self.tables[name] = Table(name, self.headers.get(name, ()), size, source, plan, self.workshop)
        return self.tables[name]

    def __contains__(self, name: object) -> bool:
        table = self.tables.get(str(name))
        return name in self.headers or bool(table and table.version)

    def planned_columns(self, name: str) -> tuple[str, ...]:
        """All that a table has at some point in the run."""
        planned = (column for column, _ in self[name].plan.planned)
        return tuple(dict.fromkeys([*self.headers.get(name, ()), *planned, *self[name].changes.filled]))

    def has_column(self, table: str, *columns: str) -> bool:
        """Whether the table has any of them."""
        return table in self and not set(columns).isdisjoint(self.planned_columns(table))

    def references(self, table: str) -> list[Reference]:
        implied = [column for name, column in BLANK_IS_SOLE_AGENCY if name == table]
        found = self.relations.references(table, dict.fromkeys([*self.planned_columns(table), *implied]))
        return [reference for reference in found if not reference.fallback or self.definers(reference.kind)]

    def referrers(self, kind: str) -> list[Reference]:
        tables = (name for name in self.order if name in self)
        return [reference for name in tables for reference in self.references(name) if reference.kind == kind]

    def definers(self, kind: str) -> list[tuple[Table, str]]:
        return [
            (self[name], column)
            for name, column in self.relations.kinds[kind]
            if self.has_column(name, column)
        ]

    def ids(self, kind: str) -> set[str]:
        return set().union(*(queries.values(table, column) for table, column in self.definers(kind)))

    def event(self, kind: str) -> Event:
        return self.events.get(kind) or Event()

    @property
    def version(self) -> int:
        return sum(table.version for table in self.tables.values())

    def is_new(self, key: Hashable, state: Hashable) -> bool:
        """Whether the state differs from the last one given for this key, so that work is not done twice."""
        new = self._states.get(key) != state
        self._states[key] = state
        return new

    def changed(self, key: Hashable, *tables: str) -> bool:
        versions = tuple(self[name].version for name in tables)
        return any(versions) and self.is_new(key, versions)

    def flush(self) -> None:
        for table in list(self.tables.values()):
            table.flush()

    def fault(self, code: str, table: str, at: At, text: str, by: Cause | int | None) -> None:
        self.say(code, text, by, self[table].place(at))

    def absorb(self, table: str, findings: Findings) -> None:
        self.record(findings, self[table].place)
        self.trace += findings.trace


def _no_source(name: str) -> Source:
    return Source(InMemory(name, b""), "utf-8", Layout())


def table_headers(feed: Feed, rules: Rules) -> dict[str, tuple[str, ...]]:
    """The members that are tables: those of the spec, those that rules name, and those with a header."""
    named = {table for table, _, _ in rules.named_tables} | rules.relations.declared_tables
    headers = {}
    for name in feed.members:
        if name in spec.TABLES or name in named:
            headers[name] = feed.layout(name).columns
        elif name.lower().endswith((".txt", ".csv")) and "/" not in name:
            try:
                layout = feed.layout(name)
            except FeedError:
                if rules.relations.references(name, feed.first_words(name)):
                    raise
                continue
            if layout.looks_like_a_table or (
                len(layout.columns) > 1 and rules.relations.references(name, layout.columns)
            ):
                headers[name] = layout.columns
    for name, header in headers.items():
        if not "".join(header).isascii():
            headers[name] = feed.source(name).layout.columns
    if headers.keys().isdisjoint({*spec.TABLES, *named}):
        nested = any(name.lower().endswith(".zip") for name in feed.members)
        way_out = (
            "It holds a zip: unpack it, and give that."
            if nested
            else "A feed has stops.txt, trips.txt and so on."
        )
        raise FeedError(f"{feed.path}: holds no GTFS table, and none that the rules name. {way_out}")
    return headers
