"""Standard output and the progress bar. rich is loaded only for a terminal."""

import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from gtfsrules.cli.process import complain, forget
from gtfsrules.engine.table import Progress
from gtfsrules.errors import OutputError
from gtfsrules.report.formats import Format, render
from gtfsrules.report.model import Result
from gtfsrules.report.text import Line, plain, report_lines
from gtfsrules.terminal import printable

_BAR_AFTER_SECONDS = 0.5
_REDRAW_SECONDS = 0.1


def write(text: str) -> None:
    """A reader that has gone changes nothing about how the run ended."""
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except OSError as error:
        forget(sys.stdout)
        if not isinstance(error, BrokenPipeError):
            raise OutputError(f"Standard output cannot be written: {error.strerror}.") from None


def show(lines: Iterable[Line]) -> None:
    if not (sys.stdout.isatty() or os.environ.get("FORCE_COLOR")):
        write(plain(lines))
        return
    from rich.console import Console
    from rich.text import Text

    console, styled = Console(), not os.environ.get("NO_COLOR")
    with console.capture() as capture:
        for line in lines:
            text = Text.assemble(*((printable(piece), style if styled else "") for piece, style in line))
            text.rstrip()
            if text.cell_len <= console.width or not sys.stdout.isatty():
                console.print(text, soft_wrap=True)
                continue
            # What does not fit hangs below its line, clear of the tree and the signs.
            indent = min(len(text) - len(text.plain.lstrip(" │├└─")), console.width // 3)
            for number, part in enumerate(text[indent:].wrap(console, console.width - indent - 2)):
                part.rstrip()
                console.print(
                    Text(" " * (indent + 2)) if number else text[:indent], part, sep="", soft_wrap=True
                )
    write(capture.get())


def show_report(result: Result, format: Format, verbosity: int = 0) -> None:
    try:
        if format == "text":
            show(report_lines(result, verbosity))
        else:
            write(render(result, format))
    except OutputError as error:
        # The feed is in its place, and that is what exit 0 says.
        if not result.written:
            raise
        complain(f"gtfsrules: {error} The feed was written.")


@contextmanager
def progress_bar(wanted: bool) -> Iterator[Progress | None]:
    """On standard error, if that is a terminal, once a run has taken a while."""
    bar: Any = None
    next_drawing = time.monotonic() + _BAR_AFTER_SECONDS

    def report(table: str, done: int, total: int) -> None:
        nonlocal bar, next_drawing
        if time.monotonic() >= next_drawing:
            bar = bar or _start_bar()
            bar.update(
                bar.task_ids[0], description=printable(table), completed=done, total=total, refresh=True
            )
            next_drawing = time.monotonic() + _REDRAW_SECONDS

    try:
        yield report if wanted and sys.stderr.isatty() else None
    finally:
        if bar:
            bar.stop()


def _start_bar() -> Any:
    from rich import console, progress

    # No refresh thread: workers are forked only while there is one thread.
    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.DownloadColumn(),
        console=console.Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task("")
    bar.start()
    return bar
