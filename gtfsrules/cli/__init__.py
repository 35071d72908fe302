"""The command line: a thin layer over the API."""

import gc


def main() -> None:
    # Loading makes many objects and no garbage. On a small feed, looking for some takes a tenth of the run.
    gc.disable()
    from gtfsrules.cli.commands import app
    from gtfsrules.cli.process import prepare_process

    prepare_process()
    gc.enable()
    app(prog_name="gtfsrules")
