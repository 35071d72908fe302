import os

import pytest
from hypothesis import HealthCheck, settings

from gtfsrules.engine import table
from gtfsrules.feed import feed
from tests.support import Bench

settings.register_profile(
    "project",
    max_examples=int(os.environ.get("GTFSRULES_EXAMPLES", 300)),
    derandomize="GTFSRULES_EXAMPLES" not in os.environ,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("project")


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Bench(tmp_path)


@pytest.fixture
def treat_as_large(monkeypatch):
    """Sends small tables down the path of large ones: many blocks, the spool, and workers."""

    def choose(block_bytes):
        monkeypatch.setattr(feed, "BLOCK_BYTES", block_bytes)
        monkeypatch.setattr(feed, "HASTY_FROM_BYTES", 0)
        monkeypatch.setattr(table, "SMALL_BYTES", 0)
        monkeypatch.setattr(table, "WORKERS_FROM_BYTES", 0)

    return choose
