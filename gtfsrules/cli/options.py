"""The arguments and options that several commands share."""

from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Annotated

import typer

import gtfsrules
from gtfsrules.gtfs.values import parse_date


def _day(text: str) -> date:
    if not (day := parse_date(text)):
        raise typer.BadParameter("write the date as 2027-01-04 or 20270104.")
    return day


Feed = Annotated[Path, typer.Argument(metavar="FEED", help="A GTFS zip or folder.", show_default=False)]
_RULE_PATHS = typer.Option(
    "--rules", "-r", metavar="RULES", help="A YAML file, a folder or a zip. Repeats.", show_default=False
)
RulePaths = Annotated[list[Path], _RULE_PATHS]
OptionalRulePaths = Annotated[list[Path] | None, _RULE_PATHS]
Variables = Annotated[
    list[str] | None,
    typer.Option("--var", metavar="K=V", help="A value for ${vars.K}. Repeats."),
]
Today = Annotated[
    date | None,
    typer.Option("--today", parser=_day, metavar="DATE", help="The date for ${today} and valid."),
]
Plugins = Annotated[
    list[Path] | None,
    typer.Option("--plugin", metavar="FILE.py", help="Python functions for ${...} and call. Repeats."),
]
Services = Annotated[
    list[str] | None,
    typer.Option("--service", metavar="NAME=URL", help="An HTTP service for call. Repeats."),
]
Encoding = Annotated[
    str | None,
    typer.Option("--encoding", metavar="NAME", help="Of the tables that are not UTF-8."),
]
Jobs = Annotated[
    int | None,
    typer.Option(
        "--jobs",
        "-j",
        min=1,
        max=256,
        metavar="N",
        help="Processes for large tables. Default: the cores, up to 8.",
    ),
]
Strict = Annotated[bool, typer.Option("--strict", help="Warnings fail the run.")]
Verbose = Annotated[bool, typer.Option("--verbose", "-v", help="Show every rule, sample and message.")]


def pairs(texts: Iterable[str] | None, what: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for text in texts or ():
        name, equals, value = text.partition("=")
        # The text is not shown: a service's URL may hold a secret.
        if not (name and equals) or "://" in name or name in found:
            raise typer.BadParameter(f"write each as {what}, with each name once.")
        found[name] = value
    return found


def load(
    paths: list[Path] | None,
    variables: Variables,
    plugins: Plugins,
    services: Services,
    encoding: Encoding = None,
) -> gtfsrules.Rules:
    return gtfsrules.load_rules(
        paths or [],
        variables=pairs(variables, "--var K=V"),
        plugins=plugins or (),
        services=pairs(services, "--service NAME=URL"),
        encoding=encoding,
        defer_mistakes=True,
    )
