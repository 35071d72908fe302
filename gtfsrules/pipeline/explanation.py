"""`explain`: chosen rows, followed through a dry run."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice

from gtfsrules.engine.cause import Cause
from gtfsrules.engine.draft import Draft
from gtfsrules.engine.rows import Extract, Row
from gtfsrules.engine.run import Run
from gtfsrules.engine.steps import ChooseRows
from gtfsrules.errors import GtfsRulesError, did_you_mean
from gtfsrules.gtfs import spec
from gtfsrules.gtfs.values import canonical, equal_keys
from gtfsrules.language.batch import Batch, Rows, Scope
from gtfsrules.pipeline.summary import reason_for
from gtfsrules.report.model import Explanation, Step


@dataclass
class _Matching:
    table: str
    wanted: Mapping[str, str]

    def __call__(self, draft: Draft) -> tuple[int, Rows]:
        rows = Batch(draft, Scope(""), draft.live)
        for name, text in self.wanted.items():
            field, cells = spec.field_of(self.table, name), rows.values(name)
            equal = {cell for cell in set(cells) if canonical(field, text.strip()) in equal_keys(field, cell)}
            rows = rows.where(map(equal.__contains__, cells))
        return draft.index, rows.rows


@dataclass
class _Chosen:
    choice: ChooseRows
    columns: tuple[str, ...]

    def __call__(self, draft: Draft) -> list[tuple[Row, dict[Cause, list[str]]]]:
        """Each row, with all that wrote to it and the columns that they wrote."""
        rows = Extract.of(draft, self.choice.rows[draft.index], self.columns).unpack()
        writers: dict[int, dict[Cause, list[str]]] = {row.at.row: {} for row in rows}
        for name, groups in draft.changes.written.items():
            for cause, written in groups:
                for row in writers.keys() & written:
                    writers[row].setdefault(cause, []).append(name)
        return [(row, writers[row.at.row]) for row in rows]


def choose_rows(run: Run, table: str, wanted: Mapping[str, str], limit: int) -> ChooseRows:
    """The first input rows that have these values."""
    if table not in run.headers:
        raise GtfsRulesError(f"The feed has no table {table}.{did_you_mean(table, run.headers)}")
    for name in wanted:
        if name not in run.headers[table] and name not in spec.TABLES.get(table, ()):
            raise GtfsRulesError(f"{table} has no field {name}.{did_you_mean(name, run.headers[table])}")
    found = [(block, rows[:limit]) for block, rows in run[table].scan(_Matching(table, wanted)) if rows]
    chosen: dict[int, list[int]] = {}
    for block, row in islice(((block, row) for block, rows in found for row in rows), limit):
        chosen.setdefault(block, []).append(row)
    if not chosen:
        shown = " and ".join(f"{name}={value}" for name, value in wanted.items())
        raise GtfsRulesError(f"No row of {table} has {shown}. Give the values as the input has them.")
    return ChooseRows(chosen)


def explain_rows(run: Run, name: str, choice: ChooseRows) -> list[Explanation]:
    table = run[name]
    found = list(table.scan(_Chosen(choice, run.planned_columns(name)), choice.rows))
    return [
        Explanation(
            place=table.place(row.at),
            before={column: row.before[column] for column in run.headers[name]},
            after=None if row.deleted else {column: row[column] for column in table.columns},
            steps=[
                Step(
                    run.actors[step.actor].name,
                    str(run.actors[step.actor].mark),
                    step.matched,
                    step.why,
                    step.outcome,
                    step.changed,
                )
                for step in run.trace
                if step.at == row.at
            ],
            chains=_chains(run, {row.deleted: []} if row.deleted else writers),
        )
        for rows in found
        for row, writers in rows
    ]


def _chains(run: Run, writers: Mapping[Cause, list[str]]) -> list[list[str]]:
    chains = []
    for cause, columns in sorted(writers.items()):
        actor = run.actors[cause.actor]
        reasons = [reason_for(hop, columns if hop is cause.chain[-1] else []) for hop in cause.chain]
        hops = [
            f"{hop.table}: {reason}" if reason else hop.table for hop, reason in zip(cause.chain, reasons)
        ]
        chains.append([f"{actor.name}  {actor.mark}", *hops])
    return chains
