"""One pass over a table's blocks: read, change, answer, render. The same in a worker and out of one."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from gtfsrules.engine import spool
from gtfsrules.engine.columns import render
from gtfsrules.engine.draft import Draft
from gtfsrules.engine.findings import Findings
from gtfsrules.engine.questions import Question
from gtfsrules.engine.spool import Blob, Spool
from gtfsrules.feed.block import Block
from gtfsrules.feed.layout import Shape
from gtfsrules.feed.output import make_piece
from gtfsrules.feed.source import Source

# A step is picklable, unless its pass stays in the parent.
Step = Callable[[Draft], None]


class Rendered(NamedTuple):
    shape: Shape
    data: Blob
    size: int
    crc: int
    ends_line: bool


@dataclass
class Stored:
    """What is remembered of a block between passes. Its text is read again from the input."""

    size: int
    lines: int
    answers: dict[int, Blob]  # by the question's number
    changes: Blob | None = None
    rendered: Rendered | None = None
    new_rows: bytes | None = None  # the blank text under a block of added rows


class Visit(NamedTuple):
    position: int
    stored: Stored
    dirty: bool
    findings: Findings | None
    result: Any


@dataclass
class Pass:
    source: Source
    spool: Spool
    known: Sequence[Stored]  # empty on the first pass
    wanted: Collection[int] | None
    steps: Sequence[Step]
    questions: Mapping[int, Question[Any]]
    query: Question[Any] | None
    shape: Shape | None  # to render under
    deflate: bool

    def __call__(self, number: int, count: int) -> Iterator[Visit]:
        last = None if self.wanted is None else max(self.wanted)
        turn = 0
        for position, data in enumerate(self.source.blocks()):
            if self.wanted is None or position in self.wanted:
                if turn % count == number:
                    yield self.visit(position, Block(data, self.source.layout))
                turn += 1
            if position == last:
                break

    def visit(self, position: int, block: Block) -> Visit:
        old = (
            self.known[position]
            if position < len(self.known)
            else Stored(len(block.data), block.line_count, {})
        )
        draft = Draft(block, position, spool.load(old.changes) if old.changes else None)
        for step in self.steps:
            step(draft)
        new = Stored(old.size, old.lines, dict(old.answers), old.changes, old.rendered, old.new_rows)
        if draft.dirty:
            new.changes, new.answers, new.rendered = self.spool.dump(draft.changes), {}, None
        for key, question in self.questions.items():
            if key not in new.answers:
                new.answers[key] = self.spool.dump(question(draft))
        if self.shape and not (new.rendered and new.rendered.shape == self.shape):
            data = render(draft, self.shape)
            piece = make_piece(data, self.deflate, self.source.layout.quotes_all)
            ends_line = data.endswith((b"\n", b"\r"))
            new.rendered = Rendered(self.shape, self.spool.put(piece.data), piece.size, piece.crc, ends_line)
        result = self.query(draft) if self.query else None
        return Visit(position, new, draft.dirty, draft.findings if self.steps else None, result)
