"""How a table is written: its header, separator, line end and quoting."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from gtfsrules import limits
from gtfsrules.errors import FeedError
from gtfsrules.feed.records import LineError, Records, raw_cells, read_cells, split_lines, write_row
from gtfsrules.gtfs import spec

HEAD_BYTES = 1 << 16
_SEPARATORS = ",;\t"
_TITLE_LINES = 100
_STYLE_ROWS = 20
_BOM = "\ufeff"
_PLAIN_NAME = re.compile(r"[\w.]*")
_SEPARATOR_HINT = re.compile(r'"?sep=.?"?[,;\t]*\s*', re.IGNORECASE)

# The output's columns, each with the input column whose cells it starts from ("" if it is new).
Shape = tuple[tuple[str, str], ...]


@dataclass
class Layout:
    columns: tuple[str, ...] = ()
    separator: str = ","
    newline: str = "\n"
    head_bytes: int = 0  # through the header's line end
    head_lines: int = 0
    above: str = ""  # what the output keeps in front of the header
    header_cells: tuple[str, ...] = ()
    header_end: str = "\n"
    quoted: frozenset[str] = frozenset()  # columns whose values are quoted whether they need it or not
    quotes_all: bool = False
    quotes_blanks: bool = False
    foreign_separator: str = ""  # the input's, where rows are converted to commas
    number_columns: tuple[int, ...] = ()
    repairs: list[str] = field(default_factory=list)

    @property
    def looks_like_a_table(self) -> bool:
        return bool(self.columns) and all(
            _PLAIN_NAME.fullmatch(name) or name.startswith("(column ") for name in self.columns
        )

    def as_output(self) -> "Layout":
        """For text that is written with commas already."""
        return replace(self, foreign_separator="")

    def header(self, shape: Shape) -> bytes:
        cells = dict(zip(self.columns, self.header_cells))
        quoted = bool(cells) and all(cell.startswith('"') for cell in self.header_cells)
        names = [
            cells[name] if name == source else write_row([name], self.separator, quoted)
            for name, source in shape
        ]
        return (self.above + self.separator.join(names) + self.header_end).encode()

    def cells(self, column: str, values: list[str]) -> list[str]:
        """Values as this file writes them in that column."""
        quoted = self.quotes_all or column in self.quoted
        joined = "".join(values)
        if not any(map(joined.__contains__, f'"\r\n{self.separator}')):
            if not quoted:
                return values
            if values and all(values):
                return ('"' + '"\n"'.join(values) + '"').split("\n")
        cell_of = {value: write_row([value], self.separator, quoted) for value in set(values)}
        cell_of[""] = '""' if quoted and self.quotes_blanks else ""
        return list(map(cell_of.__getitem__, values))

    def blank_row(self) -> bytes:
        cells = (self.cells(column, [""])[0] for column in self.columns)
        return (self.separator.join(cells) + self.newline).encode()


def read_layout(name: str, head: bytes, fields: Mapping[str, spec.Field], to_commas: bool) -> Layout:
    """`head` is the table's start as UTF-8. `to_commas` repairs the layout to that of GTFS."""
    text = head.decode("utf-8", "surrogateescape")
    bom = _BOM * (len(text) - len(text.lstrip(_BOM)))
    lines = split_lines(text[len(bom) :])
    found = _find_header(lines[:_TITLE_LINES], fields) or _first_filled_line(lines)
    if not found:
        return Layout(head_bytes=len(head), head_lines=len(lines))
    at, separator = found
    header = lines[at].rstrip("\r\n")
    layout = Layout(
        columns=_column_names(f"{name}:{at + 1}", header, separator, fields),
        separator=separator,
        newline=lines[at][len(header) :] or "\n",
        head_bytes=len((bom + "".join(lines[: at + 1])).encode("utf-8", "surrogateescape")),
        head_lines=at + 1,
        above=bom + "".join(lines[:at]),
        header_cells=tuple(raw_cells(header, separator)),
        header_end=lines[at][len(header) :],
    )
    if to_commas:
        _repair(layout, fields, bom)
    if not layout.foreign_separator:
        _learn_quoting(layout, lines[at + 1 : at + 1 + _STYLE_ROWS])
    return layout


def _names(line: str, separator: str) -> list[str]:
    # Tools that re-quote or re-encode a file leave its BOM in the first name.
    line = line.replace(_BOM, "").replace("ï»¿", "")
    return [name.strip().strip('\0"') for row in read_cells([line], separator) for name in row]


def _find_header(lines: Sequence[str], fields: Mapping[str, spec.Field]) -> tuple[int, str] | None:
    """The first line that names a spec field."""
    # Outside the spec, a word such as "price" in a row of data must not pass for a header.
    is_outside = fields is spec.ALL_FIELDS
    first = _first_filled_line(lines)
    if is_outside and first:
        names = _names(lines[first[0]], first[1])
        if len(names) > 1 and all(map(str.isidentifier, names)):
            return first
    for at, line in enumerate(lines):
        cells = {separator: _names(line, separator) for separator in _SEPARATORS}
        known = {separator: sum(name.lower() in fields for name in cells[separator]) for separator in cells}
        separator = max(known, key=known.__getitem__)
        if known[separator] and not (is_outside and any(name[:1].isdigit() for name in cells[separator])):
            return at, separator
    return None


def _first_filled_line(lines: Sequence[str]) -> tuple[int, str] | None:
    for at, line in enumerate(lines):
        if line.strip(f" \r\n\0{_SEPARATORS}") and not _SEPARATOR_HINT.fullmatch(line):
            return at, max(_SEPARATORS, key=line.count)
    return None


def _column_names(
    place: str, header: str, separator: str, fields: Mapping[str, spec.Field]
) -> tuple[str, ...]:
    if len(header) > limits.LINE_BYTES:
        raise FeedError(f"{place}: the line is longer than the limit of {limits.LINE_BYTES:,} bytes.")
    try:
        Records(header, separator, 0)
    except LineError as error:
        raise FeedError(f"{place}: {error.args[1]}") from None
    typed = _names(header, separator)
    if len(typed) > limits.COLUMNS:
        raise FeedError(f"{place}: has {len(typed):,} columns. The limit is {limits.COLUMNS:,}.")
    names: list[str] = []
    for name in typed:
        if name.lower() in fields and fields is not spec.ALL_FIELDS:
            name = name.lower()
        if name in names:
            raise FeedError(f"{place}: the column {name} is named twice. Remove or rename one of them.")
        names.append(name or f"(column {len(names) + 1})")
    return tuple(names)


def _repair(layout: Layout, fields: Mapping[str, spec.Field], bom: str) -> None:
    typed = _names(layout.separator.join(layout.header_cells), layout.separator)
    if layout.head_lines > 1:
        layout.repairs.append("the lines above the header were dropped")
        layout.above = bom[:1]
    if recased := [name for name, old in zip(layout.columns, typed) if old and name != old]:
        layout.repairs.append(f"{', '.join(recased)} got the spec's letter case")
    if layout.separator != ",":
        layout.repairs.append(f"{'semicolons' if layout.separator == ';' else 'tabs'} became commas")
        layout.foreign_separator, layout.separator = layout.separator, ","
    if layout.foreign_separator == ";":
        # A linked name, as a lookup table may hold, has the type of its last part.
        sorts = [fields.get(name.rpartition(".")[2], spec.Field(name)).sort for name in layout.columns]
        layout.number_columns = tuple(index for index, sort in enumerate(sorts) if sort == "number")
    if recased or layout.foreign_separator:
        layout.header_cells = tuple(
            write_row([name]) if old else "" for name, old in zip(layout.columns, typed)
        )


def _learn_quoting(layout: Layout, lines: Sequence[str]) -> None:
    rows = [raw_cells(line.rstrip("\r\n"), layout.separator) for line in lines if line.strip()]
    needlessly_quoted = re.compile(f'"[^"{layout.separator}]+"')
    quoted, bare = set(), set()
    cells = [
        (name, cell.strip())
        for row in rows or [list(layout.header_cells)]
        for name, cell in zip(layout.columns, row)
    ]
    for name, cell in cells:
        if cell and not cell.startswith('"'):
            bare.add(name)
        elif needlessly_quoted.fullmatch(cell):
            quoted.add(name)
    layout.quoted = frozenset(quoted - bare)
    layout.quotes_all = bool(quoted) and not bare
    layout.quotes_blanks = all(cell for _, cell in cells)
