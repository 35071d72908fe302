"""One table of the input, cut into blocks of whole rows."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from gtfsrules import limits
from gtfsrules.errors import FeedError
from gtfsrules.feed.block import Block
from gtfsrules.feed.encoding import as_utf8, guess_encoding, is_utf8, legacy_name, wide_encoding
from gtfsrules.feed.grid import quotes_are_paired
from gtfsrules.feed.layout import HEAD_BYTES, Layout, read_layout
from gtfsrules.feed.members import CHUNK_BYTES, Readable
from gtfsrules.feed.records import LineError, OpenQuoteError, Records, split_lines
from gtfsrules.gtfs import spec

_TOO_LONG = (
    f"the row is longer than the limit of {limits.LINE_BYTES:,} bytes. "
    "Look for a quote that is never closed, or for missing line ends."
)


class HastyReadError(Exception):
    """A large table was taken for UTF-8 with no value across blocks, and is not. Read it carefully."""


@dataclass
class Source:
    file: Readable
    encoding: str
    layout: Layout
    # A hasty source was not checked for its encoding, and is cut at any line end.
    hasty: bool = False
    block_bytes: int = CHUNK_BYTES

    def blocks(self) -> Iterator[bytes]:
        chunks = utf8_chunks(self.file, self.encoding, self.block_bytes)
        return cut_blocks(chunks, self.layout, self.hasty)

    def explain(self, error: Exception, lines_before: int) -> Exception:
        """An error from reading a block, as the user should see it."""
        if self.hasty and isinstance(error, OpenQuoteError | UnicodeDecodeError):
            return HastyReadError()
        if isinstance(error, LineError):
            line, problem = error.args
            return FeedError(
                f"{self.file.name}:{self.layout.head_lines + lines_before + line + 1}: {problem}"
            )
        return error


def utf8_chunks(file: Readable, encoding: str, size: int = CHUNK_BYTES) -> Iterator[bytes]:
    return file.chunks(size) if encoding == "utf-8" else as_utf8(file.name, file.chunks(size), encoding)


def read_head(chunks: Iterable[bytes]) -> bytes:
    """The first whole lines: enough to find the header, and to see how rows are quoted."""
    head = b""
    for chunk in chunks:
        head += chunk
        if len(head) > 2 * limits.LINE_BYTES:
            break
        if len(head) >= HEAD_BYTES and (end := _last_line_end(head)):
            return head[:end]
    return head


def cut_blocks(chunks: Iterable[bytes], layout: Layout, hasty: bool) -> Iterator[bytes]:
    """What follows the header, as one block for each chunk that completes a row."""
    skip, rest = layout.head_bytes, b""
    for chunk in chunks:
        if skip:
            chunk, skip = chunk[skip:], max(0, skip - len(chunk))
        end = _last_line_end(chunk)
        if len(rest) + (chunk.find(b"\n") if end else len(chunk)) > limits.LINE_BYTES:
            raise LineError(0, _TOO_LONG)
        if not end:
            rest += chunk
            continue
        block, rest = rest + memoryview(chunk)[:end], chunk[end:]
        if not hasty:
            end = _whole_rows_end(block, layout)
            block, rest = block[:end], block[end:] + rest
        if block:
            yield block
    if rest:
        yield rest


def _last_line_end(data: bytes) -> int:
    """Just past it, or 0. A carriage return at the very end may be half of one."""
    return data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, len(data) - 1) + 1


def _whole_rows_end(block: bytes, layout: Layout) -> int:
    if quotes_are_paired(block):
        return len(block)
    text = block.decode("latin-1")  # one character for each byte
    try:
        Records(text, layout.foreign_separator or layout.separator, 0)
    except OpenQuoteError as error:
        return sum(map(len, split_lines(text)[: error.args[0]]))
    return len(block)


def decode_file(file: Readable, named: str | None = None) -> tuple[str, str]:
    """The encoding of a file that stands alone, and a warning if that is a guess."""
    if wide := wide_encoding(next(file.chunks(4), b"")):
        return wide, ""
    if is_utf8(file.chunks()):
        return "utf-8", ""
    if named:
        return legacy_name(named), ""
    guess = guess_encoding([file])
    return guess.encoding, f"{file.name} {guess}"


def read_small_table(
    file: Readable, encoding: str, fields: Mapping[str, spec.Field]
) -> tuple[tuple[str, ...], list[tuple[int, tuple[str, ...]]]]:
    """The header, and each row with its line."""
    layout = read_layout(file.name, read_head(utf8_chunks(file, encoding)), fields, to_commas=True)
    source = Source(file, encoding, layout)
    rows: list[tuple[int, tuple[str, ...]]] = []
    lines = 0
    try:
        for data in source.blocks():
            block = Block(data, layout)
            if (long_row := block.first_long_row()) is not None:
                problem = "has more cells than the header. Put quotes around a value that holds a comma."
                raise LineError(block.line_of(long_row), problem)
            first, blank = layout.head_lines + lines + 1, set(block.blank_rows())
            numbered = enumerate(zip(*map(block.column, layout.columns)))
            rows += [(first + block.line_of(at), row) for at, row in numbered if at not in blank]
            lines += block.line_count
    except LineError as error:
        raise source.explain(error, lines) from None
    return layout.columns, rows
