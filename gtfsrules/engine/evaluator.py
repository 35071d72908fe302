"""The one evaluator: a rule set over a block, for apply, explain, rows and rule tests alike."""

from collections.abc import Collection, Sequence
from heapq import heapify, heappop, heappush
from itertools import repeat

from gtfsrules.engine import orphans
from gtfsrules.engine.cause import Cause, How
from gtfsrules.engine.draft import Draft
from gtfsrules.engine.rule_index import RuleIndex
from gtfsrules.engine.trace import Trace
from gtfsrules.errors import RuleError
from gtfsrules.gtfs.values import SPELLING
from gtfsrules.language.actions import Action, Say
from gtfsrules.language.batch import Batch, Rows, Scope, Work, minus
from gtfsrules.language.model import Rule, RuleSet, can_change_rows
from gtfsrules.language.nodes import Mark
from gtfsrules.language.patterns import SlowPatternError
from gtfsrules.terminal import printable, shortened

# A rule set, and those of its rules that are to run, each with its actor's number.
EnlistedSet = tuple[RuleSet, Sequence[tuple[int, Rule]]]


class Evaluator:
    """A step: rule sets that follow one another, under one index.

    `reborn` holds, by column, the gone ids that another row has been given.
    """

    def __init__(
        self, sets: Sequence[EnlistedSet], scope: Scope, reborn: dict[str, set[str]] | None = None
    ) -> None:
        self.table, self.scope, self.reborn = sets[0][0].table, scope, reborn or {}
        self.rules = [entry for _, rules in sets for entry in rules]
        # For each rule: its set's mode, and the position of that set's last rule.
        self.settings: list[tuple[str | None, int]] = []
        for rule_set, rules in sets:
            self.settings += [(rule_set.mode, len(self.settings) + len(rules) - 1)] * len(rules)
        self.index = RuleIndex([rule for _, rule in self.rules])
        self._reported: dict[Mark, set[object]] = {}

    def __call__(self, draft: Draft) -> None:
        _BlockRun(self, draft).run()
        for mark, entries in self.scope.met.items():
            reported = self._reported.setdefault(mark, set())
            draft.findings.met.setdefault(mark, set()).update(entries - reported)
            reported |= entries
        self.scope.met.clear()
        self.scope.forget_if_large()


class _BlockRun:
    def __init__(self, evaluator: Evaluator, draft: Draft) -> None:
        self._evaluator, self._draft = evaluator, draft
        self._closed: set[int] = set()  # rows on which a rule has fired, in first mode
        self._changed_by: dict[int, str] = {}  # those of them to warn about, with the rule's name
        self._open: Rows | None = None
        self._waiting: dict[int, list[int] | None] = {}  # by rule: the rows to try, or None for all
        self._heap: list[int] = []
        self._uses_index = not (draft.traced or orphans.has_cleared_cells(draft))

    def run(self) -> None:
        draft, index = self._draft, self._evaluator.index
        self._waiting = dict.fromkeys(
            index.unindexed if self._uses_index else range(len(self._evaluator.rules))
        )
        if len(self._waiting) < len(self._evaluator.rules):
            self._waiting |= index.candidates(self._batch(draft.live), after=-1)
        self._heap = list(self._waiting)
        heapify(self._heap)
        last_of_set = -1
        while self._heap:
            position = heappop(self._heap)
            if position > last_of_set:
                last_of_set = self._evaluator.settings[position][1]
                if self._closed:
                    self._closed, self._changed_by, self._open = set(), {}, None
            actor, rule = self._evaluator.rules[position]
            try:
                self._try(position, actor, rule, self._waiting.pop(position))
            except SlowPatternError as error:
                raise RuleError(printable(f"{rule.mark}: in rule {rule.name}, {error}")) from None

    def _batch(self, rows: Rows) -> Batch:
        return Batch(self._draft, self._evaluator.scope, rows)

    def _try(self, position: int, actor: int, rule: Rule, candidates: list[int] | None) -> None:
        draft = self._draft
        if self._changed_by:
            self._warn_of_shadowing(actor, rule, candidates)
        reached = self._batch(self._reaching(rule, candidates))
        matched = [rule.when.select(one) for one in orphans.as_they_were(draft, rule, reached)]
        rest = reached.without(matched[0]) if matched else reached
        matched.append(rule.when.select(rest))
        trace = Trace(draft, actor, rule, reached, matched) if draft.traced else None
        others = rest.without(matched[-1]) if rule.otherwise else None
        for batch in matched:
            draft.findings.matched[actor] += len(batch.rows)
            if rule.then and batch.rows:
                self._fire(position, rule.then, batch, "rule")
        if others and others.rows:
            self._fire(position, rule.otherwise, others, "else")
        if self._evaluator.scope.unreadable:
            self._warn_of_unreadable(actor, reached)
        if trace:
            draft.findings.trace += trace.steps()

    def _reaching(self, rule: Rule, candidates: list[int] | None) -> Rows:
        draft = self._draft
        if candidates is not None:
            rows = minus(draft.alive(sorted(set(candidates))), self._closed)
        else:
            if self._open is None:
                self._open = minus(draft.live, self._closed)
            rows = self._open
        return orphans.visible_to(draft, rule, rows)

    def _fire(self, position: int, actions: tuple[Action, ...], batch: Batch, how: How) -> None:
        draft = self._draft
        actor, rule = self._evaluator.rules[position]
        work = Work(batch)
        for action in actions:
            if work.rows:
                action.apply(work)
        for code, rows, texts in work.messages:
            draft.note(code, actor, rows, texts)
        if work.failed:
            failed = sorted(work.failed)
            code = "action-skipped" if rule.keeps_on_error else "action-error"
            draft.note(code, actor, failed, map(work.failed.__getitem__, failed))
        changed = self._commit(work, Cause.of(actor, self._evaluator.table, how))
        mode, last_of_set = self._evaluator.settings[position]
        if position < last_of_set and mode != "all" and not _only_warns(actions):
            self._closed.update(batch.rows)
            self._open = None
            for rows in changed if mode is None else ():
                self._changed_by.update(zip(rows, repeat(rule.name)))
        if changed and self._uses_index:
            self._queue_again(position, work)

    def _commit(self, work: Work, cause: Cause) -> list[Rows]:
        """Returns the rows that changed and are still there."""
        draft = self._draft
        changed = []
        for name, values in work.written.items() if work.rows else ():
            reborn = self._evaluator.reborn.get(name, ()) if name in work.assigned else ()
            if name in draft.changes.doomed:
                values, rescued = orphans.rescue(draft, name, work.rows, values, reborn)
                if rescued:
                    draft.findings.effective.add(cause.actor)
            if name == "parent_station" and name in work.assigned:
                draft.pin(name, work.rows, cause)
            changed.append(draft.write(name, work.rows, values, cause))
        if work.trims:
            changed.append(draft.trim(work.rows, cause))
        gone = self._delete(work.deleted, cause)
        merged = self._delete(work.merged, Cause.of(cause.actor, self._evaluator.table, "merge"))
        draft.changes.merged.update((row, work.merged[row]) for row in merged)
        if gone or merged or any(changed):
            draft.findings.effective.add(cause.actor)
        return list(filter(None, changed))

    def _delete(self, rows: Collection[int], cause: Cause) -> Rows:
        if not rows:
            return ()
        self._open = None
        # What doomed a row first keeps the blame.
        orphans.delete(self._draft, rows)
        return self._draft.delete(sorted(rows), cause)

    def _queue_again(self, position: int, work: Work) -> None:
        """Rows with new values may match later rules that the index had spared them."""
        for later, rows in self._evaluator.index.candidates(
            self._batch(work.rows), position, work.written
        ).items():
            if later not in self._waiting:
                heappush(self._heap, later)
            self._waiting[later] = (self._waiting.get(later) or []) + rows

    def _warn_of_shadowing(self, actor: int, rule: Rule, candidates: list[int] | None) -> None:
        changed = self._batch(
            sorted(self._changed_by if candidates is None else self._changed_by.keys() & candidates)
        )
        matched = rule.when.select(changed)
        rows = [*matched.rows] if can_change_rows(rule.then) else []
        if can_change_rows(rule.otherwise):
            rows = sorted([*rows, *changed.without(matched).rows])
        texts = (f"never sees this row, which {self._changed_by[row]} changed first" for row in rows)
        self._draft.note("shadowed-rule", actor, rows, texts)

    def _warn_of_unreadable(self, actor: int, reached: Batch) -> None:
        unreadable = self._evaluator.scope.unreadable
        for field in dict.fromkeys(field for field, _ in unreadable):
            odd = {cell for other, cell in unreadable if other == field}
            for row, cell in zip(reached.rows, reached.values(field.name)):
                if cell in odd:
                    text = (
                        f"{field.name} is {shortened(cell)}, which is not "
                        f"{SPELLING[field.sort]}, and matches nothing"
                    )
                    self._draft.note("unreadable-value", actor, [row], [text])
                    break
        unreadable.clear()


def _only_warns(actions: tuple[Action, ...]) -> bool:
    return all(isinstance(action, Say) and action.code == "warn" for action in actions)
