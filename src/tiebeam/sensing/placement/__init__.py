"""Choosing which sensors to keep."""
