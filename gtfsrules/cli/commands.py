"""The commands."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from typing import Annotated, BinaryIO, Literal

import typer

import gtfsrules
from gtfsrules.cli import options, screen
from gtfsrules.cli.process import DID_NOT_PASS, WOULD_CHANGE, complain, guarded
from gtfsrules.feed.output import os_errors_of
from gtfsrules.report import formats, text, wording
from gtfsrules.terminal import counted, printable

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


Format = Literal["text", "json", "markdown", "github"]


def _examples(*commands: str) -> str:
    # The \b keeps the lines from being rewrapped.
    return "\n".join(["\b", "Examples:", *(f"  gtfsrules {command}" for command in commands)])


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"gtfsrules {gtfsrules.__version__}")
        raise typer.Exit


@app.callback(
    epilog=_examples("apply feed.zip -r rules.yaml --dry-run", "apply feed.zip -r rules.yaml -o out.zip")
)
def root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Rewrite GTFS feeds with YAML rules.

    Exit codes: 0 done, 1 the feed did not pass, 2 could not run, 3 would change (with --exit-code).
    """


@app.command(
    epilog=_examples(
        "apply feed.zip -r rules/berlin -o out.zip",
        "apply feed.zip -r rules/berlin --dry-run --report report.html",
        "apply feed.zip -r base.yaml -r fixes.yaml -o out.zip --strict --validate",
    )
)
def apply(
    feed: options.Feed,
    rules: options.RulePaths,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="OUT", help="A .zip, or a new or empty folder.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="The same work, checks and report; writes no feed.")
    ] = False,
    format: Annotated[Format, typer.Option("--format", help="Of the report on standard output.")] = "text",
    reports: Annotated[
        list[Path] | None,
        typer.Option(
            "--report", metavar="PATH", help="Also to a .json, .md, .html, .txt or .csv file. Repeats."
        ),
    ] = None,
    strict: options.Strict = False,
    exit_code: Annotated[
        bool, typer.Option("--exit-code", help="With --dry-run: exit 3 if anything would change.")
    ] = False,
    validate: Annotated[
        bool, typer.Option("--validate", help="Fail on validator errors that the input did not have.")
    ] = False,
    quiet: Annotated[
        bool, typer.Option("--quiet", "-q", help="Show only errors, warnings and the total.")
    ] = False,
    verbose: options.Verbose = False,
    variables: options.Variables = None,
    today: options.Today = None,
    plugins: options.Plugins = None,
    services: options.Services = None,
    encoding: options.Encoding = None,
    jobs: options.Jobs = None,
) -> None:
    """Rewrite a feed, or show what would change."""
    if not (output or dry_run):
        raise typer.BadParameter("give -o OUT.zip, or --dry-run.")
    if exit_code and not dry_run:
        raise typer.BadParameter("--exit-code goes with --dry-run.")
    output = None if dry_run else output
    with guarded():
        loaded = None
        try:
            # What a plugin prints must not land in the report.
            with screen.progress_bar(not quiet) as progress, redirect_stdout(sys.stderr):
                loaded = options.load(rules, variables, plugins, services, encoding)
                result = gtfsrules.apply(
                    feed,
                    loaded,
                    output,
                    reports=reports or (),
                    riders=format in formats.SHOW_RIDERS,
                    strict=strict,
                    validate=validate,
                    today=today,
                    encoding=encoding,
                    jobs=jobs,
                    progress=progress,
                )
        except gtfsrules.GtfsRulesError as error:
            failure = formats.report_failure(error, feed, output, reports or [], loaded)
            if format != "text":
                screen.show_report(failure, format)
            raise
        screen.show_report(result, format, verbose - quiet)
    if not result.ok:
        if not sys.stdout.isatty():
            first = result.messages[0]
            complain(printable(f"gtfsrules: the feed did not pass: {first.code}: {first.text}"))
        raise typer.Exit(DID_NOT_PASS)
    if exit_code and result.changed:
        raise typer.Exit(WOULD_CHANGE)


@app.command(epilog=_examples("check rules/berlin", "check rules.yaml --feed feed.zip"))
def check(
    rules: Annotated[
        list[Path],
        typer.Argument(metavar="RULES...", help="YAML files, folders or zips.", show_default=False),
    ],
    feed: Annotated[
        Path | None,
        typer.Option("--feed", metavar="FEED", help="Also check table and field names against it."),
    ] = None,
    strict: options.Strict = False,
    variables: options.Variables = None,
    today: options.Today = None,
    plugins: options.Plugins = None,
    services: options.Services = None,
) -> None:
    """Lint rules, and run their tests."""
    with guarded():
        result = gtfsrules.check(
            options.load(rules, variables, plugins, services), feed, today=today, strict=strict
        )
        passed = f"{result.examples - result.failed_examples:,} of {counted(result.examples, 'test')} passed"
        verdict = "OK" if result.ok else f"Failed with {wording.failure_counts(result)}"
        total = f"{verdict}: {counted(result.rules, 'rule')}, {passed if result.examples else 'no tests'}."
        screen.show(
            [
                *text.message_lines(result.message_groups, verbosity=1),
                [(total, "bold" if result.ok else "bold red")],
            ]
        )
    if not result.ok:
        raise typer.Exit(DID_NOT_PASS)


@app.command(
    epilog=_examples(
        "explain feed.zip -r rules.yaml stops stop_id=stop3",
        "explain feed.zip -r rules.yaml stop_times trip_id=T1 stop_sequence=3",
    )
)
def explain(
    feed: options.Feed,
    table: Annotated[
        str, typer.Argument(metavar="TABLE", help="Such as stops or stops.txt.", show_default=False)
    ],
    where: Annotated[
        list[str],
        typer.Argument(metavar="FIELD=VALUE...", help="Chooses rows of the input.", show_default=False),
    ],
    rules: options.RulePaths,
    limit: Annotated[int, typer.Option("--limit", min=1, metavar="N", help="The most rows to explain.")] = 10,
    verbose: options.Verbose = False,
    variables: options.Variables = None,
    today: options.Today = None,
    plugins: options.Plugins = None,
    services: options.Services = None,
    encoding: options.Encoding = None,
    jobs: options.Jobs = None,
) -> None:
    """Follow rows through the rules, step by step."""
    with guarded():
        loaded, wanted = (
            options.load(rules, variables, plugins, services, encoding),
            options.pairs(where, "FIELD=VALUE"),
        )
        rows = gtfsrules.explain(
            feed, loaded, table, wanted, limit=limit + 1, today=today, encoding=encoding, jobs=jobs
        )
        screen.show(text.explanation_lines(rows[:limit], verbose))
        if len(rows) > limit:
            screen.show([[], [("More rows have these values. --limit shows them.", "dim")]])


@app.command(epilog=_examples("order feed.zip", "order feed.zip -r rules.yaml"))
def order(
    feed: options.Feed,
    rules: options.OptionalRulePaths = None,
    variables: options.Variables = None,
    today: options.Today = None,
    plugins: options.Plugins = None,
    services: options.Services = None,
    encoding: options.Encoding = None,
    jobs: options.Jobs = None,
) -> None:
    """Show the order of tables, and which are read or rewritten."""
    with guarded():
        loaded = options.load(rules, variables, plugins, services, encoding)
        screen.show(
            text.order_lines(gtfsrules.apply(feed, loaded, today=today, encoding=encoding, jobs=jobs))
        )


@app.command(
    epilog=_examples(
        "rows -r rules.yaml --file stops < stops.txt",
        "rows -r rules/tickets --file tickets --jsonl --rejects rejects.jsonl",
    )
)
def rows(
    rules: options.RulePaths,
    table: Annotated[
        str, typer.Option("--file", metavar="TABLE", help="Whose rule sets to apply.", show_default=False)
    ],
    jsonl: Annotated[bool, typer.Option("--jsonl", help="JSON Lines in and out, not CSV.")] = False,
    rejects: Annotated[
        Path | None,
        typer.Option(
            "--rejects",
            metavar="PATH",
            help="Deleted, failed and malformed records go here, and the run goes on.",
        ),
    ] = None,
    trace: Annotated[
        Path | None, typer.Option("--trace", metavar="PATH", help="One JSON line for each record and rule.")
    ] = None,
    variables: options.Variables = None,
    today: options.Today = None,
    plugins: options.Plugins = None,
    services: options.Services = None,
    encoding: options.Encoding = None,
) -> None:
    """Apply one table's rules from standard input to output."""
    if rejects and trace and rejects.resolve() == trace.resolve():
        raise typer.BadParameter("--rejects and --trace need a file each.")
    output = sys.stdout.buffer
    with guarded(), ExitStack() as files, redirect_stdout(sys.stderr):
        loaded = options.load(rules, variables, plugins, services, encoding)
        result = gtfsrules.apply_rows(
            sys.stdin.buffer,
            loaded,
            output,
            table=table,
            jsonl=jsonl,
            rejects=files.enter_context(_open_side_file(rejects, loaded)) if rejects else None,
            trace=files.enter_context(_open_side_file(trace, loaded)) if trace else None,
            on_message=lambda message: complain(printable(f"{message.level} {message.code}: {message.text}")),
            today=today,
            encoding=encoding,
        )
        complain(
            f"{result.changed} changed, {result.unchanged} unchanged, "
            f"{result.deleted} deleted, {result.failed} failed"
        )
        if not result.ok:
            raise typer.Exit(DID_NOT_PASS)


@contextmanager
def _open_side_file(path: Path, rules: gtfsrules.Rules) -> Iterator[BinaryIO]:
    rules.protect(path)
    if path.is_file() and os.path.samestat(path.stat(), os.fstat(sys.stdin.fileno())):
        raise gtfsrules.OutputError(f"{path}: is the input, which is never written to. Pick another path.")
    # Its errors are its own: only a closed standard output is no error.
    with os_errors_of(path):
        file = path.open("wb")
    try:
        yield file
    finally:
        with os_errors_of(path):
            file.close()


@app.command(epilog=_examples("schema > gtfsrules.schema.json", "schema --report"))
def schema(
    report: Annotated[bool, typer.Option("--report", help="That of the JSON report instead.")] = False,
) -> None:
    """Print the JSON Schema of rule files, for an editor."""
    with guarded():
        screen.write(
            json.dumps(gtfsrules.report_schema() if report else gtfsrules.rule_schema(), indent=2) + "\n"
        )
