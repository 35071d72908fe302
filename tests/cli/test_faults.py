"""Signals, dead workers, full disks and limits. None may hang, litter, or harm an earlier output."""

import os
import random
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.support import COMMAND, read_zip, rule

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux signals and resource limits")
APPLY = "apply", "in.zip", "-r", "rules.yaml", "-o", "out.zip", "--jobs", "2"
FILES = ["in.zip", "out.zip", "rules.yaml", "scratch"]


@pytest.fixture
def large(bench, monkeypatch):
    """A feed that needs workers, an earlier output, and a temporary folder of its own."""
    bench.append(
        "stop_times.txt",
        *(f"ferry,12:00:00,12:00:00,stop{1 + number % 5},{number},,," for number in range(3, 300_000)),
    )
    bench.save(rule("stops", "{stop_id: stop3}", "delete"))
    bench.file("out.zip", b"earlier")
    Path("scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(Path("scratch").resolve()))
    return bench


def start():
    return subprocess.Popen(
        [*COMMAND, *APPLY], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, start_new_session=True
    )


def held_with_workers():
    """A run whose workers are paused, so that it cannot end before the test acts."""
    process = start()
    while len(workers := psutil.Process(process.pid).children()) < 2:
        assert process.poll() is None
    for worker in workers:
        worker.suspend()
    return process, workers


def assert_nothing_harmed(workers=()):
    assert sorted(os.listdir()) == FILES and os.listdir("scratch") == []
    assert Path("out.zip").read_bytes() == b"earlier"
    assert not any(worker.is_running() for worker in workers)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_run_cleanly(large, number):
    process, workers = held_with_workers()
    os.killpg(process.pid, number)
    assert process.communicate(timeout=60) == ("", "gtfsrules: stopped.\n")
    assert process.returncode == 128 + number
    assert_nothing_harmed(workers)


def test_a_killed_worker_fails_the_run(large):
    process, workers = held_with_workers()
    workers[0].kill()
    workers[1].resume()
    assert "A worker process was killed" in process.communicate(timeout=60)[1]
    assert process.returncode == 2
    assert_nothing_harmed(workers)


def test_workers_end_when_their_parent_is_killed(large):
    process, workers = held_with_workers()
    process.kill()
    for worker in workers:
        worker.resume()
    # The pipes close only when the last worker has gone.
    assert process.communicate(timeout=60) == ("", "")


def test_a_run_killed_at_any_moment_leaves_the_earlier_output_or_the_whole_new_one(large):
    started = time.monotonic()
    assert large.command(*APPLY).returncode == 0
    seconds, whole = time.monotonic() - started, Path("out.zip").read_bytes()
    for seed in range(int(os.environ.get("GTFSRULES_KILLS", 8))):
        large.file("out.zip", b"earlier")
        process = start()
        time.sleep(seconds * random.Random(seed).uniform(0.4, 1.1))
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate(timeout=60)
        assert Path("out.zip").read_bytes() in (b"earlier", whole)


def test_two_runs_to_one_output_leave_one_whole(large):
    processes = [start(), start()]
    assert [(process.communicate(timeout=60)[1], process.returncode) for process in processes] == [
        ("", 0)
    ] * 2
    assert b"stop3" not in read_zip("out.zip")["stop_times.txt"]
    assert sorted(os.listdir()) == FILES


def limited(**limits):
    import resource

    def apply():
        for name, amount in limits.items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (amount, amount))

    return apply


@pytest.mark.parametrize(
    "rules", [rule("stops", "{stop_id: stop3}", "delete"), "feed: {}"], ids=["spool", "output"]
)
def test_a_full_disk_is_named(large, rules):
    large.file("rules.yaml", rules)
    done = large.command(*APPLY, preexec_fn=limited(FSIZE=50_000))
    assert done.returncode == 2 and "cannot be written: File too large" in done.stderr
    assert_nothing_harmed()


def test_a_closed_pipe_is_no_error(bench):
    bench.save(rule("stops", "{stop_id: stop3}", "delete"))
    process = start()
    process.stdout.close()
    assert (process.stderr.read(), process.wait(timeout=60)) == ("", 0)
    assert b"stop3" not in read_zip("out.zip")["stops.txt"]


def test_a_bug_exits_2_and_offers_its_traceback(bench):
    bench.save("feed: {}")
    bench.file(
        "bug.py",
        "import gtfsrules.api\ngtfsrules.api.phases.apply = None\n@gtfsrules.function\ndef unused(): pass",
    )
    done = bench.command(*APPLY, "--plugin", "bug.py")
    assert done.returncode == 2 and "GTFSRULES_DEBUG=1" in done.stderr and "Traceback" not in done.stderr
    assert "Traceback" in bench.command(*APPLY, "--plugin", "bug.py", env={"GTFSRULES_DEBUG": "1"}).stderr


DOUBLING = "[" + ", ".join(["{set: {stop_desc: '${stop_desc}${stop_desc}x'}}"] * 60) + "]"


@pytest.mark.parametrize(
    ("members", "rules", "status", "said"),
    [
        (lambda: {"stops.txt": b"stop_id\n" + b"\0" * (300 << 20)}, "feed: {}", 2, "expands from"),
        (lambda: {"stops.txt": b"stop_id," + b"x" * (20 << 20)}, "feed: {}", 2, "longer than the limit"),
        (
            lambda: {"stops.txt": b'stop_id\n"' + b"a\n" * (1 << 20)},
            rule("stops", "", "delete"),
            2,
            "stops.txt:2: ",
        ),
        (dict, "#" * (9 << 20), 2, "limit of 8 MiB"),
        (dict, "[" * 100_000, 2, "nest"),
        (dict, rule("stops", "", "{warn: '${" + "(" * 100_000 + "}'}"), 2, "nested deeper"),
        (dict, rule("stops", "", "{warn: '${" + "1 + " * 100_000 + "}'}"), 2, "limit of 200 operators"),
        (dict, rule("stops", "", DOUBLING), 1, "longer than the limit"),
        (dict, rule("stops", "{stop_id: {matches: '(a{99999}){99999}'}}", "delete"), 2, "counts multiply"),
    ],
    ids=range(9),
)
def test_input_past_a_limit_is_refused_within_a_cap_on_memory_and_time(bench, members, rules, status, said):
    bench.members |= members()
    bench.save(rules)
    done = bench.command(*APPLY, preexec_fn=limited(AS=500 << 20, CPU=20))
    assert done.returncode == status
    assert said in done.stdout + done.stderr
