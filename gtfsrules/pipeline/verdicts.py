"""What there is to say about the rules themselves, and about the input."""

from collections.abc import Callable, Container, Mapping
from datetime import date

from gtfsrules.engine.journal import Journal
from gtfsrules.engine.run import Event, Run
from gtfsrules.gtfs import spec
from gtfsrules.language.model import Rule
from gtfsrules.terminal import counted, shortened


def judge_rules(run: Journal, today: Callable[[], date], tables: Container[str]) -> None:
    failing = {actor for code, actor in run.message_counts if code in ("action-error", "action-skipped")}
    for number, actor in enumerate(run.actors):
        rule = actor.rule
        if not rule:
            continue
        if actor.skipped:
            run.say("skipped-rule", f"skipped: today, {today()}, is outside its valid dates", number)
            continue
        if rule.expect and not rule.expect.allows(actor.matched):
            run.say("expect", f"matched {counted(actor.matched, 'row')}, and expects {rule.expect}", number)
        elif not rule.expect and rule.changes_rows and not actor.effective and number not in failing:
            run.say("dead-rule", _why_dead(tables, actor.table, actor.matched), number)
        _note_unmet_entries(run, number, rule)


def _why_dead(tables: Container[str], table: str, matched: int) -> str:
    if table not in tables:
        return f"changed nothing: the feed has no {table}"
    return f"matched {counted(matched, 'row')}, and changed none" if matched else "matched no row"


def _note_unmet_entries(run: Journal, number: int, rule: Rule) -> None:
    for mark, spelling in rule.entries:
        met = run.met.get(mark, set())
        if unmet := [text for key, text in spelling.items() if key not in met]:
            shown = ", ".join(shortened(text, 40) or "''" for text in unmet[:5]) + ", …" * (len(unmet) > 5)
            run.say(
                "unmet-entries",
                f"no row met {len(unmet):,} of the {len(spelling):,} entries: {shown}",
                number,
            )


def judge_input(run: Run, rewritten: list[str]) -> None:
    for repair in run.feed.repairs:
        run.say("format-repaired", repair)
    for name in rewritten:
        for repair in run[name].source.layout.repairs:
            run.say("format-repaired", repair, place=name)
    if guess := run.feed.guess:
        guessed = [name for name, source in run.feed.sources.items() if source.encoding == guess.encoding]
        run.say("guessed-encoding", str(guess), place=", ".join(guessed))
    for name, header in run.headers.items():
        if (
            name in spec.TABLES
            and header
            and not {"trans_id", *spec.TABLES[name]} & {*header, *run[name].columns}
        ):
            run.say("unknown-header", f"its header is {shortened(','.join(header))}", place=name)


def warn_of_missing_references(run: Run, name: str, events: Mapping[str, Event]) -> None:
    """A required column that is not found is most likely misspelt, and no cascade can reach it."""
    missing = [column for column, field in spec.TABLES.get(name, {}).items() if field.required]
    missing = [column for column in missing if run.headers.get(name) and not run.has_column(name, column)]
    for reference in run.relations.references(name, missing):
        if (event := events.get(reference.kind)) and (event.gone or event.renamed):
            text = f"it has no column {reference.column}, so deletes and renames cannot follow"
            run.say("unknown-header", text, place=name)
