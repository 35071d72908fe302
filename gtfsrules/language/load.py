"""From rule files to Rules."""

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from gtfsrules.errors import RuleError, did_you_mean
from gtfsrules.language.context import Context
from gtfsrules.language.feed_blocks import read_feed_blocks
from gtfsrules.language.files import find_rule_files
from gtfsrules.language.model import Rules
from gtfsrules.language.nodes import Mark, Mistake, read_documents
from gtfsrules.language.plugins import Callee, Plugin, load_extensions
from gtfsrules.language.rule_sets import RULE_SET
from gtfsrules.terminal import counted

StrPath = str | os.PathLike[str]
_MISTAKES_SHOWN = 200


def as_paths(paths: StrPath | Iterable[StrPath]) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))


def read_rules(
    paths: StrPath | Iterable[StrPath],
    variables: Mapping[str, str] | None = None,
    plugins: Iterable[Plugin] = (),
    services: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> Rules:
    """Keeps the mistakes, so that they can be listed with those that only a feed shows."""
    files = {file.path: file for path in as_paths(paths) for file in find_rule_files(path)}
    given = {name: str(value) for name, value in (variables or {}).items()}
    context = Context(
        load_extensions(plugins, _connectors(services) if services else {}), files, encoding, variables=given
    )

    documents = [
        node for file in files.values() for node in read_documents(file.path, file.text, context.mistakes)
    ]
    if files and not documents and not context.mistakes:
        context.mistakes.append(
            Mistake(Mark(next(iter(files)), 1), "There is no rule set or feed block here.")
        )
    blocks = [node for node in documents if isinstance(node.value, dict) and "feed" in node.value]
    settings = read_feed_blocks(blocks, context)
    context.allowed = settings.allow
    block_ids = set(map(id, blocks))
    sets = [RULE_SET.attempt(node, context) for node in documents if id(node) not in block_ids]

    unused = sorted(given.keys() - context.used_variables)
    if unused and not context.mistakes:
        raise RuleError(
            f"No rule uses the variable {unused[0]}.{did_you_mean(unused[0], context.used_variables)}"
        )
    return Rules(
        sets=tuple(filter(None, sets)),
        settings=settings,
        relations=context.relations,
        extensions=context.extensions,
        runs_user_code=bool(context.rules_with_user_code),
        files=frozenset(path for file in files.values() for path in file.on_disk),
        uses_today=context.uses_today,
        uses=tuple(context.uses),
        named_tables=tuple(context.named_tables),
        cautions=tuple(context.cautions),
        mistakes=tuple(context.mistakes),
    )


def _connectors(services: Mapping[str, str]) -> dict[str, Callee]:
    from gtfsrules.language.services import Service

    return {name: Service(name, url) for name, url in services.items()}


def rule_error(mistakes: Iterable[Mistake]) -> RuleError:
    found = sorted(set(mistakes))
    listed = "\n\n".join(map(str, found[:_MISTAKES_SHOWN]))
    error = RuleError(f"{listed}\n\n{counted(len(found), 'mistake')} in the rules.")
    error.mistakes = tuple((str(mark), problem) for mark, problem in found)
    return error


def raise_mistakes(mistakes: Collection[Mistake]) -> None:
    if mistakes:
        raise rule_error(mistakes)
