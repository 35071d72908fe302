"""The shortcut beside csv: a block that splitting at separators reads exactly as csv would.

That holds when every line has all its cells, one line end is used, and each cell has an even number
of quotes: csv can be inside a quoted value only after an odd number. A property test holds this
class to `Records`. Everything here is a measured hot path, in which no bytecode runs per row.
"""

import re
from collections import deque
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from itertools import chain, compress, repeat
from operator import itemgetter
from typing import TypeVar

from gtfsrules.feed.records import Records, Rewrite, read_cells, trim_record

T = TypeVar("T")

# Stands in for a separator inside a quoted value.
_MASK = "\x01"
_LONE_RETURN = re.compile(rb"\r[^\n]")
_VISIBLE_START = re.compile('"?[#-~]')
_ASCII_SPACES = " \t\x0b\x0c\x1c\x1d\x1e\x1f"


def scatter(column: list[T], rows: Sequence[int], values: Iterable[T]) -> None:
    """column[row] = value, for rows in ascending order."""
    if len(rows) == len(column):
        column[:] = values
    else:
        deque(map(column.__setitem__, rows, values), 0)


@cache
def _ordinary_bytes(separator: str) -> bytes:
    return bytes(set(range(256)) - set(f'"\r\n{separator}'.encode()))


@cache
def _run_pattern(separator: str) -> re.Pattern[str]:
    """Finds each run of lines with one first cell, and that cell."""
    return re.compile(rf"(([^{separator}]*){separator}.*\n(?:\2{separator}.*\n)*+)")


def _may_be_padded(text: str) -> bool:
    return not text.isascii() or any(map(text.__contains__, _ASCII_SPACES))


def _skeleton(data: bytes, separator: str) -> bytes:
    """Only the separators, line ends and quotes."""
    return data.translate(None, _ordinary_bytes(separator))


def quotes_are_paired(data: bytes) -> bool:
    """If so, no quoted value holds a separator or a line end."""
    return b'"' not in data or b'"' not in _skeleton(data, ",;\t").replace(b'""', b"")


def _row_count(data: bytes, separator: str, row: bytes) -> int:
    """How many times the data repeats the skeleton `row`; 0 if it holds anything else."""
    skeleton = _skeleton(data, separator)
    first = skeleton[: skeleton.find(b"\n") + 1]
    if first.replace(b'""', b"") != row:
        return 0
    if skeleton == first * (len(skeleton) // len(first)):
        return len(skeleton) // len(first)
    skeleton = skeleton.replace(b'""', b"")
    return len(skeleton) // len(row) if skeleton == row * (len(skeleton) // len(row)) else 0


def _masked(text: str, separator: str) -> str | None:
    """Hides the separators inside quoted values, if every value's quote opens its cell."""
    parts = text.split('"')
    outside = '"'.join(parts[::2])
    openings = outside.count(separator + '"') + outside.count('\n"') + outside.startswith('"')
    if _MASK in text or len(parts) % 2 == 0 or openings != len(parts) // 2:
        return None
    parts[1::2] = '"'.join(parts[1::2]).replace(separator, _MASK).split('"')
    return '"'.join(parts)


class Grid:
    def __init__(self, text: str, separator: str, width: int, newline: str, rows: int, masked: bool) -> None:
        self._text, self._newline, self._masked = text, newline, masked
        self.separator, self.width, self.line_count = separator, width, rows

    @classmethod
    def read(cls, data: bytes, text: str, separator: str, width: int) -> "Grid | None":
        if width < 2 or not data.endswith(b"\n"):
            return None
        newline = "\r\n" if data.endswith(b"\r\n") else "\n"
        if newline == "\r\n" and _LONE_RETURN.search(data):
            return None
        row = (separator * (width - 1) + newline).encode()
        if rows := _row_count(data, separator, row):
            return cls(text, separator, width, newline, rows, masked=False)
        masked = _masked(text, separator) if '"' in text else None
        if masked and (rows := _row_count(masked.encode(), separator, row)):
            return cls(masked, separator, width, newline, rows, masked=True)
        return None

    def __len__(self) -> int:
        return self.line_count

    def line_of(self, row: int) -> int:
        return row

    def record(self, row: int) -> str:
        return self._unmasked(self._lines[row].rstrip("\r"))

    def column(self, index: int) -> list[str]:
        if index == 0 and self._is_grouped():
            runs, cells = zip(*_run_pattern(self.separator).findall(self._text))
            lengths = map(str.count, runs, repeat("\n"))
            return list(chain.from_iterable(map(repeat, self._values(list(cells)), lengths)))
        return self._values(self._raw_column(index))

    def is_filled(self, index: int) -> bool:
        """True only if no cell of the column is blank. It may miss that none is."""
        # A blank cell, quoted, padded or not, would sort before one that starts with a visible character.
        return self._text.isascii() and bool(_VISIBLE_START.match(min(self._raw_column(index))))

    def _is_grouped(self) -> bool:
        """Whether rows mostly repeat the first cell of the row above, as those of a trip or shape do."""
        runs = _run_pattern(self.separator).findall(self._text, 0, self._text.rfind("\n", 0, 4096) + 1)
        return 0 < 4 * len(runs) < self._text.count("\n", 0, 4096)

    def _values(self, cells: list[str]) -> list[str]:
        if self._is_plain:
            return cells
        joined = "\n".join(cells)
        if '"' in joined:
            values = self._unmasked(joined[1:-1]).split('"\n"')
            all_quoted = len(values) == len(cells) and joined[0] == joined[-1] == '"'
            if not all_quoted or joined.count('"') != 2 * len(cells):
                distinct = list(set(cells) - {""})
                rows = read_cells(map(self._unmasked, distinct), self.separator)
                value_of = dict(zip(distinct, map(itemgetter(0), rows)))
                values = list(map(value_of.get, cells, repeat("")))
            cells = values
        return list(map(str.strip, cells)) if _may_be_padded(joined) else cells

    @cached_property
    def _is_plain(self) -> bool:
        return '"' not in self._text and not _may_be_padded(self._text)

    def render(self, rewrite: Rewrite) -> str:
        if self._masked and any(_MASK in "".join(cells) for _, cells in rewrite.cells.values()):
            return Records(self._unmasked(self._text), self.separator, self.width).render(rewrite)
        if rewrite.cells and rewrite.order is None and rewrite.keep is None and not rewrite.trimmed:
            return self._unmasked(self.separator.join(self._written_cells(rewrite)))
        lines: Iterable[str] = self._lines if not rewrite.cells else ()
        newline = "\n"
        if rewrite.cells or rewrite.order is not None or rewrite.trimmed:
            columns = [self._written_column(index, rewrite) for index in rewrite.order or range(self.width)]
            lines = rebuilt = list(map(self.separator.join, zip(*columns)))
            newline = self._newline
            for row in rewrite.trimmed:
                rebuilt[row] = trim_record(self._unmasked(rebuilt[row]), self.separator)
        kept = lines if rewrite.keep is None else compress(lines, rewrite.keep)
        return self._unmasked(newline.join([*kept, ""]))

    @cached_property
    def _lines(self) -> list[str]:
        """Each keeps its carriage return: splitting at one character is twice as fast."""
        lines = self._text.split("\n")
        lines.pop()
        return lines

    @cached_property
    def _cells(self) -> list[str]:
        """The last cell of a row and the first of the next stay one item, joined by the line end."""
        return self._text.split(self.separator)

    @cached_property
    def _outer_cells(self) -> list[str]:
        """The first and the last cell of each row, in turn. A last cell keeps its carriage return."""
        return "\n".join(self._cells[:: self.width - 1]).split("\n")

    def _raw_column(self, index: int) -> list[str]:
        if index == 0 and "_cells" not in vars(self):
            return list(map(itemgetter(0), map(str.partition, self._lines, repeat(self.separator))))
        if index == 0:
            return self._outer_cells[:-1:2]
        if index < self.width - 1:
            return self._cells[index :: self.width - 1]
        return list(map(str.rstrip, self._outer_cells[1::2], repeat("\r")))

    def _written_cells(self, rewrite: Rewrite) -> list[str]:
        cells, last = self._cells.copy(), self.width - 1
        for index in rewrite.cells.keys() - {0, last}:
            cells[index::last] = self._written_column(index, rewrite)
        if 0 in rewrite.cells or last in rewrite.cells:
            cells[0], *firsts = self._written_column(0, rewrite)
            firsts.append("")
            cells[last::last] = map(self._newline.join, zip(self._written_column(last, rewrite), firsts))
        return cells

    def _written_column(self, index: int, rewrite: Rewrite) -> list[str]:
        rows, written = rewrite.cells.get(index, ((), []))
        if len(rows) == len(self):
            return written
        cells = self._raw_column(index) if index < self.width else [rewrite.blank] * len(self)
        scatter(cells, rows, written)
        return cells

    def _unmasked(self, text: str) -> str:
        return text.replace(_MASK, self.separator) if self._masked else text
