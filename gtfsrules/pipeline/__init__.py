"""The phases of a run, from the open feed to the result and the output."""
