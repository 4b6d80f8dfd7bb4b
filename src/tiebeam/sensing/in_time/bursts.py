"""The loudest stretches that are shorter than a window, or that lie across two."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tiebeam.spectral.arrays import Complexes, Floats, Indices
from tiebeam.spectral.bands import power_widths_hz
from tiebeam.spectral.scatter import Persistence
from tiebeam.spectral.stationarity import GROUPS

_SHORTEST_S = 0.2  # anything shorter is a shock, whose PSD would grow without end
_LEAST_LINES = 32  # of a short segment: fewer could hardly tell a burst from scatter
_SEGMENTS_AT_ONCE = 256
_HANN_POWER = 3 / 8
_LEAST_WEIGHT = 1 / 4  # of any instant's power, in the segment that holds it best


def shortest_stretch_s(lines_hz: Floats) -> float:
    """Fine lines need long segments, which would dilute a burst. It is sought on coarser ones."""
    widths_hz = power_widths_hz(lines_hz)
    coarsest_hz = min(1 / _SHORTEST_S, widths_hz.sum() / _LEAST_LINES)
    return 1 / max(float(np.median(widths_hz[lines_hz > 0])), coarsest_hz)


@dataclass(frozen=True, eq=False)
class Stretches:
    """For each group of `size` lines, the stretch of `segments` in which that group is loudest."""

    segments: int
    size: int
    factors: Floats  # (line, channel): its PSD over the whole record's
    time_s: Floats  # (line, channel): its middle


@dataclass(frozen=True, eq=False)
class Bursts:
    lines_hz: Floats  # of the short segments
    hop_s: float
    stretches: tuple[Stretches, ...]
    scatter: Floats  # (3, line, channel), for `independent_averages`
    levels: Floats  # (segment, channel): the mean factor over the lines
    peak: Floats  # (line, channel): the highest factor of any segment
    dilution: Floats  # (channel,): the loudest segment's level while it is loud, over its mean

    def of(self, channels: Indices, lines_hz: Floats, guessed: Floats) -> "Bursts":
        """These channels, of which the share `guessed` (at `lines_hz`) follows the last instead."""
        shares = np.transpose([np.interp(self.lines_hz, lines_hz, own) for own in guessed.T])

        def mixed(values: Floats, shares: Floats) -> Floats:
            return values[..., channels] * (1 - shares) + values[..., -1:] * shares

        mostly = shares.round()
        stretches = tuple(
            replace(own, factors=mixed(own.factors, shares), time_s=mixed(own.time_s, mostly))
            for own in self.stretches
        )
        scatter, levels = mixed(self.scatter, mostly), mixed(self.levels, shares.mean(axis=0))
        peak, dilution = mixed(self.peak, shares), mixed(self.dilution, shares.mean(axis=0))
        return Bursts(self.lines_hz, self.hop_s, stretches, scatter, levels, peak, dilution)


class BurstScan:
    """Watches blocks go by. Their first `inputs` channels are followed as one, which comes last."""

    def __init__(
        self, lines_hz: Floats, psd: Floats, inputs: int, rate_hz: float, longest_s: float
    ) -> None:
        """`psd` (line, channel) need only be near the record's: it gives each line a like say."""
        self._length, self._inputs = round(shortest_stretch_s(lines_hz) * rate_hz), inputs
        self._hop = self._length - self._length // 2
        step_hz, self._hop_s = rate_hz / self._length, self._hop / rate_hz
        # The first two lines hold a segment's mean, and the last scatters more than others.
        ends = np.clip(np.round(lines_hz[[0, -1]] / step_hz), 2, (self._length - 1) // 2)
        self._lines = np.arange(int(ends[0]), int(ends[1]) + 1)
        self._lines_hz, count = self._lines * step_hz, len(self._lines)
        self._scales = 1 / np.sqrt(_under_hann(self._lines_hz, step_hz, lines_hz, psd).T[:, None])
        most = max(longest_s / self._hop_s, 1)
        self._lengths = np.unique(
            np.round(2 ** np.arange(0, np.log2(most) + 0.25, 0.5)).astype(int)
        )
        self._sizes = (count, *(size for size in GROUPS[:0:-1] if size < count))
        channels = psd.shape[1] - inputs + bool(inputs)
        # The group's power, the line's, and the time.
        self._loudest = np.zeros((len(self._lengths), len(self._sizes), 3, channels, count))
        self._samples: Floats = np.empty((0, psd.shape[1]))
        self._recent: Floats = np.zeros((channels, self._lengths[-1], count))
        self._total, self._peak = np.zeros((2, channels, count))
        self._levels: list[Floats] = []
        self._top: Complexes = np.zeros((psd.shape[1], count), complex)  # the loudest segments
        self._done, self._persistence = 0, Persistence(self._lines_hz, self._hop_s)

    def add(self, block: Floats) -> None:
        from scipy.fft import rfft

        samples = self._samples = np.concatenate([self._samples, block])
        if len(samples) < self._length:
            return
        segments = sliding_window_view(samples.T, self._length, axis=1)[:, :: self._hop]
        self._samples = samples[segments.shape[1] * self._hop :]
        for start in range(0, segments.shape[1], _SEGMENTS_AT_ONCE):
            own = segments[:, start : start + _SEGMENTS_AT_ONCE]
            own = (own - own.mean(axis=-1, keepdims=True)) * np.hanning(self._length + 1)[:-1]
            amplitudes: Complexes = np.asarray(rfft(own)[..., self._lines] * self._scales)
            # One input stands for the scatter of all.
            self._persistence.add(amplitudes[max(self._inputs - 1, 0) :])
            power = amplitudes.real**2 + amplitudes.imag**2
            top = amplitudes[np.arange(len(power)), power.sum(axis=2).argmax(axis=1)]
            is_louder = np.linalg.norm(top, axis=1) > np.linalg.norm(self._top, axis=1)
            self._top[is_louder] = top[is_louder]
            of_inputs = [power[: self._inputs].mean(axis=0, keepdims=True)] if self._inputs else []
            self._scan(np.concatenate([power[self._inputs :], *of_inputs]))

    def _scan(self, power: Floats) -> None:
        """`power` is (channel, segment, line). Silence precedes the record."""
        channels, count, lines = power.shape
        joined = np.concatenate([self._recent, power], axis=1)
        sums, every = joined.cumsum(axis=1), np.ogrid[:channels, :lines]
        for m, size in enumerate(self._sizes):
            groups = np.add.reduceat(sums, np.arange(0, lines, size), axis=2)
            group = np.arange(lines) // size
            for n, length in enumerate(self._lengths):
                stretches = groups[:, -count:] - groups[:, -count - length : -length]
                last = stretches.argmax(axis=1)[:, group]
                end, start = (sums[every[0], last - count - k, every[1]] for k in (0, length))
                time_s = (self._done + last + 1 - (length - 1) / 2) * self._hop_s
                found = np.array([stretches.max(axis=1)[:, group], (end - start) / length, time_s])
                np.copyto(self._loudest[n, m], found, where=found[0] > self._loudest[n, m, 0])
        self._recent, self._done = joined[:, -self._lengths[-1] :], self._done + count
        self._total += power.sum(axis=1)
        self._peak = np.maximum(self._peak, power.max(axis=1))
        self._levels.append(power.mean(axis=2).T.astype(np.float32))

    def bursts(self, start_s: float) -> Bursts:
        mean = np.where(self._total > 0, self._total / self._done, np.inf)
        kinds = product(self._lengths.tolist(), self._sizes)
        stretches = tuple(
            Stretches(length, size, (power / mean).T, start_s + time_s.T)
            for (length, size), (_, power, time_s) in zip(
                kinds, np.concatenate(list(self._loudest)), strict=True
            )
        )
        scatter = np.roll(self._persistence.scatter(), -bool(self._inputs), axis=1).swapaxes(1, 2)
        scatter[:2] **= 2  # powers correlate as the square of amplitudes
        levels = np.concatenate(self._levels) / mean.mean(axis=1)
        of_inputs, dilution = np.split(_dilution(self._top), [self._inputs])
        if self._inputs:
            dilution = np.append(dilution, np.median(of_inputs))
        peak = (self._peak / mean).T
        return Bursts(self._lines_hz, self._hop_s, stretches, scatter, levels, peak, dilution)


def _dilution(amplitudes: Complexes) -> Floats:
    """Of whitened segments (channel, line): 1 if steady, and more if the power comes in a shock."""
    power = abs(np.fft.ifft(amplitudes)) ** 2 + 1e-30
    squares, share = power**2, np.arange(power.shape[1]) / power.shape[1]
    weight = np.sin(np.pi * (squares @ share) / squares.sum(axis=1)) ** 4
    # The mean square of a Gaussian envelope's power is twice its squared mean.
    while_loud = squares.sum(axis=1) / power.sum(axis=1) / 2 / np.maximum(weight, _LEAST_WEIGHT)
    return np.asarray(np.maximum(while_loud * _HANN_POWER / power.mean(axis=1), 1))


def _under_hann(coarse_hz: Floats, step_hz: float, lines_hz: Floats, psd: Floats) -> Floats:
    """PSDs as shorter segments would show them, with each peak spread over its neighbours."""
    widths_hz, found = power_widths_hz(lines_hz), []
    for hz in coarse_hz:
        # The envelope of the window's response, whose side lobes fall as the sixth power.
        found.append(widths_hz / (1 + (1.4 * (lines_hz - hz) / step_hz) ** 6) @ psd)
    return np.where(np.array(found) > 0, found, np.inf)
