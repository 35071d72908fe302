"""The command line: a thin layer over the API."""

from gtfsrules.cli.commands import app
from gtfsrules.cli.process import prepare_process


def main() -> None:
    prepare_process()
    app(prog_name="gtfsrules")
