"""The report for a pull-request comment or a job summary."""

import re
from collections.abc import Iterator, Sequence

from gtfsrules.report import wording
from gtfsrules.report.model import MessageGroup, Result, RiderImpact, RuleReport, Sample
from gtfsrules.terminal import counted, printable, shortened

# GitHub takes 65,536 characters in a comment.
MOST_BYTES = 65_000
_CUT = "\n*The report is cut short to fit a comment. The JSON and HTML reports have the rest.*\n"
_MARKUP = re.compile(r"[&<>\\`*\[\]|~$!@#]|(?<![^\W_])_|_(?![^\W_])|:(?=//|\w+:)|(?<=www)\.")
_ICONS = {"error": "❌", "warning": "⚠️", "note": "ℹ️"}


def _text(value: str, length: int = 300) -> str:
    """As character references, which no Markdown construct can start with."""
    return _MARKUP.sub(lambda found: f"&#{ord(found[0])};", printable(shortened(value, length)))


def _code(value: str, length: int = 80) -> str:
    """GitHub finds no mention, issue link or emoji inside code."""
    return f"<code>{_text(value, length)}</code>" if value else "*blank*"


def render(result: Result) -> str:
    text, size = "", len(_CUT)
    for section in _sections(result):
        size += len(section.encode(errors="backslashreplace")) + 1
        if size > MOST_BYTES:
            return text + _CUT
        text += section + "\n"
    return text


def _sections(result: Result) -> Iterator[str]:
    """The most important first, and each whole in itself, so that the report can end after any."""
    yield (
        f"## {'✅' if result.ok else '❌'} gtfsrules: "
        f"{_code(result.feed)}\n\n**{_text(wording.total_line(result))}**\n"
    )
    yield from _messages([group for group in result.message_groups if group.messages[0].level != "note"])
    if result.files:
        rows = [
            [
                _code(name),
                *(f"{count:,}" if count else "" for count in change.counts),
                _text(", ".join(wording.file_notes(change))),
            ]
            for name, change in list(result.files.items())[:100]
        ]
        yield _table(["File", "Deleted", "Changed", "Added", ""], "|:--|--:|--:|--:|:--|", rows)
    if result.riders:
        yield _riders(result.riders)
    shown, others = wording.leading_rules(result, 50)
    if shown:
        yield "### Rules\n"
    yield from map(_rule, shown)
    if others:
        yield (
            f"… and {counted(len(others), 'more rule')}, which reached "
            f"{counted(sum(map(wording.rows_reached, others)), 'row')}.\n"
        )
    yield from _messages([group for group in result.message_groups if group.messages[0].level == "note"])


def _table(header: list[str], alignment: str, rows: list[list[str]]) -> str:
    first, *others = (f"| {' | '.join(row)} |" for row in [header, *rows])
    return "\n".join([first, alignment, *others, ""])


def _messages(groups: Sequence[MessageGroup]) -> Iterator[str]:
    for group in wording.leading_groups(groups, 10):
        if isinstance(group, str):
            yield f"{group}\n"
            continue
        first, shown = group.messages[0], group.messages[:5]
        origin = " ".join(_code(part) for part in (first.rule, first.source) if part)
        lines = [f"{_ICONS[first.level]} **{first.code}** {origin}", ""]
        lines += [
            f"- {_code(': '.join(filter(None, (message.place, message.detail))), 400)}" for message in shown
        ]
        if group.total > len(shown):
            lines.append(f"- … {group.total - len(shown):,} more")
        yield "\n".join([*lines, *(["", _text(group.way_out)] if group.way_out else []), ""])


def _riders(riders: RiderImpact) -> str:
    def listed(count: int, noun: str, entries: list[str]) -> str:
        shown = ", ".join(map(_code, entries[:15])) + ", …" * (len(entries) > 15)
        return f"- **{counted(count, noun)}** left with no service" + f": {shown}" * bool(count)

    routes, stops = riders.routes_without_service, riders.stops_without_service
    lines = [
        "### What riders lose\n",
        f"- {wording.trips_line(riders)}",
        listed(len(riders.dates_without_service), "date", wording.date_ranges(riders)),
        listed(len(routes), "route", [f"{name} ({id})" if name else id for id, name in routes[:16]]),
        listed(len(stops), "stop", [f"{name} ({id})" if name else id for id, name in stops[:16]]),
    ]
    return "\n".join([*lines, ""])


def _rule(rule: RuleReport) -> str:
    lines = [f"#### {_code(rule.name)}", "", f"{_code(rule.source)}, matched {rule.matched:,}", ""]
    if rule.description:
        lines += [f"<em>{_text(' '.join(rule.description.split()))}</em>", ""]
    lines.append(
        _table(["", "Row", "Change"], "|:-:|:--|:--|", list(map(_sample, rule.samples[:5])))
        if rule.samples
        else ""
    )
    if (more := wording.own_rows(rule) - len(rule.samples[:5])) > 0:
        lines += [f"… {more:,} more", ""]
    for stem, effect in wording.cascade_of(rule):
        indent = "  " * (len(stem) // 3 - 1)
        lines.append(
            (
                f"{indent}- {_code(effect.file)} **{_text(wording.signed(effect.counts))}** "
                f"{_text(effect.reason)}"
            ).replace(" ****", "")
        )
    return "\n".join(lines).rstrip() + "\n"


def _sample(sample: Sample) -> list[str]:
    action = {"-": "delete", "~": "change", "+": "add"}[wording.sign_of(sample)]
    changes = [
        f"{_code(name)}: {_code(old)} → {_code(new)}"
        for name, (old, new) in list(sample.changes.items())[:10]
    ]
    name = sample.name
    return [
        action,
        _code(f"{sample.file} {sample.label}".strip()),
        "<br>".join(changes) or (name and _code(name)),
    ]
