"""Checks of what rules wrote: types, required fields, and references. What the input had is not judged."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import compress, islice
from operator import not_
from typing import Any

from gtfsrules.consistency import stations
from gtfsrules.consistency.row_rules import ROW_RULES, RowRule
from gtfsrules.engine import queries
from gtfsrules.engine.cause import Cause
from gtfsrules.engine.draft import Draft
from gtfsrules.engine.findings import At, Findings, Note
from gtfsrules.engine.run import Run
from gtfsrules.gtfs import spec
from gtfsrules.gtfs.references import STOP_TYPES_ALLOWED, Only
from gtfsrules.gtfs.validity import expectation_missed
from gtfsrules.language.batch import Rows, minus, pick
from gtfsrules.terminal import shortened

_NOTES_PER_BLOCK = 100
# Groups and features share their ids, but each has a column of its own.
_ONLY_DEFINER = {"location_group_id": "location_groups.txt", "location_id": spec.LOCATIONS}
_Writes = Mapping[str, list[tuple[Cause, Rows]]]  # by column
ReferringColumn = tuple[str, Only | None]


@dataclass
class _Found:
    findings: Findings = field(default_factory=Findings)
    # For each id that was written, the first row.
    references: dict[ReferringColumn, dict[str, tuple[Cause, At]]] = field(default_factory=dict)


@dataclass(frozen=True)
class Written:
    table: str
    in_spec_format: bool
    referring: tuple[ReferringColumn, ...]

    @classmethod
    def of(cls, run: Run, table: str) -> "Written":
        referring = dict.fromkeys((reference.column, reference.only) for reference in run.references(table))
        return cls(table, spec.follows_spec(table, run.planned_columns(table)), tuple(referring))

    def __call__(self, draft: Draft) -> _Found:
        found = _Found()
        judged = [
            name for name, groups in draft.changes.written.items() if any(_is_judged(c) for c, _ in groups)
        ]
        writes = {
            name: [write for write in draft.last_writes(name) if _is_judged(write[0])] for name in judged
        }
        for name, groups in writes.items():
            for cause, rows in groups:
                self._check_values(draft, found, name, cause, rows)
        for column, only in self.referring:
            for cause, rows in writes.get(column, ()):
                rows = draft.narrowed(rows, only)[::-1]
                first_rows = dict(zip(map(draft.now(column).__getitem__, rows), rows))
                ids = found.references.setdefault((column, only), {})
                ids.update((id, (cause, draft.at(row))) for id, row in first_rows.items() if id)
        if self.in_spec_format:
            self._check_rows(draft, found, writes)
        return found

    def _check_rows(self, draft: Draft, found: _Found, writes: _Writes) -> None:
        fields = spec.TABLES[self.table]
        if draft.changes.added and draft.changes.added.direct:
            writes = with_blanks = {name: [(draft.changes.added, draft.live)] for name in fields}
        else:
            with_blanks = {
                name: [
                    (cause, rows)
                    for cause, rows in groups
                    if not (all(pick(draft.now(name), rows)) and all(pick(draft.before(name), rows)))
                ]
                for name, groups in writes.items()
            }
        for name in (name for name, spec_field in fields.items() if spec_field.required):
            for cause, rows in with_blanks.get(name, ()):
                problem = {"": f"{name} is required"}
                _note(draft, found, "blank-required-field", cause, rows, pick(draft.now(name), rows), problem)
        for rule in (rule for rule in ROW_RULES if rule.table == self.table):
            groups = [group for name in rule.by_presence for group in with_blanks.get(name, ())]
            groups += [group for name in rule.by_value for group in writes.get(name, ())]
            _check_row_rule(draft, found, rule, groups)

    def _check_values(self, draft: Draft, found: _Found, name: str, cause: Cause, rows: Rows) -> None:
        table = self.table if self.in_spec_format else ""
        values = pick(draft.now(name), rows)
        if spec.field_of(table, name).type == "Text" and "".join(values).isprintable():
            return
        problems = {
            value: f'{name} would be "{shortened(value)}", and must be {missed}'
            for value in set(values)
            if value and (missed := _expectation_missed(table, name, value))
        }
        if problems:
            # A line break that the cell had before is not the rule's doing.
            before = draft.before(name)
            rows = [row for row in rows if before[row].isprintable() or draft.now(name)[row].isprintable()]
            _note(draft, found, "invalid-value", cause, rows, pick(draft.now(name), rows), problems)


def _is_judged(cause: Cause) -> bool:
    return cause.direct or cause.how == "clear"


@lru_cache(maxsize=1 << 17)
def _expectation_missed(table: str, name: str, value: str) -> str | None:
    return expectation_missed(spec.field_of(table, name), value)


def _note(
    draft: Draft,
    found: _Found,
    code: str,
    cause: Cause,
    rows: Rows,
    keys: Iterable[object],
    problems: Mapping[Any, str],
) -> None:
    texts = list(map(problems.get, keys))
    if hit := list(compress(rows, texts)):
        found.findings.note_counts[code, cause.actor] += len(hit)
        shown = islice(zip(hit, filter(None, texts)), _NOTES_PER_BLOCK)
        found.findings.notes += [Note(code, cause.actor, draft.at(row), text) for row, text in shown]


def _check_row_rule(draft: Draft, found: _Found, rule: RowRule, groups: list[tuple[Cause, Rows]]) -> None:
    names = (*rule.by_presence, *rule.by_value)

    def states(column: Callable[[str], list[str]], rows: Rows) -> list[tuple[Any, ...]]:
        """Reduced to what counts, so that few rows are distinct."""
        presence = (map(bool, pick(column(name), rows)) for name in rule.by_presence)
        return list(zip(*presence, *(pick(column(name), rows) for name in rule.by_value)))

    def problems(some: list[tuple[Any, ...]]) -> dict[tuple[Any, ...], str]:
        distinct = {state: dict(zip(names, state)) for state in set(some)}
        return {state: rule.text.format_map(row) for state, row in distinct.items() if rule.is_broken(row)}

    judged: set[int] = set()
    for cause, written in sorted(groups, key=lambda group: group[0], reverse=True):
        rows = minus(written, judged)
        judged.update(rows)
        now = states(draft.now, rows)
        if broken := problems(now):
            if not draft.changes.added:
                before = states(draft.before, rows)
                was_fine = list(map(not_, map(problems(before).__contains__, before)))
                rows, now = list(compress(rows, was_fine)), list(compress(now, was_fine))
            _note(draft, found, rule.code, cause, rows, now, broken)


def is_needed(run: Run, table: str) -> bool:
    return any(_is_judged(cause) for causes in run[table].changes.writers.values() for cause in causes)


def check(run: Run) -> None:
    for name in filter(lambda name: is_needed(run, name), list(run.tables)):
        findings = Findings()
        references: dict[ReferringColumn, dict[str, tuple[Cause, At]]] = {}
        for found in run[name].ask(Written.of(run, name)):
            findings.absorb(found.findings)
            for column, ids in found.references.items():
                known = references.setdefault(column, {})
                known.update({id: first for id, first in ids.items() if id not in known})
        run.absorb(name, findings)
        for column, ids in references.items():
            _check_references(run, name, column, ids)


def _check_references(
    run: Run, table: str, column: ReferringColumn, written: dict[str, tuple[Cause, At]]
) -> None:
    kinds = [ref.kind for ref in run.references(table) if (ref.column, ref.only) == column]
    exist: Counter[str] = Counter()
    for definer, id_column in (pair for kind in kinds for pair in run.definers(kind)):
        if _ONLY_DEFINER.get(column[0], definer.name) == definer.name or table not in spec.TABLES:
            exist.update(queries.counts(definer, id_column, written))
    types: dict[str, str] = {}
    if "stop" in kinds and table in STOP_TYPES_ALLOWED:
        stops = queries.rows(run[spec.STOPS], "stop_id", "location_type", where=("stop_id", written))
        types = {stop["stop_id"]: stations.location_type(stop["location_type"]) for stop in stops}
    for id, (cause, at) in sorted(written.items(), key=lambda item: item[1][1]):
        if id not in exist:
            run.fault(
                "dangling-reference",
                table,
                at,
                f"{column[0]} would be {id}, and there is no such {kinds[0]}",
                cause,
            )
        elif id in types and types[id] not in STOP_TYPES_ALLOWED[table]:
            text = f"{column[0]} would be {id}, which is {stations.described(types[id])}"
            run.fault("wrong-location-type", table, at, text, cause)
