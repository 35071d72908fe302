"""The report formats by name and by extension. A renderer is imported only when it is used."""

import importlib
import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from gtfsrules.errors import GtfsRulesError, OutputError, RuleError
from gtfsrules.feed.output import check_outside, replacing
from gtfsrules.language.model import Rules
from gtfsrules.report.model import Message, MessageGroup, Result

Format = Literal["text", "json", "markdown", "github", "html"]

_MODULES: dict[Format, str] = {
    "text": "text",
    "json": "json_report",
    "markdown": "markdown",
    "github": "github",
    "html": "html_page",
}
_BY_EXTENSION: dict[str, Format] = {".json": "json", ".md": "markdown", ".html": "html", ".txt": "text"}
# The change log is too large for the result, and is streamed while the run is open.
CHANGE_LOG = ".csv"
SHOW_RIDERS: tuple[Format, ...] = ("json", "markdown", "html")


def render(result: Result, format: Format = "text") -> str:
    """A result as a report."""
    text: str = importlib.import_module(f"gtfsrules.report.{_MODULES[format]}").render(result)
    return text


def report_schema() -> dict[str, Any]:
    """The JSON Schema of the JSON report."""
    schema: dict[str, Any] = json.loads(Path(__file__).with_name("report.schema.json").read_bytes())
    return schema


def format_of(path: Path) -> Format | None:
    return _BY_EXTENSION.get(path.suffix.lower())


def check_report_path(path: Path, feed: Path, output: Path | None, rules: Rules | None) -> None:
    if rules:
        rules.protect(path)
    if not format_of(path) and path.suffix.lower() != CHANGE_LOG:
        raise OutputError(f"{path}: a report's name must end in {', '.join(_BY_EXTENSION)} or {CHANGE_LOG}.")
    check_outside(path, feed)
    if path.is_dir() or (output and path.resolve().is_relative_to(output.resolve())):
        raise OutputError(f"{path}: is a folder, or inside the output. Give the report another path.")


def write_reports(result: Result, paths: Iterable[Path], changes: Iterable[tuple[str, ...]]) -> None:
    for path in paths:
        if format := format_of(path):
            with replacing(path) as partial:
                partial.write_bytes(render(result, format).encode(errors="backslashreplace"))
        else:
            from gtfsrules.report.changes import write_changes

            write_changes(path, changes)


def report_failure(
    error: GtfsRulesError, feed: Path, output: Path | None, paths: Iterable[Path], rules: Rules | None
) -> Result:
    """Writes the reports of a run that could not be made, so that no earlier one is taken for this one's."""
    mistakes = error.mistakes if isinstance(error, RuleError) else ()
    messages = [Message("error", "bad-rule", problem, source=source) for source, problem in mistakes]
    groups = [MessageGroup([one], 1) for one in messages or [Message("error", "cannot-run", str(error))]]
    result = Result(feed=str(feed), output=str(output) if output else None, message_groups=groups)
    for path in paths:
        # Until the rules are read, any .csv or .txt file may be one of theirs.
        if (rules and not rules.mistakes) or format_of(path) in SHOW_RIDERS or not path.exists():
            with suppress(OutputError):
                check_report_path(path, feed, output, rules)
                write_reports(result, [path], changes=())
    return result
