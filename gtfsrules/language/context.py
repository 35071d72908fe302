"""What the reader of a rule file knows so far, and what it notes on the way."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from gtfsrules.feed.members import Readable
from gtfsrules.feed.source import decode_file
from gtfsrules.gtfs import spec
from gtfsrules.gtfs.relations import Relations
from gtfsrules.language.files import RuleFile
from gtfsrules.language.nodes import Mark, Mistake
from gtfsrules.language.plugins import Extensions

Role = Literal["read", "exists", "write", "add", "rename", "drop", "declare", "call"]
POSITION = "position"


class Use(NamedTuple):
    """A field as a rule names it."""

    table: str  # where the path starts
    path: str
    target: str  # the table that the path leads to
    name: str
    role: Role
    mark: Mark
    rule: int  # counted through all files
    rule_name: str
    in_has: bool

    @property
    def linked(self) -> bool:
        return self.path != self.name


class Entries(NamedTuple):
    """The entries of a list, map or lookup, to tell which of them met no row."""

    mark: Mark
    spelling: Mapping[object, str]


class Caution(NamedTuple):
    code: str
    text: str
    mark: Mark
    rule: str = ""


@dataclass
class Context:
    extensions: Extensions
    files: Mapping[str, RuleFile]
    encoding: str | None  # of lookup tables and lists that are not UTF-8
    relations: Relations = field(default_factory=lambda: Relations({}))
    variables: dict[str, str] = field(default_factory=dict)
    allowed: set[str] = field(default_factory=set)

    table: str = ""
    rule: int = 0
    rule_name: str = ""
    in_has: bool = False
    subject: spec.Field = field(default_factory=lambda: spec.Field(""))  # what operators test
    ignore_case: bool = False

    mistakes: list[Mistake] = field(default_factory=list)
    cautions: list[Caution] = field(default_factory=list)
    uses: list[Use] = field(default_factory=list)
    entries: list[Entries] = field(default_factory=list)
    named_tables: list[tuple[str, Mark, bool]] = field(default_factory=list)  # and whether the set adds
    used_variables: set[str] = field(default_factory=set)
    rules_with_user_code: set[int] = field(default_factory=set)
    uses_today: bool = False

    def read_beside(self, mark: Mark, path: str) -> Readable:
        return self.files[mark.path].read_beside(path)

    def read_text_beside(self, mark: Mark, path: str) -> tuple[Readable, str]:
        """The file and its encoding."""
        file = self.read_beside(mark, path)
        encoding, guess = decode_file(file, self.encoding)
        if guess:
            self.cautions.append(Caution("guessed-encoding", guess, mark, self.rule_name))
        return file, encoding

    def use(self, path: str, mark: Mark, role: Role = "read") -> spec.Field:
        """The field that a path leads to, under the name of the whole path."""
        if not path.strip() or path != path.strip() or not path.isprintable():
            raise ValueError("A field's name cannot be blank or padded, or hold a control character.")
        table, name = self.table, path
        while "." in name and (link := self.relations.link(table, name.partition(".")[0])):
            table, name = link.target.table, name.partition(".")[2]
        if name != path and role not in ("read", "exists"):
            raise ValueError(f"A linked field cannot be written. Write {name} in a rule set for {table}.")
        self.uses.append(
            Use(self.table, path, table, name, role, mark, self.rule, self.rule_name, self.in_has)
        )
        return spec.field_of(table, name)._replace(name=path)
