"""Testing shifts against their limits: at all times and lengths, or at one known time."""

from dataclasses import dataclass, field, replace

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Integers, Mask
from tiebeam.diagnosis.baseline.unrest import Unrest
from tiebeam.diagnosis.baseline.variation import Distances, Variation, stride_of
from tiebeam.diagnosis.baseline.windows import Windows

_CELLS_A_PASS = 1024
FEWEST_TO_TELL = 4  # sensors: with fewer, the others can't vouch for the structure


@dataclass(frozen=True, eq=False)
class Alarm:
    """One comparison. Its ratios are distances over the limits for a known time."""

    end: int  # the cell after its later window
    width: int
    whole: float
    rest: float  # without the culprit
    culprit: int
    may_be_gauge: bool  # the culprit alone could have failed
    weights: Floats

    @property
    def is_structural(self) -> bool:
        return self.rest > 1 or (self.whole > 1 and not self.may_be_gauge)


@dataclass(eq=False)
class Search:
    variation: Variation
    windows: Windows
    may_fail_alone: Mask  # (sensor,)
    firsts: Integers = field(init=False)  # (sensor,): the first cell that it may look back to
    is_new: Mask = field(init=False)  # (sensor,): replaced since the baseline
    damage: Floats = field(init=False)  # (sensor,): the structure's change, where it is known
    ratios: Floats = field(init=False)  # (cell,): the highest of the tests that end with it

    def __post_init__(self) -> None:
        self.firsts = np.zeros(len(self.may_fail_alone), np.intp)
        self.is_new = np.zeros(len(self.may_fail_alone), bool)
        self.damage = np.zeros(len(self.may_fail_alone))
        self.ratios = np.zeros(len(self.windows))
        self.unrest = Unrest.of(self.variation, self.windows)

    def first_alarm(self, first_end: int, last_end: int) -> Alarm | None:
        """The earliest comparison past its limit. It depends on no later cell."""
        for start in range(first_end, last_end + 1, _CELLS_A_PASS):
            ends = np.arange(start, min(start + _CELLS_A_PASS, last_end + 1))
            highest, widths = np.zeros(len(ends)), np.ones(len(ends), np.intp)
            for scale in self.variation.scales:
                if len(rows := np.flatnonzero(ends % stride_of(scale.width) == 0)):
                    found = self._distances(scale.width, ends[rows])
                    ratios = found.whole / scale.limits[found.count]
                    widths[rows[ratios > highest[rows]]] = scale.width
                    highest[rows] = np.maximum(highest[rows], ratios)
            passed = np.flatnonzero(highest > 1)
            seen = slice(passed[0] + 1 if len(passed) else None)
            self.ratios[ends[seen] - 1] = np.maximum(self.ratios[ends[seen] - 1], highest[seen])
            if len(passed):
                return self.test(int(widths[passed[0]]), int(ends[passed[0]]))
        return None

    def test(self, width: int, end: int, skipped: int = 0) -> Alarm:
        """One comparison, with `skipped` cells between its windows."""
        found = self._distances(width, np.array([end]), skipped)
        scale, count = self.variation.of(width), int(found.count[0])
        culprit, others = int(found.culprit[0]), max(count - 1, 0)
        # Where the others hold more of the excess than it does, it is only the first among them.
        own = found.whole[0] * count - found.rest[0] * others
        stands_out = bool(own > (found.rest[0] - scale.typical) * others)
        return Alarm(
            end,
            width,
            float(found.whole[0] / scale.dated_limits[count]),
            float(found.rest[0] / scale.dated_limits[others]),
            culprit,
            bool(self.may_fail_alone[culprit]) and count >= FEWEST_TO_TELL and stands_out,
            found.weights[0],
        )

    def would_find(self, sizes: Floats, width: int, end: int, skipped: int = 0) -> Mask:
        """Which of these changes (change, sensor) that comparison would have shown."""
        found = self._distances(width, np.full(len(sizes), end), skipped, sizes)
        return np.asarray(found.whole > self.variation.of(width).dated_limits[found.count])

    def _distances(
        self, width: int, ends: Integers, skipped: int = 0, sizes: Floats | None = None
    ) -> Distances:
        shifts = self.windows.shifts(width, ends, self.firsts, skipped)
        if sizes is not None:
            shifts = replace(shifts, size=np.where(np.isnan(shifts.size), np.nan, sizes))
        before = np.maximum(ends - 2 * width - skipped, 0)
        found = self.variation.distances(shifts, self.unrest.own[before], self.is_new, self.damage)
        shared = self.unrest.shared[before]
        return replace(found, whole=found.whole / shared, rest=found.rest / shared)
