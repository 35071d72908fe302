"""The four jobs on Polars frames, by table name. The job is read from job.json."""

import json
from pathlib import Path

import polars as pl

_GIVEN = json.loads(Path("job.json").read_text("utf-8"))
JOB, IDS = _GIVEN["job"], _GIVEN["ids"]
STOP_COLUMNS = {
    "stops.txt": ["stop_id", "parent_station"],
    "stop_times.txt": ["stop_id"],
    "transfers.txt": ["from_stop_id", "to_stop_id"],
}
TABLES = {
    "names": ["stops.txt"],
    "routes": ["routes.txt", "trips.txt", "stop_times.txt"],
    "stops": list(STOP_COLUMNS),
    "ids": list(STOP_COLUMNS),
}[JOB]


def edit(frames):
    if JOB == "names":
        frames["stops.txt"] = frames["stops.txt"].with_columns(
            pl.col("stop_name").str.replace_all("[aA]", "4")
        )
    elif JOB == "routes":
        doomed = frames["trips.txt"].filter(pl.col("route_id").is_in(IDS)).select("trip_id")
        frames["stop_times.txt"] = frames["stop_times.txt"].join(
            doomed, on="trip_id", how="anti", maintain_order="left"
        )
        for name in ("routes.txt", "trips.txt"):
            frames[name] = frames[name].filter(~pl.col("route_id").is_in(IDS))
    for name, columns in STOP_COLUMNS.items():
        cells = list(map(pl.col, columns))
        if JOB == "stops":
            frames[name] = frames[name].filter(
                ~pl.any_horizontal(cell.is_in(IDS).fill_null(False) for cell in cells)
            )
        elif JOB == "ids":
            frames[name] = frames[name].with_columns(
                pl.when(cell != "").then(pl.format("x:{}", cell)).name.keep() for cell in cells
            )
