"""The result, derived from the rows' fates."""

from collections import defaultdict
from collections.abc import Mapping

from gtfsrules.engine.cause import Cause, Hop
from gtfsrules.engine.draft import SAMPLES
from gtfsrules.engine.journal import Actor
from gtfsrules.engine.run import Run
from gtfsrules.engine.samples import Samples
from gtfsrules.engine.table import Table
from gtfsrules.pipeline.assemble import Handling
from gtfsrules.report.model import (
    Counts,
    Effect,
    FileChange,
    Result,
    RuleReport,
    Sample,
    TablePlan,
)


def summarize(run: Run, handling: Mapping[str, Handling], result: Result) -> None:
    result.file_count, result.relaid = len(handling), bool(run.feed.repairs)
    in_order = dict.fromkeys([*run.order, *handling])
    result.files = {
        name: _file_change(run, name, handling[name])
        for name in in_order
        if handling.get(name, "copied") != "copied"
    }
    result.tables = [_table_plan(run, name, handling) for name in in_order if name in handling]
    result.rules = _rule_reports(run)
    result.message_groups = run.message_groups()


def _table_plan(run: Run, name: str, handling: Mapping[str, Handling]) -> TablePlan:
    if name not in run.order:
        return TablePlan(name, [], handling[name])
    parents = run.relations.parents(name, run.planned_columns(name), in_use=True) & handling.keys()
    only_read = handling[name] == "copied" and run[name].was_read
    return TablePlan(name, sorted(parents, key=run.order.index), "read" if only_read else handling[name])


def _file_change(run: Run, name: str, how: Handling) -> FileChange:
    if name not in run.order:
        return FileChange(Counts(), status="dropped")
    table = run[name]
    tally = table.tally
    change = FileChange(
        Counts(tally.deleted.total(), tally.changed_rows, tally.added.total()), tally.input_rows
    )
    if how == "added" or how == "dropped":
        change.status = how
    else:
        sources = {source for _, source in table.shape}
        change.columns_added = [column for column, source in table.shape if not source]
        change.columns_dropped = [column for column, _ in table.input_shape if column not in sources]
        change.columns_renamed = {
            source: column for column, source in table.shape if source not in ("", column)
        }
        change.repaired = bool(table.source.layout.repairs)
    return change


def _empty_report(actor: Actor) -> RuleReport:
    description = actor.rule.description if actor.rule else actor.deed
    return RuleReport(actor.name, actor.table, str(actor.mark), description, actor.matched, actor.skipped)


def _rule_reports(run: Run) -> list[RuleReport]:
    reports = list(map(_empty_report, run.actors))
    reached: dict[int, dict[Cause, Counts]] = defaultdict(dict)
    columns: dict[Cause, list[str]] = defaultdict(list)
    for table in (run[name] for name in run.order if run[name].version):
        tally = table.tally
        for cause in sorted({*tally.deleted, *tally.changed, *+tally.added}):
            counts = reached[cause.actor][cause] = Counts(
                tally.deleted[cause], tally.changed[cause], tally.added[cause]
            )
            effects = reports[cause.actor].effects
            total = effects.get(table.name, Counts()).plus(counts)
            effects[table.name] = total._replace(changed=tally.changed_by_actor[cause.actor])
        for name, causes in tally.writers.items():
            for cause in causes:
                columns[cause].append(name)
        _add_samples(table, reports)
    for number, by_cause in reached.items():
        reports[number].tree = _tree(by_cause, columns)
        if not run.actors[number].rule:
            reports[number].description = ""
            reports[number].matched = sum(sum(counts) for cause, counts in by_cause.items() if cause.direct)
    return reports


def _add_samples(table: Table, reports: list[RuleReport]) -> None:
    tally = table.tally
    if not any(cause.direct for cause in (*tally.deleted, *tally.changed, *tally.added)):
        return
    question = Samples.of(table.name, table.plan)
    taken: dict[int, int] = defaultdict(int)
    for samples in table.ask(question):
        for cause, rows in samples.items():
            for at, before, after in rows[: SAMPLES - taken[cause.actor]] if cause.direct else ():
                values = before or after or {}
                label = "/".join(values[name].strip() for name in question.key if values.get(name))
                name = "  ".join(filter(None, map(values.get, question.names)))
                sample = Sample(table.name, table.line(at), label, name, before, after)
                reports[cause.actor].samples.append(sample)
                taken[cause.actor] += 1


def reason_for(hop: Hop, columns: list[str]) -> str:
    if hop.how in ("rename", "repoint"):
        return (
            f"{', '.join(sorted(columns)) or 'reference'} "
            f"{'renamed' if hop.how == 'rename' else 'points at the merged id'}"
        )
    return f"{hop.reason} cleared" if hop.how == "clear" else hop.reason


def _tree(by_cause: Mapping[Cause, Counts], columns: Mapping[Cause, list[str]]) -> list[Effect]:
    """Siblings in one table join where they differ only in the column that they came by."""
    root = Effect("", "")
    nodes: dict[tuple[object, ...], Effect] = {(): root}
    reasons: dict[int, dict[str, None]] = defaultdict(dict)
    for cause, counts in by_cause.items():
        path: tuple[object, ...] = ()
        for depth, hop in enumerate(cause.chain, 1):
            parent = nodes[path]
            path = (*path, hop.table if depth == 1 or hop.how == "cascade" else hop)
            if path not in nodes:
                nodes[path] = Effect(hop.table, "")
                parent.children.append(nodes[path])
            if reason := reason_for(hop, columns.get(Cause(cause.actor, cause.chain[:depth]), [])):
                reasons[id(nodes[path])][reason] = None
        nodes[path].counts = nodes[path].counts.plus(counts)
    for node in nodes.values():
        node.reason = ", ".join(reasons[id(node)])
    return root.children
