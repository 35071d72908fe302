"""Every message's stable code. docs/codes.md is generated from this table."""

from typing import Literal, NamedTuple

Level = Literal["error", "warning", "note"]


class Code(NamedTuple):
    level: Level
    meaning: str
    way_out: str = ""


CODES = {
    # What the rules asked to be told.
    "fail": Code("error", "A `fail` action ran."),
    "warn": Code("warning", "A `warn` action ran."),
    "expect": Code(
        "error",
        "A rule matched more or fewer rows than its `expect` allows.",
        "Correct the rule, or its expect.",
    ),
    "max-deleted": Code(
        "error", "More rows would go than `max_deleted` allows.", "Narrow the rules, or raise max_deleted."
    ),
    "action-error": Code(
        "error",
        "An action could not be computed for a row.",
        "Narrow the rule's when, or give it on_error: keep.",
    ),
    "action-skipped": Code("warning", "An action could not be computed, and `on_error: keep` left the row."),
    "validator-error": Code(
        "error",
        "`--validate` found an error that the input did not have.",
        "Change the rule that writes these rows.",
    ),
    "test-failed": Code("error", "An example under `tests` did not hold."),
    # Rules that may not do what was meant.
    "dead-rule": Code(
        "warning",
        "A rule that is meant to change rows changed none.",
        "Correct or remove the rule, or give it expect: any.",
    ),
    "shadowed-rule": Code(
        "warning",
        "A row that one rule changed would also have fired a later one.",
        "Write mode: all to run both, or mode: first to say that this is meant.",
    ),
    "has-reads-input": Code(
        "warning",
        "A rule writes a field that a `has` reads.",
        "Match the input's values, or split the work into two runs.",
    ),
    "service-without-calendar": Code(
        "warning",
        "A link reads calendar.txt, where some service has no row.",
        "Match those services by service_id.",
    ),
    "unreadable-value": Code(
        "warning",
        "A rule compared a time, date or number that cannot be read.",
        "Correct those cells in an earlier rule set.",
    ),
    "near-spec-name": Code(
        "error", "A new column or table is one edit away from a name in the spec.", "Correct the name."
    ),
    "unmet-entries": Code("note", "Entries of a list, `map` or `lookup` met no row."),
    "skipped-rule": Code(
        "note", "Today is outside a rule's `valid` dates, or `rows` has no use for a setting."
    ),
    # The input.
    "format-repaired": Code("note", "The input was not laid out as GTFS, and the output is."),
    "guessed-encoding": Code(
        "warning",
        "A file is not UTF-8, and its encoding was guessed.",
        "If those names look wrong, save the file as UTF-8, or name a feed's encoding with --encoding.",
    ),
    "unknown-header": Code(
        "warning",
        "A spec table's header lacks all its fields, or one that a cascade needs.",
        "Correct the header, in the feed or with rename_columns. Commas, semicolons or tabs separate it.",
    ),
    "unreadable-date": Code(
        "error",
        "`dates` met a date that it cannot read.",
        "Write it as YYYYMMDD, in the feed or with a rule.",
    ),
    # Refusals: the run would leave the feed invalid, or change its meaning.
    "dangling-reference": Code(
        "error",
        "A written reference names nothing.",
        "Name an id that exists after the rules, or add its row.",
    ),
    "wrong-location-type": Code(
        "error",
        "A reference names a stop of a type that it may not name.",
        "Name another stop, or move what refers to this one first.",
    ),
    "duplicate-key": Code(
        "error",
        "Two rows would share a primary key, or two ids would become one.",
        "Pick a value that is free. To join two ids, use merge_into.",
    ),
    "blank-id": Code("error", "An id would be renamed to blank.", "Give it a value, or delete the row."),
    "split-id": Code(
        "error",
        "The rows of one id would move to several, so references cannot follow.",
        "Move them all to one id, or leave some where they are.",
    ),
    "merge-target": Code(
        "error",
        "The target of a `merge_into` does not exist, or is another type of stop.",
        "Name an id that exists after this table's rules, and has the same location_type.",
    ),
    "invalid-value": Code(
        "error", "A written value is not of its field's type.", "Write a value of that type."
    ),
    "blank-required-field": Code(
        "error",
        "A field that the row needs would be blank or missing.",
        "Give it a value, or delete the row.",
    ),
    "forbidden-field": Code(
        "error",
        "A field would have a value where the spec forbids one.",
        "Blank that field in the same rule.",
    ),
    "times-backwards": Code(
        "error", "A trip's times would run backwards.", "Move the trip's other times too."
    ),
    "end-before-start": Code("error", "A period would end before it starts.", "Move both ends."),
    "mixed-time-zones": Code(
        "error", "Agencies would be in different time zones.", "Give all agencies one agency_timezone."
    ),
    "second-feed-info": Code(
        "error",
        "feed_info.txt would have more than one row.",
        "Use add_if_missing, or change the row with a rule.",
    ),
    "emptied-table": Code(
        "error",
        "No agency, route, trip or stop time would be left.",
        "Check the rule's when: a filter keeps only what it matches.",
    ),
    "required-file": Code(
        "error", "A file that the feed needs would be missing.", "Keep the file, or also drop what needs it."
    ),
    "shape-needed": Code(
        "error",
        "A trip with continuous stopping would lose its shape.",
        "Keep the shape, or set continuous_pickup and continuous_drop_off to 1.",
    ),
    "level-needed": Code(
        "error",
        "An elevator's end would lose its level.",
        "Keep the level, give the stop another, or delete the pathway.",
    ),
    "booking-service": Code(
        "error",
        "A booking rule would lose the service that counts its business days.",
        "Keep the service, or set the booking rule's prior_notice_service_id.",
    ),
    "untimed-end": Code(
        "error",
        "A trip would start or end at a stop whose time cannot be worked out.",
        "Set that row's times, or delete it or the trip.",
    ),
    "transfer-mismatch": Code(
        "error",
        "A written transfer names a stop or route that its trip does not have.",
        "Name the trip's own stop and route, or delete the transfer.",
    ),
    "filter-drops-station": Code(
        "error",
        "A filter drops a station, and so a platform that it let through.",
        "Let stations through too (location_type: 1), and remove the unused ones with prune.",
    ),
    "unreachable-location": Code(
        "error",
        "A platform or boarding area would have no path from or to an entrance.",
        "Add a pathway, delete only the stop times, or delete all of that station's pathways.",
    ),
    "fare-widened": Code(
        "error",
        "A fare rule with a blank cell would take over another id's journeys.",
        "Delete that id too, add a row for it, or delete the lost row with a rule of its own.",
    ),
    "service-on-added-dates": Code(
        "warning",
        "A service lost its calendar row, and lives on its added dates.",
        "To end it, delete its rows in calendar_dates.txt too.",
    ),
}
