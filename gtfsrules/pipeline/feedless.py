"""A table's rule sets as steps, where there is no feed: for `rows`, and for the examples under `tests`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date

from gtfsrules.engine.cause import Cause
from gtfsrules.engine.evaluator import Evaluator
from gtfsrules.engine.journal import Journal
from gtfsrules.engine.passes import Step
from gtfsrules.engine.steps import MoveColumns
from gtfsrules.errors import RuleError, did_you_mean
from gtfsrules.gtfs.values import format_date
from gtfsrules.language.batch import Scope
from gtfsrules.language.context import Caution
from gtfsrules.language.lint import Lint
from gtfsrules.language.load import raise_mistakes
from gtfsrules.language.matchers import Has, walk
from gtfsrules.language.model import Rules, RuleSet
from gtfsrules.language.nodes import Mark, Mistake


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
        steps.append(Evaluator([(rule_set, rules)], Scope(format_date(today))))
        move_columns(rule_set, "drop_columns", dict.fromkeys(rule_set.drop_columns, ""))
    return steps


def lint_for_stream(rules: Rules, table: str, header: tuple[str, ...] | None) -> list[Caution]:
    """Raises RuleError for the mistakes, and for what a stream of one table cannot do."""
    if not rules.sets_for(table):
        raise_mistakes(rules.mistakes)
        tables = {rule_set.table for rule_set in rules.sets}
        raise RuleError(f"No rule set is for {table}.{did_you_mean(table, tables)}")
    own = replace(rules, uses=tuple(use for use in rules.uses if use.table == table), named_tables=())
    lint = Lint(own, None if header is None else {table: header})
    impossible = [
        Mistake(mark, f"{what} needs a whole feed. Use apply.") for mark, what in _needing_a_feed(own, table)
    ]
    raise_mistakes([*lint.mistakes, *impossible])
    unused = [(key, mark) for key, mark in rules.settings.marks.items() if key not in ("vars", "allow")]
    return lint.cautions + [
        Caution("skipped-rule", f"{key} needs a whole feed", mark) for key, mark in unused
    ]


def _needing_a_feed(rules: Rules, table: str) -> Iterator[tuple[Mark, str]]:
    yield from ((use.mark, "A linked field") for use in rules.uses if use.linked)
    for rule_set in rules.sets_for(table):
        for key in rule_set.marks.keys() & {"add", "add_if_missing", "drop_duplicates"}:
            yield rule_set.marks[key], key
        for rule in rule_set.rules:
            yield from ((part.mark, "has") for part in walk(rule.when) if isinstance(part, Has))
