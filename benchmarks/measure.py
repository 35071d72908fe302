"""The wall time of a command, and the peak memory of all its processes."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

GTFSRULES = [sys.executable, "-m", "gtfsrules"]
_AS_INSTALLED = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def _memory(pid: int) -> float:
    """Proportional set size where the system has it, so that shared pages count once."""
    total = 0
    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        for process in (parent, *parent.children(recursive=True)):
            usage = process.memory_full_info()
            total += getattr(usage, "pss", usage.rss)
    return total / 2**20


def run_once(command: Sequence[object], folder: Path, stdin: Path | None = None, watch: bool = False) -> Cost:
    """Watching memory costs time, so take only one of the two figures from a run."""
    with ExitStack() as files:
        source = files.enter_context(stdin.open("rb")) if stdin else subprocess.DEVNULL
        output, errors = (files.enter_context((folder / name).open("wb")) for name in ("stdout", "stderr"))
        start, peak = time.perf_counter(), 0.0
        process = subprocess.Popen(
            list(map(str, command)), cwd=folder, stdin=source, stdout=output, stderr=errors, env=_AS_INSTALLED
        )
        while watch and process.poll() is None:
            peak = max(peak, _memory(process.pid))
            time.sleep(0.03)
        if process.wait():
            sys.exit(f"{command} failed:\n{(folder / 'stderr').read_text('utf-8')[-2000:]}")
        return Cost(time.perf_counter() - start, peak)


def measure(command: Sequence[object], folder: Path, runs: int, stdin: Path | None = None) -> Cost:
    megabytes = run_once(command, folder, stdin, watch=True).megabytes
    return Cost(statistics.median(run_once(command, folder, stdin).seconds for _ in range(runs)), megabytes)


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print_row(":--", *["--:"] * (len(names) - 1))
