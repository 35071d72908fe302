"""YAML as a tree of text, with positions. What YAML would silently bend is a mistake."""

import re
from typing import Any, NamedTuple

import yaml

from gtfsrules import limits
from gtfsrules.terminal import printable

_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_LINE_BREAK = re.compile("\r\n|[\n\r\x85\u2028\u2029]")
_TIGHT_COMMENT = re.compile(r"[ \t]+(#\S+)")


class Mark(NamedTuple):
    path: str
    line: int
    column: int = 0
    text: str = ""  # of the whole line

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


class Mistake(NamedTuple):
    mark: Mark
    problem: str

    def __str__(self) -> str:
        mark = self.mark
        heading = printable(f"{mark}: {self.problem}")
        if not mark.text.strip():
            return heading
        start = max(0, mark.column - 70)
        shown = printable(mark.text[start : start + 140])
        gutter, indent = f"{mark.line:>5}", len(printable(mark.text[start : mark.column]))
        return f"{heading}\n{gutter} | {shown}\n{' ' * len(gutter)} | {' ' * indent}^"


class Node(NamedTuple):
    """A mapping holds each key's node and its value's. With no value, the node had a mistake."""

    mark: Mark
    value: "str | list[Node] | dict[str, tuple[Node, Node]] | None"
    size: int = 1  # in nodes, with aliases expanded
    depth: int = 0


class _TooLargeError(Exception):
    pass


def read_documents(path: str, text: str, mistakes: list[Mistake]) -> list[Node]:
    composer = _Composer(path, text, mistakes)
    try:
        composer.compose(text)
    except yaml.MarkedYAMLError as error:
        mark = composer.mark(error.problem_mark or error.context_mark)
        mistakes.append(Mistake(mark, f"This is not valid YAML: {error.problem}.{_yaml_hint(mark.text)}"))
    except (yaml.YAMLError, UnicodeError):
        odd = yaml.reader.Reader.NON_PRINTABLE.search(text)
        lines = _LINE_BREAK.split(text[: odd.start() if odd else 0])
        mark = composer.mark_at(len(lines) - 1, len(lines[-1]))
        mistakes.append(Mistake(mark, "YAML allows no control character here. Remove it."))
    except _TooLargeError as error:
        mistakes.append(Mistake(*error.args))
    return composer.documents


def _yaml_hint(line: str) -> str:
    if "\t" in line:
        return " Indent with spaces, not tabs."
    if "${" in line:
        return " Inside {...} or [...], a value with ${...} needs quotes."
    if '"' in line and "\\" in line:
        return " Write a pattern in single quotes."
    return " Check the indentation, and quote a value that holds : # , { or [."


class _Composer:
    """Works from events, since PyYAML's own composer recurses without a limit."""

    def __init__(self, path: str, text: str, mistakes: list[Mistake]) -> None:
        self.documents: list[Node] = []
        self._path, self._lines, self._mistakes = path, _LINE_BREAK.split(text), mistakes
        self._anchors: dict[str, Node] = {}
        self._open: list[tuple[Any, list[Node]]] = []
        self._size = 0

    def mark(self, position: Any) -> Mark:
        return self.mark_at(position.line, position.column)

    def mark_at(self, line: int, column: int) -> Mark:
        return Mark(self._path, line + 1, column, self._lines[line] if line < len(self._lines) else "")

    def compose(self, text: str) -> None:
        for event in yaml.parse(text, _Loader):
            if isinstance(event, yaml.ScalarEvent):
                self._place(self._scalar(event), event)
            elif isinstance(event, yaml.CollectionStartEvent):
                self._open.append((event, []))
                self._check_size(self.mark(event.start_mark), 1, 0)
            elif isinstance(event, yaml.CollectionEndEvent):
                start, children = self._open.pop()
                self._place(self._collection(start, children), start)
            elif isinstance(event, yaml.AliasEvent):
                self._alias(event)
            elif isinstance(event, yaml.DocumentStartEvent):
                self._anchors.clear()

    def _place(self, node: Node, event: Any) -> None:
        if getattr(event, "tag", None):
            node = self._broken(
                node.mark, "Tags are not used here: every value is text. Quote it, or drop the tag."
            )
        if event.anchor:
            self._anchors[event.anchor] = node
        if self._open:
            self._open[-1][1].append(node)
        elif node.value != "":
            self.documents.append(node)

    def _scalar(self, event: Any) -> Node:
        mark = self.mark(event.start_mark)
        self._check_size(mark, 1 + len(event.value) // 100, 0)
        if event.style or not self._open:
            return Node(mark, event.value, 1 + len(event.value) // 100)
        end = self.mark(event.end_mark)
        comment = _TIGHT_COMMENT.match(end.text, end.column)
        if not event.value:
            siblings = self._open[-1][1]
            key = siblings[-1] if len(siblings) % 2 and isinstance(siblings[-1].value, str) else None
            if comment:
                way_out = f"YAML reads {comment[1]} as a comment. Quote it; or, in a colour, drop the #."
            elif self._open[-1][0].flow_style:
                way_out = "Inside {...}, a value with a comma needs quotes. Blank is written ''."
            else:
                way_out = "Give it one, or remove it. Blank is written ''."
            return self._broken(
                key.mark if key else mark, f"{key.value if key else 'This'} has no value. {way_out}"
            )
        if comment:
            problem = (
                f"YAML cuts this value short at {comment[1]}. Quote it, or put a space after a comment's #."
            )
            return self._broken(end._replace(column=comment.start(1)), problem)
        return Node(mark, event.value, 1 + len(event.value) // 100)

    def _collection(self, start: Any, children: list[Node]) -> Node:
        size = 1 + sum(child.size for child in children)
        depth = 1 + max((child.depth for child in children), default=0)
        mark = self.mark(start.start_mark)
        if isinstance(start, yaml.SequenceStartEvent):
            return Node(mark, children, size, depth)
        entries: dict[str, tuple[Node, Node]] = {}
        for key, value in zip(children[::2], children[1::2]):
            if key.value == "<<":
                self._broken(
                    key.mark, "Merge keys (<<) are not supported. Use all: [*alias, ...] in a matcher."
                )
            elif not isinstance(key.value, str):
                if key.value is not None:
                    self._broken(key.mark, "A key must be text. Quote a value that starts with { or [.")
            elif key.value in entries:
                first = entries[key.value][0].mark.line
                self._broken(key.mark, f"{key.value} is repeated from line {first}. Keep one, or use a list.")
            else:
                entries[key.value] = (key, value)
        return Node(mark, entries, size, depth)

    def _alias(self, event: Any) -> None:
        mark = self.mark(event.start_mark)
        node = self._anchors.get(event.anchor) or self._broken(
            mark,
            f"No anchor &{event.anchor} stands above in this document. Quote a value that starts with *.",
        )
        self._check_size(mark, node.size, node.depth)
        if self._open:
            self._open[-1][1].append(node)

    def _check_size(self, mark: Mark, size: int, depth: int) -> None:
        self._size += size
        if len(self._open) + depth > limits.NESTING:
            raise _TooLargeError(mark, f"This is nested deeper than the limit of {limits.NESTING} levels.")
        if self._size > limits.YAML_NODES:
            problem = f"With its aliases, this file passes the limit of {limits.YAML_NODES:,} values."
            raise _TooLargeError(mark, f"{problem} Put long lists in a file of their own.")

    def _broken(self, mark: Mark, problem: str) -> Node:
        self._mistakes.append(Mistake(mark, problem))
        return Node(mark, None)
