"""`check`: lints the rules, and runs their examples."""

from datetime import date
from pathlib import Path

from gtfsrules.engine.draft import Draft
from gtfsrules.engine.journal import Journal
from gtfsrules.engine.run import table_headers
from gtfsrules.feed.feed import Feed
from gtfsrules.gtfs import spec
from gtfsrules.gtfs.validity import expectation_missed
from gtfsrules.language.actions import Set
from gtfsrules.language.context import Caution
from gtfsrules.language.lint import Lint
from gtfsrules.language.load import raise_mistakes
from gtfsrules.language.model import Example, Rules, RuleSet
from gtfsrules.language.values import cell_for
from gtfsrules.pipeline.feedless import feedless_steps
from gtfsrules.pipeline.json_records import JsonRecords
from gtfsrules.report.model import CheckResult


def check_rules(rules: Rules, feed: Path | None, today: date | None, strict: bool) -> CheckResult:
    lint = Lint(rules, table_headers(Feed(feed), rules) if feed else None)
    raise_mistakes(lint.mistakes)
    journal, result = Journal(rules.settings.allow), CheckResult(strict=strict)
    for caution in lint.cautions:
        journal.caution(caution)
    try:
        for rule_set in rules.sets:
            result.rules += len(rule_set.rules)
            result.examples += len(rule_set.tests)
            _check_constants(journal, rule_set)
            for example in rule_set.tests:
                if problem := _problem_with(example, rule_set, today):
                    result.failed_examples += 1
                    journal.caution(Caution("test-failed", problem, example.mark))
    finally:
        rules.close()
    result.message_groups = journal.message_groups()
    return result


def _check_constants(journal: Journal, rule_set: RuleSet) -> None:
    """What apply would refuse on the first row that the rule changes."""
    for rule in rule_set.rules:
        for action in rule.then + rule.otherwise:
            for field, value in action.assignments if isinstance(action, Set) else ():
                text = cell_for(field, value.constant or "")
                if text and (missed := expectation_missed(field, text)):
                    actor = journal.enlist(rule.name, rule_set.table, rule.mark)
                    journal.say(
                        "invalid-value", f'{field.name} would be "{text}", and must be {missed}', actor
                    )


def _problem_with(example: Example, rule_set: RuleSet, today: date | None) -> str | None:
    journal, draft = Journal(()), Draft(JsonRecords([example.row]))
    # An example must not start to fail because a rule's dates have passed.
    for step in feedless_steps(journal, [rule_set], today or date.today(), skips_rules=bool(today)):
        step(draft)
    said = {note.code: note.text for note in draft.findings.notes}
    changed = {
        name: draft.now(name)[0] for name in draft.changes.edits if draft.now(name) != draft.before(name)
    }
    if draft.changes.trimmed:
        changed = {name: draft.now(name)[0] for name in draft.block.padded_cells(0)} | changed
    failure = said.get("action-error", said.get("fail"))
    outcome = (
        "failed"
        if failure is not None
        else "deleted"
        if not draft.live
        else "changed"
        if changed
        else "unchanged"
    )
    wanted = example.becomes
    if wanted == outcome or (wanted == "warned" and "warn" in said):
        return None
    if isinstance(wanted, str) or outcome in ("failed", "deleted"):
        detail = failure or ", ".join(f'{name} is "{value}"' for name, value in changed.items() if draft.live)
        expected = wanted if isinstance(wanted, str) else "kept"
        return f"the row should be {expected}, and is {outcome}" + (f": {detail}" if detail else "")
    wrong = [
        f'{name} should be "{value}", and is "{draft.now(name)[0]}"'
        for name, value in wanted.items()
        if draft.now(name)[0] != cell_for(spec.field_of(rule_set.table, name), value)
    ]
    return "; ".join(wrong) or None
