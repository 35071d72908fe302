"""The block reader and writer agree with the plain csv module, at any block size."""

import csv
import io

from hypothesis import given
from hypothesis import strategies as st

from gtfsrules.feed.block import Block
from gtfsrules.feed.grid import Grid
from gtfsrules.feed.layout import Layout
from gtfsrules.feed.members import InMemory
from gtfsrules.feed.records import LineError, Records, Rewrite, raw_cells, read_cells
from gtfsrules.feed.source import cut_blocks

COLUMNS = ("a", "b", "c")
NOISE = st.lists(
    st.sampled_from(["a", "é", ",", ",", '"', '""', " ", "\n", "\r\n", "\r", "\0", "\x01", "\u2028"]),
    max_size=40,
).map(lambda pieces: "".join(pieces).rstrip("\0"))
VALUES = st.text('aé," \n\r\x01', max_size=4)
CELLS = st.sampled_from(
    [
        "",
        "a",
        "a",
        "b",
        '"a"',
        '""',
        '"a,b"',
        '"a""b"',
        " a ",
        ' "a"',
        '"a" ',
        'a"b"',
        '"a"b',
        "é",
        '" "',
        "\xa0",
        "\x01",
        '"',
    ]
)


@st.composite
def grids(draw):
    """Mostly texts that the shortcut accepts."""
    newline = draw(st.sampled_from(["\n", "\r\n"]))
    rows = draw(
        st.lists(
            st.tuples(st.tuples(CELLS, CELLS, CELLS), st.sampled_from([1, 1, 7])), min_size=1, max_size=4
        )
    )
    return "".join((",".join(row) + newline) * repeats for row, repeats in rows)


def plain_csv(text):
    rows = csv.reader(io.StringIO(text, newline=""), skipinitialspace=True)
    return [tuple(cell.strip() for cell in [*row, "", "", ""][:3]) for row in rows]


def blocks_of(text, size):
    layout = Layout(COLUMNS)
    try:
        return [
            Block(data, layout)
            for data in cut_blocks(InMemory("t", text.encode()).chunks(size), layout, hasty=False)
        ]
    except LineError:
        return None


@given(NOISE | grids(), st.integers(1, 60))
def test_blocks_read_what_csv_reads_and_keep_their_bytes(text, size):
    blocks = blocks_of(text, size)
    assert (blocks is None) == (blocks_of(text, 10_000) is None)
    if blocks is not None:
        assert [row for block in blocks for row in zip(*map(block.column, COLUMNS))] == plain_csv(text)
        assert b"".join(block.render(tuple(zip(COLUMNS, COLUMNS)), {}) for block in blocks) == text.encode()


@given(NOISE | grids(), st.integers(1, 60), st.sampled_from(COLUMNS), VALUES.map(str.strip))
def test_csv_reads_what_blocks_write(text, size, column, value):
    def written(blocks):
        shape = tuple(zip(COLUMNS, COLUMNS))
        return b"".join(
            block.render(shape, {column: (range(block.size), [value] * block.size)}) for block in blocks
        )

    if blocks := blocks_of(text, size):
        expected = [
            tuple(value if name == column else cell for name, cell in zip(COLUMNS, row))
            for row in plain_csv(text)
        ]
        assert list(filter(any, plain_csv(written(blocks).decode()))) == list(filter(any, expected))
        assert written(blocks) == written(blocks_of(text, 10_000))


@given(grids(), st.data())
def test_the_shortcut_equals_csv(text, data):
    grid = Grid.read(text.encode(), text, ",", 3)
    if not grid:
        return
    records, rows = Records(text, ",", 3), st.sets(st.integers(0, len(grid) - 1)).map(sorted)
    for index in data.draw(st.permutations(range(3))):
        assert grid.column(index) == records.column(index)
        assert all(records.column(index)) or not grid.is_filled(index)
    order = data.draw(st.sampled_from([None, None, [0, 2], [0, 1, 2, 3]]))
    written = {index: data.draw(rows) for index in data.draw(st.sets(st.sampled_from(order or range(3))))}
    rewrite = Rewrite(
        cells={
            index: (some, [data.draw(st.sampled_from(["x", '"x,y"', "\x01"]))] * len(some))
            for index, some in written.items()
            if some
        },
        order=order,
        blank="",
        keep=data.draw(
            st.none() | st.lists(st.booleans(), min_size=len(grid), max_size=len(grid)).map(bytearray)
        ),
        trimmed=data.draw(rows),
    )
    assert grid.render(rewrite) == records.render(rewrite)


@given(NOISE)
def test_raw_cells_split_where_csv_splits(text):
    try:
        records = Records(text, ",", 3)
    except LineError:
        return
    for row, cells in enumerate(records.rows):
        raw = raw_cells(records.record(row), ",")
        assert ",".join(raw) == records.record(row)
        assert [(read_cells([cell], ",")[0] or [""])[0] for cell in raw] == (cells or [""])
