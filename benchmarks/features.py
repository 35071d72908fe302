"""Every feature, through the command and through the API, beside the job that deletes routes."""

import json
import sys
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.measure import GTFSRULES, measure, print_header, print_row, run_once
from benchmarks.race import job_rules, read_rows

_API = """
import sys, time, gtfsrules
start = time.perf_counter()
result = gtfsrules.apply(sys.argv[1], "rules.yaml", sys.argv[2] or None, reports=sys.argv[3:])
assert result.ok
print(time.perf_counter() - start)
"""
_SHIFT = {"arrival_time": "${arrival_time + 3600}", "departure_time": "${departure_time + 3600}"}
_POLYGON = {"type": "Polygon", "coordinates": [[[6, 47], [15, 47], [10, 54], [6, 47]]]}


class Feature(NamedTuple):
    name: str
    documents: Sequence[object]
    report: str = ""
    dry_run: bool = False


def _one(table: str, when: object, then: object) -> dict[str, object]:
    return {"file": table, "rules": [{"name": "r", **({"when": when} if when else {}), "then": then}]}


def _features(feed: Path, folder: Path) -> Iterator[Feature]:
    routes, stops = job_rules(feed, "routes")[0], job_rules(feed, "stops")[0]
    platforms = [row for row in read_rows(feed, "stops.txt") if row["location_type"] == "0"]
    ids = [row["stop_id"] for row in platforms]
    (folder / "area.geojson").write_text(json.dumps(_POLYGON))
    (folder / "ids.txt").write_text("\n".join(ids[::3]))
    (folder / "signs.csv").write_text(
        "stop_id,stop_headsign\n" + "".join(f"{id},Via {id[-4:]}\n" for id in ids[:7000])
    )

    yield Feature("delete every 5th route", [routes])
    yield Feature("the same, as a dry run", [routes], dry_run=True)
    for suffix in ("json", "md", "html", "csv"):
        yield Feature(f"the same, with a .{suffix} report", [routes], f"report.{suffix}")
    yield Feature("the same, with `prune: all`", [routes, {"feed": {"prune": "all"}}])
    yield Feature("delete every 50th stop", [stops])
    yield Feature(
        "delete 95% of the feed",
        [_one("agency", {"not": {"agency_id": "A0"}}, "delete"), {"feed": {"prune": "all"}}],
    )
    yield Feature("`dates`", [{"feed": {"dates": {"from": "2027-03-01", "to": "2027-03-14"}}}])
    yield Feature("`prefix_ids`", [{"feed": {"prefix_ids": "x:"}}])
    yield Feature("`drop_files: shapes`", [{"feed": {"drop_files": "shapes"}}])
    yield Feature(
        "`merge_into`",
        [_one("stops", {"stop_id": {"ends_with": ":1"}}, {"merge_into": "${replace(stop_id, '1$', '0')}"})],
    )
    yield Feature("rename every trip", [_one("trips", None, {"set": {"trip_id": "t${trip_id}"}})])
    yield Feature("`has`", [_one("routes", {"has": {"stop_times": {"stop_id": ids[::200]}}}, "delete")])
    many = [{"name": id, "when": {"stop_id": id}, "then": {"set": {"pickup_type": "2"}}} for id in ids[:2000]]
    yield Feature("2,000 rules on stop_times", [{"file": "stop_times", "rules": many}])
    many = [{"name": id, "when": {"stop_id": id}, "then": {"set": {"stop_name": id}}} for id in ids[:2000]]
    yield Feature("2,000 rules on stops", [{"file": "stops", "rules": many}])
    matchers = {
        "equal": {"stop_sequence": "3"},
        "`in` a file": {"stop_id": {"in": {"file": "ids.txt"}}},
        "`matches`": {"stop_id": {"matches": r".*7:\d"}},
        "`contains`": {"trip_id": {"contains": "-S1"}},
        "`between` times": {"arrival_time": {"between": ["07:00:00", "09:00:00"]}},
        "field against field": {"departure_time": {"ge": "${arrival_time}"}, "stop_sequence": "3"},
        "`any`, `not`, `empty`": {
            "any": [{"stop_sequence": "1"}, {"not": {"drop_off_type": {"empty": "false"}}}]
        },
        "a link": {"trip.route.route_type": "2"},
        "`within` a polygon": {"stop.position": {"within": "area.geojson"}},
    }
    for name, when in matchers.items():
        yield Feature(f"stop_times: {name}", [_one("stop_times", when, {"set": {"pickup_type": "2"}})])
    actions = {
        "`delete`": ({"stop_sequence": "1"}, "delete"),
        "`set` a new column": (None, {"set": {"stop_headsign": "Centre"}}),
        "shift all times": (None, {"set": _SHIFT}),
        "change dwell times": ({"stop_sequence": "3"}, {"set": {"departure_time": "${departure_time + 20}"}}),
        "arithmetic": (None, {"set": {"shape_dist_traveled": "${shape_dist_traveled / 1000}"}}),
        "`replace`": (None, {"replace": {"field": "shape_dist_traveled", "pattern": "$", "with": ".0"}}),
        "`map`": (None, {"map": {"field": "pickup_type", "values": {"0": "2"}}}),
        "`lookup` of 7,000 rows": (None, {"lookup": {"table": "signs.csv", "key": ["stop_id"]}}),
        "`trim`": (None, "trim"),
        "`warn`": ({"stop_sequence": "1"}, {"warn": "${trip_id} starts here"}),
    }
    for name, (when, then) in actions.items():
        yield Feature(f"stop_times: {name}", [_one("stop_times", when, then)])
    yield Feature(
        "stop_times: `drop_columns`", [{"file": "stop_times", "drop_columns": "shape_dist_traveled"}]
    )
    yield Feature("stop_times: `drop_duplicates`", [{"file": "stop_times", "drop_duplicates": "first"}])


def time_features(feed: Path, legacy_feed: Path, folder: Path, runs: int, only: str) -> None:
    print_header(feed.stem, "command, s", "× routes", "API, s", "MB")
    baseline = 0.0

    def show(
        name: str,
        documents: Sequence[object],
        command: Sequence[object],
        api: Sequence[object] = (),
        stdin: Path | None = None,
    ) -> None:
        nonlocal baseline
        if baseline and only not in name:
            return
        (folder / "rules.yaml").write_text("\n---\n".join(map(json.dumps, documents)), "utf-8")
        cost = measure([*GTFSRULES, *command, "-r", "rules.yaml"], folder, runs, stdin)
        if api:
            run_once([sys.executable, "-c", _API, *api], folder)
        through_api = f"{float((folder / 'stdout').read_text()):.2f}" if api else ""
        baseline = baseline or cost.seconds
        print_row(
            name,
            f"{cost.seconds:.2f}",
            f"{cost.seconds / baseline:.1f}",
            through_api,
            f"{cost.megabytes:.0f}",
        )

    for name, documents, report, dry_run in _features(feed, folder):
        flags = [
            *(["--dry-run"] if dry_run else ["-o", "out.zip"]),
            *(["--report", report] if report else []),
        ]
        show(
            name,
            documents,
            ["apply", feed, *flags],
            [feed, "" if dry_run else "out.zip", *filter(None, [report])],
        )
    routes, trip = job_rules(feed, "routes")[0], read_rows(feed, "trips.txt", 1)[0]["trip_id"]
    show(
        "routes, in a cp1252 feed",
        [routes],
        ["apply", legacy_feed, "-o", "out.zip"],
        [legacy_feed, "out.zip"],
    )
    show(
        "`explain` a stop time",
        [routes],
        ["explain", feed, "stop_times", f"trip_id={trip}", "stop_sequence=1"],
    )
    with zipfile.ZipFile(feed) as archive:
        table = Path(archive.extract("stop_times.txt", folder))
    show(
        "`rows` on stop_times.txt",
        [_one("stop_times", {"stop_sequence": "3"}, {"set": {"pickup_type": "2"}})],
        ["rows", "--file", "stop_times"],
        stdin=table,
    )
