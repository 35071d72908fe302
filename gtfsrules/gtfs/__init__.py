"""The GTFS spec as data. Knows nothing of files or rules."""
