"""Figures and HTML pages: results in, one file out."""
