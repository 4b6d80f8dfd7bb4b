"""The package version, which every model file and report records."""

__version__ = "0.2.0"
