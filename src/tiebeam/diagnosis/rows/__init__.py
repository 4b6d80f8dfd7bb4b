"""The classifier of single rows: of readings or, with a baseline, of changes."""
