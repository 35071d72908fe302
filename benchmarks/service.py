"""Rows through a service that takes 20 ms for each request, on this machine."""

import asyncio
import json
import re
import threading
import time
from pathlib import Path

from benchmarks.measure import GTFSRULES, measure, print_header, print_row

_DELAY, _BATCH, _CONCURRENCY = 0.020, 100, 4


async def _serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    while not reader.at_eof():
        try:
            head = await reader.readuntil(b"\r\n\r\n")
        except asyncio.IncompleteReadError:
            break
        due = time.perf_counter() + _DELAY
        rows = json.loads(await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1])))
        body = json.dumps([{"name": row["name"].upper()} for row in rows]).encode()
        # The event loop's timer rounds up to a millisecond, which would count against the client.
        await asyncio.sleep(due - time.perf_counter() - 0.001)
        time.sleep(max(0, due - time.perf_counter()))
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
    writer.close()


def time_service(folder: Path, rows: int) -> None:
    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(_serve, "127.0.0.1", 0))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    table = folder / "people.txt"
    table.write_text("id,name\n" + "".join(f"{number},person {number}\n" for number in range(rows)))
    call = {"call": {"name": "shout", "fields": ["name"], "batch": _BATCH, "concurrency": _CONCURRENCY}}
    (folder / "rules.yaml").write_text(json.dumps({"file": "people", "rules": [{"name": "r", "then": call}]}))
    url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/"
    command = [*GTFSRULES, "rows", "-r", "rules.yaml", "--file", "people", "--service", f"shout={url}"]
    cost = measure(command, folder, runs=1, stdin=table)
    if (folder / "stdout").read_text() != table.read_text().replace("person", "PERSON"):
        raise SystemExit("The rows did not all come back, in order.")
    least = rows / _BATCH / _CONCURRENCY * _DELAY
    print_header("service", "seconds", "the delay alone", "over it", "MB")
    print_row(
        f"{rows:,} rows",
        f"{cost.seconds:.1f}",
        f"{least:.1f}",
        f"{cost.seconds / least - 1:.0%}",
        f"{cost.megabytes:.0f}",
    )
