"""Why a run could not be made. A feed that does not pass is a result, not an exception."""

import importlib
from collections.abc import Iterable
from types import ModuleType


class GtfsRulesError(Exception):
    """The run could not be made. The message names the cause and the way out."""


class FeedError(GtfsRulesError):
    """The input cannot be read."""


class RuleError(GtfsRulesError):
    """The rules have mistakes. The message lists them all."""

    mistakes: tuple[tuple[str, str], ...] = ()  # each a path:line and its problem


class OutputError(GtfsRulesError):
    """The output cannot be written."""


class ServiceError(GtfsRulesError):
    """A service stayed down, or its reply cannot be used."""


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise GtfsRulesError(
            f"{purpose} needs the {extra} extra ({module}). "
            f"Install it from the gtfsrules checkout: pip install '.[{extra}]'"
        ) from None


def did_you_mean(name: str, choices: Iterable[str]) -> str:
    """A sentence with the nearest valid name, or with all of them where they are few."""
    import difflib

    valid = list(choices)
    if nearest := difflib.get_close_matches(name.lower()[:100], valid, n=1):
        return f" Did you mean {nearest[0]}?"
    return f" Choose from: {', '.join(valid)}." if 0 < len(valid) <= 25 else ""
