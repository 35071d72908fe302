"""The checks of names, which depend on what tables and columns a feed has."""

from collections.abc import Iterable, Iterator, Mapping

from gtfsrules.errors import did_you_mean
from gtfsrules.gtfs import spec
from gtfsrules.language.context import POSITION, Caution, Use
from gtfsrules.language.model import Rules
from gtfsrules.language.nodes import Mark, Mistake

Headers = Mapping[str, tuple[str, ...]]
_CREATING = ("write", "add", "rename")


class Lint:
    """With no headers, a name outside the spec is a mistake only where it looks like a slip."""

    def __init__(self, rules: Rules, headers: Headers | None) -> None:
        self.mistakes = list(rules.mistakes)
        self.cautions = list(rules.cautions)
        self._rules, self._headers = rules, headers
        self._unknown_tables: set[str] = set()
        self._check_tables()
        self._check_fields()
        self.cautions += self._writes_that_has_misses()

    def _check_tables(self) -> None:
        created = {table for table, _, adds in self._rules.named_tables if adds}
        declared = {column.table for column in self._rules.relations.declared}
        known = {*spec.TABLES, *(self._headers or ()), *declared}
        for table, mark, adds in self._rules.named_tables:
            if table in known:
                continue
            if adds:
                self._check_new_name(table, spec.TABLES, mark)
            elif table not in created and (self._headers is not None or spec.slip_for(table, spec.TABLES)):
                self._unknown_tables.add(table)
                problem = f"There is no table {table} in the spec or the feed.{did_you_mean(table, known)}"
                self.mistakes.append(Mistake(mark, problem))

    def _check_fields(self) -> None:
        uses = [use for use in self._rules.uses if use.target and use.target not in self._unknown_tables]
        guarded = {(use.rule, use.table, use.path) for use in uses if use.role == "exists"}
        created = {(use.target, use.name) for use in uses if use.role in _CREATING or use.role == "call"}
        so_far: set[tuple[str, str]] = set()
        for use in uses:
            fields = spec.TABLES.get(use.target, {})
            header = (self._headers or {}).get(use.target, ())
            if use.name in fields or use.name in header or (use.target, use.name) == (spec.STOPS, POSITION):
                continue
            if use.role in _CREATING or use.role == "call":
                so_far.add((use.target, use.name))
                if use.target == spec.LOCATIONS:
                    self.mistakes.append(
                        Mistake(use.mark, f"A feature has only {', '.join(fields)} to write.")
                    )
                self._check_new_name(use.name, fields, use.mark)
            elif use.role in ("read", "declare") and (use.rule, use.table, use.path) not in guarded:
                earlier = created if use.target != use.table or use.role == "declare" else so_far
                if use.in_has or not earlier & {(use.target, use.name), (use.target, "*")}:
                    self._check_unknown_field(use, [*fields, *header])

    def _check_unknown_field(self, use: Use, known: list[str]) -> None:
        if self._headers is None:
            is_slip = spec.slip_for(use.name, known) or ("." in use.name and use.target in spec.TABLES)
        else:
            is_slip = bool(known)  # a table that is declared but absent has no rows to read
        if is_slip:
            links = [
                f"{name.removesuffix('_id')}."
                for name in known
                if self._rules.relations.link(use.target, name)
            ]
            head, dot, rest = use.name.partition(".")
            hint = (
                did_you_mean(head + dot, links).replace(".?", f".{rest}?")
                if dot
                else did_you_mean(head, known)
            )
            self.mistakes.append(Mistake(use.mark, f"{use.target} has no field {use.name}.{hint}"))

    def _check_new_name(self, name: str, spec_names: Iterable[str], mark: Mark) -> None:
        if not (meant := spec.slip_for(name, spec_names)):
            return
        problem = f"{name} would be created, and is not in the spec. Did you mean {meant}?"
        if "near-spec-name" in self._rules.settings.allow:
            self.cautions.append(Caution("near-spec-name", problem, mark))
        else:
            self.mistakes.append(Mistake(mark, f"{problem} If not, allow near-spec-name."))

    def _writes_that_has_misses(self) -> Iterator[Caution]:
        read = {(use.target, use.name): use for use in self._rules.uses if use.in_has}
        if position := read.get((spec.STOPS, POSITION)):
            read |= {(spec.STOPS, "stop_lat"): position, (spec.STOPS, "stop_lon"): position}
        for use in self._rules.uses:
            if use.role == "write" and (reader := read.pop((use.target, use.name), None)):
                text = (
                    f"{use.name} is written here, but {reader.rule_name} "
                    f"({reader.mark}) reads it from the input"
                )
                yield Caution("has-reads-input", text, use.mark, use.rule_name)
