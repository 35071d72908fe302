"""The change log: CSV in the columns of MobilityData's GTFS Diff v1."""

import csv
import json
from collections.abc import Iterable
from functools import lru_cache
from itertools import count
from pathlib import Path

from gtfsrules.feed.output import replacing
from gtfsrules.terminal import printable

_HEADER = ("id", "file", "action", "target", "identifier", "initial_value", "new_value", "note")
_to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode

Change = tuple[str, ...]


def change(
    file: str, action: str, target: str, identifier: object, old: object, new: object, note: str
) -> Change:
    """Feed text stands only inside JSON objects, which no spreadsheet takes for a formula."""
    values = ["" if value is None else _to_json(value) for value in (identifier, old, new)]
    return (_inert(file), action, target, *values, _inert(note))


@lru_cache(maxsize=4096)
def _inert(text: str) -> str:
    return "'" * text.lstrip().startswith(("=", "+", "-", "@")) + printable(text)


def write_changes(path: Path, changes: Iterable[Change]) -> None:
    with (
        replacing(path) as partial,
        partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(_HEADER)
        writer.writerows((number, *cells) for number, cells in zip(count(), changes))
