"""The values of expressions: text that remembers whether it is a number, a time or a date."""

import decimal
import operator
from collections.abc import Callable
from datetime import date, timedelta
from decimal import Decimal

from gtfsrules import limits
from gtfsrules.gtfs.spec import Field
from gtfsrules.gtfs.values import (
    format_date,
    format_number,
    format_time,
    parse_date,
    parse_number,
    parse_time,
)
from gtfsrules.terminal import shortened

# Its own context, so that a host program's precision changes nothing.
CONTEXT = decimal.Context(prec=28, rounding=decimal.ROUND_HALF_UP, Emax=99, Emin=-99)
_ARITHMETIC: dict[str, Callable[[Decimal, Decimal], Decimal]] = {
    "+": CONTEXT.add,
    "-": CONTEXT.subtract,
    "*": CONTEXT.multiply,
    "/": CONTEXT.divide,
    "%": CONTEXT.remainder,
}


class ComputeError(ValueError):
    """A value cannot be computed for this row."""


class Number(str):
    __slots__ = ()


class Time(str):
    __slots__ = ()


class Date(str):
    __slots__ = ()


def as_text(number: Decimal | int) -> Number:
    if abs(Decimal(number).adjusted()) > 200:
        raise ComputeError("the number is too large or too small")
    return Number(format_number(Decimal(number)))


def as_number(text: str) -> Decimal:
    number = parse_number(text)
    if number is None:
        raise ComputeError(f"{shortened(text) or 'a blank'} is not a number")
    return number


def as_integer(text: str) -> int:
    number = as_number(text)
    if number != int(number):
        raise ComputeError(f"{text} is not a whole number")
    return int(number)


def check_length(length: int) -> None:
    if length > limits.VALUE_CHARACTERS:
        raise ComputeError(f"the result is longer than the limit of {limits.VALUE_CHARACTERS:,} characters")


def cell_for(field: Field, text: str) -> str:
    """A computed value as it is written to a field."""
    if field.sort == "date" and (day := parse_date(text.strip())):
        return format_date(day)
    return text if isinstance(text, Number) else str(text).strip()


def sort_of(text: str) -> type[str]:
    """Untyped text can still be told for a time or a date where it has colons or dashes."""
    if type(text) is not str:
        return type(text)
    if ":" in text and parse_time(text) is not None:
        return Time
    return Date if "-" in text[1:] and parse_date(text) else Number


def ordinal(text: str, sort: type[str]) -> Decimal:
    """Seconds, days or the number itself."""
    if sort is Time:
        if (seconds := parse_time(text)) is None:
            raise ComputeError(f"{shortened(text)} is not a time (HH:MM:SS)")
        return Decimal(seconds)
    if sort is Date:
        if not (day := parse_date(text)):
            raise ComputeError(f"{shortened(text)} is not a date (YYYYMMDD)")
        return Decimal(day.toordinal())
    return as_number(text)


def calculate(symbol: str, left: str, right: str) -> str:
    if not (left and right):
        return ""
    left_sort, right_sort = sort_of(left), sort_of(right)
    try:
        if left_sort is right_sort is Number or (left_sort is right_sort and symbol == "-"):
            return as_text(_ARITHMETIC[symbol](ordinal(left, left_sort), ordinal(right, right_sort)))
        if right_sort is Number and symbol in "+-":
            return _moved(left, left_sort, right, operator.add if symbol == "+" else operator.sub)
        if left_sort is Number and symbol == "+":
            return _moved(right, right_sort, left, operator.add)
    except (ArithmeticError, OverflowError):
        cause = "divides by zero" if symbol in "/%" and not as_number(right) else "is out of range"
        raise ComputeError(f"{left} {symbol} {right} {cause}") from None
    raise ComputeError(
        f"{left} {symbol} {right} has no meaning: a time or date moves by a number, with + or -"
    )


def _moved(start: str, sort: type[str], amount: str, move: Callable[[int, int], int]) -> str:
    position = move(int(ordinal(start, sort)), int(CONTEXT.to_integral_value(as_number(amount))))
    if sort is Date:
        return Date(format_date(date.min + timedelta(position - 1)))
    if position < 0:
        raise ComputeError(f"{start} would move to before 00:00:00")
    return Time(format_time(position))
