"""Who acts in a run, and what there is to say about it."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import date

from gtfsrules.codes import CODES, Level
from gtfsrules.engine.cause import Cause
from gtfsrules.engine.findings import NOTES_KEPT, At, Findings
from gtfsrules.language.context import Caution
from gtfsrules.language.model import Rule, RuleSet
from gtfsrules.language.nodes import Mark
from gtfsrules.report.model import Message, MessageGroup

_LEVELS = ("error", "warning", "note")
_Topic = tuple[str, int | Mark | None]  # a code, and the actor or the place in the rule files


@dataclass
class Actor:
    """A rule, or a key such as `add` or `prune`, that changes can be traced to."""

    name: str
    table: str
    mark: Mark
    rule: Rule | None = None
    deed: str = ""  # what a key did to columns or files, which no count of rows shows
    matched: int = 0
    effective: bool = False
    skipped: bool = False


class Journal:
    def __init__(self, allowed: Collection[str]) -> None:
        self.actors: list[Actor] = []
        self.messages: dict[_Topic, list[Message]] = {}
        self.message_counts: Counter[_Topic] = Counter()
        self.met: dict[Mark, set[object]] = {}
        self._allowed = allowed

    def enlist(self, name: str, table: str, mark: Mark, rule: Rule | None = None) -> int:
        """Actors are numbered in running order."""
        self.actors.append(Actor(name, table, mark, rule))
        return len(self.actors) - 1

    def enlist_rules(self, rule_set: RuleSet, today: Callable[[], date] | None) -> list[tuple[int, Rule]]:
        """The rules that are valid today, each with its number. With no date, all are."""
        valid = []
        for rule in rule_set.rules:
            actor = self.enlist(rule.name, rule_set.table, rule.mark, rule)
            if rule.is_always_valid or not today or rule.is_valid_on(today()):
                valid.append((actor, rule))
            else:
                self.actors[actor].skipped = True
        return valid

    def say(self, code: str, text: str, by: Cause | int | None = None, place: str = "") -> Message:
        """`by` is the rule that it is about, and `place` the file or row."""
        number = by.actor if isinstance(by, Cause) else by
        rule, source = (
            ("", "") if number is None else (self.actors[number].name, str(self.actors[number].mark))
        )
        return self._keep((code, number), Message(self._level(code), code, text, rule, source, place))

    def caution(self, caution: Caution) -> Message:
        """For what is known before the rules are enlisted."""
        code, text, mark, rule = caution
        return self._keep((code, mark), Message(self._level(code), code, text, rule, str(mark)))

    def _level(self, code: str) -> Level:
        return "note" if code in self._allowed else CODES[code].level

    def _keep(self, topic: _Topic, message: Message) -> Message:
        self.message_counts[topic] += 1
        if len(self.messages.setdefault(topic, [])) < NOTES_KEPT:
            self.messages[topic].append(message)
        return message

    def record(self, findings: Findings, place: Callable[[At], str]) -> list[Message]:
        for actor, count in findings.matched.items():
            self.actors[actor].matched += count
        for actor in findings.effective:
            self.actors[actor].effective = True
        for mark, entries in findings.met.items():
            self.met.setdefault(mark, set()).update(entries)
        said, left_out = [], findings.note_counts.copy()
        for code, actor, at, text in findings.notes:
            left_out[code, actor] -= 1
            # Each worker meets an unreadable value anew, so only the first is the same with any --jobs.
            if code != "unreadable-value" or not self.message_counts[code, actor]:
                said.append(self.say(code, text, actor, place(at)))
        self.message_counts.update(
            {topic: count for topic, count in left_out.items() if topic[0] != "unreadable-value"}
        )
        return said

    def message_groups(self) -> list[MessageGroup]:
        groups = [
            MessageGroup(messages, self.message_counts[topic]) for topic, messages in self.messages.items()
        ]
        return sorted(groups, key=lambda group: _LEVELS.index(group.messages[0].level))
