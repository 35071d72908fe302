"""Timings of whole commands. Run with `make bench`."""
