"""A record's PSDs window by window, and the highest that is more than scatter."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tiebeam.sensing.in_time.bursts import Bursts
from tiebeam.sensing.loads.estimate import REACH_90
from tiebeam.spectral.arrays import Floats, Indices
from tiebeam.spectral.scatter import independent_averages
from tiebeam.spectral.stationarity import GROUPS, LINES_A_VALUE, RISK

_VALUES_AT_ONCE = 2**19
_MEDIAN_STEP = 0.954  # between two normal values, in deviations


@dataclass(frozen=True, eq=False)
class Highest:
    """The maximum over windows, as factors (line, output) on the whole record's PSD."""

    factor: Floats
    low: Floats
    high: Floats
    time_s: Floats  # the middle of the window that holds it
    with_shocks: Floats  # as `high`, with a burst that is shorter than a segment at its own level


@dataclass(frozen=True, eq=False)
class Windows:
    lines_hz: Floats
    edges_s: Floats  # (window + 1,)
    segments: Floats  # (window,): how many each averages
    factors: Floats  # (window, line, output): its PSD over the whole record's
    scatter: Floats  # (3, line, output): of a segment's power, for `independent_averages`
    # The share (line, output) of the power that follows the inputs' mean level, for want of phases,
    # and how far (2, window) the quietest and the loudest input lie from that mean.
    guessed: Floats
    input_range: Floats
    bursts: Bursts | None  # not sought in a stationary record
    is_fixed: bool  # whether the user chose the windows, so that the maximum is theirs alone

    @property
    def duration_s(self) -> Floats:
        return np.diff(self.edges_s)

    def smoothed(self) -> Iterator[tuple[slice, Floats, Floats]]:
        """Runs of windows, with their factors freed of scatter, and the averages behind each."""
        count, lines, outputs = self.factors.shape
        step = max(1, _VALUES_AT_ONCE // (lines * outputs))
        for run in (slice(start, start + step) for start in range(0, count, step)):
            yield run, *_freed(self.factors[run], self._averages(run), lines, self.factors.size)

    def unevenness(self, slope: float) -> Floats:
        """(window, 1, output): how much more power a steady window would need, to do equal harm."""
        found = np.ones((len(self.segments), 1, self.factors.shape[2]))
        if self.bursts is None:
            return found
        levels = np.maximum(self.bursts.levels, 1e-12)
        middles_s = self.edges_s[0] + self.bursts.hop_s * (1 + np.arange(len(levels)))
        windows, starts, sizes = np.unique(
            self._window_at(middles_s), return_index=True, return_counts=True
        )
        mean = np.add.reduceat(levels, starts) / sizes[:, None]
        harm = np.add.reduceat((levels / mean.repeat(sizes, 0)) ** (slope / 2), starts)
        # Scatter alone makes a window uneven too. Segments that don't overlap show how much.
        steps = abs(np.log(levels[2:] / levels[:-2])) if len(levels) > 2 else 0 * levels
        variance = (np.median(steps, axis=0) / _MEDIAN_STEP) ** 2
        ratios = (harm / sizes[:, None]) ** (2 / slope) / np.exp((slope / 2 - 1) * variance / 2)
        found[windows, 0] = np.maximum(ratios, 1)
        return found

    def _window_at(self, time_s: Floats) -> Indices:
        return np.asarray(np.searchsorted(self.edges_s[1:-1], time_s + 1e-9))

    def _averages(self, run: slice) -> Floats:
        return independent_averages(self.segments[run, None, None], self.scatter)

    def bounds(self, run: slice) -> tuple[Floats, Floats]:
        """Factors (window, line, output), for an output that follows one input and not all."""
        low, high = 1 + self.guessed * (self.input_range[:, run, None, None] - 1)
        return low, high

    @cached_property
    def highest(self) -> Highest:
        factor, low, high, time_s = np.zeros((4, *self.factors.shape[1:]))
        middles_s = self.edges_s[:-1] + self.duration_s / 2
        luck = _luck(len(middles_s))
        for run, found, averages in self.smoothed():
            least, most = self.bounds(run)
            # Narrow features that scatter could hide still count toward the upper bound.
            hidden = self.factors[run] * np.exp(-REACH_90 / np.sqrt(self._averages(run)))
            upper = np.maximum(found * np.exp(REACH_90 / np.sqrt(averages)), hidden)
            time_s = np.where(found.max(0) > factor, middles_s[run][found.argmax(0)], time_s)
            factor = np.maximum(factor, found.max(axis=0))
            low = np.maximum(low, (found * least * np.exp(-luck / np.sqrt(averages))).max(axis=0))
            high = np.maximum(high, (upper * most).max(axis=0))
        # No record's highest window lies under its mean.
        factor, low, high = np.maximum([factor, low, high], 1)
        windowed = Highest(factor, low, high, time_s, high)
        return windowed if self.is_fixed or not self.bursts else self._with(self.bursts, windowed)

    def _with(self, bursts: Bursts, windowed: Highest) -> Highest:
        """Of all lengths of stretch, the one that is surest to be high gives a line its level."""
        segments, lines = len(bursts.levels), len(bursts.lines_hz)
        nearest = np.interp(self.lines_hz, bursts.lines_hz, np.arange(lines)).round().astype(int)
        surest = np.array([windowed.low, windowed.factor, windowed.high, windowed.time_s])
        for own in bursts.stretches:
            averages = independent_averages(own.segments, bursts.scatter)[None]
            freed = _freed(own.factors[None], averages, own.size, segments * own.factors.size)
            found, averages = (values[0, nearest] for values in freed)
            time_s, luck = own.time_s[nearest], _luck(segments * lines / own.size)
            least, most = 1 + self.guessed * (self.input_range[:, self._window_at(time_s)] - 1)
            low, high = (found * np.exp(reach / np.sqrt(averages)) for reach in (-luck, REACH_90))
            np.copyto(surest, [low * least, found, high * most, time_s], where=low > surest[0])
        # A line whose power comes from a tone doesn't rise with the others.
        low, factor = np.minimum(surest[:2], bursts.peak[nearest])
        high, time_s = np.maximum(surest[2], windowed.high), surest[3]
        scatter = np.exp(REACH_90 * np.sqrt(bursts.dilution * LINES_A_VALUE / lines))
        shock = bursts.levels.max(axis=0) * bursts.dilution * scatter * (bursts.dilution > 1)
        return Highest(
            np.maximum(factor, windowed.factor),
            np.maximum(low, windowed.low),
            high,
            np.where(factor > windowed.factor, time_s, windowed.time_s),
            np.maximum(high, shock),
        )


def _luck(looks: float) -> float:
    """In deviations: the highest of many values is likely one that scattered upward."""
    return float(np.sqrt(REACH_90**2 + 2 * np.log(looks)))


def _freed(factors: Floats, averages: Floats, widest: int, looks: int) -> tuple[Floats, Floats]:
    """Factors (window, line, output) without their scatter, and the averages behind each.

    A group of the `widest` size has one factor for all its lines. Ever smaller groups get their
    own where they differ from it by more than scatter would, in so many looks.
    """
    lines, limit = factors.shape[1], np.log(2 * looks / RISK)
    raw, variance = np.maximum(factors, 1e-12), 1 / averages
    found, behind = raw, variance
    for size in (widest, *(size for size in GROUPS[::-1] if size < widest)):
        starts = np.arange(0, lines, size)
        sizes = np.diff(starts, append=lines)
        mean, own_variance, wider = (
            np.repeat(np.add.reduceat(values, starts, axis=1) / sizes[:, None], sizes, 1)
            for values in (raw, variance, found)
        )
        averages = np.repeat(np.maximum(sizes / LINES_A_VALUE, 1), sizes)[:, None]
        averages, ratio = averages / own_variance, mean / wider
        differs = (averages * (ratio - 1 - np.log(ratio)) > limit) | (size == widest)
        found, behind = np.where(differs, mean, found), np.where(differs, averages, behind)
    return found, behind
