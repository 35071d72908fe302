"""Reading `${...}`. Parts that are the same for every row are worked out here, once."""

import inspect
import re
from collections.abc import Callable
from typing import Any

from gtfsrules import limits
from gtfsrules.errors import did_you_mean
from gtfsrules.gtfs.spec import Field
from gtfsrules.gtfs.values import parse_date
from gtfsrules.language.context import Context
from gtfsrules.language.expressions import (
    TODAY,
    Arithmetic,
    Cell,
    Constant,
    Expression,
    Fallback,
    FunctionCall,
    Quoted,
    Template,
)
from gtfsrules.language.functions import FUNCTIONS
from gtfsrules.language.nodes import Node
from gtfsrules.language.patterns import SlowPatternError, compile_pattern
from gtfsrules.language.shapes import TEXT
from gtfsrules.language.values import ComputeError, Date, Number

_OPENING = re.compile(r"\$?\$\{")
# Quoted text has no escapes, so that a pattern in it reads as it does anywhere else.
_TOKEN = re.compile(
    r"""\s*(?:(?P<number>[0-9]+(?:\.[0-9]+)?)|(?P<name>[^\W\d]\w*(?:\.\w+)*)"""
    r"""|(?P<text>'[^']*'|"[^"]*")|(?P<symbol>\S))"""
)
_PATTERN_FUNCTIONS = ("replace", "extract")


def read_template(text: str, node: Node, context: Context) -> Template:
    if "${" not in text:
        return Template.of(text)
    parts: list[Expression] = []
    fields: dict[str, None] = {}
    position = 0
    while opening := _OPENING.search(text, position):
        parts.append(Constant(text[position : opening.start()]))
        if opening[0] == "$${":
            parts.append(Constant("${"))
            position = opening.end()
        else:
            parser = _Parser(text, opening.end(), node, context, fields)
            parts.append(parser.whole())
            position = parser.position
    parts.append(Constant(text[position:]))
    template = Template(
        tuple(part for part in parts if part != Constant("")) or (Constant(""),), tuple(fields)
    )
    if all(isinstance(part, Constant) for part in template.parts):
        return Template.of(template.evaluate({}))
    return template


TEMPLATE = TEXT.then(read_template)


class _Parser:
    def __init__(self, text: str, start: int, node: Node, context: Context, fields: dict[str, None]) -> None:
        self.position = start
        self._text, self._node, self._context, self._fields = text, node, context, fields
        self._tokens = self._depth = 0

    def whole(self) -> Expression:
        expression = self._fallback()
        self._expect("}")
        return expression

    def _fallback(self) -> Expression:
        self._depth += 1
        if self._depth > limits.NESTING:
            raise ValueError(f"The expression is nested deeper than the limit of {limits.NESTING} levels.")
        expression = self._sum()
        while self._take("or"):
            second = self._sum()
            expression = _folded(Fallback(expression, second), expression, second)
        self._depth -= 1
        return expression

    def _sum(self) -> Expression:
        return self._chain(self._product, "+", "-")

    def _product(self) -> Expression:
        return self._chain(self._signed, "*", "/", "%")

    def _chain(self, operand: Callable[[], Expression], *symbols: str) -> Expression:
        left = operand()
        while symbol := self._take(*symbols):
            right = operand()
            left = _folded(Arithmetic(symbol, left, right), left, right)
        return left

    def _signed(self) -> Expression:
        if symbol := self._take("-", "+"):
            operand = self._signed()
            return _folded(Arithmetic(symbol, Constant(Number(0)), operand), operand)
        return self._atom()

    def _atom(self) -> Expression:
        kind, token = self._next()
        if kind == "number":
            # 007 is no JSON number, and keeps its zeros until arithmetic is done on it.
            return Constant(token if re.match(r"0\d", token) else Number(token))
        if kind == "text":
            return Constant(token[1:-1])
        if kind == "name":
            return self._call(token) if self._take("(") else self._named(token)
        if token != "(":
            raise self._unexpected(token, "a field, a number or quoted text")
        inner = self._fallback()
        self._expect(")")
        return inner

    def _named(self, name: str) -> Expression:
        context = self._context
        if name == "today":
            context.uses_today = True
            return Cell(Field(TODAY, sort="date"))
        if name.startswith("vars."):
            variable = name.removeprefix("vars.")
            context.used_variables.add(variable)
            if variable not in context.variables:
                raise ValueError(
                    f"There is no variable {variable}. Define it under feed.vars, "
                    f"or pass --var {variable}=VALUE." + did_you_mean(variable, context.variables)
                )
            value = context.variables[variable]
            # A variable has no field to say that 20270104 is a date.
            return Constant(Date(value) if value.startswith(("19", "20")) and parse_date(value) else value)
        self._fields[name] = None
        return Cell(context.use(name, self._node.mark))

    def _call(self, name: str) -> Expression:
        plugin = self._context.extensions.functions.get(name)
        if not plugin and name not in FUNCTIONS:
            known = [*FUNCTIONS, *self._context.extensions.functions]
            raise ValueError(
                f"There is no function {name}, built in or from a --plugin.{did_you_mean(name, known)}"
            )
        arguments: list[Expression] = []
        while not self._take(")"):
            if arguments:
                self._expect(",")
            arguments.append(self._fallback())
        _check_arguments(name, plugin or FUNCTIONS[name].run, len(arguments))
        if plugin:
            self._context.rules_with_user_code.add(self._context.rule)
            return FunctionCall(name, tuple(arguments), plugin)
        if name in _PATTERN_FUNCTIONS:
            arguments = _with_checked_pattern(name, *arguments)
        return _folded(FunctionCall(name, tuple(arguments)), *arguments)

    def _next(self) -> tuple[str, str]:
        found = _TOKEN.match(self._text, self.position)
        if not found:
            raise ValueError("A ${ is never closed with }. Write $${ for the two characters themselves.")
        self.position = found.end()
        return found.lastgroup or "", found[0].lstrip()

    def _take(self, *wanted: str) -> str:
        start = self.position
        token = self._next()[1]
        if token not in wanted:
            self.position = start
            return ""
        self._tokens += 1
        if self._tokens > limits.EXPRESSION_TOKENS:
            raise ValueError(f"The expression passes the limit of {limits.EXPRESSION_TOKENS} operators.")
        return token

    def _expect(self, symbol: str) -> None:
        if not self._take(symbol):
            raise self._unexpected(self._next()[1], symbol)

    @staticmethod
    def _unexpected(token: str, wanted: str) -> ValueError:
        return ValueError(f"The expression has {token[:40]} where {wanted} should be.")


def _folded(expression: Expression, *operands: Expression) -> Expression:
    if not all(isinstance(operand, Constant) for operand in operands):
        return expression
    try:
        return Constant(expression.evaluate({}))
    except (ComputeError, SlowPatternError) as error:
        raise ValueError(f"The expression cannot be computed: {str(error).rstrip('.')}.") from None


def _check_arguments(name: str, run: Callable[..., Any], count: int) -> None:
    signature = inspect.signature(run)
    try:
        signature.bind(*[""] * count)
    except TypeError:
        raise ValueError(f"The function is called as {name}({', '.join(signature.parameters)}).") from None


def _with_checked_pattern(
    name: str, text: Expression, pattern: Expression, *rest: Expression
) -> list[Expression]:
    if not isinstance(pattern, Constant):
        raise ValueError(f"The pattern of {name} must be quoted text or a variable, not feed text.")
    compiled = compile_pattern(pattern.value)
    for replacement in rest:
        if isinstance(replacement, Constant):
            compiled.read_replacement(replacement.value)
    return [text, pattern, *(part if isinstance(part, Constant) else Quoted(part, False) for part in rest)]
