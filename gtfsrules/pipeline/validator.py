"""`--validate`: only the validator errors that the run introduced count."""

from collections import Counter
from datetime import date
from pathlib import Path
from typing import Any

from gtfsrules.engine.run import Run
from gtfsrules.errors import GtfsRulesError, import_extra
from gtfsrules.terminal import counted, shortened


def load_validator() -> Any:
    return import_extra("gtfs_guru", "validate", "--validate")


def _errors(feed: Path, today: date) -> list[Any]:
    try:
        return list(load_validator().validate(str(feed), date=today.isoformat()).errors())
    except Exception as error:
        raise GtfsRulesError(
            f"The validator could not read the feed: {error}. Run without --validate."
        ) from None


def compare(run: Run, repaired_input: Path, output: Path) -> None:
    """Rows move, so errors are counted by code, file and field."""
    before = Counter((error.code, error.file, error.field) for error in _errors(repaired_input, run.today))
    errors = _errors(output, run.today)
    examples = {(error.code, error.file, error.field): error for error in reversed(errors)}
    for kind, count in (Counter((error.code, error.file, error.field) for error in errors) - before).items():
        example = examples[kind]
        context = ", ".join(f"{key} {value}" for key, value in sorted(example.context().items()))
        text = (
            f"{counted(count, 'new error')} {example.code}: "
            f"{example.message} (in the output: {shortened(context, 200)})"
        )
        run.say("validator-error", text, place=example.file or "")
