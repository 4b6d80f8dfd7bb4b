"""Whether a record's level changes with time by more than steady random vibration would.

Every stretch of 1, 2, 4, ... segments is looked at, in single lines and in groups of them. Only the
highest power of each size is kept, and each segment's level, so memory hardly grows.
"""

from functools import partial
from itertools import pairwise

import numpy as np

from tiebeam.spectral.arrays import Complexes, Flags, Floats
from tiebeam.spectral.scatter import Persistence, independent_averages

RISK = 0.01  # of calling a stationary record non-stationary
GROUPS = (1, 4, 16, 64, 256)  # in lines
LINES_A_VALUE = 2.0  # under a Hann window, this many lines hold one independent value
_TOLERATED = 10 ** (0.5 / 10)  # a long record shows changes too small to matter
_ENOUGH_SEGMENTS = 128  # to measure their persistence
_CACHED_LINES = 1024
_LOG_VARIANCE = 0.645  # of the logarithm of a mean of two independent powers
_APART = 8  # segments, between levels that scatter independently
_MEDIAN_STEP = 0.954  # between two normal values, in deviations


class LevelScan:
    """Takes a record's segments in order, and then says which channels are not stationary."""

    def __init__(self, frequency_hz: Floats, hop_s: float, nyquist_hz: float) -> None:
        # The lines at either end scatter more than others, and the second holds a segment's mean.
        self._lines = slice(*np.searchsorted(frequency_hz, [0.75 / hop_s, 0.999 * nyquist_hz]))
        self._persistence = partial(Persistence, frequency_hz[self._lines], hop_s)
        self._persistences: list[Persistence] = []  # of a few channels each, to stay in the cache
        self._line_count = len(frequency_hz[self._lines])
        self._fours, self._count = self._line_count // GROUPS[1], 0
        self._total: Floats = np.zeros((1, 1))
        self._highest: list[Floats] = []  # for each length of stretch: (channel, group)
        self._unpaired: list[Floats] = []
        self._levels: list[Floats] = []  # (channel, segment): the mean logarithm over the lines

    def add(self, amplitudes: Complexes, power: Floats) -> None:
        """Both are (channel, segment, line)."""
        if not self._line_count:
            return
        if self._count < _ENOUGH_SEGMENTS:
            early = amplitudes[:, : _ENOUGH_SEGMENTS - self._count, self._lines]
            parts = np.array_split(early, min(len(early), 1 + early[:, 0].size // _CACHED_LINES))
            self._persistences = self._persistences or [self._persistence() for _ in parts]
            for persistence, part in zip(self._persistences, parts, strict=True):
                persistence.add(part)
        power = _in_groups(power[..., self._lines], np.add, np.float32)  # which halves the work
        if self._fours:
            fours = power[..., self._line_count : self._line_count + self._fours]
            self._levels.append(np.log(np.fmax(fours, np.finfo(np.float32).tiny)).mean(axis=-1))
        self._count += power.shape[1]
        self._total = self._total + power.sum(axis=1).astype(np.float64)
        size = 0
        while power.shape[1]:
            if size == len(self._highest):
                self._highest.append(power[:, 0])
                self._unpaired.append(power[:, :0])
            self._highest[size] = np.maximum(self._highest[size], power.max(axis=1))
            (power, self._unpaired[size]), size = _paired(self._unpaired[size], power), size + 1

    def unsteady(self) -> Flags:
        """(channel,), or one False for a record too short to tell.

        A stretch's share of the record's power has a beta distribution, whose tail Chernoff's
        bound gives. All stretches, groups and channels share the risk.
        """
        surprise = np.zeros(len(self._total))
        if self._count < 2:
            return surprise > 0
        total = np.where(self._total > 0, self._total, np.inf)
        by_line = np.nan_to_num(self._total[:, : self._line_count])
        scatter = np.concatenate([own.scatter() for own in self._persistences], axis=1)
        for size, highest in enumerate(self._highest):
            if (usual := _TOLERATED * 2**size / self._count) >= 1:
                break
            averages = independent_averages(2.0**size, scatter)
            # A group scatters as if all its lines were like the strongest.
            strongest = _in_groups(by_line / averages, np.maximum)
            values = np.nan_to_num(self._total) / np.where(strongest > 0, strongest, np.inf)
            values[:, self._line_count :] /= LINES_A_VALUE
            share = np.clip(np.nan_to_num(highest / total), usual, 1 - 1e-12)
            apart = usual * np.log(usual / share) + (1 - usual) * np.log((1 - usual) / (1 - share))
            surprise = np.maximum(surprise, (np.maximum(values, 1) / usual * apart).max(axis=1))
        if self._fours and self._count > 2 * _APART:
            surprise = np.maximum(surprise, self._broad_surprise(scatter))
        found: Flags = surprise > np.log(2 * self._count * total.size / RISK)
        return found

    def _broad_surprise(self, scatter: Floats) -> Floats:
        """(channel,), of a rise of all lines. In logarithms, no resonance drowns out the rest."""
        levels = np.concatenate(self._levels, axis=1, dtype=np.float64)
        steps = np.median(abs(levels[:, _APART:] - levels[:, :-_APART]), axis=1)
        variance = np.maximum((steps / _MEDIAN_STEP) ** 2, _LOG_VARIANCE / self._fours)
        usual = np.log(_TOLERATED * np.exp(levels).mean(axis=1, keepdims=True))
        sums = np.pad(levels - usual, ((0, 0), (1, 0))).cumsum(axis=1)
        surprises = []
        for length in 2 ** np.arange(int(np.log2(self._count))):
            rise = np.maximum((sums[:, length:] - sums[:, :-length]).max(axis=1) / length, 0)
            share = np.mean(1 / independent_averages(float(length), scatter), axis=1)
            surprises.append(rise**2 / (2 * variance * np.maximum(share, 1 / length)))
        return np.asarray(np.max(surprises, axis=0))


def _paired(waiting: Floats, power: Floats) -> tuple[Floats, Floats]:
    """The sums of stretches two by two, after one that waits, and one that is left to wait."""
    first = waiting.shape[1]
    stop = first + (power.shape[1] - first) // 2 * 2
    sums = np.empty_like(power[:, : (stop + first) // 2])
    np.add(waiting, power[:, :first], out=sums[:, :first])
    np.add(power[:, first:stop:2], power[:, first + 1 : stop : 2], out=sums[:, first:])
    return sums, power[:, stop:].copy()


def _in_groups(by_line: Floats, combine: np.ufunc, dtype: type = np.float64) -> Floats:
    """The lines, and then each size of group in turn, along the last axis."""
    counts = [-(-by_line.shape[-1] // size) for size in GROUPS]
    whole = np.empty((*by_line.shape[:-1], sum(counts)), dtype)
    parts = np.split(whole, np.cumsum(counts)[:-1], axis=-1)
    parts[0][...] = by_line
    for (finer, smaller), (coarser, larger) in pairwise(zip(parts, GROUPS, strict=True)):
        step = larger // smaller
        coarser[...] = finer[..., ::step]
        for start in range(1, step):  # several times as fast as `reduceat`
            groups = coarser[..., : finer[..., start::step].shape[-1]]
            combine(groups, finer[..., start::step], out=groups)
    return whole
