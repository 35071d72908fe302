"""A run from start to end: open, rules, settle, check, finish, assemble."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import date
from functools import cache
from pathlib import Path
from typing import TypeVar

from gtfsrules import consistency
from gtfsrules.consistency.prefixes import add_prefixes
from gtfsrules.engine.run import Run
from gtfsrules.engine.steps import ChooseRows
from gtfsrules.engine.table import Progress, Workshop
from gtfsrules.errors import FeedError
from gtfsrules.feed.feed import Feed
from gtfsrules.feed.output import check_target, is_zip_target, os_errors_of, replacing
from gtfsrules.feed.source import HastyReadError
from gtfsrules.language.lint import Lint
from gtfsrules.language.load import raise_mistakes
from gtfsrules.language.model import Rules, Settings
from gtfsrules.pipeline import verdicts
from gtfsrules.pipeline.assemble import Handling, decide_files, write_feed
from gtfsrules.pipeline.rules_phase import run_rules
from gtfsrules.pipeline.summary import summarize
from gtfsrules.report import formats
from gtfsrules.report.model import Explanation, Result

T = TypeVar("T")


@dataclass(frozen=True)
class Job:
    feed: Path
    rules: Rules
    jobs: int
    output: Path | None = None
    today: date | None = None
    encoding: str | None = None
    strict: bool = False
    validate: bool = False
    riders: bool = False
    reports: tuple[Path, ...] = ()
    progress: Progress | None = None


def apply(job: Job) -> Result:
    if job.output:
        job.rules.protect(job.output)
        check_target(job.output, job.feed)
    for path in job.reports:
        formats.check_report_path(path, job.feed, job.output, job.rules)
    if job.validate:
        from gtfsrules.pipeline.validator import load_validator

        load_validator()
    return _with_run(job, lambda run: _apply(run, job))


def explain(job: Job, table: str, wanted: Mapping[str, str], limit: int) -> list[Explanation]:
    from gtfsrules.pipeline.explanation import choose_rows, explain_rows

    def work(run: Run) -> list[Explanation]:
        choice = choose_rows(run, table, wanted, limit)
        _rewrite(run, {table: choice})
        add_prefixes(run)
        return explain_rows(run, table, choice)

    return _with_run(job, work)


def _with_run(job: Job, work: Callable[[Run], T]) -> T:
    try:
        # A second attempt would hand rows to user code twice.
        with _open(job, hasty=not job.rules.runs_user_code) as run:
            return work(run)
    except HastyReadError:
        with _open(job, hasty=False) as run:
            return work(run)
    finally:
        job.rules.close()


@contextmanager
def _open(job: Job, hasty: bool) -> Iterator[Run]:
    with ExitStack() as stack:

        @cache
        def scratch() -> Path:
            import tempfile

            with os_errors_of("A temporary folder (TMPDIR)"):
                return Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="gtfsrules-")))

        writes = bool(job.output or job.validate)
        deflate = not job.output or is_zip_target(job.output)
        workshop = Workshop(
            job.jobs, scratch, deflate, writes, writes and not job.rules.settings.prefix, job.progress
        )
        wants_riders = job.riders or any(
            formats.format_of(path) in formats.SHOW_RIDERS for path in job.reports
        )
        try:
            run = Run(Feed(job.feed, job.encoding, hasty), job.rules, workshop, job.today, wants_riders)
        except FeedError:
            raise_mistakes(job.rules.mistakes)
            raise
        lint = Lint(job.rules, run.headers)
        raise_mistakes(lint.mistakes)
        for caution in lint.cautions:
            run.caution(caution)
        yield run


def _rewrite(run: Run, traced: Mapping[str, ChooseRows]) -> None:
    run_rules(run, traced)
    consistency.settle(run)


def _apply(run: Run, job: Job) -> Result:
    result = Result(feed=str(job.feed), output=str(job.output) if job.output else None, strict=job.strict)
    _rewrite(run, {})
    consistency.check(run)
    verdicts.judge_rules(run, lambda: run.today, run)
    wants_map = "html" in map(formats.format_of, job.reports)
    if run.wants_riders:
        from gtfsrules.pipeline.riders import map_stops, rider_impact

        result.riders, result.stops = rider_impact(run), map_stops(run) if wants_map else []
    add_prefixes(run)
    handling = decide_files(run)
    verdicts.judge_input(run, [name for name, how in handling.items() if how == "rewritten"])
    summarize(run, handling, result)
    if job.validate and result.ok:
        _validate(run, job, handling)
        result.message_groups = run.message_groups()
    if job.output and result.ok:
        with replacing(job.output) as partial:
            write_feed(run, handling, partial, run.workshop.deflate)
            result.written = True
            # Before the feed takes its place: if a report cannot be written, neither is the feed.
            _write_reports(run, job, result)
    else:
        _write_reports(run, job, result)
    return result


def _write_reports(run: Run, job: Job, result: Result) -> None:
    for path in job.reports:
        from gtfsrules.pipeline.change_log import changes

        formats.write_reports(result, [path], changes(run, result.files))


def _validate(run: Run, job: Job, handling: dict[str, Handling]) -> None:
    from gtfsrules.pipeline.validator import compare

    no_rules = replace(job.rules, sets=(), settings=Settings(), uses=(), cautions=())
    before = run.workshop.scratch() / "input.zip"
    after = run.workshop.scratch() / ("output.zip" if run.workshop.deflate else "output")
    apply(Job(job.feed, no_rules, job.jobs, before, encoding=job.encoding))
    with os_errors_of(after):
        write_feed(run, handling, after, run.workshop.deflate)
    compare(run, before, after)
