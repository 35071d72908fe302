"""The `call` action: rows go to user code or a service, and what comes back is set."""

from itertools import chain, compress, islice, repeat
from typing import Any, NamedTuple

from gtfsrules.errors import did_you_mean
from gtfsrules.gtfs import spec
from gtfsrules.language.batch import Work
from gtfsrules.language.context import Context
from gtfsrules.language.nodes import Node
from gtfsrules.language.plugins import DELETE, Callee, Reply
from gtfsrules.language.shapes import COUNT, READ_FIELD, TEXT, Key, entries_of, one_or_list, record, refuse
from gtfsrules.language.values import ComputeError, cell_for


class Call(NamedTuple):
    callee: Callee
    table: str
    fields: tuple[str, ...]
    batch: int
    concurrency: int
    allows_near_names: bool

    def apply(self, work: Work) -> None:
        cells = zip(*(map(str, work.values(name)) for name in self.fields))
        rows = map(dict, map(zip, repeat(self.fields), cells))
        # Made as they are sent, so that a service need not wait for the last to be ready.
        batches = iter(lambda: list(islice(rows, self.batch)), [])
        replies = self._vetted(self.callee(batches, self.concurrency), work)
        changes = [reply for reply in replies if isinstance(reply, dict)]
        if len(changes) < len(replies):
            replies = work.fail_errors(replies)
            work.deleted += compress(work.rows, (reply is DELETE for reply in replies))
            work.keep_only([reply is not DELETE for reply in replies])
        for name in dict.fromkeys(chain.from_iterable(changes)):
            field, values = spec.field_of(self.table, name), [change.get(name) for change in changes]
            if field.sort == "date":
                values = [value and cell_for(field, value) for value in values]
            # A linked field that is merely sent back is no column of this table.
            if name not in work.scope.links:
                work.write_some(name, values)

    def _vetted(self, replies: list[Reply], work: Work) -> list[Reply]:
        """A reply may create a column, but not by a slip."""
        known = spec.TABLES.get(self.table, {})
        problems = {}
        for name in set().union(*(reply for reply in replies if isinstance(reply, dict))):
            if name in known or name in self.fields or work.cells.rows_with(name, work.rows):
                continue
            meant = spec.slip_for(name, known)
            if name != name.strip() or not name.isprintable():
                problems[name] = ComputeError(f"{name!r} came back, which cannot be a column's name")
            elif meant and (meant == name.lower() or not self.allows_near_names):
                problems[name] = ComputeError(f"{name} came back, where {meant} seems to be meant")
        if not problems:
            return replies
        return [
            next(filter(None, map(problems.get, reply)), reply) if isinstance(reply, dict) else reply
            for reply in replies
        ]


def _call(given: dict[str, Any], node: Node, context: Context) -> Call:
    name, callees = given["name"], context.extensions.callees
    batch, concurrency = given.get("batch", 100), given.get("concurrency", 4)
    if not (1 <= batch <= 100_000 and 1 <= concurrency <= 64):
        raise ValueError("batch goes from 1 to 100000, and concurrency from 1 to 64.")
    if name not in callees:
        problem = f"Nothing is named {name}. Load it with --plugin FILE.py or --service {name}=URL."
        raise refuse(entries_of(node)["name"][1], context, problem + did_you_mean(name, callees))
    context.rules_with_user_code.add(context.rule)
    context.use("*", node.mark, "call")
    fields = tuple(field.name for field in given["fields"])
    return Call(callees[name], context.table, fields, batch, concurrency, "near-spec-name" in context.allowed)


CALL = record(
    Key("name", TEXT, "A function from `--plugin`, or a `--service`.", required=True),
    Key("fields", one_or_list(READ_FIELD), "The fields to hand over.", required=True),
    Key("batch", COUNT, "Rows in one call. 100 by default."),
    Key("concurrency", COUNT, "Requests to a service at once, over the whole run. 4 by default."),
).then(_call)
