"""Damage diagnosis across structures."""
