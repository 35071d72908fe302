"""Rewrite GTFS feeds with YAML rules."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gtfsrules.api import apply, apply_rows, check, explain, load_rules
    from gtfsrules.errors import FeedError, GtfsRulesError, OutputError, RuleError, ServiceError
    from gtfsrules.language.model import Rules
    from gtfsrules.language.plugins import DELETE, batch_function, function, row_function
    from gtfsrules.language.schema import rule_schema
    from gtfsrules.report.formats import render, report_schema
    from gtfsrules.report.model import CheckResult, Explanation, Message, Result, RowsResult

__version__ = "0.1.0"

__all__ = [
    "DELETE",
    "CheckResult",
    "Explanation",
    "FeedError",
    "GtfsRulesError",
    "Message",
    "OutputError",
    "Result",
    "RowsResult",
    "RuleError",
    "Rules",
    "ServiceError",
    "apply",
    "apply_rows",
    "batch_function",
    "check",
    "explain",
    "function",
    "load_rules",
    "render",
    "report_schema",
    "row_function",
    "rule_schema",
]


_HOMES = ("errors", "language.plugins", "report.model", "api", "report.formats", "language.schema")

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Imports on first use, so that the command can ready its process before the engine is loaded."""
        for home in _HOMES if name in __all__ else ():
            if (found := getattr(importlib.import_module(f"gtfsrules.{home}"), name, None)) is not None:
                return found
        raise AttributeError(f"module 'gtfsrules' has no attribute {name!r}")
