"""Prints Markdown tables. Feeds and the peers' environment are kept in build/bench."""

import argparse
import tempfile
from pathlib import Path

from benchmarks import feeds
from benchmarks.features import time_features
from benchmarks.race import install_peers, race
from benchmarks.service import time_service

parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
parser.add_argument(
    "--suite", nargs="+", choices=["race", "features", "service"], default=["race", "features"]
)
parser.add_argument("--size", nargs="+", choices=feeds.SIZES, default=["small", "large"])
parser.add_argument("--style", nargs="+", choices=feeds.STYLES[:3], default=["plain"])
parser.add_argument("--runs", type=int, default=3, help="timed runs, of which the median counts")
parser.add_argument("--only", default="", help="only the features whose name holds this")
parser.add_argument("--no-peers", action="store_true")
parser.add_argument("--peer-python", help="Python 3.12 or later, for the peers' environment")
options = parser.parse_args()

store = Path("build/bench").resolve()
store.mkdir(parents=True, exist_ok=True)
programs = (
    None if options.no_peers or "race" not in options.suite else install_peers(store, options.peer_python)
)
with tempfile.TemporaryDirectory() as scratch:
    for size in options.size:
        for style in options.style:
            if "race" in options.suite:
                # At the national size, the peers need more memory than most machines have.
                race(
                    feeds.build(store, size, style),
                    Path(scratch),
                    options.runs,
                    None if size == "national" else programs,
                )
            if "features" in options.suite:
                feed, legacy_feed = (feeds.build(store, size, one) for one in (style, "cp1252"))
                time_features(feed, legacy_feed, Path(scratch), options.runs, options.only)
    if "service" in options.suite:
        time_service(Path(scratch), 1_000_000)
