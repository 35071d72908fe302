"""The report as lines of styled text, for a terminal or a log."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gtfsrules.report import wording
from gtfsrules.report.model import Counts, Effect, Explanation, MessageGroup, Result, RuleReport, Sample
from gtfsrules.terminal import counted, printable, shortened

# Pieces of text, each with a rich style. No piece is ever read as markup.
Line = list[tuple[str, str]]

_SIGN_STYLES = {"-": "red", "~": "yellow", "+": "green"}
_LEVEL_STYLES = {"error": "bold red", "warning": "bold yellow", "note": "bold cyan"}


class _Detail(NamedTuple):
    rules: int | None
    samples: int | None
    groups: int | None
    messages: int | None
    value_length: int


_USUAL = _Detail(rules=20, samples=3, groups=10, messages=10, value_length=60)
_FULL = _Detail(rules=None, samples=None, groups=None, messages=None, value_length=2_000)


def render(result: Result) -> str:
    return plain(report_lines(result))


def plain(lines: Iterable[Line]) -> str:
    texts = ("".join(printable(text) for text, _ in line).rstrip() for line in lines)
    # A CI runner takes a line that starts with :: for a command.
    return "".join(text.replace("::", "\\::", text.lstrip().startswith("::")) + "\n" for text in texts)


def report_lines(result: Result, verbosity: int = 0) -> Iterator[Line]:
    """Below 0, only errors, warnings and the total. Above it, every rule, sample and message."""
    detail = _FULL if verbosity > 0 else _USUAL
    if verbosity >= 0:
        yield from _rules(result, detail)
        yield from _files(result)
    groups = [group for group in result.message_groups if verbosity >= 0 or group.messages[0].level != "note"]
    yield from message_lines(groups, verbosity)
    yield [(wording.total_line(result), "bold" if result.ok else "bold red")]


def _rules(result: Result, detail: _Detail) -> Iterator[Line]:
    shown, others = wording.leading_rules(result, detail.rules)
    for rule in shown:
        yield from _rule(rule, detail)
        yield []
    if others:
        reached = counted(sum(map(wording.rows_reached, others)), "row")
        yield from ([(f"… {counted(len(others), 'more rule')} reached {reached}. -v shows them.", "dim")], [])
    # Shields, expectations and column keys change no row, and have no message to tell of them.
    told = {(group.messages[0].rule, group.messages[0].source) for group in result.message_groups}
    idle = [rule for rule in result.rules if not rule.effects]
    if detail is not _FULL:
        idle = [
            rule
            for rule in idle
            if (rule.matched or rule.description) and (rule.name, rule.source) not in told
        ]
    for rule in idle[: detail.groups]:
        yield [*_heading(rule)[:2], (wording.idle_note(rule), "")]
    if idle:
        yield []


def _heading(rule: RuleReport) -> Line:
    return [
        (rule.name, "bold"),
        (f"  {rule.source}  ", "dim"),
        ("skipped" if rule.skipped else f"matched {rule.matched:,}", ""),
    ]


def _rule(rule: RuleReport, detail: _Detail) -> Iterator[Line]:
    yield _heading(rule)
    if rule.description:
        yield [("  " + shortened(" ".join(rule.description.split()), 4 * detail.value_length), "italic")]
    samples = rule.samples[: detail.samples]
    labels = [f"{one.file}  {shortened(one.label, detail.value_length)}" for one in samples]
    width = max(map(len, labels), default=0)
    for sample, label in zip(samples, labels):
        yield from _sample(sample, label.ljust(width), detail.value_length)
    if (more := wording.own_rows(rule) - len(samples)) > 0:
        yield [(f"    … {more:,} more", "dim")]
    cascade = wording.cascade_of(rule)
    width = max(
        (len(stem + effect.file + wording.signed(effect.counts)) for stem, effect in cascade), default=0
    )
    for stem, effect in cascade:
        gap = " " * (2 + width - len(stem + effect.file + wording.signed(effect.counts)))
        yield [
            ("    " + stem, "dim"),
            (effect.file + gap, ""),
            *_counts(effect.counts),
            ("  " + effect.reason, "dim"),
        ]


def _counts(counts: Counts) -> Line:
    pieces = wording.signed(counts).split()
    return [(" " * bool(at) + piece, _SIGN_STYLES[piece[0]]) for at, piece in enumerate(pieces)]


def _sample(sample: Sample, label: str, length: int) -> Iterator[Line]:
    sign = wording.sign_of(sample)
    start: Line = [(f"  {sign} ", _SIGN_STYLES[sign]), (f"{label}  ", "")]
    if sign != "~":
        yield [*start, (shortened(sample.name, length), "")]
    for name, (old, new) in sample.changes.items():
        yield [*start, *_change(name, old, new, length)]
        start = [(" " * sum(len(text) for text, _ in start), "")]


def _change(name: str, old: str, new: str, length: int) -> Line:
    def shown(value: str) -> str:
        return (
            shortened(value, length) if value and value == value.strip() else f'"{shortened(value, length)}"'
        )

    return [(f"{name}  ", "dim"), (shown(old), "red"), (" → ", "dim"), (shown(new), "green")]


def _files(result: Result) -> Iterator[Line]:
    """Rows are told under their rules. This is what happens to columns and whole files."""
    noted = {name: change for name, change in result.files.items() if wording.file_notes(change)}
    if noted:
        yield [("Files", "bold")]
        for name, change in noted.items():
            sign = {"dropped": "-", "added": "+"}.get(change.status, "~")
            notes = ", ".join(wording.file_notes(change))
            yield [
                (f"  {sign} ", _SIGN_STYLES[sign]),
                (name.ljust(max(map(len, noted))), ""),
                (f"  {notes}", ""),
            ]
        yield []


def message_lines(groups: Sequence[MessageGroup], verbosity: int = 0) -> Iterator[Line]:
    """Errors come last, next to the total."""
    detail = _FULL if verbosity > 0 else _USUAL
    in_order = sorted(groups, key=lambda group: ("note", "warning", "error").index(group.messages[0].level))
    for group in wording.leading_groups(in_order, detail.groups):
        if isinstance(group, str):
            yield [(f"{group}. -v shows them.", "dim")]
        else:
            first, shown = group.messages[0], group.messages[: detail.messages]
            yield [
                (f"{first.level} {first.code}", _LEVEL_STYLES[first.level]),
                (f"  {first.rule}" * bool(first.rule), "bold"),
                (f"  {first.source}", "dim"),
            ]
            for message in shown:
                yield [
                    (
                        "  "
                        + f"{message.place}: " * bool(message.place)
                        + shortened(message.detail, 10 * detail.value_length),
                        "",
                    )
                ]
            if group.total > len(shown):
                yield [(f"  … {group.total - len(shown):,} more", "dim")]
            if group.way_out:
                yield [(f"  {group.way_out}", "cyan")]
        yield []


def explanation_lines(explanations: Sequence[Explanation], verbosity: int = 0) -> Iterator[Line]:
    length = _FULL.value_length
    for explanation in explanations:
        if explanation is not explanations[0]:
            yield []
        yield [(explanation.place, "bold"), (f"  {_values(explanation.before)}", "")]
        many = len(explanation.steps) > 50 and verbosity <= 0
        steps = [
            step
            for step in explanation.steps
            if step.matched or step.outcome not in ("unchanged", "not reached") or not many
        ]
        for step in steps:
            verdict = {
                True: ("matched", "green"),
                False: ("did not match", "yellow"),
                None: ("not reached", "dim"),
            }[step.matched]
            yield [(f"  {step.rule}", "bold"), (f"  {step.source}  ", "dim"), verdict]
            yield [(f"    {step.why}", "")]
            for name, (old, new) in step.changes.items():
                yield [("    ~ ", "yellow"), *_change(name, old, new, length)]
            if step.outcome not in ("unchanged", "changed", "not reached"):
                yield [(f"    {step.outcome}", "red")]
        if len(steps) < len(explanation.steps):
            yield [
                (
                    f"  … {counted(len(explanation.steps) - len(steps), 'rule')} "
                    "did not match. -v shows them.",
                    "dim",
                )
            ]
        for rule, *hops in explanation.chains:
            if len(hops) > 1 or not any(rule.startswith(f"{step.rule}  ") for step in explanation.steps):
                yield [("  because of ", ""), (rule, "bold")]
                yield from (
                    [("    " + "   " * depth + "└─ ", "dim"), (hop, "")] for depth, hop in enumerate(hops)
                )
        if explanation.after is None:
            yield [("  Result: deleted", "bold red")]
        elif _values(explanation.after) == _values(explanation.before):
            yield [("  Result: unchanged", "bold")]
        else:
            yield [("  Result: ", "bold"), (_values(explanation.after), "")]


def _values(row: dict[str, str]) -> str:
    return "  ".join(f"{name}={value}" for name, value in row.items() if value)


def order_lines(result: Result) -> Iterator[Line]:
    """The running order, and then each table under the last of its parents."""
    styles = {"copied": "dim", "read": "cyan", "rewritten": "yellow", "added": "green", "dropped": "red"}
    width = max(len(table.name) for table in result.tables)
    yield [("Running order", "bold")]
    for number, table in enumerate(result.tables, 1):
        after = f"after {', '.join(table.parents)}" if table.parents else ""
        yield [
            (f"  {number:>2}  {table.name:{width}}  ", ""),
            (f"{table.handling:11}", styles[table.handling]),
            (after, "dim"),
        ]
    nodes = {table.name: Effect(table.name, "") for table in result.tables}
    for table in result.tables:
        if table.parents:
            nodes[table.parents[-1]].children.append(nodes[table.name])
    yield from ([], [("Dependency tree", "bold"), ("  each table under the last of its parents", "dim")])
    for root in (nodes[table.name] for table in result.tables if not table.parents):
        if root.children:
            yield [(f"  {root.file}", "")]
            yield from (
                [(f"  {stem}", "dim"), (node.file, "")] for stem, node in wording.branches(root.children)
            )
