"""The modes in one record's spectra, from all its channels together."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebeam.data.channel import Channel
from tiebeam.data.spectra import Spectra
from tiebeam.data.units import signal_unit
from tiebeam.spectral.modes.evidence import borne_out
from tiebeam.spectral.modes.subspace import Pole, Shapes, stable_poles

Floats = NDArray[np.float64]

# One model can't span decades, so each band gets its own. In shares of a band's top:
_FADE_IN, _SEARCHED, _FADE_OUT = (0.12, 0.24), (0.28, 0.84), (0.88, 1.0)
_BAND_RATIO = 2.8
FEWEST_LINES = 24  # in a band
_LOWEST_LINE = 6  # the window and the removed mean distort those below
_MOST_LINES = 2**15
_ROUNDING = 1e-12  # of the highest line; below lies arithmetic, not measurement
_MOST_COMPONENTS = 10
_HANKEL_SIZE, _BLOCK_ROWS = 120, (24, 60)
_SMOOTHING = 0.35  # in the logarithm of frequency: far wider than any resonance


@dataclass(frozen=True, eq=False)
class RecordModes:
    """What one record shows, in rising order. A channel without a signal is NaN."""

    frequency_hz: Floats
    damping: Floats
    clarity: Floats  # from 1 up, a mode needs no other record to confirm it
    shapes: Shapes  # (mode, channel)
    rms: Floats  # (channel,)
    channels: tuple[Channel, ...]
    has_phases: bool  # PSDs alone give only the size of a shape at each channel
    forcing: Floats  # the log odds that a load makes the peak, and no resonance; 0 from spectra
    spacing_hz: float = 0.0  # of the lines in which they were sought


def identify(spectra: Spectra, band_hz: tuple[float, float] | None = None) -> RecordModes:
    """The modes of the first record of `spectra`."""
    psd, above_zero = spectra.psd[0], spectra.frequency_hz > 0
    is_live = (np.nan_to_num(psd[above_zero]) > 0).any(axis=0)
    lines = above_zero & np.isfinite(psd[:, is_live]).all(axis=1)
    frequency_hz, live = spectra.frequency_hz[lines], np.flatnonzero(is_live)
    rms, poles, spacing_hz = np.full(len(is_live), np.nan), [], 0.0
    has_phases = spectra.cross is not None and len(live) > 1
    if len(live) and len(frequency_hz) >= FEWEST_LINES:
        spectrum: NDArray[Any] = psd[lines][:, live]
        rms[live] = sizes = np.sqrt(np.trapezoid(spectrum, frequency_hz, axis=0))
        spectrum = spectrum / sizes**2
        if spectra.cross is not None and has_phases:
            cross = spectra.cross[0][np.ix_(lines, live, live)].conj() / np.outer(sizes, sizes)
            has_phases = bool(np.isfinite(cross).all())
            spectrum = cross if has_phases else spectrum
        floor = _ROUNDING * (psd[lines][:, live] / sizes**2).max(axis=0)
        spectrum = spectrum + (np.diag(floor) if has_phases else floor)
        spacing_hz = max(float(np.median(np.diff(frequency_hz))), frequency_hz[-1] / _MOST_LINES)
        poles = _modes(frequency_hz, spectrum, spacing_hz, band_hz or (0, np.inf))
    shapes = np.full((len(poles), len(is_live)), np.nan, complex)
    for row, pole in enumerate(poles):
        shapes[row, live] = pole.shape * rms[live]
    return RecordModes(
        np.array([pole.frequency_hz for pole in poles]),
        np.array([pole.damping for pole in poles]),
        np.array([pole.clarity for pole in poles]),
        shapes,
        rms,
        tuple(Channel(c.name, signal_unit(c.unit)) for c in spectra.channels),
        has_phases,
        np.zeros(len(poles)),
        spacing_hz,
    )


def _modes(
    frequency_hz: Floats, spectrum: NDArray[Any], spacing_hz: float, band_hz: tuple[float, float]
) -> list[Pole]:
    lowest_hz = max(_LOWEST_LINE * spacing_hz, frequency_hz[0] + 2 * spacing_hz)
    highest_hz = frequency_hz[-1] - 2 * spacing_hz
    top_hz = min(highest_hz, 1.1 * band_hz[1]) / _SEARCHED[1]
    poles = []
    while (lines := round(top_hz / spacing_hz)) >= FEWEST_LINES:
        low_hz, high_hz = max(_SEARCHED[0] * top_hz, lowest_hz), _SEARCHED[1] * top_hz
        if high_hz < max(low_hz + 4 * spacing_hz, band_hz[0]):
            break
        found = _poles_of_band(frequency_hz, spectrum, spacing_hz * np.arange(lines + 1.0))
        poles += [pole for pole in found if low_hz < pole.frequency_hz < high_hz]
        top_hz /= _BAND_RATIO
    modes = borne_out(poles, frequency_hz, spectrum)
    inside = (pole for pole in modes if band_hz[0] <= pole.frequency_hz <= band_hz[1])
    return sorted(inside, key=lambda pole: pole.frequency_hz)


def _poles_of_band(frequency_hz: Floats, spectrum: NDArray[Any], grid_hz: Floats) -> list[Pole]:
    """The spectrum up to the grid's end is that of a slower record, which has the same poles."""
    weights = np.interp(grid_hz / grid_hz[-1], [*_FADE_IN, *_FADE_OUT], [0, 1, 1, 0])
    inside = (weights > 0) & (grid_hz >= frequency_hz[0]) & (grid_hz <= frequency_hz[-1])
    values = _levelled(grid_hz[inside], _on_grid(frequency_hz, spectrum, grid_hz[inside]))
    values, to_channels = _components(values)
    # A constant changes the correlation at lag 0 alone, so the band can fade into its floor.
    band = np.zeros((len(grid_hz), *values.shape[1:]), complex)
    fade = np.sin(np.pi / 2 * weights[inside, None, None]) ** 2
    band[inside] = fade * (values - np.median(values.real, axis=0))
    period = 2 * (len(grid_hz) - 1)
    rows = min(int(np.clip(_HANKEL_SIZE // values.shape[2], *_BLOCK_ROWS)), period // 6)
    lags = np.arange(1, 2 * rows)
    turn = 2 * np.pi * lags / period
    hann = (1 - lags / period) * (2 + np.cos(turn)) / 3 + np.sin(turn) / (2 * np.pi)
    correlations = np.fft.irfft(band, axis=0)[lags] / hann[:, None, None]
    poles = stable_poles(correlations, 1 / (2 * grid_hz[-1]))
    if spectrum.ndim == 3:
        return [replace(pole, shape=to_channels @ pole.shape) for pole in poles]
    return [replace(p, shape=np.sqrt(abs(to_channels @ p.shape)) + 0j) for p in poles]


def _on_grid(frequency_hz: Floats, spectrum: NDArray[Any], grid_hz: Floats) -> NDArray[Any]:
    position = np.interp(grid_hz, frequency_hz, np.arange(len(frequency_hz)))
    below = np.minimum(position.astype(int), len(frequency_hz) - 2)
    share = (position - below).reshape(-1, *[1] * (spectrum.ndim - 1))
    return np.asarray((1 - share) * spectrum[below] + share * spectrum[below + 1])


def _levelled(frequency_hz: Floats, spectrum: NDArray[Any]) -> NDArray[Any]:
    """Without its broad slope, so that displacements and accelerations give the same poles."""
    psd = spectrum if spectrum.ndim == 2 else np.einsum("lcc->lc", spectrum).real
    level, position = np.log(np.maximum(psd, 1e-30)).mean(axis=1), np.log(frequency_hz)
    knots = np.linspace(position[0], position[-1], 32)
    kernel = np.exp(-0.5 * ((knots[:, None] - position) / _SMOOTHING) ** 2) / frequency_hz
    trend = np.exp(np.interp(position, knots, kernel @ level / kernel.sum(axis=1)))
    return np.asarray(spectrum / trend.reshape(-1, *[1] * (spectrum.ndim - 1)))


def _components(spectrum: NDArray[Any]) -> tuple[NDArray[Any], Floats]:
    """(line, out, in) of the main mixes of channels, and the matrix back to channels.

    The mixes have equal power, so that a weak mode counts as much as a strong one.
    """
    if spectrum.ndim == 2:
        sizes = spectrum.mean(axis=0) + 1e-100
        axes = np.linalg.eigh((spectrum / sizes).T @ (spectrum / sizes))[1]
        axes = axes[:, -_MOST_COMPONENTS:]
        return (spectrum / sizes @ axes)[..., None], sizes[:, None] * axes
    mean = spectrum.real.mean(axis=0)
    sizes = np.sqrt(mean.diagonal()) + 1e-100
    powers, axes = np.linalg.eigh(mean / np.outer(sizes, sizes))
    kept = np.flatnonzero(powers >= 1e-5 * powers[-1])[-_MOST_COMPONENTS:]
    mixes = axes[:, kept] / np.sqrt(powers[kept]) / sizes[:, None]
    return mixes.T @ spectrum @ mixes, sizes[:, None] * axes[:, kept] * np.sqrt(powers[kept])
