"""The JSON Schema of rule files, from the definitions that the parser uses."""

from typing import Any

from gtfsrules.gtfs import spec
from gtfsrules.language.actions import ACTIONS_SCHEMA
from gtfsrules.language.feed_blocks import FEED_BLOCK
from gtfsrules.language.matchers import MATCHER_SCHEMA
from gtfsrules.language.rule_sets import RULE_SET


def rule_schema() -> dict[str, Any]:
    """The JSON Schema of one YAML document in a rule file."""
    properties = RULE_SET.schema["properties"]
    tables = properties["file"] | {"examples": list(spec.TABLES)}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "gtfsrules rule file",
        "description": "Each YAML document is a rule set for one table, or a feed block.",
        "anyOf": [RULE_SET.schema | {"properties": properties | {"file": tables}}, FEED_BLOCK.schema],
        "$defs": {"matcher": MATCHER_SCHEMA, "actions": ACTIONS_SCHEMA},
    }
