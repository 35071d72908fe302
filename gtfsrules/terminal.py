"""Feed text as it may be shown: nothing in it can act on a terminal or reorder a line."""

import re

_INVISIBLE = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line, with control characters spelt out. `##[` would be a command in a CI log."""
    return _INVISIBLE.sub(lambda found: ascii(found[0])[1:-1], text).replace("##[", "##\\[")


def shortened(text: str, length: int = 80) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
