"""File formats and the model archive."""
