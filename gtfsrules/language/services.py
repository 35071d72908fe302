"""`call` over HTTP: batches of rows are posted as JSON, several at a time, in order."""

import json
import os
import re
import threading
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from email.utils import parsedate_to_datetime
from itertools import repeat
from typing import TYPE_CHECKING

from gtfsrules import limits
from gtfsrules.errors import GtfsRulesError, ServiceError, import_extra
from gtfsrules.language.plugins import Reply, read_reply
from gtfsrules.language.values import ComputeError

if TYPE_CHECKING:
    import httpx
    import tenacity
else:
    httpx = import_extra("httpx", "services", "--service")
    tenacity = import_extra("tenacity", "services", "--service")

ATTEMPTS = 5
FIRST_PAUSE_SECONDS = 0.25
LONGEST_PAUSE_SECONDS = 120
TIMEOUT_SECONDS = 30.0


class _PassingError(Exception):
    """Takes what went wrong, and how long the service asked us to wait."""


class Service:
    """Messages give its name, never its URL or headers: either may hold a secret."""

    def __init__(self, name: str, url: str) -> None:
        if not re.fullmatch(r"(?i)https?://[^\s/]+\S*", url):
            raise GtfsRulesError(f"The service {name} needs a URL that starts with http:// or https://.")
        self._name, self._url = name, url
        self._variable = f"GTFSRULES_AUTH_{re.sub(r'[^A-Z0-9]', '_', name.upper())}"
        self._client: httpx.Client | None = None
        self._given_up = threading.Event()

    def __reduce__(self) -> tuple[object, ...]:
        return Service, (self._name, self._url)

    def __call__(self, batches: Iterable[list[dict[str, str]]], concurrency: int) -> list[Reply]:
        self._client = self._client or self._connect()
        self._given_up.clear()
        # Spare threads have the next request ready, and read the last reply, while others hold the turns.
        pool, turns = ThreadPoolExecutor(2 * concurrency), threading.Semaphore(concurrency)
        try:
            return [
                reply for replies in pool.map(self._exchange, batches, repeat(turns)) for reply in replies
            ]
        finally:
            self._given_up.set()
            pool.shutdown(wait=False, cancel_futures=True)

    def close(self) -> None:
        if self._client:
            self._client.close()
            self._client = None

    def _connect(self) -> "httpx.Client":
        headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
        if secret := os.environ.get(self._variable, "").strip():
            if not (secret.isascii() and secret.isprintable()):
                raise ServiceError(f"{self._variable} must be one line of ASCII, such as Bearer and a token.")
            headers["Authorization"] = secret
        return httpx.Client(headers=headers, timeout=TIMEOUT_SECONDS, follow_redirects=False)

    def _exchange(self, rows: list[dict[str, str]], turns: threading.Semaphore) -> list[Reply]:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_PassingError),
            stop=tenacity.stop_after_attempt(ATTEMPTS) | tenacity.stop_when_event_set(self._given_up),
            wait=_pause,
            sleep=self._sleep,
            reraise=True,
        )
        content = json.dumps(rows).encode()
        try:
            with turns:
                self._sleep(0)
                body = retrying(self._post, content)
        except _PassingError as error:
            raise self._error(f"is down: {error.args[0]}, {ATTEMPTS} times. Try again later") from None
        return self._replies(body, len(rows))

    def _sleep(self, seconds: float) -> None:
        if self._given_up.wait(seconds):
            raise self._error("was given up on")

    def _post(self, content: bytes) -> bytes:
        assert self._client
        deadline, body = time.monotonic() + TIMEOUT_SECONDS, bytearray()
        try:
            with self._client.stream("POST", self._url, content=content) as response:
                self._check_status(response)
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > limits.REPLY_BYTES:
                        raise self._error(
                            f"replied with more than {limits.REPLY_BYTES >> 20} MiB. Lower batch"
                        )
                    if time.monotonic() > deadline:
                        raise _PassingError("ReadTimeout", 0)
        except httpx.TransportError as error:
            raise _PassingError(type(error).__name__, 0) from None
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise self._error(f"cannot be called: {type(error).__name__}. Check its URL") from None
        return bytes(body)

    def _check_status(self, response: "httpx.Response") -> None:
        status = response.status_code
        if status == 429 or status >= 500:
            wait = _retry_after(response.headers.get("Retry-After", ""))
            if wait > LONGEST_PAUSE_SECONDS:
                raise self._error(
                    f"answered HTTP {status}, and asks for a pause of {wait:.0f} s. Try again later"
                )
            raise _PassingError(f"HTTP {status}", wait)
        if status in (401, 403):
            raise self._error(f"answered HTTP {status}. Put its Authorization header in {self._variable}")
        if status >= 300:
            hint = (
                "Redirects are not followed: give the final URL"
                if status < 400
                else "Check its URL and fields"
            )
            raise self._error(f"answered HTTP {status}. {hint}")

    def _replies(self, body: bytes, expected: int) -> list[Reply]:
        try:
            results = json.loads(body, parse_float=Decimal)
        except (ValueError, ArithmeticError, RecursionError):
            raise self._error("replied with something that is not JSON") from None
        if not isinstance(results, list):
            raise self._error("replied with something that is not a JSON array")
        if len(results) != expected:
            raise self._error(f"replied with {len(results)} rows to a request of {expected}")
        replies = [read_reply(result, self._name) for result in results]
        if any(isinstance(reply, ComputeError) for reply in replies):
            raise self._error("replied with a row that is not an object of text, numbers and nulls")
        return replies

    def _error(self, problem: str) -> ServiceError:
        return ServiceError(f"The service {self._name} {problem}.")


def _pause(state: "tenacity.RetryCallState") -> float:
    error = state.outcome.exception() if state.outcome else None
    return float(max(error.args[1] if error else 0, FIRST_PAUSE_SECONDS * 2 ** (state.attempt_number - 1)))


def _retry_after(header: str) -> float:
    try:
        return float(header) if header.isdigit() else parsedate_to_datetime(header).timestamp() - time.time()
    except ValueError:
        return 0
