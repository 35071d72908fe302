"""Deletes use its own steps. It has none for the other two jobs."""

import runpy
from pathlib import Path

from continuous_gtfs import step
from continuous_gtfs.builtins import schedule

edits = runpy.run_path(str(Path(__file__).parent.with_name("edits.py")))
start = schedule.InitScheduleOutput()

if remover := {"routes": schedule.RemoveRoutes, "stops": schedule.RemoveStops}.get(edits["JOB"]):
    work = remover(ids=edits["IDS"], after=[start])
else:

    @step(files=edits["TABLES"], after=[start])
    def work(context):
        edits["edit"](context.output)
