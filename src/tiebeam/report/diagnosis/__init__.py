"""Figures and pages of damage diagnosis."""
