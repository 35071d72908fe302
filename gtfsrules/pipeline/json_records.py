"""JSON objects as a block of rows."""

import json
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import compress
from operator import methodcaller
from typing import Any

from gtfsrules.engine.draft import Draft
from gtfsrules.feed.json_text import members, to_json, with_keys, with_members
from gtfsrules.language.batch import Rows
from gtfsrules.language.values import Number


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


_parse = json.JSONDecoder(parse_int=Number, parse_float=Number, parse_constant=_refuse_constant).decode


class JsonRecords:
    """A record that is None stands for a line with no object on it."""

    def __init__(self, records: Sequence[Mapping[str, Any] | None], texts: Sequence[str] = ()) -> None:
        self.size = self.line_count = len(records)
        self.malformed: dict[int, str] = {}
        self._blank = [row for row, record in enumerate(records) if record is None]
        self._records = [record or {} for record in records]
        self._texts = texts
        self._columns: dict[str, list[str]] = {}

    @classmethod
    def parse(cls, data: bytes) -> "JsonRecords":
        lines = data.removesuffix(b"\n").split(b"\n")
        records: list[Mapping[str, Any] | None] = [None] * len(lines)
        texts, malformed = [""] * len(lines), {}
        for row, line in enumerate(lines):
            try:
                text = texts[row] = line.decode().removesuffix("\r").removeprefix("\ufeff")
                if text.strip():
                    if not isinstance(record := _parse(text), dict):
                        raise ValueError("it is not an object")
                    records[row] = record
            except (ValueError, RecursionError) as error:
                texts[row] = texts[row] or line.decode(errors="backslashreplace")
                malformed[row] = f"not a JSON object: {getattr(error, 'msg', error)}"
        block = cls(records, texts)
        block.malformed = malformed
        return block

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return tuple(set().union(*self._records))

    def rows_with(self, name: str, rows: Rows) -> Rows:
        return [row for row in rows if name in self._records[row]]

    def column(self, name: str) -> list[str]:
        if name not in self._columns:
            values = map(methodcaller("get", name, ""), self._records)
            self._columns[name] = [
                value.strip()
                if type(value) is str
                else value
                if type(value) is Number
                else self._as_text(row, name)
                for row, value in enumerate(values)
            ]
        return self._columns[name]

    def _as_text(self, row: int, name: str) -> str:
        if self._records[row][name] is None:
            return ""
        start, end = members(self._texts[row])[name]
        return self._texts[row][start:end]

    def is_filled(self, name: str) -> bool:
        return all(self.column(name))

    def blank_rows(self) -> list[int]:
        return self._blank

    def line_of(self, row: int) -> int:
        return row

    def record(self, row: int) -> str:
        return self._texts[row]

    def keys(self, row: int) -> Collection[str]:
        return self._records[row]

    def padded_cells(self, row: int) -> dict[str, str]:
        return {
            name: text
            for name, text in self._records[row].items()
            if isinstance(text, str) and text != text.strip()
        }

    def padded_rows(self, rows: Rows) -> Rows:
        return list(compress(rows, map(self.padded_cells, rows)))


class JsonDraft(Draft):
    def _differs(self, old: list[str], new: list[str]) -> list[bool]:
        """A number differs from the text that spells it."""
        return [
            was != value or (type(value) is Number and type(was) is not Number)
            for was, value in zip(old, new)
        ]


def render_records(block: JsonRecords, draft: Draft, moves: Sequence[Mapping[str, str]]) -> list[str]:
    """The live records. `moves` are the renames and drops of keys, in order. All else keeps its text."""
    written: dict[int, dict[str, str]] = {}
    for name in draft.changes.written:
        column = draft.now(name)
        for row in draft.alive(sorted(draft.authored(name))):
            value = column[row]
            written.setdefault(row, {})[name] = value if type(value) is Number else to_json(value)
    lines = []
    for row in draft.live:
        text, keys = block.record(row), block.keys(row)
        if row in draft.changes.trimmed:
            trimmed = {name: to_json(value.strip()) for name, value in block.padded_cells(row).items()}
            text = with_members(text, keys, trimmed)
        for new_keys in moves:
            if not new_keys.keys().isdisjoint(keys):
                text = with_keys(text, new_keys)
                keys = members(text)
        lines.append(with_members(text, keys, written[row]) if row in written else text)
    return lines
