"""Exit codes, signals, and what becomes of an exception."""

import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import TextIO

import typer

from gtfsrules import GtfsRulesError, RuleError
from gtfsrules.engine.workers import relax_garbage_collection
from gtfsrules.terminal import printable

DID_NOT_PASS, COULD_NOT_RUN, WOULD_CHANGE = 1, 2, 3
_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


class _Stopped(BaseException):
    """Takes the signal's number."""


def prepare_process() -> None:
    relax_garbage_collection()
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # closed by the shell
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), "r" if name == "stdin" else "w"))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def _stop(number: int, frame: FrameType | None) -> None:
    ignore_stop_signals()  # a second signal must not cut the clean-up short
    raise _Stopped(number)


def ignore_stop_signals() -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def complain(text: str) -> None:
    try:
        print(text, file=sys.stderr, flush=True)
    except OSError:
        forget(sys.stderr)


def forget(stream: TextIO) -> None:
    """It cannot be written. Without this, Python would complain as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def guarded() -> Iterator[None]:
    """Ends every failure with a message and the right exit code, never a traceback."""
    handlers = {number: signal.getsignal(number) for number in _STOP_SIGNALS}
    try:
        for number, handler in handlers.items():
            if handler != signal.SIG_IGN:
                signal.signal(number, _stop)
        yield
    except (typer.Exit, typer.BadParameter):
        raise
    except _Stopped as stop:
        complain("gtfsrules: stopped.")
        raise typer.Exit(128 + stop.args[0]) from None
    except BrokenPipeError:
        forget(sys.stdout)
    except Exception as error:
        if os.environ.get("GTFSRULES_DEBUG"):
            import traceback

            traceback.print_exc()
        complain(_message(error))
        raise typer.Exit(COULD_NOT_RUN) from None
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _message(error: Exception) -> str:
    if isinstance(error, RuleError) and error.mistakes:
        return str(error)
    if isinstance(error, GtfsRulesError):
        return f"gtfsrules: {printable(str(error))}"
    if isinstance(error, MemoryError):
        return "gtfsrules: out of memory. Try a lower --jobs."
    if isinstance(error, OSError):
        return printable(
            f"gtfsrules: {error.filename or 'input or output failed'}: {error.strerror or error}."
        )
    return (
        f"gtfsrules: a bug stopped the run ({type(error).__name__}: {printable(str(error))[:200]}). "
        "To see the traceback, run it again with GTFSRULES_DEBUG=1."
    )
