"""Frozen data types that carry names and units, validated once."""
