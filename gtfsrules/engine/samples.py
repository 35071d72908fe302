"""The first rows that each rule itself deleted, changed or added."""

from dataclasses import dataclass
from typing import NamedTuple

from gtfsrules.engine.cause import Cause
from gtfsrules.engine.columns import ColumnPlan
from gtfsrules.engine.draft import SAMPLES, Draft
from gtfsrules.engine.findings import At
from gtfsrules.engine.tally import shown_writes
from gtfsrules.gtfs import spec

# With thousands of rules, each gets fewer samples from a block.
_SAMPLES_PER_BLOCK = 100


class Sampled(NamedTuple):
    at: At
    before: dict[str, str] | None
    after: dict[str, str] | None


@dataclass(frozen=True)
class Samples:
    plan: ColumnPlan
    key: tuple[str, ...]
    names: tuple[str, ...]  # the columns that tell a reader which row it is

    @classmethod
    def of(cls, table: str, plan: ColumnPlan) -> "Samples":
        columns = tuple(name for name, _ in plan.planned)
        key = tuple(name for name in spec.primary_key(table, columns) if name in columns) or columns[:1]
        others = [name for name in columns if name not in key and not name.startswith("tts_")]
        names = [name for name in others if name.endswith("_name")]
        if table in (spec.STOP_TIMES, spec.TRIPS) or not names:
            names = [name for name in others if name.endswith(("_id", "trip_headsign"))]
        return cls(plan, key, tuple(names[:2]))

    def __call__(self, draft: Draft) -> dict[Cause, list[Sampled]]:
        changes = draft.changes
        if changes.added:
            return {changes.added: [self._added(draft, row) for row in draft.live[:SAMPLES]]}
        deleted = {cause: rows for cause, rows in changes.deleted.items() if cause.direct}
        changed = {cause: some for cause, some in shown_writes(draft, self.plan).items() if cause.direct}
        limit = max(1, min(SAMPLES, _SAMPLES_PER_BLOCK // (len(deleted) + len(changed) or 1)))
        found = {
            cause: [Sampled(draft.at(row), self._naming(draft, row), None) for row in rows[:limit]]
            for cause, rows in deleted.items()
        }
        for cause, columns in changed.items():
            first = {name: rows[:limit] for name, rows in columns.items()}
            for row in sorted(set().union(*first.values()))[:limit]:
                names = [name for name, rows in first.items() if row in rows]
                found.setdefault(cause, []).append(self._changed(draft, row, names, cause))
        return found

    def _naming(self, draft: Draft, row: int) -> dict[str, str]:
        sources = dict(self.plan.planned)
        return {name: draft.before(sources[name])[row] for name in (*self.key, *self.names) if sources[name]}

    def _added(self, draft: Draft, row: int) -> Sampled:
        values = {name: column[row] for name, column in draft.changes.edits.items() if column[row]}
        return Sampled(draft.at(row), None, values)

    def _changed(self, draft: Draft, row: int, names: list[str], cause: Cause) -> Sampled:
        """As this rule found and left the cells, whatever other rules did to them."""
        before = self._naming(draft, row)
        after = before.copy()
        for name, text in draft.block.padded_cells(row).items() if "" in names else ():
            before[name], after[name] = text, text.strip()
        for name in filter(None, names):
            overall = draft.before(name)[row], draft.now(name)[row]
            before[name], after[name] = draft.changes.first_writes.get((name, cause), {}).get(row, overall)
        return Sampled(draft.at(row), before, after)
