"""Checks of the feed as a whole: its files, its agencies, and how much was deleted."""

from gtfsrules.engine import queries
from gtfsrules.engine.cause import Cause, latest
from gtfsrules.engine.run import Run
from gtfsrules.gtfs import spec
from gtfsrules.gtfs.references import BLANK_IS_SOLE_AGENCY
from gtfsrules.gtfs.spec import AGENCY, CALENDAR, CALENDAR_DATES, FEED_INFO, LOCATIONS, STOPS, TRANSLATIONS
from gtfsrules.terminal import counted


def check(run: Run) -> None:
    _check_files(run)
    _check_columns(run)
    _check_agencies(run)
    _check_feed_info(run)
    _check_booking_rules(run)
    _check_networks(run)
    _check_max_deleted(run)


def is_emptied(run: Run, name: str) -> bool:
    return bool(run[name].changes.deleted) and not run[name].tally.rows


def _has_rows(run: Run, name: str) -> bool:
    return name in run and name not in run.dropped_files and bool(run[name].tally.rows)


def _main_deleter(run: Run, name: str) -> int | None:
    deleted = run[name].changes.deleted
    return run.dropped_files.get(name, max(deleted, key=deleted.__getitem__).actor if deleted else None)


def _check_files(run: Run) -> None:
    def is_lost(name: str) -> bool:
        return name in run.dropped_files or is_emptied(run, name)

    for name in filter(is_lost, spec.ESSENTIAL):
        if name in run.dropped_files:
            run.say("required-file", f"every feed needs {name}", run.dropped_files[name], name)
        else:
            text = f"all of its {counted(run[name].tally.input_rows, 'row')} would be deleted"
            run.say("emptied-table", text, _main_deleter(run, name), name)
    feed_is_empty = any(map(is_lost, spec.ESSENTIAL))
    for name, stand_in in ((STOPS, LOCATIONS), (CALENDAR, CALENDAR_DATES), (CALENDAR_DATES, CALENDAR)):
        if (
            is_lost(name)
            and not _has_rows(run, stand_in)
            and (name in run.dropped_files or not feed_is_empty)
        ):
            run.say(
                "required-file", f"a feed with no {stand_in} needs {name}", _main_deleter(run, name), name
            )
    if is_lost(FEED_INFO) and _has_rows(run, TRANSLATIONS):
        run.say(
            "required-file", f"{TRANSLATIONS} needs {FEED_INFO}", _main_deleter(run, FEED_INFO), FEED_INFO
        )
    added = run[TRANSLATIONS].changes.added
    if added and not run[TRANSLATIONS].tally.input_rows and not _has_rows(run, FEED_INFO):
        run.say("required-file", f"{TRANSLATIONS} needs {FEED_INFO}", max(added), TRANSLATIONS)


def _check_columns(run: Run) -> None:
    """Required columns whose cells may be blank: a blank cell is judged elsewhere."""
    for actor, rule_set in run.column_actors:
        table = run[rule_set.table]
        for name in (*rule_set.drop_columns, *rule_set.rename_columns):
            field = spec.field_of(table.name, name)
            if (
                field.must_exist
                and not field.required
                and name in table.source.layout.columns
                and name not in table.columns
            ):
                run.say("blank-required-field", f"the column {name} is required", actor, table.name)


def _check_agencies(run: Run) -> None:
    tables = [(AGENCY, "agency_id"), *BLANK_IS_SOLE_AGENCY]
    touched = [
        (name, column)
        for name, column in tables
        if run[name].changes.added or queries.is_written(run[name], column)
    ]
    if not (touched or queries.is_written(run[AGENCY], "agency_timezone")):
        return
    rows = queries.all_rows(run[AGENCY], "agency_timezone")
    live, inputs = [row for row in rows if not row.deleted], [row for row in rows if not row.added]
    zones = {row["agency_timezone"] for row in live} - {""}
    if len(zones) > max(1, len({row.before["agency_timezone"] for row in inputs} - {""})):
        row = max(live, key=lambda row: row.cause("agency_timezone") or ())
        text = f"agencies would be in {' and '.join(sorted(zones))}"
        run.fault("mixed-time-zones", AGENCY, row.at, text, row.cause("agency_timezone"))
    if len(live) < 2:
        return
    second_agency: Cause | None = latest(row.added for row in live) if len(inputs) < 2 else None
    for name, column in tables if second_agency else touched:
        for row in queries.rows(run[name], column, where=(column, {""})):
            if not row[column] and (
                cause := (row.cause(column) if row.added or row.before[column] else second_agency)
            ):
                run.fault(
                    "blank-required-field", name, row.at, f"with two agencies, {column} is required", cause
                )


def _check_feed_info(run: Run) -> None:
    table = run[FEED_INFO]
    if table.changes.added.total() and table.tally.rows > max(1, table.tally.input_rows):
        run.say("second-feed-info", "it has a row already", max(table.changes.added), FEED_INFO)


def _check_booking_rules(run: Run) -> None:
    table, column = run["booking_rules.txt"], "prior_notice_service_id"
    for row in queries.rows(table, "booking_rule_id", column) if queries.is_written(table, column) else ():
        if (cause := row.cause(column)) and cause.how == "clear":
            text = f"without service {row.before[column]}, {row['booking_rule_id']} would count calendar days"
            run.fault("booking-service", table.name, row.at, text, cause)


def _check_networks(run: Run) -> None:
    """A feed gives routes their networks in one of two ways."""
    files = [name for name in ("networks.txt", "route_networks.txt") if name in run]
    if not files or "network_id" not in run[spec.ROUTES].columns:
        return
    had_both = "network_id" in run.headers.get(spec.ROUTES, ()) and any(name in run.headers for name in files)
    causes = [
        *run[spec.ROUTES].changes.writers.get("network_id", ()),
        *(cause for name in files for cause in run[name].changes.added),
    ]
    if not had_both and any(_has_rows(run, name) for name in files):
        run.say(
            "forbidden-field",
            f"a feed with {files[0]} has no column network_id here",
            latest(causes),
            spec.ROUTES,
        )


def _check_max_deleted(run: Run) -> None:
    for name, limit in run.settings.max_deleted.items():
        deleted, total = run[name].changes.deleted.total(), run[name].changes.input_rows
        if deleted > (limit.amount * total / 100 if limit.percent else limit.amount):
            text = (
                f"{deleted:,} of {counted(total, 'row')} ({deleted / total:.1%}) would be deleted, "
                f"and max_deleted at {run.settings.marks['max_deleted']} allows {limit}"
            )
            run.say("max-deleted", text, _main_deleter(run, name), name)
