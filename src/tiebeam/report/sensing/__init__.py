"""Figures and pages of virtual sensing."""
