"""Rows through the csv module: the reader and writer of record, for any text."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import compress, repeat
from operator import itemgetter
from typing import NamedTuple

from gtfsrules import limits

csv.field_size_limit(max(csv.field_size_limit(), 4 * limits.LINE_BYTES))

# DOS ends a file with Ctrl-Z, and some exporters pad it with NUL.
_END_OF_FILE = "\0\x1a"
_SWALLOWS = (
    "a quote opens here and is not closed properly, so it would swallow the rows below. "
    'Close it, or write it as "" inside a quoted value.'
)


class LineError(Exception):
    """Takes a line, counted from 0 within a block, and what is wrong with it."""


class OpenQuoteError(LineError):
    """The text ends inside a quoted value, which more text may yet close."""


class Rewrite(NamedTuple):
    """How a block's output differs from its input. New columns are numbered after the input's."""

    cells: Mapping[int, tuple[Sequence[int], list[str]]]  # by column: rows, and their cells as written
    order: Sequence[int] | None  # the output's columns, unless they are the input's
    blank: str  # an empty cell of a new column
    keep: bytearray | None
    trimmed: Iterable[int]


def split_lines(text: str) -> list[str]:
    """Unlike str.splitlines, breaks only where csv does."""
    return io.StringIO(text, newline="").readlines()


def read_cells(lines: Iterable[str], separator: str) -> list[list[str]]:
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def write_row(values: Iterable[str], separator: str = ",", quote_all: bool = False) -> str:
    out = io.StringIO()
    # Before Python 3.13, csv quotes only the line breaks that are in its terminator.
    quoting = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    csv.writer(out, delimiter=separator, quoting=quoting, lineterminator="\r\n").writerow(values)  # type: ignore[arg-type, unused-ignore]
    return out.getvalue()[:-2]


def raw_cells(record: str, separator: str) -> list[str]:
    """A record's cells with their quotes and padding, split where csv splits."""
    if '"' not in record:
        return record.split(separator)
    return _cell_pattern(separator).findall(record + separator)


@cache
def _cell_pattern(separator: str) -> re.Pattern[str]:
    return re.compile(rf'( *"(?:[^"]|"")*+"[^{separator}]*|[^{separator}]*){separator}')


def cell_text(cell: str) -> str:
    """What a raw cell holds, padding included."""
    body = cell.lstrip(" ")
    return cell[: -len(body)] + next(csv.reader([body]))[0] if body.startswith('"') else cell


def trim_record(record: str, separator: str) -> str:
    if '"' not in record:
        return separator.join(map(str.strip, record.split(separator)))
    return separator.join(_trim_cell(cell, separator) for cell in raw_cells(record, separator))


def _trim_cell(cell: str, separator: str) -> str:
    text = cell_text(cell)
    value = text.strip()
    if value == text:
        return cell
    return write_row([value], separator, cell.lstrip().startswith('"')) if value else ""


class Records:
    """A block of any shape: ragged rows, blank lines, mixed line ends, values that span lines."""

    def __init__(self, text: str, separator: str, width: int) -> None:
        self.separator, self.width = separator, width
        self._records = lines = split_lines(text)
        self.line_count = len(lines)
        self._first_lines: Sequence[int] = range(len(lines))
        # The extra line is a row of its own only if no quote is left open.
        self.rows = read_cells([*lines, "\n"], separator)[:-1]
        if len(self.rows) != len(lines):
            self._first_lines = _record_starts(lines, separator)
            ends = [*self._first_lines[1:], len(lines)]
            self._records = ["".join(lines[start:end]) for start, end in zip(self._first_lines, ends)]
        if text.endswith(tuple(_END_OF_FILE)):
            self.rows[-1][-1] = self.rows[-1][-1].rstrip(_END_OF_FILE)
        self._shortest = min(map(len, self.rows), default=width)

    def __len__(self) -> int:
        return len(self.rows)

    def line_of(self, row: int) -> int:
        return self._first_lines[row]

    def record(self, row: int) -> str:
        return self._records[row].rstrip("\r\n")

    def line_end(self, row: int) -> str:
        return self._records[row][len(self.record(row)) :]

    def column(self, index: int) -> list[str]:
        if index < self._shortest:
            return list(map(str.strip, map(itemgetter(index), self.rows)))
        return [row[index].strip() if index < len(row) else "" for row in self.rows]

    def is_blank(self, row: int) -> bool:
        return not "".join(self.rows[row]).strip().strip(f"{_END_OF_FILE} ")

    def blank_rows(self) -> list[int]:
        firsts = map(str.strip, self.column(0), repeat(f"{_END_OF_FILE} "))
        return [row for row, first in enumerate(firsts) if not first and self.is_blank(row)]

    def render(self, rewrite: Rewrite) -> str:
        written: dict[int, dict[int, str]] = {}
        for index, (rows, cells) in rewrite.cells.items():
            for row, cell in zip(rows, cells):
                written.setdefault(row, {})[index] = cell
        trimmed = set(rewrite.trimmed)
        records = self._records.copy()
        for row in written.keys() | trimmed if rewrite.order is None else range(len(self)):
            record = self._rewritten(row, written.get(row, {}), rewrite)
            records[row] = (
                trim_record(record, self.separator) if row in trimmed else record
            ) + self.line_end(row)
        return "".join(records if rewrite.keep is None else compress(records, rewrite.keep))

    def _rewritten(self, row: int, written: dict[int, str], rewrite: Rewrite) -> str:
        cells = raw_cells(self.record(row), self.separator)
        if rewrite.order is None:
            cells += [""] * (max(written, default=0) + 1 - len(cells))
            for index, cell in written.items():
                cells[index] = cell
        elif written or len(cells) >= self.width or not self.is_blank(row):
            cells += [""] * (self.width - len(cells))
            overflow = cells[max(self.width, 1) :]
            by_index = dict(enumerate(cells[: self.width])) | written
            cells = [by_index.get(index, rewrite.blank) for index in rewrite.order] + overflow
        return self.separator.join(cells)


def _record_starts(lines: list[str], separator: str) -> list[int]:
    reader = csv.reader([*lines, "\n"], delimiter=separator, skipinitialspace=True)
    starts, start = [], 0
    for _ in reader:
        if start == len(lines):
            break
        end = reader.line_num
        if end > len(lines):
            raise OpenQuoteError(start, _SWALLOWS)
        if end - start > 1:
            try:
                next(csv.reader(lines[start:end], delimiter=separator, skipinitialspace=True, strict=True))
            except csv.Error:
                raise LineError(start, _SWALLOWS) from None
        starts.append(start)
        start = end
    return starts
