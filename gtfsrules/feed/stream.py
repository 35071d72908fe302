"""CSV from a stream that may be live: what has arrived is handed on without waiting for more."""

import io
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import BinaryIO, NamedTuple

from gtfsrules import limits
from gtfsrules.feed.block import Block
from gtfsrules.feed.encoding import as_utf8, check_encoding_name, wide_encoding
from gtfsrules.feed.layout import HEAD_BYTES, Layout, read_layout
from gtfsrules.feed.members import CHUNK_BYTES, InMemory, Readable
from gtfsrules.feed.records import LineError, OpenQuoteError
from gtfsrules.feed.source import cut_blocks, decode_file
from gtfsrules.gtfs import spec

# After a malformed line, the rest of its block is taken in pieces: each such line costs a new parse.
_LINES_AFTER_A_FAULT = 100


class Malformed(NamedTuple):
    text: str
    problem: str
    line_count: int = 1


@dataclass
class _Seekable:
    name: str
    file: BinaryIO
    size: int = 0

    def chunks(self, size: int = CHUNK_BYTES) -> Iterator[bytes]:
        start = self.file.tell()
        try:
            yield from iter(lambda: self.file.read(size), b"")
        finally:
            self.file.seek(start)


class Stream:
    def __init__(self, name: str, file: BinaryIO, encoding: str | None, guesses: bool) -> None:
        self.name, self.guess = name, ""
        read = file.read1 if isinstance(file, io.BufferedIOBase) else file.read
        self._chunks: Iterator[bytes] = iter(lambda: read(CHUNK_BYTES), b"")
        if file.seekable():
            sample: Readable = _Seekable(name, file)
        else:
            head = self._peek_lines()
            sample = InMemory(name, head[: head.rfind(b"\n") + 1] or head)
        if encoding:
            check_encoding_name(encoding)
        if encoding == "utf-8" or not (encoding or guesses):
            # Then a line that is not UTF-8 is one malformed record.
            encoding = wide_encoding(next(sample.chunks(4), b"")) or "utf-8"
        elif not encoding or not all(map(bytes.isascii, sample.chunks())):
            encoding, self.guess = decode_file(sample, encoding)
        if encoding != "utf-8":
            self._chunks = as_utf8(name, self._chunks, encoding)

    def _peek_lines(self, at_least: int = 0) -> bytes:
        """What has arrived, once it holds a line end beyond `at_least` bytes."""
        head = b""
        for chunk in self._chunks:
            head += chunk
            if b"\n" in head[at_least:] or b"\r" in head[at_least:-1] or len(head) > limits.LINE_BYTES:
                break
        self._chunks = chain([head], self._chunks)
        return head

    def lines(self) -> Iterator[bytes]:
        return cut_blocks(self._chunks, Layout(), hasty=True)

    def layout(self, table: str) -> Layout:
        fields, seen = spec.TABLES.get(table, spec.ALL_FIELDS), 0
        while True:
            head = self._peek_lines(seen)
            ended = len(head) == seen or len(head) > HEAD_BYTES
            whole = head if ended else head[: max(head.rfind(b"\n"), head.rfind(b"\r", 0, -1)) + 1]
            layout = read_layout(self.name, whole, fields, to_commas=table in spec.TABLES)
            # A title may have arrived before the header.
            if ended or (
                layout.columns
                and (layout.looks_like_a_table or fields.keys() & layout.columns or table not in spec.TABLES)
            ):
                return layout
            seen = len(head)

    def blocks(self, layout: Layout) -> Iterator[Block | Malformed]:
        open_record = b""
        for data in cut_blocks(self._chunks, layout, hasty=True):
            open_record = yield from _parsed(open_record + data, layout, more_to_come=True)
        yield from _parsed(open_record, layout, more_to_come=False)


def _parsed(data: bytes, layout: Layout, more_to_come: bool) -> Generator[Block | Malformed, None, bytes]:
    """Returns a last record whose quote is still open."""
    waiting: list[bytes] = []  # lines, last first
    while data or waiting:
        try:
            block = Block(data, layout) if data else None
        except (LineError, UnicodeDecodeError) as error:
            lines = data.splitlines(keepends=True)
            if isinstance(error, UnicodeDecodeError):
                at = len((data[: error.start] + b".").splitlines()) - 1
                problem = "holds bytes that are not UTF-8. Name the encoding with --encoding."
            else:
                at, problem = error.args
            yield from _parsed(b"".join(lines[:at]), layout, more_to_come=False)
            data = b"".join(lines[at:])
            if not (
                isinstance(error, OpenQuoteError)
                and (waiting or more_to_come)
                and len(data) < limits.LINE_BYTES
            ):
                yield Malformed(lines[at].decode(errors="backslashreplace").rstrip("\r\n"), problem)
                data, waiting = b"", waiting + lines[:at:-1]
            elif not waiting:
                return data
        else:
            data = b""
            if block:
                yield block
        data += b"".join(reversed(waiting[-_LINES_AFTER_A_FAULT:]))
        del waiting[-_LINES_AFTER_A_FAULT:]
    return b""
