"""Whether a value is of its field's type."""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import cache

from gtfsrules.gtfs.spec import Field
from gtfsrules.gtfs.values import SPELLING, parse_date, parse_number, parse_time

_EXTENDED_ROUTE_TYPES = range(100, 1800)

_PATTERNS = {
    "Color": (r"[0-9A-Fa-f]{6}", "a colour (six hex digits, with no #)"),
    "URL": (r"(?i)https?://[^\s/?#]+\S*", "a URL (starting with http:// or https://, with no spaces)"),
    "Email": (r"[^@\s]+@[^@\s]+\.[^@\s]+", "an email address"),
    "Language code": (r"[A-Za-z]{2,3}(-[A-Za-z0-9]{1,8})*", "a language code (like en or de-CH)"),
    "Currency code": (r"[A-Z]{3}", "a currency code (like EUR)"),
}

_RANGES: dict[str, tuple[Callable[[Decimal], bool], str]] = {
    "Latitude": (lambda number: abs(number) <= 90, "a latitude (-90 to 90)"),
    "Longitude": (lambda number: abs(number) <= 180, "a longitude (-180 to 180)"),
    "Non-negative": (lambda number: number >= 0, "zero or more"),
    "Positive": (lambda number: number > 0, "more than zero"),
    "Non-zero": (lambda number: number != 0, "a number other than zero"),
    "Non-null": (lambda number: number != 0, "a number other than zero"),
}


def expectation_missed(field: Field, text: str) -> str | None:
    """What a value that is not blank should have been, or None if it fits."""
    if "\n" in text or "\r" in text or "\t" in text:
        return "free of line breaks and tabs"
    if field.choices:
        return _choice_missed(field, text)
    if field.sort == "time":
        return _time_missed(field, text)
    if field.sort == "date":
        return None if parse_date(text) else SPELLING["date"]
    if field.sort == "number":
        return _number_missed(field, text)
    if field.type == "Timezone":
        return None if text in _time_zones() else "a time zone (like Europe/Berlin)"
    if field.type in _PATTERNS:
        pattern, expected = _PATTERNS[field.type]
        return None if re.fullmatch(pattern, text) else expected
    return None


def _choice_missed(field: Field, text: str) -> str | None:
    if text in field.choices:
        return None
    expected = f"one of {', '.join(field.choices)}"
    if field.name != "route_type":
        return expected
    extended = re.fullmatch(r"[1-9][0-9]{2,3}", text) and int(text) in _EXTENDED_ROUTE_TYPES
    return None if extended else f"{expected}, or an extended route type (100 to 1799)"


def _time_missed(field: Field, text: str) -> str | None:
    seconds = parse_time(text)
    if seconds is None:
        return SPELLING["time"]
    return "a time up to 24:00:00" if field.type == "Local time" and seconds > 24 * 3600 else None


def _number_missed(field: Field, text: str) -> str | None:
    number = parse_number(text)
    if number is None:
        return SPELLING["number"]
    if field.type.lower().endswith("integer") and not text.lstrip("+-").isdigit():
        return "a whole number"
    fits, expected = _RANGES.get(field.type.split()[0], (lambda number: True, ""))
    return None if fits(number) else expected


@cache
def _time_zones() -> set[str]:
    import zoneinfo

    return zoneinfo.available_timezones()
