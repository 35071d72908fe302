"""The jobs as a continuous-gtfs pipeline."""

FEED_TYPE = "schedule"
INPUTS = {"schedule": "gtfs_schedule_zip"}
