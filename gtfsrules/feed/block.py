"""A run of whole rows: raw text with lazy columns. What is not changed keeps its bytes."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from gtfsrules.feed.grid import Grid
from gtfsrules.feed.layout import Layout, Shape
from gtfsrules.feed.records import Records, Rewrite, cell_text, raw_cells, trim_record, write_row

_DECIMAL_COMMA = re.compile(r"\s*[-+]?\d+,\d+\s*")


class Block:
    """Values come without quotes and surrounding spaces. Raises LineError and UnicodeDecodeError."""

    def __init__(self, data: bytes, layout: Layout) -> None:
        self._as_typed: Records | None = None
        if layout.foreign_separator:
            self._as_typed = Records(data.decode(), layout.foreign_separator, len(layout.columns))
            data = _to_commas(self._as_typed, layout)
        self.data, self.layout, self.columns = data, layout, layout.columns
        text, width = data.decode(), len(layout.columns)
        self._sheet = Grid.read(data, text, layout.separator, width) or Records(text, layout.separator, width)
        self._columns: dict[str, list[str]] = {}
        self.size = len(self._sheet)
        self.line_count = self._sheet.line_count

    def line_of(self, row: int) -> int:
        return self._sheet.line_of(row)

    def record(self, row: int) -> str:
        """As the input has it."""
        return (self._as_typed or self._sheet).record(row)

    def column(self, name: str) -> list[str]:
        """Blanks, if the table has no such column. The list is shared: do not change it."""
        if name not in self._columns:
            if name in self.layout.columns:
                self._columns[name] = self._sheet.column(self.columns.index(name))
            else:
                self._columns[name] = [""] * self.size
        return self._columns[name]

    def is_filled(self, name: str) -> bool:
        """Whether every line has a value in the column."""
        if isinstance(self._sheet, Grid) and name in self.columns and name not in self._columns:
            return self._sheet.is_filled(self.columns.index(name)) or all(self.column(name))
        return all(self.column(name))

    def rows_with(self, name: str, rows: Sequence[int]) -> Sequence[int]:
        return rows if name in self.columns else ()

    def blank_rows(self) -> list[int]:
        """Lines that hold no value. They are not rows to any rule, and pass through."""
        if isinstance(self._sheet, Records):
            return self._sheet.blank_rows()
        if any(map(all, self._columns.values())) or all(self.column(self.layout.columns[0])):
            return []
        return [
            row for row, values in enumerate(zip(*map(self.column, self.layout.columns))) if not any(values)
        ]

    def first_long_row(self) -> int | None:
        """The first row with a value beyond the header's columns."""
        rows = self._sheet.rows if isinstance(self._sheet, Records) else ()
        return next(
            (row for row, cells in enumerate(rows) if "".join(cells[len(self.columns) :]).strip()), None
        )

    def padded_rows(self, rows: Sequence[int]) -> Sequence[int]:
        separator = self.layout.separator
        if not _padding(separator).search(f"\n{self.data.decode()}\n"):
            return ()
        return [row for row in rows if trim_record(record := self._sheet.record(row), separator) != record]

    def padded_cells(self, row: int) -> dict[str, str]:
        texts = map(cell_text, raw_cells(self._sheet.record(row), self.layout.separator))
        return {name: text for name, text in zip(self.layout.columns, texts) if text != text.strip()}

    def render(
        self,
        shape: Shape,
        written: Mapping[str, tuple[Sequence[int], list[str]]],
        keep: bytearray | None = None,
        trimmed: Iterable[int] = (),
    ) -> bytes:
        """`written` gives, by output column, the rows that change and their values."""
        layout, width = self.layout, len(self.layout.columns)
        index_of = {
            name: layout.columns.index(source) if source else width + position
            for position, (name, source) in enumerate(shape)
        }
        order = list(index_of.values())
        rewrite = Rewrite(
            cells={
                index_of[name]: (rows, layout.cells(name, values)) for name, (rows, values) in written.items()
            },
            order=None if order == list(range(width)) and width else order,
            blank=layout.cells("", [""])[0],
            keep=keep,
            trimmed=trimmed,
        )
        if rewrite.order is None and keep is None and not written and not trimmed:
            return self.data
        return self._sheet.render(rewrite).encode()


@cache
def _padding(separator: str) -> re.Pattern[str]:
    """Finds whatever may be padding: a space next to a separator, a quote or a line end."""
    edge = f'[{separator}"\r\n]'
    return re.compile(rf'[^\S\r\n](?:{edge}|(?<={edge}.))|[{separator}]"[\r\n]|[\r\n]"[{separator}\r\n]')


def _to_commas(records: Records, layout: Layout) -> bytes:
    lines = []
    for position, row in enumerate(records.rows):
        for index in layout.number_columns:
            if index < len(row) and "," in row[index] and _DECIMAL_COMMA.fullmatch(row[index]):
                row[index] = row[index].replace(",", ".")
        lines.append(write_row(row) + records.line_end(position))
    return "".join(lines).encode()
