"""Features of vibration records for damage diagnosis: RMS, band levels and peak frequencies."""

import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiebeam.data.channel import Channel
from tiebeam.data.observations import Observations
from tiebeam.data.spectra import Spectra, describe_lines
from tiebeam.data.units import signal_unit
from tiebeam.errors import DataError, SettingsError

_REFERENCE_HZ = 1000.0
_FEWEST_LINES_A_BAND = 2  # the Hann window spreads a tone over about this many
_MOST_BANDS_PER_OCTAVE = 24
_MOST_PEAKS = 100


def extract_features(
    spectra: Spectra, *, bands_per_octave: int = 1, peaks: int = 3, window_s: float | None = None
) -> Observations:
    """One row a record, and for each channel its RMS, band levels in dB and peaks in Hz.

    Bands are fixed fractions of an octave, so a feature's name means the same for any
    structure. The peaks are the most prominent ones, in order of frequency. If the records are
    windows of `window_s` seconds, each row's time is its window's start within its group.
    """
    check_feature_settings(bands_per_octave, peaks)
    above_zero = spectra.frequency_hz > 0
    frequency_hz, psd = spectra.frequency_hz[above_zero], spectra.psd[:, above_zero]
    if len(frequency_hz) < 3:
        raise DataError(
            f"{spectra.source} has {describe_lines(spectra.frequency_hz)}, too few for features. "
            "Use a finer --resolution or a wider --band."
        )
    middles_hz = (frequency_hz[1:] + frequency_hz[:-1]) / 2
    edges_hz = np.r_[
        2 * frequency_hz[0] - middles_hz[0], middles_hz, 2 * frequency_hz[-1] - middles_hz[-1]
    ]
    centres_hz, widths_hz = _bands(edges_hz, bands_per_octave)
    channels, columns = [], []
    for position, channel in enumerate(spectra.channels):
        values, unit = psd[..., position], signal_unit(channel.unit)
        power = values @ widths_hz.T
        channels.append(Channel(f"{channel.name}_rms", unit))
        level = f"dB re 1 {unit}" if unit else "dB"
        channels += [Channel(f"{channel.name}_band_{_rounded(c)}Hz", level) for c in centres_hz]
        channels += [Channel(f"{channel.name}_peak_{n + 1}", "Hz") for n in range(peaks)]
        columns += [
            np.sqrt(values @ np.diff(edges_hz)),
            10 * np.log10(np.where(power > 0, power, np.nan)),
            np.array([_peaks_hz(frequency_hz, record, peaks) for record in values]),
        ]
    groups = np.array(spectra.groups, dtype=object)
    times = None
    if window_s is not None:
        times = pd.Series(groups).groupby(groups).cumcount().to_numpy() * window_s
    features = np.column_stack(columns)
    return Observations(features, tuple(channels), None, groups, times, spectra.source)


def check_feature_settings(bands_per_octave: int, peaks: int) -> None:
    if not (0 <= bands_per_octave <= _MOST_BANDS_PER_OCTAVE and 0 <= peaks <= _MOST_PEAKS):
        raise SettingsError(
            f"Ask for 0 to {_MOST_BANDS_PER_OCTAVE} bands an octave and 0 to {_MOST_PEAKS} peaks, "
            f"not {bands_per_octave} and {peaks}."
        )


def _bands(
    edges_hz: NDArray[np.float64], per_octave: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Centres of the bands that the lines resolve, and each line's width in each (band, line)."""
    if not per_octave:
        return np.empty(0), np.empty((0, len(edges_hz) - 1))
    first, last = (per_octave * math.log2(edges_hz[n] / _REFERENCE_HZ) for n in (1, -1))
    centres_hz = _REFERENCE_HZ * 2 ** (np.arange(math.floor(first), math.ceil(last)) / per_octave)
    lows_hz, highs_hz = (centres_hz * 2 ** (side / per_octave) for side in (-0.5, 0.5))
    widths_hz = np.diff(np.clip(edges_hz, lows_hz[:, None], highs_hz[:, None]), axis=1)
    resolved = (widths_hz / np.diff(edges_hz)).sum(axis=1) >= _FEWEST_LINES_A_BAND
    whole = resolved & (lows_hz >= edges_hz[0]) & (highs_hz <= edges_hz[-1])
    return centres_hz[whole], widths_hz[whole]


def _rounded(frequency_hz: float) -> str:
    return np.format_float_positional(frequency_hz, 3, fractional=False, trim="-")


def _peaks_hz(
    frequency_hz: NDArray[np.float64], psd: NDArray[np.float64], count: int
) -> NDArray[np.float64]:
    """NaN where the spectrum has fewer peaks."""
    from scipy.signal import find_peaks

    found_hz = np.full(count, np.nan)
    if not count or not psd.max() > 0:
        return found_hz
    level = np.log(np.maximum(psd, 1e-30 * psd.max()))
    lines, properties = find_peaks(level, prominence=0)
    lines = np.sort(lines[np.argsort(-properties["prominences"], kind="stable")[:count]])
    # A parabola through three levels finds shifts far smaller than the line spacing.
    below, top, above = level[lines - 1], level[lines], level[lines + 1]
    shift = (above - below) / (2 * np.maximum(2 * top - below - above, 1e-12))
    found_hz[: len(lines)] = np.interp(lines + shift, np.arange(len(psd)), frequency_hz)
    return found_hz
