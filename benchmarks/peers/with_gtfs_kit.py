"""gtfs-kit can restrict a feed to routes. The other jobs are done on its pandas frames."""

import json
import sys
from pathlib import Path

import gtfs_kit

given = json.loads(Path("job.json").read_text("utf-8"))
job, ids = given["job"], given["ids"]
feed = gtfs_kit.read_feed(sys.argv[1], dist_units="m")
stop_columns = {
    "stops": ["stop_id", "parent_station"],
    "stop_times": ["stop_id"],
    "transfers": ["from_stop_id", "to_stop_id"],
}

if job == "names":
    feed.stops["stop_name"] = feed.stops["stop_name"].str.replace("[aA]", "4", regex=True)
elif job == "routes":
    feed = feed.restrict_to_routes(sorted(set(feed.routes["route_id"]) - set(ids)))
else:
    for name, columns in stop_columns.items():
        frame = getattr(feed, name)
        if job == "stops":
            setattr(feed, name, frame[~frame[columns].isin(ids).any(axis="columns")])
        else:
            frame[columns] = "x:" + frame[columns]
feed.to_file(Path(sys.argv[2]))
