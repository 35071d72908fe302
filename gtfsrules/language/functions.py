"""The functions of `${...}`. Each one's docstring is its entry in the reference."""

import re
from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from typing import NamedTuple, TypeVar

from gtfsrules.language.patterns import compile_pattern
from gtfsrules.language.values import (
    CONTEXT,
    ComputeError,
    Number,
    as_integer,
    as_number,
    as_text,
    check_length,
    ordinal,
    sort_of,
)

F = TypeVar("F", bound=Callable[..., str])


class Function(NamedTuple):
    run: Callable[..., str]
    example: str
    result: str


FUNCTIONS: dict[str, Function] = {}


def _function(example: str, result: str) -> Callable[[F], F]:
    def register(run: F) -> F:
        FUNCTIONS[example.partition("(")[0]] = Function(run, example, result)
        return run

    return register


@_function("upper('Ring')", "RING")
def _upper(text: str) -> str:
    """In capitals."""
    return text.upper()


@_function("lower('Ring')", "ring")
def _lower(text: str) -> str:
    """In small letters."""
    return text.lower()


@_function('title("ST MARY\'S 5TH AVE")', "St Mary's 5th Ave")
def _title(text: str) -> str:
    """Each word with a capital."""
    return re.sub(r"[^\W_](?:[^\W_]|['’\u0300-\u036f])*", lambda word: word[0].capitalize(), text)


@_function("trim(' Ring ')", "Ring")
def _trim(text: str) -> str:
    """Without surrounding spaces."""
    return text.strip()


@_function("length('Ring')", "4")
def _length(text: str) -> str:
    """The number of characters."""
    return Number(len(text))


@_function("substring('Ringbahn', 0, -4)", "Ring")
def _substring(text: str, start: str, end: str = "") -> str:
    """As a Python slice. With no `end`, to the end."""
    return text[as_integer(start) : as_integer(end) if end else None]


@_function(r"replace('S 41', '(\w) ', '\1')", "S41")
def _replace(text: str, pattern: str, replacement: str) -> str:
    """Replaces every match, as the `replace` action does."""
    compiled = compile_pattern(pattern)
    return compiled.replace(text, compiled.read_replacement(replacement))


@_function(r"extract('S41', '(\d+)')", "41")
def _extract(text: str, pattern: str) -> str:
    """The first group of the first match. Blank on a miss."""
    return compile_pattern(pattern).extract(text)


@_function("pad('41', 4, '0')", "0041")
def _pad(text: str, width: str, fill: str = "0") -> str:
    """Filled on the left. A blank stays blank."""
    if len(fill) != 1:
        raise ComputeError("pad fills with one character")
    check_length(as_integer(width))
    return text and text.rjust(max(0, as_integer(width)), fill)


@_function("number('00123')", "123")
def _number(text: str) -> str:
    """As a plain number."""
    return text and as_text(as_number(text))


@_function("round(2.625, 2)", "2.63")
def _round(x: str, places: str = "0") -> str:
    """Half up, with exactly that many places."""
    if not x:
        return ""
    try:
        rounded = CONTEXT.quantize(as_number(x), CONTEXT.scaleb(Decimal(1), -as_integer(places)))
    except (InvalidOperation, ArithmeticError):
        raise ComputeError(f"{x} cannot be rounded to {places} places") from None
    return Number(f"{rounded or rounded.copy_abs():f}")


@_function("abs(-3)", "3")
def _abs(x: str) -> str:
    """Without its sign."""
    return x and as_text(as_number(x).copy_abs())


@_function("min(10, 9)", "9")
def _min(first: str, *others: str) -> str:
    """The least number, or the earliest time or date."""
    return _extreme(min, first, *others)


@_function("max('9:00:00', '10:00:00')", "10:00:00")
def _max(first: str, *others: str) -> str:
    """The greatest number, or the latest time or date."""
    return _extreme(max, first, *others)


def _extreme(pick: Callable[..., str], *values: str) -> str:
    if not all(values):
        return ""
    sort = next((sort for sort in map(sort_of, values) if sort is not Number), Number)
    found = pick(values, key=lambda value: ordinal(value, sort))
    return as_text(as_number(found)) if sort is Number else sort(found)
