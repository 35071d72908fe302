"""The HTML report, in a browser."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.report.test_reports import BERLIN, hostile_run
from tests.support import rule

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not BROWSER, reason="Chromium is not on the PATH")

PROBE = """<script>
const all = selector => [...document.querySelectorAll(selector)];
const rulesShown = () => all(".rule").filter(n => n.offsetHeight).map(n => n.querySelector("b").textContent);
const widthOf = selector => document.querySelector(selector)?.getBoundingClientRect().width ?? null;
const seen = {
  rules: rulesShown(),
  text: document.querySelector("main").innerText,
  scripts: document.scripts.length,
  requests: performance.getEntriesByType("resource").length,
  background: getComputedStyle(document.body).backgroundColor,
  overflow: document.documentElement.scrollWidth - innerWidth,
  chart: widthOf(".chart .after"),
  bar: widthOf(".bar span"),
  dots: all(".dots").map(path => path.getAttribute("d").split("M").length - 1),
};
const filter = document.getElementById("filter");
filter.value = "TRANSFERS";
filter.dispatchEvent(new Event("input"));
seen.filtered = rulesShown();
document.title = JSON.stringify(seen);
</script>"""


def open_page(*flags):
    page = Path("probed.html").resolve()
    page.write_text(Path("report.html").read_text("utf-8") + PROBE, "utf-8")
    quiet = [
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [
        BROWSER,
        "--headless",
        *quiet,
        *as_root,
        *flags,
        f"--user-data-dir={page.parent / 'profile'}",
        "--dump-dom",
        page.as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, timeout=120, check=True).stdout.decode()
    return json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))


def test_the_page_draws_filters_and_asks_for_nothing(bench):
    bench.run(
        *BERLIN,
        rule("stops", "{stop_id: depot}", "{set: {stop_lat: 52.535}}", "move"),
        reports=["report.html"],
    )
    seen = open_page("--window-size=500,800")
    assert seen["rules"] == ["drop-closed-stop", "strip-city", "move", "metro-is-underground"]
    assert seen["filtered"] == ["drop-closed-stop"]
    assert seen["dots"][1:] == [1, 1] and seen["dots"][0] > 8
    assert seen["chart"] > 200 and seen["bar"] > 2
    assert seen["requests"] == 0 and seen["overflow"] <= 0
    assert "1 route left with no service" in seen["text"]
    assert (
        open_page("--force-dark-mode", "--blink-settings=preferredColorScheme=0")["background"]
        != seen["background"]
    )


def test_feed_text_stays_text(bench):
    hostile_run(bench, reports=["report.html"])
    seen = open_page()
    assert "<script>alert(1)</script> a|b [/b]" in seen["text"]
    assert seen["scripts"] == 2  # the filter and the probe
