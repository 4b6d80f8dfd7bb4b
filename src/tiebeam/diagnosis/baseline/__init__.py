"""A structure's own normal behaviour over time, and the tests for a departure from it."""
