"""Primary keys stay unique."""

from gtfsrules.engine import queries
from gtfsrules.engine.cause import Cause, latest
from gtfsrules.engine.duplicates import duplicates
from gtfsrules.engine.rows import Row
from gtfsrules.engine.run import Run
from gtfsrules.engine.table import Table
from gtfsrules.gtfs import spec

_SHARED_NAMESPACE = (
    ("stops.txt", "stop_id"),
    ("location_groups.txt", "location_group_id"),
    (spec.LOCATIONS, "id"),
)


def key_of(table: Table) -> tuple[str, ...]:
    key = spec.primary_key(table.name, table.columns)
    return key if set(key) & set(table.columns) else ()


def _key_writers(table: Table) -> set[Cause]:
    return {cause for name in key_of(table) for cause in table.changes.writers.get(name, ())}


def _may_join_rows(cause: Cause) -> bool:
    follows_text = cause.how == "repair" and cause.chain[-1].table == spec.TRANSLATIONS
    return cause.how in ("repoint", "clear") or follows_text


def _input_key(row: Row) -> list[str]:
    return list(row.before.values())


def drop_repeats(run: Run) -> None:
    """A merge or a repair can make a row repeat another's key. The row that always had it wins."""
    for table in list(run.tables.values()):
        joins = set(filter(_may_join_rows, _key_writers(table)))
        if not joins or not run.changed((drop_repeats, table.name), table.name):
            continue
        for rows in duplicates(table, key_of(table)):
            joiner = {row: latest(cause for cause in row.writers.values() if cause in joins) for row in rows}
            winner = min(rows, key=lambda row: (bool(joiner[row]), _input_key(row)))
            for row, cause in joiner.items():
                if cause and row is not winner and (row.added or _input_key(row) != _input_key(winner)):
                    table.delete(row, cause.instead("it would repeat another row's key"))


def check(run: Run) -> None:
    # A rename onto another id has been reported already, with both ids.
    reported = {actor for code, actor in run.message_counts if code == "duplicate-key"}
    for table in list(run.tables.values()):
        if not any(cause.direct and cause.actor not in reported for cause in _key_writers(table)):
            continue
        key = key_of(table)
        for rows in duplicates(table, key):
            written = [row for row in rows if row.added or any(map(row.written_by_rule, key))]
            arrived_so = not any(row.added for row in rows) and all(
                _input_key(row) == _input_key(rows[0]) for row in rows
            )
            if written and not arrived_so and any(rows[0].now.values()):
                row = written[-1]
                other = next(other for other in rows if other is not row)
                shown = ", ".join(f"{name} {row[name]}" for name in key if row[name])
                run.fault(
                    "duplicate-key",
                    table.name,
                    row.at,
                    f"{table.place(other.at)} has {shown} too",
                    row.cause(*key),
                )
    _check_shared_namespace(run)


def _check_shared_namespace(run: Run) -> None:
    present = [(run[name], column) for name, column in _SHARED_NAMESPACE if name in run]
    for table, column in present:
        if len(present) < 2 or not queries.is_written_by_rule(table, column):
            continue
        for other, other_column in present:
            taken = queries.values(other, other_column) if other is not table else set()
            for row in queries.rows(table, column, where=(column, taken)):
                if row[column] in taken and row.written_by_rule(column):
                    text = (
                        f"{other.name} has the id {row[column]} too, and stops and locations share their ids"
                    )
                    run.fault("duplicate-key", table.name, row.at, text, row.cause(column))
