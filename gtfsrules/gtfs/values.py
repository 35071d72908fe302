"""Times, dates and numbers as GTFS writes them, and how a field's values compare."""

import re
from datetime import date
from decimal import Decimal
from functools import lru_cache

from gtfsrules.gtfs.spec import Field

_TIME = re.compile(r"(\d{1,3}):([0-5]\d):([0-5]\d)", re.ASCII)
_DATE = re.compile(r"(\d{4})(-?)(\d\d)\2(\d\d)", re.ASCII)
_NUMBER = re.compile(r"[-+]?(?:\d{1,99}(?:\.\d{0,99})?|\.\d{1,99})(?:[eE][-+]?\d{1,2})?", re.ASCII)

SPELLING = {"time": "a time (HH:MM:SS)", "date": "a date (YYYYMMDD)", "number": "a number (like 52.5)"}


@lru_cache(maxsize=1 << 17)
def parse_time(text: str) -> int | None:
    """Seconds since the start of the service day."""
    match = _TIME.fullmatch(text)
    return int(match[1]) * 3600 + int(match[2]) * 60 + int(match[3]) if match else None


def format_time(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


@lru_cache(maxsize=1 << 13)
def parse_date(text: str) -> date | None:
    """From 20270104 or 2027-01-04."""
    match = _DATE.fullmatch(text)
    try:
        return date(int(match[1]), int(match[3]), int(match[4])) if match else None
    except ValueError:
        return None


def format_date(day: date) -> str:
    return f"{day.year:04}{day.month:02}{day.day:02}"


def parse_number(text: str) -> Decimal | None:
    return Decimal(text) if _NUMBER.fullmatch(text) else None


def format_number(number: Decimal) -> str:
    """With no exponent and no trailing zeros."""
    text = f"{number:f}"
    if "." in text:
        text = text.rstrip("0").rstrip(".")
    return "0" if text == "-0" else text


def magnitude(field: Field, text: str) -> int | Decimal | None:
    """Where a value stands in its field's order: by time, by date, or else as a number."""
    if field.sort == "time":
        return parse_time(text)
    if field.sort == "date":
        day = parse_date(text)
        return day.toordinal() if day else None
    return parse_number(text)


def canonical(field: Field, text: str) -> str:
    """One spelling for all that are equal. An unreadable value equals only itself."""
    if field.sort == "time" and (seconds := parse_time(text)) is not None:
        return format_time(seconds)
    if field.sort == "date" and (day := parse_date(text)):
        return format_date(day)
    if field.sort == "number" and (number := parse_number(text)) is not None:
        return format_number(number)
    return text.upper() if field.sort == "color" else text


def equal_keys(field: Field, cell: str) -> tuple[str, ...]:
    """The canonical values that a cell equals, best first: a blank enum also equals its default."""
    if not cell and field.blank_means:
        return ("", field.blank_means)
    return (canonical(field, cell),)


def is_unreadable(field: Field, text: str) -> bool:
    return bool(text) and field.sort in SPELLING and magnitude(field, text) is None
