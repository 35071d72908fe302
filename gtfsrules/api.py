"""The Python API. Nothing here prints or exits: a run that cannot be made raises GtfsRulesError."""

from collections.abc import Callable, Iterable, Mapping
from datetime import date
from pathlib import Path
from typing import BinaryIO

from gtfsrules.engine.table import Progress
from gtfsrules.engine.workers import default_jobs
from gtfsrules.gtfs.spec import table_name
from gtfsrules.language.load import StrPath, as_paths, raise_mistakes, read_rules
from gtfsrules.language.model import Rules
from gtfsrules.language.plugins import Plugin
from gtfsrules.pipeline import phases
from gtfsrules.report.model import CheckResult, Explanation, Message, Result, RowsResult

RulesOrPaths = Rules | StrPath | Iterable[StrPath]


def load_rules(
    paths: StrPath | Iterable[StrPath],
    *,
    variables: Mapping[str, str] | None = None,
    plugins: Iterable[Plugin] = (),
    services: Mapping[str, str] | None = None,
    encoding: str | None = None,
    defer_mistakes: bool = False,
) -> Rules:
    """Reads YAML files, folders or zips. A plugin is a file, a module or a decorated function.

    With `defer_mistakes`, RuleError comes when the rules are used, and lists the mistakes that
    only the feed shows too.
    """
    rules = read_rules(paths, variables, plugins, services, encoding)
    if not defer_mistakes:
        raise_mistakes(rules.mistakes)
    return rules


def _loaded(rules: RulesOrPaths, encoding: str | None = None) -> Rules:
    return rules if isinstance(rules, Rules) else read_rules(rules, encoding=encoding)


def apply(
    feed: StrPath,
    rules: RulesOrPaths,
    output: StrPath | None = None,
    *,
    reports: StrPath | Iterable[StrPath] = (),
    riders: bool = False,
    strict: bool = False,
    validate: bool = False,
    today: date | None = None,
    encoding: str | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Result:
    """Rewrites a zip or folder. With no `output`, it is a dry run.

    A feed that does not pass is no exception: the result is not `ok`, and no feed is written.
    `reports` are files to write, by extension. `riders` works out what riders lose even if no
    report needs it. `progress` is given a table's name, the bytes done and the bytes to do.
    """
    job = phases.Job(
        feed=Path(feed),
        rules=_loaded(rules, encoding),
        jobs=jobs or default_jobs(),
        output=None if output is None else Path(output),
        reports=tuple(as_paths(reports)),
        riders=riders,
        strict=strict,
        validate=validate,
        today=today,
        encoding=encoding,
        progress=progress,
    )
    return phases.apply(job)


def check(
    rules: RulesOrPaths, feed: StrPath | None = None, *, today: date | None = None, strict: bool = False
) -> CheckResult:
    """Lints the rules, against a feed's headers if one is given, and runs their `tests`."""
    from gtfsrules.pipeline.checking import check_rules

    return check_rules(_loaded(rules), None if feed is None else Path(feed), today, strict)


def explain(
    feed: StrPath,
    rules: RulesOrPaths,
    table: str,
    where: Mapping[str, str],
    *,
    limit: int = 10,
    today: date | None = None,
    encoding: str | None = None,
    jobs: int | None = None,
) -> list[Explanation]:
    """What each rule does with the first input rows of a table that have these values."""
    job = phases.Job(
        Path(feed), _loaded(rules, encoding), jobs or default_jobs(), today=today, encoding=encoding
    )
    return phases.explain(job, table_name(table), where, limit)


def apply_rows(
    source: BinaryIO,
    rules: RulesOrPaths,
    output: BinaryIO,
    *,
    table: str,
    jsonl: bool = False,
    rejects: BinaryIO | None = None,
    trace: BinaryIO | None = None,
    on_message: Callable[[Message], None] = lambda message: None,
    today: date | None = None,
    encoding: str | None = None,
) -> RowsResult:
    """Applies one table's rule sets to a stream of CSV or JSON Lines, with no feed."""
    from gtfsrules.pipeline.streaming import RowStream, Sinks

    stream = RowStream(
        _loaded(rules, encoding),
        table_name(table),
        Sinks(output, rejects, trace, on_message),
        today or date.today(),
    )
    return stream.run(source, jsonl, encoding)
