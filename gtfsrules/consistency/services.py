"""A service with no date left is gone; and the `dates` window."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from itertools import compress

from gtfsrules.engine import queries
from gtfsrules.engine.cascade import delete_ids
from gtfsrules.engine.cause import Cause
from gtfsrules.engine.draft import Draft
from gtfsrules.engine.review import Review
from gtfsrules.engine.run import Event, Run
from gtfsrules.gtfs.calendar import CALENDAR_COLUMNS, EXCEPTION_COLUMNS, Service
from gtfsrules.gtfs.references import Only
from gtfsrules.gtfs.spec import CALENDAR, CALENDAR_DATES, FEED_INFO, TRIPS
from gtfsrules.gtfs.values import format_date, parse_date
from gtfsrules.language.batch import pick
from gtfsrules.language.load import raise_mistakes
from gtfsrules.language.nodes import Mistake

_OUTSIDE = "outside the dates"


def calendar_event(run: Run) -> Event:
    """What calendar_dates.txt takes over from calendar.txt: renames and merges, but no deletes."""
    event = Review([(run[CALENDAR], "service_id")]).event
    merges = queries.movement(run[CALENDAR], "service_id", followed=True).merged
    renamed = {old: new for old, new in event.renamed.items() if old not in merges}
    gone = {old: cause for old, (_, cause) in merges.items()}
    if event.reborn:
        # The removed dates of a deleted service must not pass to the one that takes its id.
        gone |= {id: event.gone[id] for id in event.reborn - _on_added_dates(run)}
    return Event(gone, renamed, {old: event.renamers[old] for old in renamed})


def _on_added_dates(run: Run) -> set[str]:
    return queries.values(run[CALENDAR_DATES], "service_id", Only("exception_type", "2", equal=False))


def settle_services(run: Run) -> None:
    """Once the rules of both calendars have run, so that the rules of trips see what is gone."""
    window = _clip(run) if run.settings.dates else None
    takers: dict[str, Cause] = {}
    for name in (CALENDAR, CALENDAR_DATES):
        takers |= queries.movement(run[name], "service_id", followed=True).last_values()
    if not (takers or window):
        return
    on_added_dates = _on_added_dates(run)
    calendar = queries.all_rows(run[CALENDAR], *CALENDAR_COLUMNS)
    clipped = {
        row["service_id"]: row
        for row in calendar
        if window and not row.deleted and window in row.writers.values()
    }
    services = _services(run, (takers.keys() | clipped.keys()) - on_added_dates)
    ended = {id for id, service in services.items() if not service.runs}
    for id in ended - takers.keys():
        unclipped = Service(removed=services[id].removed)
        unclipped.add_calendar_row(clipped[id].before)
        if window and unclipped.runs:
            takers[id] = window
    for name in (CALENDAR, CALENDAR_DATES):
        causes = {id: takers[id].then(name, "its service has no date left") for id in ended & takers.keys()}
        delete_ids(run[name], "service_id", causes)
    weekly = {row["service_id"] for row in calendar if not row.deleted}
    for row in calendar:
        if row.deleted and row.deleted.reason != _OUTSIDE and row["service_id"] in on_added_dates - weekly:
            text = f"service {row['service_id']} still runs on the dates that calendar_dates.txt adds"
            run.fault("service-on-added-dates", CALENDAR, row.at, text, row.deleted)


def _services(run: Run, ids: Collection[str]) -> dict[str, Service]:
    """Those of them that still have rows."""
    services: dict[str, Service] = {}
    for row in queries.rows(run[CALENDAR], *CALENDAR_COLUMNS, where=("service_id", ids)):
        services.setdefault(row["service_id"], Service()).add_calendar_row(row.now)
    for row in queries.rows(run[CALENDAR_DATES], *EXCEPTION_COLUMNS, where=("service_id", ids)):
        services.setdefault(row["service_id"], Service()).add_exception(row["date"], row["exception_type"])
    return {id: service for id, service in services.items() if id in ids}


@dataclass
class _Clip:
    """A step for either calendar: an exception is a period of one day."""

    start: str
    end: str
    first: date
    last: date
    spared: set[str]  # input ids
    actor: int
    table: str

    def __call__(self, draft: Draft) -> None:
        texts = {*draft.live_values(self.start), *draft.live_values(self.end)}
        days = {text: day for text in texts if (day := parse_date(text))}
        rows = draft.live
        if self.spared:
            rows = [row for row in rows if draft.before("service_id")[row] not in self.spared]
        early = {text for text, day in days.items() if day < self.first}
        late = {text for text, day in days.items() if day > self.last}

        def where(name: str, wanted: Collection[str]) -> list[int]:
            return list(compress(rows, map(wanted.__contains__, pick(draft.now(name), rows))))

        for name in dict.fromkeys([self.start, self.end]) if len(days) < len(texts) else ():
            odd = where(name, texts - days.keys())
            draft.note(
                "unreadable-date",
                self.actor,
                odd,
                (f"{name} is {draft.now(name)[row] or 'blank'}" for row in odd),
            )
        cause = Cause.of(self.actor, self.table, reason=_OUTSIDE)
        draft.delete(where(self.end, early), cause)
        draft.delete(where(self.start, late), cause)
        if self.start != self.end:
            for name, outside, bound in ((self.start, early, self.first), (self.end, late, self.last)):
                hit = draft.alive(where(name, outside))
                draft.write(name, hit, [format_date(bound)] * len(hit), Cause.of(self.actor, self.table))


def _clip(run: Run) -> Cause:
    """Returns the cause of the clipped calendar rows."""
    mark = run.settings.marks["dates"]
    bounds = {key: parse_date(run.compute(value, mark).strip()) for key, value in run.settings.dates.items()}
    if None in bounds.values():
        raise_mistakes([Mistake(mark, "For today's date, a bound of the window is no date.")])
    first, last = bounds.get("from") or date.min, bounds.get("to") or date.max
    if first > last:
        raise_mistakes([Mistake(mark, f"The window ends ({last}) before it starts ({first}).")])
    actor = run.window_actor = run.enlist("dates", CALENDAR, mark)
    # These services count days for bookings and fares, which reach beyond the window.
    spared = queries.values(run["booking_rules.txt"], "prior_notice_service_id")
    if timeframes := queries.values(run["timeframes.txt"], "service_id"):
        spared |= timeframes - queries.values(run[TRIPS], "service_id")
    for name, start, end in ((CALENDAR, "start_date", "end_date"), (CALENDAR_DATES, "date", "date")):
        run.absorb(name, run[name].run([_Clip(start, end, first, last, spared, actor, name)]))
    for row in queries.rows(run[FEED_INFO], "feed_start_date", "feed_end_date"):
        for name, bound in (
            ("feed_start_date", bounds.get("from") or last),
            ("feed_end_date", bounds.get("to") or first),
        ):
            day = parse_date(row[name])
            if row[name] and not day:
                run.fault("unreadable-date", FEED_INFO, row.at, f"{name} is {row[name]}", actor)
            elif day and not first <= day <= last:
                run[FEED_INFO].write(row, name, format_date(bound), Cause.of(actor, FEED_INFO))
    run.flush()
    return Cause.of(actor, CALENDAR)
