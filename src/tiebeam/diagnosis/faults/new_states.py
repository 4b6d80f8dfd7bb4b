"""States of a fitted target that look healthy, but that its healthy record never showed.

Among many sensors, one row that lies a few deviations out is noise. Many rows out on the same side
are a state, and may be damage of a kind that the source lacks.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Mask, at_most, logistic
from tiebeam.diagnosis.faults.familiar_rows import low_rank_covariance, woodbury

_NEAR, _FAR = 2.5, 3.25  # in deviations of the healthy rows
_RARE_SHARE, _RARE_DEVIATIONS = 0.002, 3.0  # that share of healthy rows counts as that far out
_FEWEST_ROWS, _LEAST_SHARE = 2, 0.01
_MOST_ROWS, _STARTS, _ROUNDS = 2000, 24, 2
_TELLING_SHARE = 1 / 3
_OPPOSITE_QUANTILE = 0.6  # a little under a deviation, so that chance seldom widens it


@dataclass(frozen=True, eq=False)
class NewStates:
    """Each is all that lies beyond a plane."""

    directions: Floats  # (state, sensor)
    edges: Floats  # (state,)

    def contain(self, rows: Floats) -> Mask:
        return np.asarray((rows @ self.directions.T > self.edges).any(axis=1))

    def would_hide(self, gaps: Mask, noise: Floats) -> Mask:
        """(row,): its gaps (row, sensor) are in sensors that show much of some state."""
        shown = (self.directions * noise) ** 2
        return np.asarray((gaps @ shown.T > _TELLING_SHARE * shown.sum(axis=1)).any(axis=1))


def find_new_states(
    rows: Floats, record: Floats, scatter: Floats, inspected: Floats, rng: np.random.Generator
) -> NewStates | None:
    """Among the target's `rows`. Those of the `record`, and the `inspected` ones, are healthy.

    `scatter` is of the source's healthy rows about their mean, under loads that a record may lack.
    """
    tables = rows[at_most(_MOST_ROWS, len(rows), rng)], record, scatter
    if min(map(len, tables)) < 2:
        return None
    parts = (np.array_split(rng.permutation(own), 2) for own in tables)
    halves = [_Half.of(a, b, c, inspected) for a, b, c in zip(*parts, strict=True)]
    # Among many sensors, some rows always lie out on some side. So other rows must confirm it.
    pairs = halves, halves[::-1]
    found = [state for own, other in pairs for state in _confirmed(own.outward(other, rng), other)]
    return NewStates(*map(np.array, zip(*found, strict=True))) if found else None


class _Half(NamedTuple):
    centre: Floats  # of the record
    rows: Floats  # from there, as are the others
    record: Floats
    scatter: Floats
    inspected: Floats

    @classmethod
    def of(cls, rows: Floats, record: Floats, scatter: Floats, inspected: Floats) -> "_Half":
        centre, doubt = record.mean(axis=0), np.sqrt(1 + 1 / len(record))  # of a short one's centre
        return cls(centre, rows - centre, record - centre, doubt * scatter, inspected - centre)

    def in_deviations(self, directions: Floats) -> Floats:
        """Of the wider table. An inspected row widens it, as does a record's rare frost."""
        each = [own @ directions.T for own in (self.record, self.scatter)]
        usual = [np.sqrt((own**2).mean(axis=0)) for own in each]
        rare = [np.quantile(own, 1 - _RARE_SHARE, axis=0) for own in each]
        farthest = np.vstack([*rare, self.inspected @ directions.T]) / _RARE_DEVIATIONS
        return np.asarray(directions / np.max([*usual, *farthest], axis=0, initial=1e-12)[:, None])

    def outward(self, other: "_Half", rng: np.random.Generator) -> Floats:
        """Directions to the outermost rows, each turned to the mean of all that lie that way."""
        known = np.vstack([self.record, self.scatter])
        spread, factors = low_rank_covariance(known[at_most(_MOST_ROWS, len(known), rng)])
        explained, scaled = woodbury(factors)[1], self.rows / spread
        pulls = (scaled - scaled @ explained @ explained.T) / spread
        directions = pulls[np.argsort(-(self.rows * pulls).sum(axis=1))[:_STARTS]]
        for _ in range(_ROUNDS):
            distances = other.in_deviations(directions) @ self.rows.T
            directions = logistic(3 * (distances - _NEAR)) @ pulls
        return directions


def _confirmed(directions: Floats, half: _Half) -> Iterator[tuple[Floats, float]]:
    """Those in which more rows lie far out than nearly so, unlike in a tail, with their edges."""
    rows, fewest = half.rows, _FEWEST_ROWS + _LEAST_SHARE * len(half.rows)
    for own in sorted(half.in_deviations(directions), key=lambda d: -(rows @ d > _FAR).sum()):
        # A target that is only noisier than its record lies out on the opposite side too.
        along = rows @ own
        widening = max(np.quantile([1, 1, *-along[along < 0]], _OPPOSITE_QUANTILE), 1)
        direction, distances = own / widening, along / widening
        out = distances[distances > _NEAR]
        if (out > _FAR).sum() - (out <= _FAR).sum() > fewest:
            yield direction, half.centre @ direction + np.clip(np.median(out) / 2, _NEAR, _FAR)
            rows = rows[distances <= _NEAR]
