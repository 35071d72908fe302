"""Plugins, and services on a real HTTP server."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import gtfsrules
from gtfsrules import ServiceError
from gtfsrules.language import services
from tests.support import rule

CALL = rule("stop_times", "", "{call: {name: signs, fields: [stop_sequence, stop.stop_name]}}")


def sign(row):
    return {"stop_headsign": f"{row['stop.stop_name']} {row['stop_sequence']}"}


@pytest.mark.parametrize("jobs", [1, 2])
def test_functions_of_all_three_kinds(bench, treat_as_large, jobs):
    sizes = []

    @gtfsrules.function
    def backwards(text):
        return text[::-1]

    @gtfsrules.batch_function
    def signs(rows):
        sizes.append(len(rows))
        return [gtfsrules.DELETE if row["stop.stop_name"] == "Betriebshof" else sign(row) for row in rows]

    treat_as_large(500)
    outcome = bench.run(
        CALL.replace("]}}", "], batch: 5}}"),
        rule("stop_times", "", "{set: {stop_headsign: '${backwards(stop_headsign)}'}}"),
        plugins=[backwards, signs],
        jobs=jobs,
    )
    assert outcome.calls("ferry", "stop_headsign") == ["1 regelnatseW", "2 regelnatsO"]
    assert outcome.calls("bus_out", "stop_sequence") == ["2", "3", "4"]
    assert (sum(sizes), max(sizes)) == (26, 5)


@pytest.mark.parametrize(
    ("behave", "problem"),
    [
        (lambda: None, "signs returned nothing"),
        (lambda: 1 / 0, "signs raised ZeroDivisionError"),
        (lambda: {"stop_headsign": []}, "neither text nor a number"),
    ],
)
def test_a_row_function_that_goes_wrong_follows_on_error(bench, behave, problem):
    @gtfsrules.row_function
    def signs(row):
        return behave() if row["stop.stop_name"] == "Ostanleger" else sign(row)

    failed = bench.run(CALL, plugins=[signs])
    assert (
        failed.codes == ["action-error"] and "stop_times.txt:27: " in failed.texts and problem in failed.texts
    )
    assert bench.run(CALL + "    on_error: keep", plugins=[signs]).calls("ferry", "stop_headsign") == [
        "Westanleger 1",
        "",
    ]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("import os\nos.nothing", "broken.py:2: the plugin cannot be loaded: AttributeError"),
        ("def plain(): pass", "offers nothing"),
    ],
)
def test_a_broken_plugin_is_named(bench, source, message):
    assert message in bench.error("feed: {}", plugins=[bench.file("broken.py", source)])


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        server = self.server
        rows = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.requests.append((time.monotonic(), dict(self.headers), rows))
            number, server.under_way = len(server.requests), server.under_way + 1
            server.most_at_once = max(server.most_at_once, server.under_way)
        status, headers, body = server.behave(number, rows) or (200, {}, json.dumps(list(map(sign, rows))))
        with server.lock:
            server.under_way -= 1
        if not status:
            self.close_connection = True
            return
        self.send_response(status)
        for name, value in {"Content-Length": len(body.encode()), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(services, "FIRST_PAUSE_SECONDS", 0.001)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.lock, server.requests, server.under_way, server.most_at_once = threading.Lock(), [], 0, 0
        server.behave, server.handle_error = (lambda number, rows: None), (lambda *arguments: None)
        server.services = {"signs": f"http://127.0.0.1:{server.server_port}/?key=url-secret"}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("jobs", [1, 3])
def test_batches_and_concurrency_are_bounded_and_order_holds(bench, treat_as_large, server, jobs):
    bench.append(
        "stop_times.txt", *(f"ferry,12:00:00,12:00:00,pier1,{number},,," for number in range(3, 3000))
    )
    treat_as_large(40_000)
    four_at_once = threading.Barrier(4, timeout=30)

    def behave(number, rows):
        if number <= 4:
            four_at_once.wait()
        time.sleep(0.05 if number % 4 == 1 else 0)

    server.behave = behave
    outcome = bench.run(CALL, services=server.services, jobs=jobs)
    assert outcome.calls("ferry", "stop_headsign")[2:] == [
        f"Westanleger {number}" for number in range(3, 3000)
    ]
    batches = [rows for _, _, rows in server.requests]
    assert (sum(map(len, batches)), max(map(len, batches)), server.most_at_once) == (3023, 100, 4)
    assert batches[0][0].keys() == {"stop_sequence", "stop.stop_name"}


def test_passing_faults_are_retried_and_retry_after_is_honoured(bench, server):
    faults = {1: (503, {}, ""), 2: (None, {}, ""), 3: (429, {"Retry-After": "1"}, "")}
    server.behave = lambda number, rows: faults.get(number)
    assert bench.run(CALL, services=server.services).calls("ferry", "stop_headsign") == [
        "Westanleger 1",
        "Ostanleger 2",
    ]
    *_, (asked_to_wait, _, _), (retried, _, _) = server.requests
    assert len(server.requests) == 4 and retried - asked_to_wait >= 1


@pytest.mark.parametrize(
    ("reply", "requests", "message"),
    [
        ((500, {}, "Bearer hunter2"), 5, "is down: HTTP 500, 5 times"),
        ((429, {"Retry-After": "3600"}, ""), 1, "a pause of 3600 s"),
        ((401, {}, "Bearer hunter2"), 1, "GTFSRULES_AUTH_SIGNS"),
        ((307, {"Location": "/elsewhere"}, ""), 1, "Redirects are not followed"),
        ((200, {}, "[{}]"), 1, "1 rows to a request of 26"),
        ((200, {}, "<html>Bearer hunter2"), 1, "not JSON"),
        ((200, {}, "{}"), 1, "not a JSON array"),
        ((200, {}, json.dumps([None] * 26)), 1, "not an object"),
    ],
)
def test_a_service_that_fails_stops_the_run_and_shows_no_secret(
    bench, server, monkeypatch, reply, requests, message
):
    monkeypatch.setenv("GTFSRULES_AUTH_SIGNS", "Bearer hunter2")
    server.behave = lambda number, rows: reply
    error = bench.error(CALL + "    on_error: keep", services=server.services, kind=ServiceError)
    assert message in error and "hunter2" not in error and "url-secret" not in error
    assert [headers["Authorization"] for _, headers, _ in server.requests] == ["Bearer hunter2"] * requests


def test_a_service_that_never_answers_times_out(bench, server, monkeypatch):
    monkeypatch.setattr(services, "TIMEOUT_SECONDS", 0.05)
    server.behave = lambda number, rows: time.sleep(1)
    assert "Timeout, 5 times" in bench.error(CALL, services=server.services, kind=ServiceError)


def test_a_reply_may_echo_a_linked_field_but_not_misspell_a_column(bench):
    extra = {}

    @gtfsrules.row_function
    def signs(row):
        return row | sign(row) | extra

    assert list(bench.run(CALL, plugins=[signs]).rows("stop_times.txt")[0])[8:] == ["stop_headsign"]
    extra["stop_headsing"] = "x"
    assert (
        "stop_headsing came back, where stop_headsign seems to be meant"
        in bench.run(CALL, plugins=[signs]).texts
    )
