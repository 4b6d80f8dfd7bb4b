"""One run as an analyser would see it: averaged spectra, or samples in time."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from tiebeam.simulate.shell.description import Measurement
from tiebeam.simulate.shell.rig import Conditions, Rig

_RATE_OVER_BAND = 2.56  # as analysers sample
_FILTER_OVER_BAND = (1.2, 1.28)  # the anti-alias filter starts to fall, and reaches zero
_DIGITS = 8  # of a channel's peak
_BLOCK_VALUES = 2**20


def average_spectra(
    rig: Rig, conditions: Conditions, random: np.random.Generator, cross: bool
) -> tuple[NDArray[np.float64], NDArray[np.complex64] | None]:
    """PSDs (line, channel) and, if asked, cross spectra, averaged over independent spectra.

    All channels see the same random loads, so their scatter is correlated as in a real test.
    """
    averages = rig.description.measurement.averages
    lines, channels, loads = len(rig.frequency_hz), len(rig.noise_psd), len(rig.nominal_psd)
    sources = loads + channels
    psd = np.empty((lines, channels))
    matrices = np.empty((lines, channels, channels), np.complex64) if cross else None
    for block, mixing in _mixing_blocks(rig, conditions, rig.frequency_hz, sources**2):
        root = _root_of_average(random, len(mixing), sources, averages)
        measured = mixing @ root[:, :loads] + np.sqrt(rig.noise_psd)[:, None] * root[:, loads:]
        psd[block] = np.sum(measured.real**2 + measured.imag**2, axis=-1)
        if matrices is not None:
            matrices[block] = measured.conj() @ measured.mT
    return psd, matrices


def sampling(measurement: Measurement) -> tuple[float, int]:
    """Sample rate (Hz) and length that give Welch's estimate these lines and averages."""
    half_segment = math.ceil(round(_RATE_OVER_BAND * (measurement.lines - 1) / 2, 6))
    return 2 * half_segment * measurement.resolution_hz, half_segment * (measurement.averages + 1)


def sample_signals(
    rig: Rig, conditions: Conditions, random: np.random.Generator
) -> NDArray[np.float64]:
    """(sample, channel): a stretch of the steady Gaussian response, free of start-up transients."""
    measurement = rig.description.measurement
    rate_hz, samples = sampling(measurement)
    channels, loads = len(rig.noise_psd), len(rig.nominal_psd)
    frequency_hz = np.fft.rfftfreq(samples, 1 / rate_hz).astype(np.float64)
    spectrum = np.sqrt(rig.noise_psd) * _unit_normal(random, (len(frequency_hz), channels))
    for block, mixing in _mixing_blocks(rig, conditions, frequency_hz, channels * loads):
        spectrum[block] += np.einsum("fcl,fl->fc", mixing, _unit_normal(random, mixing.shape[::2]))
    passed = np.interp(frequency_hz / measurement.max_frequency_hz, _FILTER_OVER_BAND, (1, 0))
    spectrum *= (passed * np.sqrt(rate_hz * samples / 2))[:, None]
    signals = np.fft.irfft(spectrum, samples, axis=0)
    # Steps as fine as a recorder's lose nothing, and halve the size of a text file.
    return np.column_stack([_round_to_digits(signal) for signal in signals.T])


def _mixing_blocks(
    rig: Rig, conditions: Conditions, frequency_hz: NDArray[np.float64], values_a_line: int
) -> Iterator[tuple[slice, NDArray[np.complex128]]]:
    """Lines and their mixing, in blocks small enough for a caller that needs that many values."""
    solved_lines = _BLOCK_VALUES // (len(rig.noise_psd) * len(rig.nominal_psd))
    block_lines = _BLOCK_VALUES // values_a_line
    for first in range(0, len(frequency_hz), solved_lines):
        mixing = rig.mixing(conditions, frequency_hz[first : first + solved_lines])
        for start in range(0, len(mixing), block_lines):
            block = mixing[start : start + block_lines]
            yield slice(first + start, first + start + len(block)), block


def _round_to_digits(signal: NDArray[np.float64]) -> NDArray[np.float64]:
    peak = np.abs(signal).max()
    return signal.round(_DIGITS - math.ceil(math.log10(peak))) if peak else signal


def _root_of_average(
    random: np.random.Generator, lines: int, sources: int, averages: int
) -> NDArray[np.complex128]:
    """T for each line, with T Tᴴ distributed as the mean of z zᴴ over unit white spectra z.

    This is Bartlett's decomposition of a Wishart matrix: exact, at a cost that doesn't grow with
    the number of averages.
    """
    rank = min(sources, averages)
    root = np.zeros((lines, sources, rank), np.complex128)
    rows, columns = np.tril_indices(sources, -1, rank)
    root[:, rows, columns] = _unit_normal(random, (lines, len(rows)))
    diagonal = np.arange(rank)
    root[:, diagonal, diagonal] = np.sqrt(random.standard_gamma(averages - diagonal, (lines, rank)))
    return root / math.sqrt(averages)


def _unit_normal(random: np.random.Generator, shape: tuple[int, ...]) -> NDArray[np.complex128]:
    return random.normal(scale=math.sqrt(0.5), size=(*shape, 2)).view(np.complex128)[..., 0]
