"""locations.geojson as a table with a row for each feature, and back with all else kept."""

import json
from collections.abc import Mapping
from typing import Any

from gtfsrules import limits
from gtfsrules.errors import FeedError
from gtfsrules.feed.json_text import items, members, to_json, with_members
from gtfsrules.feed.layout import Layout
from gtfsrules.feed.members import InMemory, Readable
from gtfsrules.feed.records import write_row
from gtfsrules.feed.source import Source

_COLUMNS = ("id", "stop_name", "stop_desc")


class Locations:
    def __init__(self, file: Readable) -> None:
        if file.size > limits.GEOJSON_BYTES:
            raise FeedError(f"{file.name}: is larger than the limit of {limits.GEOJSON_BYTES >> 20} MiB.")
        self._name = file.name
        try:
            self._text = b"".join(file.chunks()).decode()
            features = members(self._text).get("features") if self._text.strip() else None
            self._spans = list(items(self._text, features[0])) if features else []
            self._rows = [_row(json.loads(self._text[start:end])) for start, end in self._spans]
        except (ValueError, AttributeError, IndexError, TypeError, RecursionError) as error:
            line = f":{error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
            raise FeedError(
                f"{file.name}{line}: is not a GeoJSON FeatureCollection in UTF-8. Repair it, or remove it."
            ) from None

    def source(self) -> Source:
        """A row's line is its feature's number."""
        text = "".join(write_row(" ".join(value.splitlines()) for value in row) + "\n" for row in self._rows)
        return Source(InMemory(self._name, text.encode(errors="backslashreplace")), "utf-8", self.layout())

    @staticmethod
    def layout() -> Layout:
        return Layout(_COLUMNS, header_cells=_COLUMNS)

    def rewritten(self, changes: Mapping[int, Mapping[str, str] | None]) -> bytes:
        """`changes` holds, by feature number, new values or None to delete."""
        text, spans = self._text, self._spans
        features = []
        for number, (start, end) in enumerate(spans, 1):
            if (values := changes.get(number, {})) is not None:
                features.append(_with_values(text[start:end], values))
        between = text[spans[0][1] : spans[1][0]] if len(spans) > 1 else ""
        return (text[: spans[0][0]] + between.join(features) + text[spans[-1][1] :]).encode()


def _row(feature: Any) -> list[str]:
    values = {**(feature.get("properties") or {}), "id": feature.get("id")}
    return ["" if values.get(name) is None else str(values[name]) for name in _COLUMNS]


def _with_values(text: str, values: Mapping[str, str]) -> str:
    if not values:
        return text
    feature = json.loads(text)
    written = {"id": to_json(values["id"])} if "id" in values else {}
    if properties := {name: to_json(value) for name, value in values.items() if name != "id"}:
        start, end = members(text)["properties"] if feature.get("properties") else (0, 0)
        written["properties"] = with_members(
            text[start:end] or "{}", feature.get("properties") or {}, properties
        )
    return with_members(text, feature, written)
