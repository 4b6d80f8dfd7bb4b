"""Bringing spectra onto other frequency lines."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebeam.data.spectra import Spectra
from tiebeam.spectral.arrays import Flags, Floats, Indices
from tiebeam.spectral.line_widths import cell_edges_hz, line_widths_hz

# Frequencies are rounded in files; this share of the line spacing still counts as the same line.
_SAME_LINE = 0.05


def _longest_run(flags: Flags) -> slice:
    edges = np.flatnonzero(np.diff(np.r_[False, flags, False]))
    starts, stops = edges[::2], edges[1::2]
    longest = int((stops - starts).argmax()) if len(edges) else None
    return slice(0, 0) if longest is None else slice(int(starts[longest]), int(stops[longest]))


def on_lines(spectra: Spectra, wanted_hz: Floats) -> tuple[Spectra, slice] | None:
    """The spectra on as long a run of the wanted lines as they cover, and that run.

    Finer spectra are averaged over each line's width, which keeps their power. Coarser or
    shifted ones give None: they have lost the height of every sharp peak.
    """
    found_hz, tolerance_hz = spectra.frequency_hz, _SAME_LINE * line_widths_hz(wanted_hz)
    lower, upper = cell_edges_hz(wanted_hz)
    nearest: Indices = np.round(np.interp(wanted_hz, found_hz, range(len(found_hz)))).astype(int)
    is_finer = line_widths_hz(found_hz)[nearest] < upper - lower - 2 * tolerance_hz
    is_same = abs(found_hz[nearest] - wanted_hz) <= tolerance_hz
    inside = (found_hz[0] - tolerance_hz <= wanted_hz) & (wanted_hz <= found_hz[-1] + tolerance_hz)
    lines = _longest_run(
        inside & (is_same | is_finer) & (abs(found_hz[nearest] - wanted_hz) <= (upper - lower) / 2)
    )
    if lines.stop - lines.start < min(2, len(wanted_hz)):
        return None
    frequency_hz = wanted_hz[lines].astype(np.float64)
    if not is_finer[lines].any():
        return replace(spectra.take_lines(nearest[lines]), frequency_hz=frequency_hz), lines
    weights = _overlaps(found_hz, lower[lines], upper[lines])

    def averaged(values: NDArray[Any]) -> NDArray[Any]:
        flat = values.swapaxes(0, 1).reshape(len(found_hz), -1)
        means = (weights @ flat).astype(values.dtype)
        return np.asarray(means.reshape(-1, len(values), *values.shape[2:]).swapaxes(0, 1))

    cross = None if spectra.cross is None else averaged(spectra.cross)
    psd = averaged(spectra.psd)
    return replace(spectra, psd=psd, frequency_hz=frequency_hz, cross=cross, welch=None), lines


def _overlaps(found_hz: Floats, lower_hz: Floats, upper_hz: Floats) -> Any:
    """A sparse matrix (wanted, found): each found line's share of each wanted line's width."""
    from scipy.sparse import csr_array

    starts_hz, ends_hz = cell_edges_hz(found_hz)
    firsts = np.searchsorted(ends_hz, lower_hz, "right")
    counts = np.searchsorted(starts_hz, upper_hz) - firsts
    rows = np.repeat(np.arange(len(firsts)), counts)
    columns = np.concatenate([np.arange(n, n + k) for n, k in zip(firsts, counts, strict=True)])
    shared_hz = np.minimum(ends_hz[columns], upper_hz[rows])
    shared_hz -= np.maximum(starts_hz[columns], lower_hz[rows])
    shares = shared_hz / np.bincount(rows, shared_hz)[rows]
    return csr_array((shares, (rows, columns)), shape=(len(firsts), len(found_hz)))
