"""Worker processes that take turns, so that results come in order and no block crosses a pipe."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from itertools import cycle
from types import ModuleType
from typing import Any, TypeVar

from gtfsrules.errors import GtfsRulesError

T = TypeVar("T")
# Takes a worker's number and how many there are, and yields every so-manieth result.
Task = Callable[[int, int], Iterator[T]]

# Each worker inflates the whole table, which sets the pace from about here.
_MOST_BY_DEFAULT = 8
_STARTING = threading.Lock()


def default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_BY_DEFAULT)


def spread(task: Task[T], count: int) -> Generator[T, None, None]:
    if count > 1:
        import multiprocessing

        # A daemonic process may have no children.
        if not multiprocessing.current_process().daemon:
            yield from _in_processes(task, count)
            return
    yield from task(0, 1)


def _start_method() -> str:
    import multiprocessing

    chosen = multiprocessing.get_start_method(allow_none=True)
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    return "fork" if can_fork and chosen in (None, "fork") else "spawn"


def _in_processes(task: Task[T], count: int) -> Iterator[T]:
    import multiprocessing

    method = _start_method()
    context: Any = multiprocessing.get_context(method)
    processes, pipes = [], []
    try:
        for number in range(count):
            receiver, sender = context.Pipe(duplex=False)
            pipes.append(receiver)
            inherited = pipes.copy() if method == "fork" else []
            process = context.Process(
                target=_work, args=(task, number, count, sender, inherited), daemon=True
            )
            with sender, _quiet_start():
                process.start()
                processes.append(process)
        for pipe in cycle(pipes):
            try:
                message = pipe.recv()
            except (EOFError, OSError):
                raise GtfsRulesError(
                    "A worker process was killed, most likely for lack of memory. Try a lower --jobs."
                ) from None
            if message is None:
                return
            if isinstance(message, Exception):
                raise message
            yield message[0]
    finally:
        for process in processes:
            process.kill()
        for process, pipe in zip(processes, pipes):
            process.join()
            pipe.close()


@contextmanager
def _quiet_start() -> Iterator[None]:
    """Holds signals until the worker is on record, and keeps `spawn` from running the caller's script."""
    with _STARTING:
        can_hold = hasattr(signal, "pthread_sigmask")
        held = (
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM]) if can_hold else set()
        )
        main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            yield
        finally:
            sys.modules["__main__"] = main
            if can_hold:
                signal.pthread_sigmask(signal.SIG_SETMASK, held)


def _work(task: Task[T], number: int, count: int, sender: Any, inherited: list[Any]) -> None:
    # Ctrl-C is the parent's to handle. If the parent dies, the pipe breaks and this ends.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
    for pipe in inherited:
        pipe.close()
    relax_garbage_collection()
    with suppress(BrokenPipeError):
        try:
            for result in task(number, count):
                sender.send((result,))
        except Exception as error:
            import traceback

            error.add_note(f"In a worker:\n{traceback.format_exc()}")
            sender.send(error)
        else:
            sender.send(None)


def relax_garbage_collection() -> None:
    """Blocks make many short-lived tuples and no cycles, so frequent collections only cost time."""
    gc.freeze()
    gc.set_threshold(200_000, 20, 100)
