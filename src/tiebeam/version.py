"""The package version, which every model file and report records."""

__version__ = "0.1.0"
