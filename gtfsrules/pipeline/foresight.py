"""Tells a table what will be asked of it, so that its one pass answers that too.

Only speed depends on this: a question that was not foreseen costs another pass.
"""

from collections.abc import Sequence

from gtfsrules.consistency import keys, pruning
from gtfsrules.consistency.calls import ORDER, TIMES
from gtfsrules.consistency.last_rows import NEEDS
from gtfsrules.consistency.trip_ends import LostStarts, UntimedEnds
from gtfsrules.consistency.trip_times import TimeShifts
from gtfsrules.consistency.written import Written
from gtfsrules.engine.duplicates import watch_for_duplicates
from gtfsrules.engine.questions import Census, Moves
from gtfsrules.engine.run import Run
from gtfsrules.engine.samples import Samples
from gtfsrules.engine.steps import Fates
from gtfsrules.gtfs import spec
from gtfsrules.gtfs.references import LABELS


def watch_ahead(run: Run, name: str, fates: Sequence[Fates]) -> None:
    table, sets = run[name], run.rules.sets_for(name)
    if not table.is_large:
        return
    rules = [rule for rule_set in sets for rule in rule_set.rules]
    written = {column for rule in rules for column in rule.writes}
    for rule_set in sets:
        written.update(
            *rule_set.add, *rule_set.add_if_missing, rule_set.drop_columns, *rule_set.rename_columns.items()
        )
    cascading = {part.column for part in fates if part.gone and not part.clears}
    rules_delete = any(rule.deletes_rows for rule in rules) or any(
        rule_set.drop_duplicates for rule_set in sets
    )
    deletes = rules_delete or bool(cascading) or name in map(spec.table_name, run.settings.drop_files)

    if sets or run.settings.prune:
        table.watch(Samples.of(name, table.plan))
    if written or any(part.clears and part.gone for part in fates):
        table.watch(Written.of(run, name))
    if written.intersection(key := keys.key_of(table)):
        watch_for_duplicates(table, key)
    for kind, column in run.relations.defined_in(name).items():
        is_announced = (name, column) not in LABELS or run.referrers(kind)
        # A table that no rule reaches gets its first pass from a repair or from pruning, which delete.
        may_lose_ids = deletes or column in written or not (sets or fates)
        if is_announced and may_lose_ids and column in run.planned_columns(name):
            table.watch(Moves(column, followed=True), Census(column))
    users = [*pruning.users(run), *((need.table, need.column) for need in NEEDS)]
    if run.wants_riders and deletes:
        users.append((spec.STOP_TIMES, "stop_id"))
    for column in (column for user, column in users if user == name):
        table.watch(Moves(column), Census(column))
    if name == spec.STOP_TIMES:
        if rules_delete or cascading - {"trip_id"} or "trip_id" in written:
            table.watch(Moves("trip_id"), Census("trip_id"), UntimedEnds())
            if spec.FREQUENCIES in run:
                table.watch(LostStarts())
        if written.intersection([*TIMES, *ORDER]):
            table.watch(UntimedEnds(), TimeShifts())
