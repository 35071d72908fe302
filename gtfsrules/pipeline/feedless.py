"""A table's rule sets as steps, where there is no feed: for `rows`, and for the examples under `tests`."""

from collections.abc import Iterable
from datetime import date

from gtfsrules.engine.cause import Cause
from gtfsrules.engine.evaluator import Evaluator
from gtfsrules.engine.journal import Journal
from gtfsrules.engine.passes import Step
from gtfsrules.engine.steps import MoveColumns
from gtfsrules.gtfs.values import format_date
from gtfsrules.language.batch import Scope
from gtfsrules.language.model import RuleSet


def feedless_steps(
    journal: Journal, sets: Iterable[RuleSet], today: date, skips_rules: bool = True
) -> list[Step]:
    steps: list[Step] = []

    def move_columns(rule_set: RuleSet, key: str, new_names: dict[str, str]) -> None:
        if new_names:
            actor = journal.enlist(key, rule_set.table, rule_set.marks[key])
            steps.append(MoveColumns(new_names, Cause.of(actor, rule_set.table, "columns")))

    for rule_set in sets:
        move_columns(rule_set, "rename_columns", dict(rule_set.rename_columns))
        rules = journal.enlist_rules(rule_set, (lambda: today) if skips_rules else None)
        steps.append(Evaluator(rule_set, rules, Scope(format_date(today))))
        move_columns(rule_set, "drop_columns", dict.fromkeys(rule_set.drop_columns, ""))
    return steps
