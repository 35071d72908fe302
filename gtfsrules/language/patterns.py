"""Regular expressions that cannot run for ever, and the replacements that go with them."""

import math
import re
import warnings
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from gtfsrules import limits
from gtfsrules.language.values import ComputeError, check_length
from gtfsrules.terminal import shortened

_ESCAPE = re.compile(r"\\(?:(\d\d?)|g<(\w+)>|(.?))|\$(\d)", re.DOTALL | re.ASCII)

# Text, or in a tuple the number of a group.
Replacement = Sequence[str | tuple[int]]


class SlowPatternError(Exception):
    def __str__(self) -> str:
        pattern, text = self.args
        return (
            f"the pattern {shortened(pattern)} was stopped after {limits.PATTERN_SECONDS:g} s on "
            f"{shortened(text)}. It backtracks without end: take out the repeat within a repeat."
        )


class Pattern:
    """Written as for `re`, and run by `regex`, which can be given a time limit."""

    def __init__(self, source: str, ignore_case: bool) -> None:
        import regex

        if not source.isprintable() and re.search("[\0-\x1f]", source):
            raise ComputeError(
                "The pattern holds a control character. In \"...\" YAML reads \\b itself: use '...'."
            )
        if (
            math.prod(int(count) or 1 for count in re.findall(r"\{(\d{1,9})[,}]", source))
            > limits.PATTERN_REPEATS
        ):
            raise ComputeError(f"The pattern's counts multiply to more than {limits.PATTERN_REPEATS:,}.")
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                re.compile(source)
            self._compiled = regex.compile(source, regex.IGNORECASE if ignore_case else 0)
        except (re.error, regex.error, RecursionError, OverflowError) as error:
            raise ComputeError(f"This is not a valid pattern: {error}.") from None
        self.source = source

    def matches(self, text: str) -> bool:
        return self._run(self._compiled.fullmatch, text) is not None

    def extract(self, text: str) -> str:
        found = self._run(self._compiled.search, text)
        return (found[1 if self._compiled.groups else 0] or "") if found else ""

    def replace(self, text: str, replacement: Replacement) -> str:
        parts, length, position, last_end = [], len(text), 0, -1
        try:
            for found in self._compiled.finditer(text, timeout=limits.PATTERN_SECONDS):
                start, end = found.span()
                if start == end == last_end:
                    continue
                new = "".join(
                    [part if isinstance(part, str) else found[part[0]] or "" for part in replacement]
                )
                parts += [text[position:start], new]
                position = last_end = end
                if len(new) > end - start:
                    length += len(new) - (end - start)
                    check_length(length)
        except (TimeoutError, MemoryError):
            raise SlowPatternError(self.source, text) from None
        return "".join(parts) + text[position:]

    def read_replacement(self, text: str) -> Replacement:
        parts: list[str | tuple[int]] = []
        position = 0
        for found in _ESCAPE.finditer(text):
            number, name, other, dollar = found.groups()
            if dollar and not 0 < int(dollar) <= self._compiled.groups:
                continue
            if dollar:
                raise ComputeError(f"Write \\{dollar} for a group, not ${dollar}.")
            if other is not None and other not in ("\\", "$"):
                raise ComputeError(f"\\{other} means nothing in a replacement. Write \\\\ for a backslash.")
            parts += [text[position : found.start()], other or (self._group(number or name),)]
            position = found.end()
        return [*parts, text[position:]]

    def _group(self, name: str) -> int:
        number = int(name) if name.isdigit() else self._compiled.groupindex.get(name)
        if number is None or number > self._compiled.groups:
            raise ComputeError(f"The pattern has no group {name}. Before a digit, write \\g<1> for \\1.")
        return int(number)

    def _run(self, method: Any, text: str) -> Any:
        try:
            return method(text, timeout=limits.PATTERN_SECONDS)
        except (TimeoutError, MemoryError):
            raise SlowPatternError(self.source, text) from None


@lru_cache(maxsize=1 << 14)
def compile_pattern(source: str, ignore_case: bool = False) -> Pattern:
    return Pattern(source, ignore_case)
