"""Frequency bands, and the power of a spectrum in them. Every RMS level comes from here."""

from dataclasses import dataclass

import numpy as np

from tiebeam.spectral.arrays import Flags, Floats
from tiebeam.spectral.line_widths import cell_edges_hz, line_widths_hz

OCTAVE_RATIO = 10**0.3
REFERENCE_HZ = 1000.0
_OCTAVES_FROM_REFERENCE = (-40, 20)


def power_widths_hz(frequency_hz: Floats) -> Floats:
    """(line,): a PSD times these, summed, is its mean square.

    A gap between lines holds no power. Nor does the line at 0 Hz, which is the signal's mean.
    """
    return np.where(frequency_hz > 0, line_widths_hz(frequency_hz), 0)


def overall_rms(psd: Floats, frequency_hz: Floats) -> Floats:
    """Of PSDs (..., line, channel). A missing value leaves the level unknown."""
    above_zero = frequency_hz > 0
    rms: Floats = np.sqrt(power_widths_hz(frequency_hz)[above_zero] @ psd[..., above_zero, :])
    return rms


@dataclass(frozen=True, eq=False)
class OctaveBands:
    centres_hz: Floats
    ratio: float  # of each band's upper edge to its lower one

    @classmethod
    def standard(cls, per_octave: int) -> "OctaveBands":
        """The base-ten bands of IEC 61260-1. 1 kHz is a centre or, for even fractions, an edge."""
        numbers = np.arange(*(per_octave * octaves for octaves in _OCTAVES_FROM_REFERENCE))
        ratio = OCTAVE_RATIO ** (1 / per_octave)
        return cls(REFERENCE_HZ * ratio ** (numbers + (1 - per_octave % 2) / 2), ratio)

    @property
    def edges_hz(self) -> tuple[Floats, Floats]:
        return self.centres_hz / np.sqrt(self.ratio), self.centres_hz * np.sqrt(self.ratio)

    def widths_hz(self, frequency_hz: Floats) -> Floats:
        """(band, line): as `power_widths_hz`, for the part of each line that lies in each band."""
        (lows, highs), (lower, upper) = self.edges_hz, cell_edges_hz(frequency_hz)
        overlap = np.minimum(highs[:, None], upper) - np.maximum(lows[:, None], lower)
        return np.where(frequency_hz > 0, np.maximum(overlap, 0), 0)

    def are_covered(self, frequency_hz: Floats) -> Flags:
        lows, highs = self.edges_hz
        return np.asarray(self.widths_hz(frequency_hz).sum(axis=1) > 0.9999 * (highs - lows))

    def resolved_by(self, frequency_hz: Floats, fewest_lines: float) -> "OctaveBands":
        """Those that the lines cover whole, and that are at least this many lines wide."""
        lines = self.widths_hz(frequency_hz) @ (1 / line_widths_hz(frequency_hz))
        kept = self.are_covered(frequency_hz) & (lines >= fewest_lines)
        return OctaveBands(self.centres_hz[kept], self.ratio)
