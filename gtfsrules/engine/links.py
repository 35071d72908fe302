"""Linked fields and `has`, resolved once for each parent before the rows that ask for them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from gtfsrules.engine import queries
from gtfsrules.engine.draft import Draft
from gtfsrules.engine.run import Run
from gtfsrules.engine.table import Table
from gtfsrules.errors import RuleError
from gtfsrules.gtfs import spec
from gtfsrules.gtfs.references import BLANK_IS_SOLE_AGENCY, Only, Reference
from gtfsrules.gtfs.values import format_date
from gtfsrules.language.batch import Batch, Linked, Scope, pick
from gtfsrules.language.conditions import Matcher
from gtfsrules.language.context import Caution, Use
from gtfsrules.language.load import rule_error
from gtfsrules.language.matchers import EVERY_ROW, Has, walk
from gtfsrules.language.nodes import Mark, Mistake
from gtfsrules.language.patterns import SlowPatternError
from gtfsrules.terminal import counted, printable

Having = dict[Mark, dict[str, set[str]]]


def scope_for(run: Run, table: str, uses: Iterable[Use], having: Having) -> Scope:
    links = {}
    for use in uses:
        if use.table == table and use.linked and use.path not in links:
            links[use.path] = _resolve(run, table, use.path, use)
    return Scope(format_date(run.today) if run.rules.uses_today else "", links, having)


@dataclass
class _ValuesById:
    id_column: str
    path: str
    scope: Scope

    def __call__(self, draft: Draft) -> dict[str, str]:
        values = Batch(draft, self.scope, draft.live).values(self.path)
        shared = dict(zip(values, values))  # one object for each distinct value
        # Reversed, so that the first row of an id wins.
        return dict(
            zip(reversed(draft.live_values(self.id_column)), map(shared.__getitem__, reversed(values)))
        )


def _resolve(run: Run, table: str, path: str, use: Use) -> Linked:
    name, _, rest = path.partition(".")
    link = run.relations.link(table, name)
    assert link
    parent, id_column = run[link.target.table], link.target.name
    onward = None
    if "." in rest and run.relations.link(parent.name, rest.partition(".")[0]):
        onward = _resolve(run, parent.name, rest, use)
    values: dict[str, str] = {}
    for part in parent.scan(_ValuesById(id_column, rest, Scope("", {rest: onward} if onward else {}))):
        values.update(part | {id: values[id] for id in values.keys() & part.keys()})
    if (table, link.column) in BLANK_IS_SOLE_AGENCY and parent.tally.rows == 1:
        values[""] = next(iter(values.values()))
    else:
        values.pop("", None)
    if parent.name == spec.CALENDAR and run.is_new((_warn_of_missing_calendar_rows, use.mark), True):
        _warn_of_missing_calendar_rows(run, values.keys(), use)
    return Linked(link.column, values, onward.exists if onward else rest in run.headers.get(parent.name, ()))


def _warn_of_missing_calendar_rows(run: Run, present: Iterable[str], use: Use) -> None:
    if lacking := sorted(queries.values(run[spec.CALENDAR_DATES], "service_id").difference(present)):
        services = counted(len(lacking), "service")
        text = f"{use.path} is blank for {services} with no row in calendar.txt, such as {lacking[0]}"
        run.caution(Caution("service-without-calendar", text, use.mark, use.rule_name))


def resolve_has(run: Run) -> Having:
    """Before any rule runs, so that every table is still as it came."""
    having: Having = {}
    for rule_set in run.rules.sets:
        for rule in rule_set.rules:
            try:
                _resolve_within(run, rule_set.table, rule.when, rule.uses, having)
            except SlowPatternError as error:
                raise RuleError(printable(f"{rule.mark}: in rule {rule.name}, {error}")) from None
    return having


def _resolve_within(run: Run, table: str, matcher: Matcher, uses: Iterable[Use], having: Having) -> None:
    for has in walk(matcher):
        if isinstance(has, Has):
            _resolve_within(run, has.table, has.inner, uses, having)
            scope = scope_for(run, has.table, [use for use in uses if use.in_has], having)
            having[has.mark] = _Chain(run, has, table, scope).ids()


@dataclass
class _ReferredIds:
    """What the rows that match, or that hold one of the `reached` ids, have in some columns."""

    matcher: Matcher
    scope: Scope
    reached: Mapping[str, set[str]] | None
    wanted: list[tuple[str, Only | None]]

    def __call__(self, draft: Draft) -> list[set[str]]:
        columns = [draft.now(name) for name, _ in self.wanted]
        rows = Batch(draft, self.scope, draft.live)
        if self.reached is None:
            rows = self.matcher.select(rows)
            self.scope.unreadable.clear()
            self.scope.forget_if_large()
        else:
            rest = rows
            for name, ids in self.reached.items():
                rest = rest.without(rest.where(map(ids.__contains__, rest.values(name))))
            rows = rows.without(rest)
        return [
            set(pick(column, draft.narrowed(rows.rows, only)))
            for column, (_, only) in zip(columns, self.wanted)
        ]


class _Chain:
    """The shortest ways from the table of a `has` up to the table of its rule."""

    def __init__(self, run: Run, has: Has, goal: str, scope: Scope) -> None:
        self._run, self._has, self._goal, self._scope = run, has, goal, scope

    def ids(self) -> dict[str, set[str]]:
        reached: dict[str, dict[str, set[str]] | None] = {self._has.table: None}
        for hops in self._levels():
            onward: dict[str, dict[str, set[str]]] = {}
            for name in dict.fromkeys(reference.table for reference, _, _ in hops):
                own = [hop for hop in hops if hop[0].table == name]
                for (reference, table, column), ids in zip(own, self._referred(name, reached[name], own)):
                    sole_agency = "" in ids and (name, reference.column) in BLANK_IS_SOLE_AGENCY
                    if sole_agency and self._run[spec.AGENCY].tally.rows == 1:
                        ids |= queries.values(self._run[spec.AGENCY], "agency_id")
                    else:
                        ids.discard("")
                    onward.setdefault(table, {}).setdefault(column, set()).update(ids)
            if "stop_id" in onward.get(spec.STOPS, ()):
                _share_within_stations(self._run[spec.STOPS], onward[spec.STOPS]["stop_id"])
            reached = dict(onward)
        return reached[self._goal] or {}

    def _referred(
        self, name: str, reached: dict[str, set[str]] | None, hops: list[tuple[Reference, str, str]]
    ) -> list[set[str]]:
        wanted = [(reference.column, reference.only) for reference, _, _ in hops]
        query = _ReferredIds(self._has.inner if reached is None else EVERY_ROW, self._scope, reached, wanted)
        found: list[set[str]] = [set() for _ in hops]
        for parts in self._run[name].scan(query, here=self._run.rules.runs_user_code):
            for ids, part in zip(found, parts):
                ids |= part
        return found

    def _levels(self) -> list[list[tuple[Reference, str, str]]]:
        """For each step up: the references to follow, each with the table and column that it names."""
        relations, levels = self._run.relations, []
        tables, seen = {self._has.table}, {self._has.table}
        while tables:
            hops = [
                (reference, *definer)
                for name in sorted(tables)
                for reference in relations.references(
                    name, dict.fromkeys([*spec.TABLES.get(name, ()), *self._run.headers.get(name, ())])
                )
                for definer in relations.kinds[reference.kind]
                if not reference.fallback or (reference.kind == "location" and definer.table == self._goal)
                if definer.table not in seen or definer.table == self._goal
                if reference.has_say_in_order or definer.table == self._goal
            ]
            levels.append(hops)
            tables = {table for _, table, _ in hops}
            if self._goal in tables:
                needed = {self._goal}
                for hops in reversed(levels):
                    hops[:] = [hop for hop in hops if hop[1] in needed]
                    needed = {reference.table for reference, _, _ in hops}
                return levels
            seen |= tables
        problem = f"No row of {self._has.table} refers to {self._goal}, directly or through other tables."
        raise rule_error([Mistake(self._has.mark, f"{problem} To read a parent, use a linked field.")])


def _share_within_stations(stops: Table, ids: set[str]) -> None:
    """A parent has what its children have. They have what it has, unless they are platforms."""
    children = [
        row
        for row in queries.rows(stops, "stop_id", "parent_station", "location_type")
        if row["parent_station"]
    ]
    for _ in ("boarding area to platform", "platform to station"):
        ids.update([row["parent_station"] for row in children if row["stop_id"] in ids])
    heirs = [row for row in children if row["location_type"] not in ("", spec.PLATFORM)]
    ids.update([row["stop_id"] for row in heirs if row["parent_station"] in ids])
