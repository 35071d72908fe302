"""Phrases and selections that several formats share."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gtfsrules.report.model import (
    Counts,
    Effect,
    FileChange,
    MessageGroup,
    Result,
    RiderImpact,
    RuleReport,
    Sample,
    Verdict,
)
from gtfsrules.terminal import counted

SIGNS = ("-", "~", "+")


def total_line(result: Result) -> str:
    deleted, changed, added = result.totals
    files = f"in {len(result.files):,} of {counted(result.file_count, 'file')}."
    if not result.ok:
        return f"Failed with {failure_counts(result)}. Nothing was written."
    if not result.changed:
        return f"No changes. Wrote {result.output}." if result.written else "Dry run: No changes."
    if result.written:
        return (
            f"Wrote {result.output}: {counted(deleted, 'row')} deleted, "
            f"{changed:,} changed, {added:,} added, {files}"
        )
    return f"Dry run: {counted(deleted, 'row')} to delete, {changed:,} to change, {added:,} to add, {files}"


def failure_counts(verdict: Verdict) -> str:
    if errors := verdict.count("error"):
        return counted(errors, "error")
    return f"{counted(verdict.count('warning'), 'warning')} under --strict"


def signed(counts: Counts) -> str:
    return " ".join(f"{sign}{count:,}" for sign, count in zip(SIGNS, counts) if count)


def sign_of(sample: Sample) -> str:
    return "-" if sample.after is None else "+" if sample.before is None else "~"


def idle_note(rule: RuleReport) -> str:
    """For a rule that changed no row."""
    if rule.skipped:
        return "skipped"
    return (
        rule.description
        if rule.description and not rule.matched
        else f"matched {rule.matched:,}, changed no row"
    )


def rows_reached(rule: RuleReport) -> int:
    return sum(rule.total)


def own_rows(rule: RuleReport) -> int:
    return sum(sum(effect.counts) for effect in rule.tree)


def leading_rules(result: Result, limit: int | None) -> tuple[list[RuleReport], list[RuleReport]]:
    """The rules that reached the most rows, in running order; and the others that reached any."""
    effective = [rule for rule in result.rules if rule.effects]
    shown = {id(rule) for rule in sorted(effective, key=rows_reached, reverse=True)[:limit]}
    return [rule for rule in effective if id(rule) in shown], [
        rule for rule in effective if id(rule) not in shown
    ]


def leading_groups(groups: Sequence[MessageGroup], limit: int | None) -> Iterator[MessageGroup | str]:
    """At most so many groups of each code, and then a line that counts the rest."""
    by_code: dict[str, list[MessageGroup]] = {}
    for group in groups:
        by_code.setdefault(group.messages[0].code, []).append(group)
    for code, same in by_code.items():
        yield from same[:limit]
        if limit is not None and len(same) > limit:
            yield f"… {code} in {counted(len(same) - limit, 'more rule')}"


class Branch(NamedTuple):
    stem: str  # the lines of the tree in front of it
    effect: Effect


def branches(effects: Sequence[Effect], stem: str = "") -> Iterator[Branch]:
    for effect in effects:
        is_last = effect is effects[-1]
        yield Branch(stem + ("└─ " if is_last else "├─ "), effect)
        yield from branches(effect.children, stem + ("   " if is_last else "│  "))


def cascade_of(rule: RuleReport) -> list[Branch]:
    """Where a rule has rows of its own in several tables, those are the first branches."""
    return list(branches(rule.tree[0].children if len(rule.tree) == 1 else rule.tree))


def file_notes(change: FileChange) -> list[str]:
    return [
        *({"added": ["new file"], "dropped": ["file left out"]}.get(change.status, [])),
        *(f"column {name} added" for name in change.columns_added),
        *(f"column {name} dropped" for name in change.columns_dropped),
        *(f"column {old} renamed to {new}" for old, new in change.columns_renamed.items()),
        *(["format repaired"] if change.repaired else []),
    ]


def trips_line(riders: RiderImpact) -> str:
    days = riders.trips_per_day
    before, after = sum(day.before for day in days), sum(day.after for day in days)
    if not before:
        return "No trip runs on any date."
    places = 1 if before < 100 * len(days) else 0
    share = f" ({(after - before) / before:+.1%})" if after != before else ""
    return (
        f"Trips a day, on average: {before / len(days):,.{places}f} before, "
        f"{after / len(days):,.{places}f} after{share}, "
        f"from {days[0].date} to {days[-1].date}."
    )


def date_ranges(riders: RiderImpact) -> list[str]:
    ranges: list[list[object]] = []
    last = None
    for day in riders.dates_without_service:
        if last and (day - last).days == 1:
            ranges[-1][1:] = [day]
        else:
            ranges.append([day])
        last = day
    return [" to ".join(map(str, ends)) for ends in ranges]
