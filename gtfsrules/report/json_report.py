"""The JSON report. Users store these: within a version, keys are only ever added."""

import json
from typing import Any

from gtfsrules.report.model import Effect, FileChange, Result, RiderImpact, RuleReport

VERSION = 1


def render(result: Result) -> str:
    report = {
        "version": VERSION,
        "status": result.status,
        "written": result.written,
        "changed": result.changed,
        "feed": result.feed,
        "output": result.output,
        "totals": result.totals._asdict(),
        "files": {name: _file(change) for name, change in result.files.items()},
        "rules": list(map(_rule, result.rules)),
        "messages": [
            {
                "level": message.level,
                "code": message.code,
                "text": message.text,
                "rule": message.rule or None,
                "source": message.source or None,
                "place": message.place or None,
                "way_out": group.way_out or None,
            }
            for group in result.message_groups
            for message in group.messages
        ],
        "messages_left_out": sum(group.total - len(group.messages) for group in result.message_groups),
        "riders": result.riders and _riders(result.riders),
    }
    # ASCII, so that nothing in it can act on a terminal; and `##[` is a command in a CI log.
    return json.dumps(report, indent=2).replace("##[", "##\\u005b").replace("\x7f", "\\u007f") + "\n"


def _file(change: FileChange) -> dict[str, Any]:
    """Beyond the three counts, only what there is to tell."""
    more = {
        "status": change.status if change.status != "changed" else None,
        "columns_added": change.columns_added,
        "columns_dropped": change.columns_dropped,
        "columns_renamed": change.columns_renamed,
        "repaired": change.repaired,
    }
    return change.counts._asdict() | {key: value for key, value in more.items() if value}


def _rule(rule: RuleReport) -> dict[str, Any]:
    return {
        "name": rule.name,
        "file": rule.file,
        "source": rule.source,
        "description": rule.description,
        "matched": rule.matched,
        "skipped": rule.skipped,
        "effects": {name: counts._asdict() for name, counts in rule.effects.items()},
        "cascade": list(map(_effect, rule.tree)),
        "samples": [
            {"file": sample.file, "line": sample.line, "before": sample.before, "after": sample.after}
            for sample in rule.samples
        ],
    }


def _effect(effect: Effect) -> dict[str, Any]:
    children = list(map(_effect, effect.children))
    return {"file": effect.file, "reason": effect.reason, **effect.counts._asdict(), "then": children}


def _riders(riders: RiderImpact) -> dict[str, Any]:
    return {
        "trips_per_day": [day._asdict() | {"date": day.date.isoformat()} for day in riders.trips_per_day],
        "dates_without_service": [day.isoformat() for day in riders.dates_without_service],
        "routes_without_service": [route._asdict() for route in riders.routes_without_service],
        "stops_without_service": [stop._asdict() for stop in riders.stops_without_service],
    }
