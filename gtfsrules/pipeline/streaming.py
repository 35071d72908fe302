"""`rows`: one table's rules over a stream of records, with no feed."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from typing import BinaryIO

from gtfsrules.engine.cause import Cause
from gtfsrules.engine.columns import ColumnPlan, plan_columns, render
from gtfsrules.engine.draft import Draft
from gtfsrules.engine.journal import Journal
from gtfsrules.engine.tally import Count
from gtfsrules.errors import FeedError, RuleError, did_you_mean
from gtfsrules.feed.block import Block
from gtfsrules.feed.layout import Shape
from gtfsrules.feed.records import LineError
from gtfsrules.feed.stream import Malformed, Stream
from gtfsrules.language.lint import Lint
from gtfsrules.language.load import raise_mistakes
from gtfsrules.language.matchers import Has, walk
from gtfsrules.language.model import Rules
from gtfsrules.language.nodes import Mistake
from gtfsrules.pipeline.feedless import feedless_steps
from gtfsrules.pipeline.json_records import JsonRecords
from gtfsrules.pipeline.verdicts import judge_rules
from gtfsrules.report.model import Message, RowsResult

_FAILURES = ("action-error", "fail")
_INPUT = "stdin"


@dataclass
class Sinks:
    output: BinaryIO
    rejects: BinaryIO | None = None
    trace: BinaryIO | None = None
    on_message: Callable[[Message], None] = field(default=lambda message: None)


class RowStream:
    def __init__(self, rules: Rules, table: str, sinks: Sinks, today: date) -> None:
        self._rules, self._table, self._sinks, self._today = rules, table, sinks, today
        self._sets = rules.sets_for(table)
        # With a place for them to go, failed records do not fail the run.
        self._journal = Journal({*rules.settings.allow, *(_FAILURES if sinks.rejects else ())})
        self._steps = feedless_steps(self._journal, self._sets, today)
        self._result = RowsResult()
        self._line = 1  # of the block at hand

    def run(self, file: BinaryIO, jsonl: bool, encoding: str | None) -> RowsResult:
        self._lint(None)
        stream = Stream(_INPUT, file, encoding, guesses=not jsonl)
        if stream.guess:
            self._sinks.on_message(self._journal.say("guessed-encoding", stream.guess))
        try:
            for data in self._json_lines(stream) if jsonl else self._csv(stream):
                _put(self._sinks.output, data)
        except LineError as error:
            raise FeedError(f"{_INPUT}:{self._line}: {error.args[1]}") from None
        finally:
            self._rules.close()
        said = set(self._journal.messages)
        judge_rules(self._journal, lambda: self._today, [self._table])
        for topic in self._journal.messages.keys() - said:
            for message in self._journal.messages[topic]:
                self._sinks.on_message(message)
        self._result.message_groups = self._journal.message_groups()
        return self._result

    def _lint(self, header: tuple[str, ...] | None) -> None:
        rules, table = self._rules, self._table
        if not self._sets:
            raise_mistakes(rules.mistakes)
            raise RuleError(
                f"No rule set is for {table}.{did_you_mean(table, {one.table for one in rules.sets})}"
            )
        uses = tuple(use for use in rules.uses if use.table == table)
        own = replace(rules, uses=uses, named_tables=())
        lint = Lint(own, None if header is None else {table: header})
        needs_feed = [(use.mark, "A linked field") for use in uses if use.linked]
        for rule_set in self._sets:
            needs_feed += [
                (rule_set.marks[key], key)
                for key in ("add", "add_if_missing", "drop_duplicates")
                if key in rule_set.marks
            ]
            needs_feed += [
                (part.mark, "has")
                for rule in rule_set.rules
                for part in walk(rule.when)
                if isinstance(part, Has)
            ]
        raise_mistakes(
            [
                *lint.mistakes,
                *(Mistake(mark, f"{what} needs a whole feed. Use apply.") for mark, what in needs_feed),
            ]
        )
        for code, text, mark in lint.cautions if header is None else ():
            self._sinks.on_message(self._journal.say(code, text, mark=mark))

    def _csv(self, stream: Stream) -> Iterator[bytes]:
        layout = stream.layout(self._table)
        if not layout.columns:
            return
        self._lint(layout.columns)
        self._line += layout.head_lines
        plan = plan_columns(self._table, layout.columns, self._sets)
        # The header goes out first, so it has every column that a rule may write.
        shape: Shape = plan.planned
        learns_columns = any(use.role == "call" and use.table == self._table for use in self._rules.uses)
        if not learns_columns:
            yield layout.header(shape)
        for block in stream.blocks(layout):
            if isinstance(block, Malformed):
                self._reject([self._malformed(0, block.problem, block.text)])
            else:
                draft = self._evaluate(block)
                if learns_columns:
                    shape, learns_columns = plan.shape({**dict(shape), **draft.changes.edits}), False
                    yield layout.header(shape)
                for name in draft.changes.edits.keys() - plan.known - dict(shape).keys():
                    for cause, rows in draft.writes(name):
                        text = (
                            f"{name} is not in the header, which is written already. "
                            "Return it for the first record too"
                        )
                        draft.note("action-error", cause.actor, rows, [text] * len(rows))
                self._account(draft, block, plan)
                yield render(draft, shape)
            self._line += block.line_count
        if learns_columns:
            yield layout.header(shape)

    def _json_lines(self, stream: Stream) -> Iterator[bytes]:
        moved = [name for one in self._sets for name in (*one.rename_columns, *one.drop_columns)]
        for data in stream.lines():
            block = JsonRecords.parse(data)
            new_keys = {name: self._final_name(name) for name in moved}
            plan = ColumnPlan(
                tuple((new, name) for name in block.columns if (new := new_keys.get(name, name))),
                frozenset(moved) - set(new_keys.values()),
            )
            if block.malformed and not self._sinks.rejects:
                # What came before the line still goes out.
                row, problem = min(block.malformed.items())
                if row:
                    yield self._json_block(
                        JsonRecords.parse(b"\n".join(data.split(b"\n")[:row])), plan, new_keys
                    )
                self._malformed(0, problem, "")
            yield self._json_block(block, plan, new_keys)

    def _json_block(self, block: JsonRecords, plan: ColumnPlan, new_keys: dict[str, str]) -> bytes:
        draft = self._evaluate(block)
        self._account(
            draft,
            block,
            plan,
            [self._malformed(row, why, block.record(row)) for row, why in block.malformed.items()],
        )
        self._line += block.line_count
        return block.render(draft, plan.shape(draft.changes.edits), new_keys)

    def _final_name(self, name: str) -> str:
        for rule_set in self._sets:
            name = rule_set.rename_columns.get(name, name)
            name = "" if name in rule_set.drop_columns else name
        return name

    def _evaluate(self, block: Block | JsonRecords) -> Draft:
        draft = Draft(block)
        draft.notes_kept, draft.traced = draft.size, draft.live if self._sinks.trace else ()
        for step in self._steps:
            step(draft)
        return draft

    def _account(
        self,
        draft: Draft,
        block: Block | JsonRecords,
        plan: ColumnPlan,
        malformed: list[dict[str, object]] | None = None,
    ) -> None:
        """Takes the failed records out of the draft, and counts and reports them all."""
        actors, result = self._journal.actors, self._result
        for message in self._journal.record(draft.findings, lambda at: f"{_INPUT}:{self._line + at.line}"):
            if not (self._sinks.rejects and message.code in _FAILURES):
                self._sinks.on_message(message)
        failures = {
            note.at.row: note
            for note in reversed(draft.findings.notes)
            if note.code in _FAILURES and note.code not in self._rules.settings.allow
        }
        fates = {
            row: ("deleted", cause.actor, f"deleted by {actors[cause.actor].name}")
            for row, cause in draft.fates().items()
        }
        fates |= {row: ("failed", note.actor, note.text) for row, note in failures.items()}
        draft.delete(sorted(failures), Cause.of(0, self._table))
        changed = Count(plan)(draft).changed_rows
        result.failed += len(failures)
        result.deleted += len(fates) - len(failures)
        result.changed += changed
        result.unchanged += len(draft.live) - changed
        if self._sinks.rejects:
            rejects = [
                {
                    "line": self._line + block.line_of(row),
                    "status": status,
                    "rule": actors[actor].name,
                    "reason": reason,
                    "text": block.record(row),
                }
                for row, (status, actor, reason) in fates.items()
            ]
            self._reject(sorted([*rejects, *(malformed or ())], key=lambda reject: int(str(reject["line"]))))
        if self._sinks.trace:
            steps = (
                {
                    "line": self._line + step.at.line,
                    "rule": actors[step.actor].name,
                    "matched": bool(step.matched),
                    "why": step.why,
                    "outcome": step.outcome,
                    "changes": {
                        name: {"before": old, "after": new} for name, (old, new) in step.changed.items()
                    },
                }
                for step in sorted(draft.findings.trace, key=lambda step: step.at)
            )
            _put(self._sinks.trace, "".join(json.dumps(step) + "\n" for step in steps).encode())

    def _malformed(self, row: int, problem: str, text: str) -> dict[str, object]:
        if not self._sinks.rejects:
            raise FeedError(
                f"{_INPUT}:{self._line + row}: {problem.rstrip('.')}. "
                "To set such records aside, use --rejects."
            )
        self._result.failed += 1
        return {
            "line": self._line + row,
            "status": "malformed",
            "rule": None,
            "reason": problem,
            "text": text,
        }

    def _reject(self, rejects: list[dict[str, object]]) -> None:
        if self._sinks.rejects:
            _put(self._sinks.rejects, "".join(json.dumps(reject) + "\n" for reject in rejects).encode())


def _put(sink: BinaryIO, data: bytes) -> None:
    sink.write(data)
    sink.flush()
