"""The building blocks of the grammar. Each reads a node and describes itself as JSON Schema."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from gtfsrules.errors import FeedError, did_you_mean
from gtfsrules.language.context import Context
from gtfsrules.language.nodes import Mistake, Node

T = TypeVar("T")
U = TypeVar("U")
Schema = dict[str, Any]


class AbandonedError(Exception):
    """This node cannot be read, and the mistake is noted already."""


class Shape(Generic[T]):
    """A reader raises ValueError to report a mistake at its node."""

    def __init__(self, reader: Callable[[Node, Context], T], schema: Schema) -> None:
        self._reader, self.schema = reader, schema

    def read(self, node: Node, context: Context) -> T:
        if node.value is None:
            raise AbandonedError
        try:
            return self._reader(node, context)
        except (ValueError, FeedError) as error:
            context.mistakes.append(Mistake(node.mark, str(error)))
            raise AbandonedError from None

    def attempt(self, node: Node, context: Context) -> T | None:
        try:
            return self.read(node, context)
        except AbandonedError:
            return None

    def then(self, build: Callable[[T, Node, Context], U]) -> "Shape[U]":
        return Shape(lambda node, context: build(self._reader(node, context), node, context), self.schema)

    def map(self, convert: Callable[[T], U]) -> "Shape[U]":
        return self.then(lambda value, node, context: convert(value))


class Key(NamedTuple):
    name: str
    shape: Shape[Any]
    doc: str
    required: bool = False

    @property
    def schema(self) -> Schema:
        return {"description": self.doc, **self.shape.schema}


def read_all(items: Iterable[U], read: Callable[[U], T]) -> list[T]:
    """Goes on past a mistake, so that one run lists them all."""
    values, failed = [], False
    for item in items:
        try:
            values.append(read(item))
        except AbandonedError:
            failed = True
    if failed:
        raise AbandonedError
    return values


def refuse(node: Node, context: Context, problem: str) -> AbandonedError:
    context.mistakes.append(Mistake(node.mark, problem))
    return AbandonedError()


def _expected(wanted: str, node: Node) -> ValueError:
    found = (
        "text" if isinstance(node.value, str) else "a list" if isinstance(node.value, list) else "a mapping"
    )
    return ValueError(f"Expected {wanted} here, not {found}.")


def _read_text(node: Node, context: Context) -> str:
    if not isinstance(node.value, str):
        raise ValueError(f"{_expected('text', node)} Quote a value that starts with {{ or [.")
    return node.value


def entries_of(node: Node) -> Mapping[str, tuple[Node, Node]]:
    if not isinstance(node.value, dict):
        raise _expected("a mapping (key: value)", node)
    return node.value


# An editor's YAML parser gives 400 and true their types, though they are text here.
TEXT = Shape(_read_text, {"type": ["string", "number", "boolean"]})


def choice(options: Iterable[str]) -> Shape[str]:
    valid = list(options)

    def check(text: str) -> str:
        if text not in valid:
            raise ValueError(f"{text or 'Blank'} is not allowed here.{did_you_mean(text, valid)}")
        return text

    shape = TEXT.map(check)
    shape.schema = {"enum": valid}
    return shape


FLAG = TEXT.then(lambda text, node, context: Node(node.mark, text.lower())).then(
    lambda lowered, node, context: choice(["true", "false"]).read(lowered, context) == "true"
)
FLAG.schema = {"type": "boolean"}


def _whole_number(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 16):
        raise ValueError(f"Expected a whole number here, not {text or 'a blank'}.")
    return int(text)


COUNT = TEXT.map(_whole_number)
COUNT.schema = {"type": ["integer", "string"], "minimum": 0, "pattern": "^[0-9]+$"}


def list_of(item: Shape[T], may_be_empty: bool = False) -> Shape[tuple[T, ...]]:
    def read(node: Node, context: Context) -> tuple[T, ...]:
        if not isinstance(node.value, list):
            raise _expected("a list", node)
        if not (node.value or may_be_empty):
            raise ValueError("This list is empty. Give it an entry, or remove it.")
        return tuple(read_all(node.value, lambda child: item.read(child, context)))

    return Shape(read, {"type": "array", "items": item.schema, "minItems": 0 if may_be_empty else 1})


def either(
    text: Shape[T] | None = None, sequence: Shape[T] | None = None, mapping: Shape[T] | None = None
) -> Shape[T]:
    """Picks by what the node is."""
    by_type: dict[type, Shape[T]] = {
        kind: shape for kind, shape in ((str, text), (list, sequence), (dict, mapping)) if shape
    }

    def read(node: Node, context: Context) -> T:
        shape = by_type.get(type(node.value)) or next(iter(by_type.values()))
        return shape.read(node, context)

    return Shape(read, {"anyOf": [shape.schema for shape in by_type.values()]})


def one_or_list(item: Shape[T]) -> Shape[tuple[T, ...]]:
    return either(text=item.map(lambda value: (value,)), sequence=list_of(item))


def mapping_of(key: Shape[U], value: Shape[T]) -> Shape[dict[U, T]]:
    def read(node: Node, context: Context) -> dict[U, T]:
        def read_entry(entry: tuple[Node, Node]) -> list[Any]:
            # The value first: `x: ${x}` reads x before it writes it.
            parts: list[tuple[Shape[Any], Node]] = [(value, entry[1]), (key, entry[0])]
            return read_all(parts, lambda part: part[0].read(part[1], context))

        return {name: item for item, name in read_all(entries_of(node).values(), read_entry)}

    return Shape(read, {"type": "object", "additionalProperties": value.schema})


def record(*keys: Key) -> Shape[dict[str, Any]]:
    """A mapping with known keys, which are read in the order given."""
    by_name = {key.name: key for key in keys}

    def read(node: Node, context: Context) -> dict[str, Any]:
        entries = entries_of(node)
        unknown = [name for name in entries if name not in by_name]
        missing = [key.name for key in keys if key.required and key.name not in entries]
        for name in unknown:
            refuse(entries[name][0], context, f"Unknown key {name}.{did_you_mean(name, by_name)}")
        if missing and not unknown:
            refuse(node, context, f"This needs {' and '.join(missing)}.")
        given = [key for key in keys if key.name in entries]
        values = read_all(given, lambda key: key.shape.read(entries[key.name][1], context))
        if unknown or missing:
            raise AbandonedError
        return {key.name: value for key, value in zip(given, values)}

    return Shape(read, record_schema(keys))


def record_schema(keys: Sequence[Key]) -> Schema:
    return {
        "type": "object",
        "properties": {key.name: key.schema for key in keys},
        "required": [key.name for key in keys if key.required],
        "additionalProperties": False,
    }


READ_FIELD = TEXT.then(lambda path, node, context: context.use(path, node.mark))
WRITTEN_FIELD = TEXT.then(lambda path, node, context: context.use(path, node.mark, "write"))


def _edited_field(path: str, node: Node, context: Context) -> Any:
    context.use(path, node.mark)
    return context.use(path, node.mark, "write")


EDITED_FIELD = TEXT.then(_edited_field)
