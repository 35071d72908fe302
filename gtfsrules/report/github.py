"""GitHub Actions annotations, each at the line of its rule."""

from collections.abc import Iterator
from itertools import islice

from gtfsrules.report import wording
from gtfsrules.report.model import Result
from gtfsrules.terminal import printable, shortened

# GitHub shows no more than this for a job.
_MOST_OF_A_LEVEL = 50


def render(result: Result) -> str:
    lines = [
        line
        for level in ("error", "warning", "note")
        for line in islice(_messages(result, level), _MOST_OF_A_LEVEL)
    ]
    for rule in wording.leading_rules(result, _MOST_OF_A_LEVEL)[0]:
        effects = ", ".join(f"{name} {wording.signed(counts)}" for name, counts in rule.effects.items())
        lines.append(_annotation("notice", rule.source, rule.name, [f"matched {rule.matched:,}: {effects}"]))
    return "\n".join([*lines, printable(wording.total_line(result)), ""])


def _messages(result: Result, level: str) -> Iterator[str]:
    for group in result.message_groups:
        first, shown = group.messages[0], group.messages[:10]
        if first.level == level:
            texts = [shortened(message.text, 400) for message in shown]
            texts += [f"… {group.total - len(shown):,} more"] * (group.total > len(shown))
            title = f"{first.code}: {first.rule}" if first.rule else first.code
            yield _annotation(
                "notice" if level == "note" else level, first.source, title, [*texts, group.way_out]
            )


def _annotation(command: str, source: str, title: str, lines: list[str]) -> str:
    file, _, line = source.rpartition(":")
    properties = {"file": file, "line": line, "title": title}
    listed = ",".join(
        f"{key}={_escaped(value).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in properties.items()
        if value
    )
    return f"::{command} {listed}::{'%0A'.join(map(_escaped, filter(None, lines)))}"


def _escaped(text: str) -> str:
    return printable(text).replace("%", "%25")
