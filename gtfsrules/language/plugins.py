"""User code. Only the command line or the API can load it, never a rule file."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, TypeVar

from gtfsrules.errors import GtfsRulesError
from gtfsrules.language.values import ComputeError, Number, as_text

F = TypeVar("F", bound=Callable[..., Any])
Plugin = str | os.PathLike[str] | ModuleType | Callable[..., Any]


class _Delete:
    def __repr__(self) -> str:
        return "gtfsrules.DELETE"


DELETE = _Delete()
"""What a row or batch function returns for a row that is to be deleted."""

Reply = dict[str, str] | _Delete | ComputeError
# Takes the batches, and how many may be under way at once. Gives a reply for each row.
Callee = Callable[[Iterable[list[dict[str, str]]], int], list[Reply]]


def _register(role: Literal["function", "row", "batch"], target: F) -> F:
    target._gtfsrules_role = role  # type: ignore[attr-defined]
    return target


def function(target: F) -> F:
    """Offers a function to `${...}`. It takes text, and its result must depend on nothing else."""
    return _register("function", target)


def row_function(target: F) -> F:
    """Offers a function to `call`. It takes a row, and returns the changed fields or DELETE."""
    return _register("row", target)


def batch_function(target: F) -> F:
    """As row_function, from a list of rows to a list of as many results."""
    return _register("batch", target)


@dataclass
class Extensions:
    functions: dict[str, Callable[..., Any]] = field(default_factory=dict)
    callees: dict[str, Callee] = field(default_factory=dict)


def load_extensions(plugins: Plugin | Iterable[Plugin], services: Mapping[str, Callee]) -> Extensions:
    extensions = Extensions(callees=dict(services))
    is_one = isinstance(plugins, str | os.PathLike | ModuleType) or callable(plugins)
    listed: Any = [plugins] if is_one else plugins
    seen: dict[str, Any] = {}
    for target in (target for plugin in listed for target in _offered(plugin)):
        name, role = target.__name__, target._gtfsrules_role
        if seen.setdefault(name, target) is not target or name in services:
            raise GtfsRulesError(f"Two plugin functions or services are named {name}. Rename one.")
        if role == "function":
            extensions.functions[name] = target
        else:
            extensions.callees[name] = _PluginCallee(target, takes_batch=role == "batch")
    return extensions


def _offered(plugin: Plugin) -> list[Any]:
    if isinstance(plugin, str | os.PathLike):
        plugin = _import_file(Path(plugin))
    candidates = vars(plugin).values() if isinstance(plugin, ModuleType) else [plugin]
    found = [target for target in candidates if "_gtfsrules_role" in getattr(target, "__dict__", ())]
    if not found:
        raise GtfsRulesError(
            f"The plugin {getattr(plugin, '__file__', plugin)} offers nothing. "
            "Decorate a function with gtfsrules.function, row_function or batch_function."
        )
    return found


def _import_file(path: Path) -> ModuleType:
    import traceback

    module = ModuleType(f"gtfsrules_plugin_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses look their module up
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
        ]
        place = f"{path}:{lines[-1]}" if lines else path
        raise GtfsRulesError(
            f"{place}: the plugin cannot be loaded: {type(error).__name__}: {error}"
        ) from None
    return module


def run_user_code(target: Callable[..., Any], *arguments: object) -> Any:
    try:
        return target(*arguments)
    except (Exception, SystemExit) as error:
        raise ComputeError(f"{target.__name__} raised {type(error).__name__}: {error}") from None


def cell_from(value: object, origin: str) -> str:
    """What user code or a service gave, as the text of a cell."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return Number(int(value))
    if isinstance(value, str):
        text = str(value).strip()
        if text.isascii() or not any("\ud800" <= character <= "\udfff" for character in text):
            return text
    elif isinstance(value, int | float | Decimal) and (number := Decimal(str(value))).is_finite():
        return as_text(number)
    raise ComputeError(f"{origin} gave {value!r:.60}, which is neither text nor a number")


def read_reply(result: object, origin: str) -> Reply:
    if isinstance(result, _Delete):
        return result
    try:
        if not isinstance(result, Mapping) or not all(isinstance(name, str) and name for name in result):
            what = "nothing" if result is None else f"{result!r:.60}"
            raise ComputeError(f"{origin} returned {what}, not the changed fields ({{}} for none) or DELETE")
        return {name: cell_from(value, origin) for name, value in result.items()}
    except ComputeError as error:
        return error


@dataclass
class _PluginCallee:
    target: Callable[..., Any]
    takes_batch: bool

    def __call__(self, batches: Iterable[list[dict[str, str]]], concurrency: int) -> list[Reply]:
        if not self.takes_batch:
            batches = ([row] for batch in batches for row in batch)
        return [reply for batch in batches for reply in self._replies(batch)]

    def _replies(self, batch: list[dict[str, str]]) -> list[Reply]:
        name, size = self.target.__name__, len(batch)
        try:
            results = (
                run_user_code(self.target, batch)
                if self.takes_batch
                else [run_user_code(self.target, *batch)]
            )
            if not isinstance(results, list | tuple) or len(results) != size:
                raise ComputeError(f"{name} must return a list with one result for each of its {size} rows")
        except ComputeError as error:
            return [error] * size
        return [read_reply(result, name) for result in results]
