"""`rows`: one table's rules over a stream of records, with no feed."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date
from operator import ne
from typing import BinaryIO, NamedTuple

from gtfsrules.engine.cause import Cause
from gtfsrules.engine.columns import plan_columns, render
from gtfsrules.engine.draft import Draft
from gtfsrules.engine.journal import Journal
from gtfsrules.engine.steps import MoveColumns
from gtfsrules.engine.tally import Count
from gtfsrules.errors import FeedError
from gtfsrules.feed.output import os_errors_of
from gtfsrules.feed.records import LineError
from gtfsrules.feed.stream import Malformed, Stream
from gtfsrules.language.model import Rules
from gtfsrules.pipeline.feedless import feedless_steps, lint_for_stream
from gtfsrules.pipeline.json_records import JsonDraft, JsonRecords, render_records
from gtfsrules.pipeline.verdicts import judge_rules
from gtfsrules.report.model import Message, RowsResult

_FAILURES = ("action-error", "fail")
_INPUT = "stdin"
_TOO_LATE = "is not in the header, which is written already. Return it for the first record too"


class Sinks(NamedTuple):
    output: BinaryIO
    rejects: BinaryIO | None
    trace: BinaryIO | None
    on_message: Callable[[Message], None]


class _Reject(NamedTuple):
    line: int
    status: str
    rule: str | None
    reason: str
    text: str


class RowStream:
    def __init__(self, rules: Rules, table: str, sinks: Sinks, today: date) -> None:
        self._rules, self._table, self._sinks, self._today = rules, table, sinks, today
        # With a place for them to go, failed records do not fail the run.
        self._journal = Journal({*rules.settings.allow, *(_FAILURES if sinks.rejects else ())})
        self._steps = feedless_steps(self._journal, rules.sets_for(table), today)
        self._result = RowsResult()
        self._line = 1  # of the block at hand

    def run(self, file: BinaryIO, jsonl: bool, encoding: str | None) -> RowsResult:
        journal, (output, _, _, tell) = self._journal, self._sinks
        for caution in lint_for_stream(self._rules, self._table, None):
            tell(journal.caution(caution))
        stream = Stream(_INPUT, file, encoding, guesses=not jsonl)
        if stream.guess:
            tell(journal.say("guessed-encoding", stream.guess))
        try:
            for data in self._json_lines(stream) if jsonl else self._csv(stream):
                output.write(data)
                output.flush()
        except LineError as error:
            raise FeedError(f"{_INPUT}:{self._line}: {error.args[1]}") from None
        finally:
            self._rules.close()
        told = {topic: len(messages) for topic, messages in journal.messages.items()}
        judge_rules(journal, lambda: self._today, [self._table])
        for topic, messages in journal.messages.items():
            for message in messages[told.get(topic, 0) :]:
                tell(message)
        self._result.message_groups = journal.message_groups()
        return self._result

    def _csv(self, stream: Stream) -> Iterator[bytes]:
        layout = stream.layout(self._table)
        if not layout.columns:
            return
        lint_for_stream(self._rules, self._table, layout.columns)
        self._line += layout.head_lines
        plan = plan_columns(self._table, layout.columns, self._rules.sets_for(self._table))
        # The header goes out first, with every column that a rule may write. A call's come with its reply.
        shape = plan.planned
        awaits_reply = any(use.role == "call" and use.table == self._table for use in self._rules.uses)
        if not awaits_reply:
            yield layout.header(shape)
        for block in stream.blocks(layout):
            if isinstance(block, Malformed):
                self._reject([self._malformed(0, block.problem, block.text)])
            else:
                draft = self._evaluate(Draft(block))
                if awaits_reply:
                    shape, awaits_reply = plan.shape({**dict(shape), **draft.changes.edits}), False
                    yield layout.header(shape)
                for name in draft.changes.edits.keys() - plan.known - dict(shape).keys():
                    for cause, rows in draft.writes(name):
                        draft.note("action-error", cause.actor, rows, [f"{name} {_TOO_LATE}"] * len(rows))
                self._reject(self._set_aside(draft, block.record))
                self._count(draft, changed=Count(plan)(draft).changed_rows)
                yield render(draft, shape)
            self._line += block.line_count
        if awaits_reply:
            yield layout.header(shape)

    def _json_lines(self, stream: Stream) -> Iterator[bytes]:
        for data in stream.lines():
            block = JsonRecords.parse(data)
            first_fault = min(block.malformed, default=0)
            if first_fault and not self._sinks.rejects:
                # What came before the line that stops the run still goes out.
                *before, rest = data.split(b"\n", first_fault)
                yield self._json_block(JsonRecords.parse(b"\n".join([*before, b""])))
                block = JsonRecords.parse(rest)
            yield self._json_block(block)

    def _json_block(self, block: JsonRecords) -> bytes:
        malformed = [self._malformed(row, why, block.record(row)) for row, why in block.malformed.items()]
        draft = self._evaluate(JsonDraft(block))
        self._reject([*malformed, *self._set_aside(draft, block.record)])
        moves = [step.new_names for step in self._steps if isinstance(step, MoveColumns)]
        lines = render_records(block, draft, moves)
        self._count(draft, changed=sum(map(ne, lines, map(block.record, draft.live))))
        self._line += block.line_count
        return "\n".join([*lines, ""]).encode(errors="backslashreplace")

    def _evaluate(self, draft: Draft) -> Draft:
        draft.notes_kept, draft.traced = draft.size, draft.live if self._sinks.trace else ()
        for step in self._steps:
            step(draft)
        _write_json_lines(self._sinks.trace, "The trace", self._trace_of(draft))
        return draft

    def _trace_of(self, draft: Draft) -> Iterator[Mapping[str, object]]:
        for step in sorted(draft.findings.trace, key=lambda step: step.at):
            yield {
                "line": self._line + step.at.line,
                "rule": self._journal.actors[step.actor].name,
                "matched": bool(step.matched),
                "why": step.why,
                "outcome": step.outcome,
                "changes": {name: {"before": old, "after": new} for name, (old, new) in step.changed.items()},
            }

    def _set_aside(self, draft: Draft, text_of: Callable[[int], str]) -> list[_Reject]:
        """Tells the messages, takes the failed records out of the draft, and counts those that go."""
        for message in self._journal.record(draft.findings, lambda at: f"{_INPUT}:{self._line + at.line}"):
            if not (self._sinks.rejects and message.code in _FAILURES):
                self._sinks.on_message(message)
        failing = set(_FAILURES) - self._rules.settings.allow
        failures = {note.at.row: note for note in reversed(draft.findings.notes) if note.code in failing}
        deleted = {row: cause for row, cause in draft.fates().items() if row not in failures}
        draft.delete(sorted(failures), Cause.of(0, self._table))
        self._result.failed += len(failures)
        self._result.deleted += len(deleted)
        if not self._sinks.rejects:
            return []

        def reject(row: int, status: str, actor: int, reason: str) -> _Reject:
            name, line = self._journal.actors[actor].name, self._line + draft.block.line_of(row)
            return _Reject(line, status, name, reason or f"{status} by {name}", text_of(row))

        return [
            *(reject(row, "deleted", cause.actor, "") for row, cause in deleted.items()),
            *(reject(row, "failed", note.actor, note.text) for row, note in failures.items()),
        ]

    def _count(self, draft: Draft, changed: int) -> None:
        self._result.changed += changed
        self._result.unchanged += len(draft.live) - changed

    def _malformed(self, row: int, problem: str, text: str) -> _Reject:
        if not self._sinks.rejects:
            way_out = "To set such records aside, use --rejects."
            raise FeedError(f"{_INPUT}:{self._line + row}: {problem.rstrip('.')}. {way_out}")
        self._result.failed += 1
        return _Reject(self._line + row, "malformed", None, problem, text)

    def _reject(self, rejects: list[_Reject]) -> None:
        _write_json_lines(
            self._sinks.rejects, "The rejects", (reject._asdict() for reject in sorted(rejects))
        )


def _write_json_lines(sink: BinaryIO | None, name: str, records: Iterable[Mapping[str, object]]) -> None:
    if sink:
        with os_errors_of(name):
            sink.write("".join(json.dumps(record) + "\n" for record in records).encode())
            sink.flush()
