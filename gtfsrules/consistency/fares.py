"""No fare may come to cover journeys that it did not."""

from gtfsrules.engine import queries
from gtfsrules.engine.cause import Cause
from gtfsrules.engine.rows import Row
from gtfsrules.engine.run import Run

_FARE_RULES = "fare_rules.txt"
_LEG_RULES = "fare_leg_rules.txt"
_SET = ("fare_id", "route_id", "origin_id", "destination_id")

# In these, a blank means "all that this column does not list".
_CATCH_ALLS = (
    (_LEG_RULES, "network_id", "network"),
    (_LEG_RULES, "from_area_id", "area"),
    (_LEG_RULES, "to_area_id", "area"),
    ("fare_transfer_rules.txt", "from_leg_group_id", "leg_group"),
    ("fare_transfer_rules.txt", "to_leg_group_id", "leg_group"),
)


def keep_contains_sets_whole(run: Run) -> None:
    """The contains_id rows of one fare, route, origin and destination are an exact set."""
    table = run[_FARE_RULES]
    if not run.has_column(_FARE_RULES, "contains_id") or not run.changed(
        keep_contains_sets_whole, _FARE_RULES
    ):
        return
    zones = queries.values(table, "contains_id")
    movement = queries.movement(table, "contains_id")
    lost = {*movement.last_causes(), *movement.last_values()} - {""}
    if not (zones and lost):
        return
    rows = queries.all_rows(table, *_SET, "contains_id", where=("contains_id", zones | lost))
    broken: dict[tuple[str, ...], Cause] = {}
    for row in rows:
        if row.deleted and row.deleted.how == "cascade":
            broken[_set_of(row)] = min(row.deleted, broken.get(_set_of(row), row.deleted))
    for row in rows:
        if not row.deleted and row["contains_id"] and (cause := broken.get(_set_of(row))):
            table.delete(row, cause.then(_FARE_RULES, "the rest of its set of zones"))


def _set_of(row: Row) -> tuple[str, ...]:
    return tuple((row.now if row.added else row.before)[name] for name in _SET)


def check_widening(run: Run) -> None:
    for name, column, kind in _CATCH_ALLS:
        table = run[name]
        if not table.changes.deleted or (name == _LEG_RULES and "rule_priority" in table.columns):
            continue
        rows = queries.all_rows(table, column)
        blank = next((row for row in rows if not row.deleted and not row[column]), None)
        if not blank:
            continue
        unlisted = run.ids(kind) - {row[column] for row in rows if not row.deleted}
        takers = {
            row[column]: row
            for row in sorted((row for row in rows if row.deleted), key=lambda row: row.deleted or ())
            if row[column] in unlisted and row.before[column] not in run.event(kind).gone
        }
        for id, row in sorted(takers.items()):
            if row.deleted and not row.deleted.direct:
                text = (
                    f"this is the last row with {column} {id}, "
                    f"so the blank at {table.place(blank.at)} would cover {id}"
                )
                run.fault("fare-widened", name, row.at, text, row.deleted)
