"""One self-contained page. All text is escaped, and its policy forbids any request."""

from pathlib import Path

import jinja2

from gtfsrules.report import drawings, wording
from gtfsrules.report.model import Result
from gtfsrules.terminal import counted, printable, shortened

_MOST_RULES = 500


def _text(value: str, length: int = 200) -> str:
    return printable(shortened(value, length))


def render(result: Result) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "page"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {
        "number": "{:,}".format,
        "counted": counted,
        "text": _text,
    }
    shown, others = wording.leading_rules(result, _MOST_RULES)
    days = result.riders.trips_per_day if result.riders else []
    return environment.get_template("report.html").render(
        result=result,
        wording=wording,
        feed_name=Path(result.feed).name or result.feed,
        rules=shown,
        other_rules=others,
        idle_rules=[rule for rule in result.rules if not rule.effects],
        samples_shown=5 if len(shown) < 50 else 3,
        chart=drawings.trips_chart(days) if days else None,
        map=drawings.stop_map(result.stops) if result.stops else None,
    )
