"""Spectra as both jobs use them: Welch's estimate, lines and bands, decibels and features."""
