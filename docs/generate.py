"""Rewrites the tables in the docs that follow from the code. Run with `make docs`."""

import inspect
import re
from collections.abc import Iterable
from pathlib import Path

from gtfsrules.codes import CODES
from gtfsrules.gtfs.references import KINDS, LABELS, REFERENCES
from gtfsrules.gtfs.spec import TABLES, TRANSLATIONS
from gtfsrules.language.actions import ACTIONS, WORDS
from gtfsrules.language.conditions import IGNORE_CASE, OPERATORS
from gtfsrules.language.feed_blocks import FEED_KEYS
from gtfsrules.language.functions import FUNCTIONS
from gtfsrules.language.matchers import COMBINATORS
from gtfsrules.language.rule_sets import RULE_KEYS, SET_KEYS
from gtfsrules.language.shapes import Key

_GENERATED = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def _table(header: list[str], rows: Iterable[Iterable[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _keys(title: str, keys: Iterable[Key]) -> str:
    return _table(
        [title, "Meaning"], ([f"`{key.name}`", "Required. " * key.required + key.doc] for key in keys)
    )


def _actions() -> str:
    rows = [[f"`{word}`", action.__doc__] for word, action in WORDS.items()]
    for action in ACTIONS:
        schema = action.shape.schema
        keys = [
            f"<br>`{name}`{'' if name in schema['required'] else ' (optional)'}: {part['description']}"
            for name, part in schema.get("properties", {}).items()
        ]
        rows.append([f"`{action.name}`", action.doc + "".join(keys)])
    return _table(["Action", "Effect"], rows)


def _functions() -> str:
    rows = (
        [
            f"`{name}({', '.join(inspect.signature(run).parameters)})`",
            run.__doc__,
            f"`{example}` is `{result}`",
        ]
        for name, (run, example, result) in FUNCTIONS.items()
    )
    return _table(["Function", "Gives", "Example"], rows)


def _kinds() -> str:
    rows = []
    for kind, definers in KINDS.items():
        defined = (
            f"{table.removesuffix('.txt')}.{name}" + " (label)" * ((table, name) in LABELS)
            for table, name in definers
        )
        referring = [
            ref for ref in REFERENCES if ref.kind == kind and ref.table in TABLES and not ref.fallback
        ]
        deleted = dict.fromkeys(
            ref.table.removesuffix(".txt")
            for ref in referring
            if not ref.clears and ref.table != TRANSLATIONS
        )
        cleared = (
            f"{ref.table.removesuffix('.txt')}.{ref.column}"
            for ref in referring
            if ref.clears and not ref.only
        )
        rows.append([kind, ", ".join(defined), ", ".join(deleted), ", ".join(cleared)])
    return _table(["Kind", "Defined by", "Rows deleted in", "Cells cleared in"], rows)


def _codes() -> str:
    return _table(
        ["Code", "Level", "Meaning", "Way out"], ([f"`{name}`", *code] for name, code in CODES.items())
    )


def regenerated(text: str) -> str:
    tables = {
        "set": _keys("Key", SET_KEYS),
        "rule": _keys("Key", RULE_KEYS),
        "combinators": _keys("Entry", COMBINATORS),
        "operators": _keys("Operator", [*OPERATORS, IGNORE_CASE]),
        "actions": _actions(),
        "functions": _functions(),
        "feed": _keys("Key", FEED_KEYS),
        "kinds": _kinds(),
        "codes": _codes(),
    }
    return _GENERATED.sub(lambda found: f"{found[1]}\n{tables[found[2]]}\n{found[3]}", text)


if __name__ == "__main__":
    for page in Path(__file__).parent.glob("*.md"):
        page.write_text(regenerated(page.read_text("utf-8")), "utf-8", newline="\n")
