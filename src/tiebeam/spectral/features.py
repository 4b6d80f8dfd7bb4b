"""Features of vibration records for damage diagnosis: RMS, band levels and peak frequencies."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiebeam.data.channel import Channel, as_channels
from tiebeam.data.observations import Observations
from tiebeam.data.spectra import Spectra, describe_lines
from tiebeam.data.units import signal_unit
from tiebeam.errors import DataError, SettingsError, list_names
from tiebeam.option_names import option
from tiebeam.spectral.bands import OctaveBands, overall_rms
from tiebeam.spectral.feature_names import MOST_BANDS_PER_OCTAVE, Recipe, band_name
from tiebeam.spectral.welch import Data, as_spectra

_FEWEST_LINES_A_BAND = 2  # the Hann window spreads a tone over about this many
_MOST_PEAKS = 100


def extract_features(
    spectra: Data,
    *,
    bands_per_octave: int = 1,
    peaks: int = 3,
    window_s: float | None = None,
    like: Sequence[Channel | str] | None = None,
) -> Observations:
    """One row a record, and for each channel its RMS, band levels in dB and peaks in Hz.

    Bands are fixed fractions of an octave, so a feature's name means the same for any
    structure. The peaks are the most prominent ones, in order of frequency. If the records are
    windows of `window_s` seconds, each row's time is its window's start within its group.

    `like` gives the columns to make, in place of the two counts: a classifier's
    `feature_names_in_`, or a table's `channels`.
    """
    check_feature_settings(bands_per_octave, peaks)
    spectra = as_spectra(spectra)
    if (spectra.frequency_hz > 0).sum() < 3:
        raise DataError(
            f"{spectra.source} has {describe_lines(spectra.frequency_hz)}, too few for features. "
            f"Use a finer {option('resolution')} or a wider {option('band')}."
        )
    if like is not None:
        return _features_like(spectra, as_channels(like, option("like")), window_s)
    bands = OctaveBands(np.empty(0), 1)
    if bands_per_octave:
        standard = OctaveBands.standard(bands_per_octave)
        bands = standard.resolved_by(spectra.frequency_hz, _FEWEST_LINES_A_BAND)
    return _features(spectra, Recipe(bands, peaks), window_s)


def check_feature_settings(bands_per_octave: int, peaks: int) -> None:
    if not (0 <= bands_per_octave <= MOST_BANDS_PER_OCTAVE and 0 <= peaks <= _MOST_PEAKS):
        raise SettingsError(
            f"Ask for 0 to {MOST_BANDS_PER_OCTAVE} bands an octave and 0 to {_MOST_PEAKS} peaks, "
            f"not {bands_per_octave} and {peaks}."
        )


def _features_like(
    spectra: Spectra, wanted: tuple[Channel, ...], window_s: float | None
) -> Observations:
    recipe = Recipe.of_columns(wanted, f"The model or table given with {option('like')}")
    check_feature_settings(0, recipe.peaks)
    if not (covered := recipe.bands.are_covered(spectra.frequency_hz)).all():
        raise DataError(
            f"{spectra.source} has {describe_lines(spectra.frequency_hz)}, which leave out a part "
            f"of the band at {recipe.bands.centres_hz[covered.argmin()]:.3g} Hz. Give the "
            f"{option('resolution')} and {option('band')} that the first table was made with."
        )
    table = _features(spectra, recipe, window_s)
    column_by_key = {channel.key: column for column, channel in enumerate(table.channels)}
    columns = [column_by_key[channel.key] for channel in wanted if channel.key in column_by_key]
    if not columns:
        raise DataError(
            f"None of {list_names(channel.name for channel in wanted)} is a feature of the "
            f"channels of {spectra.source}. Check their names, or leave out {option('like')}."
        )
    channels = tuple(table.channels[column] for column in columns)
    return replace(table, features=table.features[:, columns], channels=channels)


def _features(spectra: Spectra, recipe: Recipe, window_s: float | None) -> Observations:
    above_zero = spectra.frequency_hz > 0
    frequency_hz, psd = spectra.frequency_hz[above_zero], spectra.psd[:, above_zero]
    widths_hz = recipe.bands.widths_hz(spectra.frequency_hz)[:, above_zero]
    rms = overall_rms(spectra.psd, spectra.frequency_hz)
    channels, columns = [], []
    for position, channel in enumerate(spectra.channels):
        values, unit = psd[..., position], signal_unit(channel.unit)
        power = values @ widths_hz.T
        channels.append(Channel(f"{channel.name}_rms", unit))
        level = f"dB re 1 {unit}" if unit else "dB"
        channels += [Channel(band_name(channel.name, hz), level) for hz in recipe.bands.centres_hz]
        channels += [Channel(f"{channel.name}_peak_{n + 1}", "Hz") for n in range(recipe.peaks)]
        columns += [
            rms[:, position],
            10 * np.log10(np.where(power > 0, power, np.nan)),
            np.array([_peaks_hz(frequency_hz, record, recipe.peaks) for record in values]),
        ]
    groups = np.array(spectra.groups, dtype=object)
    times = None
    if window_s is not None:
        times = pd.Series(groups).groupby(groups).cumcount().to_numpy() * window_s
    features = np.column_stack(columns)
    return Observations(features, tuple(channels), None, groups, times, spectra.source)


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
