"""On which dates a service runs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date

from gtfsrules.gtfs.values import parse_date

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
CALENDAR_COLUMNS = ("service_id", *WEEKDAYS, "start_date", "end_date")
EXCEPTION_COLUMNS = ("service_id", "date", "exception_type")


@dataclass
class Service:
    """Days are ordinals, as `date.toordinal` gives them."""

    weekly: list[range] = field(default_factory=list)
    added: set[int] = field(default_factory=set)
    removed: set[int] = field(default_factory=set)
    unreadable: bool = False

    def add_calendar_row(self, row: Mapping[str, str]) -> None:
        start, end = parse_date(row["start_date"]), parse_date(row["end_date"])
        if not (start and end):
            self.unreadable = True
            return
        for weekday, name in enumerate(WEEKDAYS):
            if row[name] == "1":
                first = start.toordinal() + (weekday - start.weekday()) % 7
                self.weekly.append(range(first, end.toordinal() + 1, 7))

    def add_exception(self, day_text: str, exception_type: str) -> None:
        day: date | None = parse_date(day_text)
        if day:
            (self.removed if exception_type == "2" else self.added).add(day.toordinal())
        else:
            self.unreadable = True

    def days(self) -> Iterator[int]:
        """In no order, and a day may repeat."""
        yield from self.added
        yield from (day for days in self.weekly for day in days if day not in self.removed)

    def days_within(self, window: range) -> set[int]:
        found = set(filter(window.__contains__, self.added))
        for days in self.weekly:
            skipped_weeks = max(0, -((days.start - window.start) // 7))
            inside = range(days.start + 7 * skipped_weeks, min(days.stop, window.stop), 7)
            found.update(set(inside) - self.removed)
        return found

    @property
    def runs(self) -> bool:
        """A date that cannot be read counts as running: nothing is deleted on a guess."""
        return self.unreadable or any(self.days())
