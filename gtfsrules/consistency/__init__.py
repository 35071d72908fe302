"""What a delete or rename entails beyond its references, and the checks before anything is written."""

from gtfsrules.consistency import (
    fares,
    feed_checks,
    keys,
    last_rows,
    pathways,
    pruning,
    stations,
    transfers,
    translations,
    trip_ends,
    trip_times,
    trips,
    written,
)
from gtfsrules.engine.cascade import cascade
from gtfsrules.engine.run import Run

# These delete rows that others may depend on, so they run until nothing changes.
_REPAIRS = (
    keys.drop_repeats,
    pathways.drop_loops,
    trips.drop_short_trips,
    fares.keep_contains_sets_whole,
    last_rows.drop_bereft_parents,
    pathways.drop_cut_off_nodes,
)
# These need to see which rows are left in the end.
_LAST_REPAIRS = (
    trip_ends.repair_ends,
    transfers.repair_transfers,
    keys.drop_repeats,
    translations.follow_rows,
    translations.drop_unused_texts,
)
_CHECKS = (
    written.check,
    keys.check,
    stations.check,
    pathways.check,
    trips.check_shapes,
    trip_times.check,
    fares.check_widening,
    feed_checks.check,
)


def settle(run: Run) -> None:
    pruner = pruning.enlist(run)
    version = -1
    while version != run.version:
        version = run.version
        for repair in _REPAIRS:
            repair(run)
            run.flush()
            cascade(run)
        # Only then is it known what is unused.
        if version == run.version and pruner is not None:
            pruning.prune(run, pruner)
            cascade(run)
    for repair in _LAST_REPAIRS:
        repair(run)
        run.flush()
    cascade(run)


def check(run: Run) -> None:
    for one_check in _CHECKS:
        one_check(run)
