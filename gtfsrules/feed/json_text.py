"""Edits to JSON text that leave all else as it was typed, numbers included."""

import json
import re
from collections.abc import Container, Iterator, Mapping

Span = tuple[int, int]

_GAP = re.compile(r"[\s,:\ufeff]*")
_decode = json.JSONDecoder(parse_int=str, parse_float=str).raw_decode
to_json = json.JSONEncoder(ensure_ascii=False).encode


def _skip_gap(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def items(text: str, at: int = 0) -> Iterator[Span]:
    """Where each value inside the array or object at `at` starts and ends. Keys count as values."""
    at = _skip_gap(text, _skip_gap(text, at) + 1)
    while text[at] not in "]}":
        end = _decode(text, at)[1]
        yield at, end
        at = _skip_gap(text, end)


def members(text: str) -> dict[str, Span]:
    """An object's values, by key."""
    spans = list(items(text))
    return {_decode(text, start)[0]: value for (start, _), value in zip(spans[::2], spans[1::2])}


def with_members(text: str, keys: Container[str], values: Mapping[str, str]) -> str:
    """Sets members of the object `text`, which has `keys`, to `values`, which are JSON."""
    added = []
    for key, value in values.items():
        quoted = to_json(key)
        if key not in keys:
            added.append(f"{quoted}: {value}")
            continue
        if text.count(quoted) == 1 and "\\" not in text:
            start = _skip_gap(text, text.index(quoted) + len(quoted))
            end = _decode(text, start)[1]
        else:
            start, end = members(text)[key]
        text = text[:start] + value + text[end:]
    if not added:
        return text
    body = text.rstrip()[:-1].rstrip()
    return f"{body}{'' if body.endswith('{') else ', '}{', '.join(added)}}}"


def with_keys(text: str, new_keys: Mapping[str, str]) -> str:
    """Renames members, and drops those whose new key is blank."""
    renamed = (
        (new_keys.get(key, key), span) for key, span in members(text).items() if new_keys.get(key) != ""
    )
    return "{" + ", ".join(f"{to_json(key)}: {text[start:end]}" for key, (start, end) in renamed) + "}"
