"""One pass over a record, which sums its power window by window."""

from typing import TYPE_CHECKING

import numpy as np

from tiebeam.spectral.arrays import Floats
from tiebeam.spectral.line_widths import cell_edges_hz
from tiebeam.spectral.scatter import Persistence

if TYPE_CHECKING:
    from tiebeam.io.stream import RecordStream
    from tiebeam.sensing.in_time.course import Course


class PowerByRegion:
    """Watches blocks go by, for each channel's variance below, on and above some lines."""

    def __init__(self, lines_hz: Floats, rate_hz: float) -> None:
        lower_hz, upper_hz = cell_edges_hz(lines_hz[lines_hz > 0])
        self._edges = np.array([lower_hz[0], upper_hz[-1]]) / rate_hz
        self._sums: list[Floats] = []
        self._means: list[Floats] = []
        self._counts: list[int] = []

    def add(self, block: Floats) -> None:
        from scipy import fft

        mean, length = block.mean(axis=0), fft.next_fast_len(len(block), real=True)
        power = 2 * abs(fft.rfft(block - mean, length, axis=0)) ** 2 / length
        regions = np.split(power, np.searchsorted(fft.rfftfreq(length), self._edges))
        self._sums.append(np.array([region.sum(axis=0) for region in regions]))
        self._means.append(mean)
        self._counts.append(len(block))

    def variances(self) -> Floats:
        """(region, channel)."""
        shares, means = np.array(self._counts) / sum(self._counts), np.array(self._means)
        found: Floats = np.sum(self._sums, axis=0) / sum(self._counts)
        found[0] += shares @ (means - shares @ means) ** 2
        return found


class WindowSums:
    """The stream holds the inputs first. A segment belongs to the window that holds its middle."""

    def __init__(self, course: "Course", stream: "RecordStream") -> None:
        from tiebeam.spectral.welch import ModelLines, Segments

        lines_hz, inputs = course.frequency_hz, len(course.inputs)
        segments = Segments(stream, ModelLines.of(lines_hz))
        places = np.interp(lines_hz, segments.frequency_hz, np.arange(len(segments.frequency_hz)))
        lines = places.round().astype(int)
        duration_s, window_s = course.origin.duration_s, course.length_s
        # The last window takes what is left, and needs a segment of its own.
        count = max(1, min(round(duration_s / window_s), 1 + _last(course, segments.hop_s)))
        outputs = np.zeros((count, len(lines), len(stream.channels) - inputs), np.float32)
        level, gains = np.zeros((count, len(lines)), np.float32), np.zeros((count, max(inputs, 1)))
        total, counts = np.zeros((len(stream.channels), len(lines))), np.zeros(count)
        # Relative to the whole record's PSDs, any unit fits in single precision.
        usual = np.hstack([course.input_psd, *[course.psd] * 2]).T[: len(total)]
        usual = np.where(usual > 0, usual, np.nanmax(usual, initial=1e-300))
        persistence, done = Persistence(lines_hz, segments.hop_s), 0
        for amplitudes in segments:
            amplitudes = amplitudes[..., lines] * np.sqrt(segments.to_psd[lines] / usual)[:, None]
            persistence.add(amplitudes)
            power = amplitudes.real**2 + amplitudes.imag**2
            total += power.sum(axis=1)
            middles_s = (done + 1 + np.arange(power.shape[1])) * segments.hop_s
            numbers = np.minimum((middles_s / window_s + 1e-9).astype(int), count - 1)
            windows, starts, sizes = np.unique(numbers, return_index=True, return_counts=True)
            summed, done = np.add.reduceat(power, starts, axis=1), done + power.shape[1]
            counts[windows] += sizes
            outputs[windows] += summed[inputs:].transpose(1, 2, 0)
            if inputs:
                level[windows] += summed[:inputs].mean(axis=0)
                gains[windows] += summed[:inputs].mean(axis=2).T
        self.edges_s = stream.start_s + np.append(np.arange(count) * window_s, duration_s)
        self.segments = np.maximum(counts, 1)
        self.mean_psd = (total * usual / done).T
        self.scatter = persistence.scatter().swapaxes(1, 2)  # (3, line, channel)
        self.scatter[:2] **= 2  # powers correlate as the square of amplitudes
        self.outputs, self.input_level = (self._factors(sums) for sums in (outputs, level))
        own = self._factors(gains) + 1e-12
        self.input_range = np.array([own.min(axis=1), own.max(axis=1)]) / own.mean(axis=1)

    def _factors(self, sums: Floats) -> Floats:
        """In place: each window's mean over the record's, or 1 where there is no signal."""
        mean = sums.sum(axis=0, dtype=np.float64) / self.segments.sum()
        sums /= np.expand_dims(self.segments, tuple(range(1, sums.ndim)))
        sums /= np.where(mean > 0, mean, 1)
        sums += mean == 0
        return sums


def _last(course: "Course", hop_s: float) -> int:
    """The last window that is sure to hold the middle of a segment."""
    return int((course.origin.duration_s - 2 * hop_s) / course.length_s + 1e-9)
