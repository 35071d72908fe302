"""Rewrite GTFS feeds with YAML rules."""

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
