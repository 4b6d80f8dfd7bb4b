"""Figures and the page of a simulated wall."""
