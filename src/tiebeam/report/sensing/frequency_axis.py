"""Curves and bands against frequency."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from tiebeam.report.drawing.axes import Array, log_ticks, prepared
from tiebeam.report.drawing.thinning import cell_starts, envelope, extremes
from tiebeam.spectral.line_widths import line_widths_hz

_NARROWEST_LOG_RATIO = 4
_WIDE_RATIO, _NEGLIGIBLE_SHARE = 100, 1e-3


class FrequencyAxis:
    """Sets up the axes. A logarithmic one can't show 0 Hz, and a narrow band gets a linear one."""

    def __init__(self, ax: Axes | None, frequency_hz: Array, ylabel: str, log: bool = True) -> None:
        self.ax = prepared(ax, "Frequency [Hz]", ylabel)
        log = log and _ratio(frequency_hz) >= _NARROWEST_LOG_RATIO
        self._shown = frequency_hz > 0 if log else np.full(len(frequency_hz), True)
        self._hz = frequency_hz[self._shown]
        self._position = np.log(self._hz) if log else self._hz
        if log:
            self.ax.set_xscale("log")
            log_ticks(self.ax.xaxis, self._hz[0], self._hz[-1])
        if len(self._hz) > 1:
            self.ax.set_xlim(self._hz[0], self._hz[-1])

    def visible(self, values: Array) -> Array:
        return np.asarray(values[self._shown])

    def curve(self, values: Array, **style: Any) -> Artist:
        values = self.visible(values)
        kept = extremes(self._position, values)
        marker = "." if len(kept) < 12 else ""
        return self.ax.plot(self._hz[kept], values[kept], marker=marker, **style)[0]

    def band(self, low: Array, high: Array, colour: str) -> Artist:
        lines, low, high = envelope(self._position, self.visible(low), self.visible(high))
        return self.ax.fill_between(self._hz[lines], low, high, color=colour, alpha=0.28, lw=0)

    def shade(self, marked: Array, **style: Any) -> Artist:
        """Cover the `marked` lines from top to bottom. The edge keeps a lone line in sight."""
        starts = cell_starts(self._position)
        cells = np.logical_or.reduceat(self.visible(marked), starts)
        between = np.concatenate([self._hz[:1], (self._hz[1:] + self._hz[:-1]) / 2])
        edges_hz = np.append(between[starts], self._hz[-1])
        ends = edges_hz[np.flatnonzero(np.diff(cells, prepend=False, append=False))]
        hz = np.column_stack([ends[::2], ends[1::2], np.full(len(ends) // 2, np.nan)]).ravel()
        return self.ax.fill_between(hz, 0, 1, transform=self.ax.get_xaxis_transform(), **style)

    def rms_curve(self, values: Array, cells: int, **style: Any) -> Artist:
        """The RMS over neighbouring lines, for curves too ragged to compare."""
        values = self.visible(values)
        starts, known = cell_starts(self._position, cells), ~np.isnan(values)
        counts = np.add.reduceat(known.astype(int), starts)
        squares = np.add.reduceat(np.where(known, values, 0) ** 2, starts)
        hz = np.add.reduceat(self._hz, starts) / np.diff(starts, append=len(values))
        style.setdefault("marker", "." if len(starts) < 12 else "")
        return self.ax.plot(hz, np.sqrt(squares / np.where(counts, counts, np.nan)), **style)[0]


def _ratio(frequency_hz: Array) -> float:
    positive = frequency_hz[frequency_hz > 0]
    return float(positive[-1] / positive[0]) if len(positive) else 1


def log_axis_suits(frequency_hz: Array, psd: Array) -> bool:
    """False where half of a logarithmic axis would go to lines that hold next to no power.

    `psd` is (record, line, channel).
    """
    if (ratio := _ratio(frequency_hz)) < _WIDE_RATIO:
        return True
    power = np.nansum(psd, axis=0) * line_widths_hz(frequency_hz)[:, None]
    lower_half = power[frequency_hz < frequency_hz[-1] / np.sqrt(ratio)].sum(axis=0)
    return bool((lower_half > _NEGLIGIBLE_SHARE * power.sum(axis=0)).any())
