"""A structure's own normal behaviour."""
