"""Runs each table's rule sets, parents first, with the cascades that reach it."""

from collections.abc import Mapping, Sequence

from gtfsrules.consistency import keys, services, transfers, translations
from gtfsrules.consistency.family import Family
from gtfsrules.engine import ledger, orphans, queries
from gtfsrules.engine.cascade import fates_of
from gtfsrules.engine.cause import Cause
from gtfsrules.engine.duplicates import duplicates, watch_for_duplicates
from gtfsrules.engine.evaluator import EnlistedSet, Evaluator
from gtfsrules.engine.links import Having, resolve_has, scope_for
from gtfsrules.engine.passes import Step
from gtfsrules.engine.run import Run
from gtfsrules.engine.steps import ChooseRows, DeleteAll, Follow, MoveColumns
from gtfsrules.errors import did_you_mean
from gtfsrules.gtfs import spec
from gtfsrules.gtfs.references import LABELS, Reference
from gtfsrules.gtfs.values import canonical
from gtfsrules.language.expressions import Template
from gtfsrules.language.model import RuleSet
from gtfsrules.language.values import cell_for
from gtfsrules.pipeline.foresight import watch_ahead
from gtfsrules.pipeline.verdicts import warn_of_missing_references

_BEFORE_RULES = {spec.TRANSFERS: transfers.follow_moved_trips, spec.TRANSLATIONS: translations.follow_texts}
_CALENDARS = (spec.CALENDAR, spec.CALENDAR_DATES)


def run_rules(run: Run, traced: Mapping[str, ChooseRows]) -> None:
    having = resolve_has(run)
    drops = _files_to_drop(run)
    overtaken: list[tuple[str, list[Reference]]] = []
    for position, name in enumerate(run.order):
        waiting = set(run.order[position + 1 :])
        if name in _BEFORE_RULES:
            _BEFORE_RULES[name](run)
        table_run = _TableRun(run, name, having, traced.get(name))
        table_run.run(drops.get(name))
        overtaken.append((name, table_run.overtaken))
        if name in _CALENDARS and waiting.isdisjoint(_CALENDARS):
            services.settle_services(run)
        for kind, column in run.relations.defined_in(name).items():
            is_last = waiting.isdisjoint(definer.table for definer in run.relations.kinds[kind])
            if is_last and ((name, column) not in LABELS or run.referrers(kind)):
                ledger.announce(run, kind)
    for name, references in overtaken:
        if fates := fates_of(run, references, run.events, input_ids=True):
            run[name].run([Follow(name, fates, input_ids=True)])
    for name, typed in drops.items():
        if name not in run.order:
            _drop_member(run, name, typed)


def _files_to_drop(run: Run) -> dict[str, str]:
    """By member, its name as typed."""
    return {
        typed if typed in run.feed.members else spec.table_name(typed): typed
        for typed in run.settings.drop_files
    }


def _drop_member(run: Run, name: str, typed: str) -> int:
    actor = run.enlist("drop_files", name, run.settings.drop_files[typed])
    if name in run.feed.members or name in run.order:
        run.dropped_files[name], run.actors[actor].deed = actor, name
    elif name not in spec.TABLES:
        hint = did_you_mean(name, [*run.feed.members, *spec.TABLES])
        run.say("dead-rule", f"the feed has no file {name}.{hint}".rstrip("."), actor)
    return actor


class _TableRun:
    """Gathers steps, and runs them in as few passes as their order allows."""

    def __init__(self, run: Run, name: str, having: Having, choose: ChooseRows | None) -> None:
        self._run, self._table, self._having, self._choose = run, run[name], having, choose
        self._sets = run.rules.sets_for(name)
        self._steps: list[Step] = []
        self._waiting_sets: list[EnlistedSet] = []
        self._changes_rows = False
        self._reborn: dict[str, set[str]] = {}
        # References to ids whose rules have yet to run.
        self.overtaken: list[Reference] = []

    def run(self, dropped_as: str | None) -> None:
        run, name = self._run, self._table.name
        # A column that is renamed to a reference's name is one from the start.
        if self._sets and self._sets[0].rename_columns:
            self._move_columns(self._sets[0], "rename_columns", self._sets[0].rename_columns)
        rescuable = self._follow_references()
        family = Family(run) if name == spec.STOPS and "parent_station" in run.planned_columns(name) else None
        for rule_set in self._sets:
            first_actor = len(run.actors)
            self._run_set(rule_set)
            if family and (rule_set is self._sets[-1] or family.may_be_changed_by(rule_set)):
                self._flush(final=False)
                family.follow(rule_set, range(first_actor, len(run.actors)))
        if rescuable:
            self._add(orphans.release)
        if dropped_as:
            self._add(DeleteAll(Cause.of(_drop_member(run, name, dropped_as), name)))
        self._flush(final=self._changes_rows and not dropped_as)

    def _follow_references(self) -> set[str]:
        run, name = self._run, self._table.name
        events = dict(run.events)
        if name == spec.CALENDAR_DATES:
            events["service"] = services.calendar_event(run)
        references = [
            ref for ref in run.references(name) if (name, ref.column) != (spec.STOPS, "parent_station")
        ]
        self.overtaken = [ref for ref in references if ref.kind not in events]
        fates = fates_of(run, references, events, input_ids=True)
        written = {column for rule_set in self._sets for rule in rule_set.rules for column in rule.writes}
        rescuable = written & {part.column for part in fates if part.gone}
        for reference in references:
            if reference.column in rescuable and reference.kind in events:
                self._reborn.setdefault(reference.column, set()).update(events[reference.kind].reborn)
        warn_of_missing_references(run, name, events)
        watch_ahead(run, name, fates)
        if fates:
            self._add(Follow(name, fates, input_ids=True, rescuable=rescuable))
        return rescuable

    def _run_set(self, rule_set: RuleSet) -> None:
        run, name = self._run, self._table.name
        if rule_set.rename_columns and rule_set is not self._sets[0]:
            self._move_columns(rule_set, "rename_columns", rule_set.rename_columns)
        if rule_set.drop_duplicates:
            self._drop_duplicates(rule_set)
        if rules := run.enlist_rules(rule_set, lambda: run.today):
            # A link into this very table reads it as the sets before have left it.
            if any(use.linked and use.target == name for _, rule in rules for use in rule.uses):
                self._flush(final=False)
            self._waiting_sets.append((rule_set, rules))
            self._changes_rows |= any(rule.changes_rows for _, rule in rules)
        for key, rows in (("add", rule_set.add), ("add_if_missing", rule_set.add_if_missing)):
            if rows:
                self._add_rows(rule_set, key, rows)
        if rule_set.drop_columns:
            self._move_columns(rule_set, "drop_columns", dict.fromkeys(rule_set.drop_columns, ""))

    def _add_evaluator(self) -> None:
        sets, self._waiting_sets = self._waiting_sets, []
        if sets:
            uses = (use for _, rules in sets for _, rule in rules for use in rule.uses if not use.in_has)
            scope = scope_for(self._run, self._table.name, uses, self._having)
            self._steps.append(Evaluator(sets, scope, self._reborn))

    def _add(self, step: Step) -> None:
        self._add_evaluator()
        self._steps.append(step)
        self._changes_rows = True

    def _flush(self, final: bool) -> None:
        self._add_evaluator()
        steps, self._steps = self._steps, []
        if steps:
            # User code runs in this process: it need not be picklable, and a service's limit is global.
            here = any(rule.runs_user_code for rule_set in self._sets for rule in rule_set.rules)
            findings = self._table.run(
                [*filter(None, [self._choose]), *steps], final=final and not here, here=here
            )
            self._run.absorb(self._table.name, findings)

    def _enlist(self, rule_set: RuleSet, key: str) -> int:
        return self._run.enlist(key, rule_set.table, rule_set.marks[key])

    def _move_columns(self, rule_set: RuleSet, key: str, new_names: Mapping[str, str]) -> None:
        actor = self._enlist(rule_set, key)
        deeds = (
            f"{old} → {new}" if new else old
            for old, new in new_names.items()
            if self._run.has_column(rule_set.table, old)
        )
        self._run.actors[actor].deed = f"{rule_set.table}: {listed}" if (listed := ", ".join(deeds)) else ""
        self._run.column_actors.append((actor, rule_set))
        self._add(MoveColumns(new_names, Cause.of(actor, rule_set.table, "columns")))

    def _drop_duplicates(self, rule_set: RuleSet) -> None:
        table, by_key = self._table, rule_set.drop_duplicates == "first"
        cause = Cause.of(self._enlist(rule_set, "drop_duplicates"), table.name)
        key = keys.key_of(table)
        if by_key and not key:
            # feed_info.txt has no key, and one row.
            self._flush(final=False)
            repeats = [queries.rows(table, *table.columns)] if table.name == spec.FEED_INFO else []
        elif (
            columns := key if by_key else tuple(dict.fromkeys([*key, *self._run.planned_columns(table.name)]))
        ):
            watch_for_duplicates(table, columns, by_value=by_key)
            self._flush(final=False)
            repeats = [
                rows for rows in duplicates(table, columns, by_value=by_key) if any(rows[0].now.values())
            ]
        else:
            repeats = []
        for rows in repeats:
            for row in rows[1:]:
                table.delete(row, cause)
        table.flush()

    def _add_rows(self, rule_set: RuleSet, key: str, templates: Sequence[Mapping[str, Template]]) -> None:
        table, mark = self._table, rule_set.marks[key]
        rows = [
            {
                name: cell_for(spec.field_of(table.name, name), self._run.compute(value, mark))
                for name, value in row.items()
            }
            for row in templates
        ]
        self._flush(final=True)
        if key == "add_if_missing":
            rows = self._missing(rows)
        table.append(rows, Cause.of(self._enlist(rule_set, key), table.name))

    def _missing(self, rows: list[dict[str, str]]) -> list[dict[str, str]]:
        table = self._table
        if table.name == spec.FEED_INFO:
            return [] if table.tally.rows else rows[:1]
        key = spec.primary_key(table.name, table.columns) or tuple(
            dict.fromkeys(name for row in rows for name in row)
        )

        def key_of(values: Mapping[str, str]) -> tuple[str, ...]:
            return tuple(canonical(spec.field_of(table.name, name), values.get(name, "")) for name in key)

        present = {
            key_of(row.now)
            for row in queries.rows(table, *key, where=(key[0], {row.get(key[0], "") for row in rows}))
        }
        first_of = {key_of(row): row for row in reversed(rows)}
        return [row for row in rows if key_of(row) not in present and first_of[key_of(row)] is row]
