"""A table of the feed as the run has it so far, whatever its size."""

from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count
from pathlib import Path
from typing import Any, TypeVar

from gtfsrules.engine import spool
from gtfsrules.engine.cause import Cause
from gtfsrules.engine.columns import ColumnPlan
from gtfsrules.engine.draft import Changes
from gtfsrules.engine.findings import At, Findings
from gtfsrules.engine.passes import Pass, Step, Stored, Visit
from gtfsrules.engine.questions import Question
from gtfsrules.engine.rows import Patch, Row
from gtfsrules.engine.spool import Spool
from gtfsrules.engine.tally import Count, Tally
from gtfsrules.engine.workers import spread
from gtfsrules.feed.block import Block
from gtfsrules.feed.layout import Shape
from gtfsrules.feed.output import Piece, make_piece
from gtfsrules.feed.records import LineError
from gtfsrules.feed.source import Source

T = TypeVar("T")
Progress = Callable[[str, int, int], None]

# Less than this is read sooner than workers start.
WORKERS_FROM_BYTES = 4 << 20
# Up to this, a table keeps its parsed blocks, and nothing goes to disk.
SMALL_BYTES = 1 << 20


@dataclass
class Workshop:
    """What all tables share."""

    jobs: int
    scratch: Callable[[], Path]
    deflate: bool
    writes: bool
    # Whether blocks are rendered while they are at hand, as they are likely to be written so.
    renders_early: bool
    progress: Progress | None = None


class Table:
    def __init__(
        self,
        name: str,
        header: tuple[str, ...],
        size: int,
        source: Callable[[], Source],
        plan: ColumnPlan,
        workshop: Workshop,
    ) -> None:
        self.name, self.plan = name, plan
        self.input_shape: Shape = tuple((column, column) for column in header)
        self.is_large = size > SMALL_BYTES
        self.version = 0  # grows with every change
        self.was_read = False
        self._open, self._workshop = source, workshop
        self._stored: list[Stored] = []
        self._parsed: list[Block] = []
        self._questions: dict[Question[Any], int] = {}
        self._question_numbers = count()
        self._tally: tuple[int, Tally] | None = None
        self._patch = Patch({}, {})
        self.watch(Count(plan))

    @cached_property
    def source(self) -> Source:
        return self._open()

    @cached_property
    def spool(self) -> Spool:
        return Spool(self._workshop.scratch() if self.is_large else None)

    @property
    def tally(self) -> Tally:
        """Reads the table, if nothing has yet."""
        if not self._tally or self._tally[0] != self.version:
            total = Tally()
            for tally in self.ask(Count(self.plan)):
                total.absorb(tally)
            self._tally = self.version, total
        return self._tally[1]

    @property
    def changes(self) -> Tally:
        """The tally's changes alone, for which an untouched table need not be read."""
        return self.tally if self.version else Tally()

    @property
    def shape(self) -> Shape:
        return self.plan.shape(self.changes.filled)

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(name for name, _ in self.shape)

    def line(self, at: At) -> int | None:
        """In the input. An added row has none."""
        if self._stored[at.block].new_rows:
            return None
        return self._first_lines[at.block] + at.line

    def place(self, at: At) -> str:
        line = self.line(at)
        return f"{self.name}:{line}" if line else f"{self.name} (added row)"

    @cached_property
    def _first_lines(self) -> list[int]:
        lines = [self.source.layout.head_lines + 1]
        for stored in self._stored:
            lines.append(lines[-1] + stored.lines)
        return lines

    def watch(self, *questions: Question[Any]) -> None:
        """Has every pass answer these, so that asking them later needs no pass of its own."""
        for question in questions:
            self._questions.setdefault(question, next(self._question_numbers))

    def watch_only(self, *questions: Question[Any]) -> None:
        kept = {Count(self.plan), *questions}
        self._questions = {question: key for question, key in self._questions.items() if question in kept}
        self.watch(*questions)

    def ask(self, question: Question[T]) -> Iterator[T]:
        """Each block's answer, in order."""
        self.watch(question)
        key = self._questions[question]
        if not self.knows(question):
            lacking = [at for at, stored in enumerate(self._stored) if key not in stored.answers]
            self._finish(self._visits(blocks=lacking if self.was_read else None))
        return (spool.load(blob) for blob in [stored.answers[key] for stored in self._stored])

    def knows(self, question: Question[Any]) -> bool:
        key = self._questions.get(question)
        return self.was_read and key is not None and all(key in stored.answers for stored in self._stored)

    def scan(
        self, query: Question[T], blocks: Collection[int] | None = None, here: bool = False
    ) -> Iterator[T]:
        """Answers that are not kept. Take them all before asking anything else of this table."""
        return (visit.result for visit in self._visits(query=query, blocks=blocks, here=here))

    @property
    def changed_blocks(self) -> list[int]:
        return [at for at, stored in enumerate(self._stored) if stored.changes]

    def run(
        self,
        steps: Sequence[Step],
        blocks: Collection[int] | None = None,
        final: bool = True,
        here: bool = False,
    ) -> Findings:
        """`final`: the blocks are likely to be written as this leaves them. `here`: in this process."""
        early = final and self._workshop.renders_early and self.is_large
        shape = (self.shape if self.version else self.plan.planned) if early else None
        return self._finish(self._visits(steps, blocks=blocks, shape=shape, here=here))

    def append(self, rows: Sequence[Mapping[str, str]], cause: Cause) -> None:
        if not rows:
            return
        self.ask(Count(self.plan))
        changes = Changes(added=cause)
        for name in dict.fromkeys(chain.from_iterable(rows)):
            changes.edits[name] = [row.get(name, "") for row in rows]
            changes.written[name] = [(cause, range(len(rows)))]
        blank = self.source.layout.blank_row() * len(rows)
        self._stored.append(Stored(len(blank), 0, {}, self.spool.dump(changes), new_rows=blank))
        self.version += 1

    def delete(self, row: Row, cause: Cause) -> None:
        """Takes effect on `flush`, as `write` does."""
        self._patch.deletes.setdefault(row.at.block, {}).setdefault(cause, set()).add(row.at.row)

    def write(self, row: Row, column: str, value: str, cause: Cause) -> None:
        self._patch.writes.setdefault(row.at.block, {}).setdefault((column, cause), {})[row.at.row] = value

    def flush(self) -> None:
        patch, self._patch = self._patch, Patch({}, {})
        if blocks := {*patch.deletes, *patch.writes}:
            self.run([patch], blocks)

    def pieces(self) -> tuple[int, Iterator[Piece]]:
        """The table's size in the output, and its bytes."""
        shape, layout, deflate = self.shape, self.source.layout, self._workshop.deflate
        stale = [
            at for at, old in enumerate(self._stored) if not (old.rendered and old.rendered.shape == shape)
        ]
        self._finish(self._visits(blocks=stale if self.was_read else None, shape=shape))
        rendered = [stored.rendered for stored in self._stored if stored.rendered and stored.rendered.size]
        header = layout.header(shape)
        # Rows that are added may follow a last line that has no line end.
        line_ends = [bool(layout.header_end), *(block.ends_line for block in rendered)][:-1]
        newline = layout.newline.encode()

        def generate() -> Iterator[Piece]:
            yield make_piece(header, deflate)
            for ended, block in zip(line_ends, rendered):
                if not ended:
                    yield make_piece(newline, deflate)
                yield Piece(spool.read(block.data), block.size, block.crc)

        size = len(header) + line_ends.count(False) * len(newline) + sum(part.size for part in rendered)
        return size, generate()

    @staticmethod
    def _finish(visits: Iterable[Visit]) -> Findings:
        findings = Findings()
        for visit in visits:
            if visit.findings:
                findings.absorb(visit.findings)
        return findings

    def _visits(
        self,
        steps: Sequence[Step] = (),
        query: Question[Any] | None = None,
        blocks: Collection[int] | None = None,
        shape: Shape | None = None,
        here: bool = False,
    ) -> Iterator[Visit]:
        wanted = range(len(self._stored)) if blocks is None else blocks
        added = sorted(at for at in wanted if self._stored[at].new_rows)
        from_input = set(wanted).difference(added) if self.was_read else None
        questions = {key: question for question, key in self._questions.items()}
        known = self._stored.copy()
        job = Pass(
            self.source, self.spool, known, from_input, steps, questions, query, shape, self._workshop.deflate
        )
        total = self.source.file.size if from_input is None else sum(known[at].size for at in from_input)
        new_rows = (
            job.visit(at, Block(known[at].new_rows or b"", self.source.layout.as_output())) for at in added
        )
        done = lines = 0
        try:
            with closing(self._input_visits(job, total, here)) as from_file:
                for visit in chain(from_file, new_rows):
                    self._stored[visit.position : visit.position + 1] = [visit.stored]
                    self.version += visit.dirty
                    done, lines = done + visit.stored.size, lines + visit.stored.lines
                    if self._workshop.progress:
                        self._workshop.progress(self.name, min(done, total), total)
                    yield visit
        except (LineError, UnicodeDecodeError) as error:
            raise self.source.explain(error, lines) from None
        self.was_read = True

    def _input_visits(self, job: Pass, size: int, here: bool) -> Generator[Visit, None, None]:
        if job.wanted is not None and not job.wanted:
            return
        if self.is_large:
            yield from spread(job, 1 if here or size < WORKERS_FROM_BYTES else self._workshop.jobs)
        elif job.wanted is None:
            for data in self.source.blocks():
                self._parsed.append(Block(data, self.source.layout))
                yield job.visit(len(self._parsed) - 1, self._parsed[-1])
        else:
            yield from (job.visit(at, self._parsed[at]) for at in sorted(job.wanted))
