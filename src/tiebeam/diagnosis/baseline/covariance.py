"""The covariance of shifts, from few of them.

A load moves all sensors together, and would drown what each does by itself. So a shift is split
into that common pattern and the rest, and each part has a variance of its own.
"""

from dataclasses import dataclass

import numpy as np

from tiebeam.diagnosis.arrays import Floats
from tiebeam.diagnosis.baseline.variation import stride_of

# Twice the window has from half the variance (noise) to four times (drift). Expecting twice, as
# of a random walk, is as sure as an estimate from this many windows.
WINDOWS_OF_PRIOR = 6
_TAIL = 4.0  # degrees of freedom of the estimates, so that a few wild shifts count for little


@dataclass(frozen=True, eq=False)
class Split:
    """The parts of a shift: each sensor's own, and last the common one."""

    unit: Floats  # (sensor,)
    pattern: Floats  # (sensor,), in that unit
    least: Floats  # (part,): the smallest deviation that the logger's resolution allows

    @classmethod
    def of(cls, sizes: Floats, least: Floats) -> "Split":
        """From the shifts (shift, sensor) between single cells, as there are the most of those."""
        unit = np.sqrt(_variance(sizes, least))
        pattern = np.linalg.eigh(_correlation(sizes / unit, 1))[1][:, -1]
        return cls(unit, pattern, np.append(least / unit, 1e-6))

    def deviations(self, sizes: Floats, width: int, shorter: Floats | None) -> Floats:
        """(part,), drawn toward what those of half the width imply."""
        parts = self._parts(sizes)
        variance = _variance(parts, self.least)
        if shorter is not None:
            separate = (~np.isnan(parts)).sum(axis=0) * stride_of(width) / width
            prior = WINDOWS_OF_PRIOR * 2 * shorter**2
            variance = (separate * variance + prior) / (separate + WINDOWS_OF_PRIOR)
        return np.asarray(np.sqrt(np.maximum(variance, self.least**2)))

    def joined(self, sizes: Floats, width: int, deviations: Floats) -> tuple[Floats, Floats]:
        """The sensors' deviations and their correlation."""
        mixing = np.column_stack([np.eye(len(self.unit)), self.pattern]) * deviations
        covariance = mixing @ _correlation(self._parts(sizes) / deviations, width) @ mixing.T
        spread = np.sqrt(np.diag(covariance))
        return self.unit * spread, covariance / np.outer(spread, spread)

    def _parts(self, sizes: Floats) -> Floats:
        scores = sizes / self.unit
        seen = ~np.isnan(scores) @ self.pattern**2
        common = np.nan_to_num(scores) @ self.pattern / np.maximum(seen, 0.1)
        common[seen == 0] = np.nan
        return np.column_stack([scores - np.outer(common, self.pattern), common])


def _variance(sizes: Floats, least: Floats) -> Floats:
    """The squared scale of a Student distribution, for each column."""
    counts, squares = np.maximum((~np.isnan(sizes)).sum(axis=0), 1), np.nan_to_num(sizes) ** 2
    variance = squares.sum(axis=0) / counts
    for _ in range(20):
        weights = (_TAIL + 1) / (_TAIL + squares / np.maximum(variance, least**2))
        variance = (weights * squares).sum(axis=0) / counts
    return np.asarray(np.maximum(variance, least**2))


def _correlation(scores: Floats, width: int) -> Floats:
    """Drawn toward none, the more so the fewer the separate windows for each column."""
    count, scores = scores.shape[1], np.nan_to_num(scores)
    scores = scores / np.sqrt(_TAIL + (scores**2).mean(axis=1, keepdims=True))
    moments = scores.T @ scores + 1e-12 * np.eye(count)
    sizes = np.sqrt(np.diag(moments))
    shrinkage = count / (count + len(scores) * stride_of(width) / width)
    correlation = moments / np.outer(sizes, sizes)
    return np.asarray((1 - shrinkage) * correlation + shrinkage * np.eye(count))
