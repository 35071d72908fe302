"""Translations follow the rows and the text that they translate. Plain ids follow as any reference does."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from gtfsrules.engine import queries
from gtfsrules.engine.cause import Cause, latest
from gtfsrules.engine.questions import Census, Moves
from gtfsrules.engine.rows import Row
from gtfsrules.engine.run import Run
from gtfsrules.engine.table import Table
from gtfsrules.gtfs import spec
from gtfsrules.gtfs.references import TRANSLATED_KEYS
from gtfsrules.gtfs.spec import TRANSLATIONS
from gtfsrules.gtfs.values import canonical

_RECORD = ("record_id", "record_sub_id")
_TEXT_TYPES = ("Text", "URL", "Email", "Phone number")
Cells = list[tuple[Table, str]]


class _Texts:
    """What became of some texts in some columns."""

    def __init__(self, cells: Cells, texts: Collection[str]) -> None:
        self.takers: dict[str, Cause] = {}
        self.successors: dict[str, dict[str, Cause]] = defaultdict(dict)
        arrivals: Counter[str] = Counter()
        for table, column in cells:
            if queries.is_disturbed(table, column, followed=True):
                table.watch(Moves(column, followed=True), Census(column))
            movement = queries.movement(table, column, followed=True)
            self.takers |= movement.departures() | movement.last_values()
            arrivals.update(movement.added)
            for cause, pairs in movement.moved.items():
                for (old, new), count in pairs.items():
                    arrivals[new] += count
                    if new and old in texts:
                        self.successors[old][new] = cause
        taken = self.takers.keys() & texts
        self.live: Counter[str] = Counter()
        for table, column in cells:
            self.live.update(queries.counts(table, column, taken))
        self.abandoned = {text for text in taken if self.live[text] <= arrivals[text]}


def _by_field(run: Run) -> Iterable[tuple[Cells, list[Row]]]:
    table = run[TRANSLATIONS]
    if "field_value" not in table.columns:
        return
    groups: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in queries.rows(table, *dict.fromkeys([*table.columns, "table_name", "field_name", "language"])):
        if row["field_value"]:
            groups[spec.table_name(row["table_name"]), row["field_name"]].append(row)
    for (name, column), rows in groups.items():
        if run.has_column(name, column) and name != TRANSLATIONS:
            yield [(run[name], column)], rows


def follow_texts(run: Run) -> None:
    """Before the table's own rules, so that they see the text as it is now."""
    if not run.version:
        return
    for cells, rows in _by_field(run):
        _follow(run[TRANSLATIONS], rows, cells, "field_value", "language")
    if "trans_id" in run[TRANSLATIONS].columns:
        cells = [
            (run[name], column)
            for name in run.order
            for column in run.planned_columns(name)
            if name in run and name != TRANSLATIONS and spec.field_of(name, column).type in _TEXT_TYPES
            if not run.relations.references(name, [column])
        ]
        if any(queries.is_written_by_rule(table, column) for table, column in cells):
            rows = queries.rows(run[TRANSLATIONS], *dict.fromkeys([*run[TRANSLATIONS].columns, "lang"]))
            _follow(run[TRANSLATIONS], rows, cells, "trans_id", "lang")
    run.flush()


def _follow(table: Table, rows: list[Row], cells: Cells, column: str, language: str) -> None:
    texts = _Texts(cells, {row[column] for row in rows})
    leaving = texts.abandoned & texts.successors.keys()
    # A translation that the new text has already wins.
    taken = {(row[language], row[column]) for row in rows if row[column] not in leaving}
    copies: dict[Cause, list[dict[str, str]]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: row[column]):
        old = row[column]
        successors = sorted(texts.successors.get(old, {}).items())
        wanted = [(new, cause) for new, cause in successors if (row[language], new) not in taken]
        taken.update((row[language], new) for new, _ in wanted)
        if old in leaving and wanted:
            new, cause = wanted.pop(0)
            table.write(row, column, new, cause.then(TRANSLATIONS, "follows its text"))
        elif old in leaving:
            table.delete(row, successors[0][1].then(TRANSLATIONS, "the new text has a translation"))
        for new, cause in wanted:
            copy = {name: row[name] for name in table.columns} | {column: new}
            copies[cause.then(TRANSLATIONS, "copied: the old text is still in use")].append(copy)
    for cause, new_rows in copies.items():
        table.append(new_rows, cause)


def drop_unused_texts(run: Run) -> None:
    for cells, rows in _by_field(run) if run.version else ():
        texts = _Texts(cells, {row["field_value"] for row in rows})
        for row in rows:
            text = row["field_value"]
            if text in texts.abandoned and not texts.live[text] and not row.written_by_rule("field_value"):
                run[TRANSLATIONS].delete(
                    row, texts.takers[text].then(TRANSLATIONS, "its text is no longer used")
                )


def follow_rows(run: Run) -> None:
    """For the tables in which a row can go, or move, while its id lives on."""
    if not (run.version and run.has_column(TRANSLATIONS, "record_id")):
        return
    groups: dict[str, list[Row]] = defaultdict(list)
    for row in queries.rows(run[TRANSLATIONS], "table_name", *_RECORD):
        if row.before["record_id"] and not any(map(row.written_by_rule, _RECORD)):
            groups[row["table_name"]].append(row)
    for name, key in TRANSLATED_KEYS.items():
        table = run[f"{name}.txt"]
        if (
            groups[name]
            and (len(key) > 1 or name == "calendar")
            and any(queries.is_disturbed(table, part) for part in key)
        ):
            _follow_rows_of(table, key, run[TRANSLATIONS], groups[name])


def _follow_rows_of(table: Table, key: tuple[str, ...], translations: Table, rows: list[Row]) -> None:
    fields = [spec.field_of(table.name, name) for name in key]
    targets: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for target in queries.all_rows(table, *key, where=(key[0], {row.before["record_id"] for row in rows})):
        targets[tuple(canonical(field, target.before[field.name]) for field in fields)].append(target)
    for row in rows:
        found = targets[tuple(canonical(field, row.before[name]) for field, name in zip(fields, _RECORD))]
        survivor = next((target for target in found if not target.deleted), None)
        if not survivor:
            if taker := latest(target.deleted for target in found):
                translations.delete(row, taker.then(TRANSLATIONS, "its row is gone"))
            continue
        for name, column in zip(key, _RECORD):
            mover = survivor.writers.get(name)
            if mover and survivor[name]:
                translations.write(row, column, survivor[name], mover.then(TRANSLATIONS, "follows its row"))
            elif mover:
                translations.delete(row, mover.then(TRANSLATIONS, "its row has lost the id that it names"))
