"""Following a structure from its baseline on: finding, dating and grading what happens to it."""
