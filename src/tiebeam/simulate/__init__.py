"""Physics that makes training data."""
