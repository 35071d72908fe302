"""Within stops.txt, a rule set's renames and deletes reach the children at the end of that set."""

from collections.abc import Container
from dataclasses import dataclass

from gtfsrules.consistency.stations import COLUMNS, location_type
from gtfsrules.engine import queries
from gtfsrules.engine.cause import Cause
from gtfsrules.engine.draft import Draft
from gtfsrules.engine.findings import At
from gtfsrules.engine.rows import Row
from gtfsrules.engine.rule_index import equalities
from gtfsrules.engine.run import Run
from gtfsrules.gtfs.spec import PLATFORM, STOPS
from gtfsrules.language.model import Rule, RuleSet


@dataclass
class _Pinned:
    """The rows that these rules gave a parent_station, though it may be the one that they had."""

    actors: Container[int]

    def __call__(self, draft: Draft) -> list[At]:
        pinned = draft.changes.pinned.get("parent_station", {})
        return [draft.at(row) for row, cause in pinned.items() if cause.direct and cause.actor in self.actors]


class Family:
    def __init__(self, run: Run) -> None:
        self._run, self._table = run, run[STOPS]
        self._ids: dict[At, str] | None = None  # of the live rows, as the last set left them
        self._state = (0, 0, 0)
        self._parents: set[str] | None = None

    def may_be_changed_by(self, rule_set: RuleSet) -> bool:
        """If not, the next set can run in the same pass: thousands of small sets then cost what one does."""
        if rule_set.marks.keys() - {"file", "mode", "expect", "rules", "tests"}:
            return True
        if self._parents is None:
            self._parents = queries.values(self._table, "parent_station")
        return any(self._may_reach_a_parent(rule, self._parents) for rule in rule_set.rules)

    @staticmethod
    def _may_reach_a_parent(rule: Rule, parents: set[str]) -> bool:
        if "parent_station" in rule.writes or rule.runs_user_code:
            return True
        if not parents or not (rule.deletes_rows or "stop_id" in rule.writes):
            return False
        named = [part.keys for part in equalities(rule) if part.field.name == "stop_id"]
        return not any(map(parents.isdisjoint, named))

    def follow(self, rule_set: RuleSet, actors: Container[int]) -> None:
        """`actors` are those of the set, which has just run."""
        self._parents = None
        if self._read_state() == self._state:
            return
        rows = queries.all_rows(self._table, *COLUMNS)
        if self._ids is None:
            self._ids = {row.at: row.before["stop_id"] for row in rows if not row.added}
        gone, moved = self._fates(rows, self._ids)
        sets_parents = any("parent_station" in rule.writes for rule in rule_set.rules)
        children = self._children([row for row in rows if not row.deleted], actors, sets_parents)
        for old, (new, cause) in moved.items():
            for child in children.pop(old, ()):
                self._table.write(child, "parent_station", new, cause)
        deleted = self._delete_descendants(gone, children, self._ids)
        self._table.flush()
        self._ids = {row.at: row["stop_id"] for row in rows if not row.deleted and row not in deleted}
        self._state = self._read_state()

    def _read_state(self) -> tuple[int, int, int]:
        """Changes whenever a row is deleted, added or renamed."""
        changes = self._table.changes
        return changes.deleted.total(), changes.withdrawn, len(changes.writers.get("stop_id", ()))

    @staticmethod
    def _fates(rows: list[Row], ids: dict[At, str]) -> tuple[dict[str, Cause], dict[str, tuple[str, Cause]]]:
        """Of the ids that the set began with: those that are gone, and those that lead elsewhere now."""
        stayed = {id for row in rows if not row.deleted and (id := row["stop_id"]) == ids.get(row.at)}
        added = {row["stop_id"] for row in rows if not row.deleted and row.at not in ids}
        gone: dict[str, Cause] = {}
        moved: dict[str, tuple[str, Cause]] = {}
        parents = {row["parent_station"] for row in rows} - stayed - {""}
        for row in rows:
            if (old := ids.get(row.at, "")) not in parents:
                continue
            if not row.deleted:
                moved[old] = row["stop_id"], row.writers["stop_id"].then(STOPS, "", "rename")
            elif row.merged_into:
                moved.setdefault(old, (row.merged_into, row.deleted.then(STOPS, "", "repoint")))
            elif old not in added:
                gone[old] = max(row.deleted, gone.get(old, row.deleted))
        return gone, moved

    def _children(self, live: list[Row], actors: Container[int], sets_parents: bool) -> dict[str, list[Row]]:
        """By parent. A cell that the set wrote names its parent as it is now, and is left alone."""
        pinned = set().union(*self._table.scan(_Pinned(actors))) if sets_parents else set()
        exist = {row["stop_id"] for row in live} if pinned else set()
        children: dict[str, list[Row]] = {}
        for row in live:
            parent, writer = row["parent_station"], row.writers.get("parent_station")
            was_written = writer and writer.direct and writer.actor in actors
            if parent and not was_written and not (row.at in pinned and parent in exist):
                children.setdefault(parent, []).append(row)
        return children

    def _delete_descendants(
        self, gone: dict[str, Cause], children: dict[str, list[Row]], ids: dict[At, str]
    ) -> set[Row]:
        deleted: set[Row] = set()
        waiting = sorted(gone.items(), key=lambda item: item[1])
        for parent, cause in waiting:
            for child in children.pop(parent, ()):
                if cause.direct and cause.how == "else" and location_type(child["location_type"]) == PLATFORM:
                    text = f"platform {child['stop_id']} passes the filter, but its station {parent} does not"
                    self._run.fault("filter-drops-station", STOPS, child.at, text, cause)
                with_parent = cause.then(STOPS, "parent_station", "cascade")
                self._table.delete(child, with_parent)
                deleted.add(child)
                waiting.append((ids.get(child.at, child["stop_id"]), with_parent))
        return deleted
