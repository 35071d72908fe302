"""Text with `${...}` in it, as a tree that is walked. Nothing here is ever passed to `eval`."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from gtfsrules.gtfs.spec import Field
from gtfsrules.language.functions import FUNCTIONS
from gtfsrules.language.plugins import cell_from, run_user_code
from gtfsrules.language.values import Date, Time, calculate, check_length

# A row's values by field, and the date under TODAY.
Values = Mapping[str, str]
TODAY = ""

_TYPED: dict[str, type[str]] = {"time": Time, "date": Date}


class Constant(NamedTuple):
    value: str

    def evaluate(self, values: Values) -> str:
        return self.value


class Cell(NamedTuple):
    field: Field

    def evaluate(self, values: Values) -> str:
        typed = _TYPED.get(self.field.sort)
        return typed(values[self.field.name]) if typed else values[self.field.name]


class Arithmetic(NamedTuple):
    symbol: str
    left: "Expression"
    right: "Expression"

    def evaluate(self, values: Values) -> str:
        return calculate(self.symbol, self.left.evaluate(values), self.right.evaluate(values))


class Fallback(NamedTuple):
    first: "Expression"
    second: "Expression"

    def evaluate(self, values: Values) -> str:
        value = self.first.evaluate(values)
        return value if value.strip() else self.second.evaluate(values)


class FunctionCall(NamedTuple):
    name: str
    arguments: tuple["Expression", ...]
    plugin: Callable[..., Any] | None = None

    def evaluate(self, values: Values) -> str:
        arguments = [argument.evaluate(values) for argument in self.arguments]
        if self.plugin:
            result = cell_from(run_user_code(self.plugin, *map(str, arguments)), self.name)
        else:
            result = FUNCTIONS[self.name].run(*arguments)
        check_length(len(result))
        return result


class Quoted(NamedTuple):
    """Feed text on its way into a pattern or a replacement, where it must stay plain text."""

    inner: "Expression"
    for_pattern: bool

    def evaluate(self, values: Values) -> str:
        text = self.inner.evaluate(values)
        if not self.for_pattern:
            return text.replace("\\", "\\\\").replace("$", "\\$")
        return re.sub(r"[^\w\x80-\U0010ffff]", lambda found: f"\\x{ord(found[0]):02x}", text)


Expression = Constant | Cell | Arithmetic | Fallback | FunctionCall | Quoted


class Template(NamedTuple):
    parts: tuple[Expression, ...]
    fields: tuple[str, ...] = ()

    @classmethod
    def of(cls, text: str) -> "Template":
        return cls((Constant(text),))

    @property
    def constant(self) -> str | None:
        """The value, if it is the same for every row on every day."""
        first = self.parts[0]
        return first.value if len(self.parts) == 1 and isinstance(first, Constant) else None

    def evaluate(self, values: Values) -> str:
        if len(self.parts) == 1:
            return self.parts[0].evaluate(values)
        texts = [part.evaluate(values) for part in self.parts]
        check_length(sum(map(len, texts)))
        return "".join(texts)

    @property
    def sketch(self) -> str:
        """The text with a stand-in for what varies, to check a pattern or replacement before any row."""
        return "".join(part.value if isinstance(part, Constant) else "x" for part in self.parts)

    def quoting_all(self, for_pattern: bool) -> "Template":
        quoted = self._replace(parts=tuple(Quoted(part, for_pattern) for part in self.parts))
        return quoted if self.constant is None else Template.of(quoted.evaluate({}))

    def quoting_cells(self, for_pattern: bool) -> "Template":
        parts = [part if isinstance(part, Constant) else Quoted(part, for_pattern) for part in self.parts]
        return self._replace(parts=tuple(parts))
