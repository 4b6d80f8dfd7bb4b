"""What is known of each row, from the row itself or from its structure's history."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tiebeam.diagnosis.arrays import Floats, Integers, Mask

_DRIVERS = 3
UNFAMILIAR = 2.0  # a novelty that marks a row for a reason other than its distance


@dataclass(frozen=True, eq=False)
class Verdicts:
    probabilities: Floats  # (row, class); NaN in a row with too few working sensors
    novelty: Floats  # (row,)
    faults: NDArray[np.int8]  # (row, sensor and then condition): each reading's `Fault`
    is_blind: Mask  # (row,): it looks healthy, but its working sensors would miss some damage
    drivers: NDArray[np.int32]  # (row, 3): sensors, or -1
    influence: Floats  # (class, sensor): summed shares in the verdicts of that class

    @classmethod
    def none(cls, rows: int, classes: int, sensors: int, conditions: int) -> "Verdicts":
        return cls(
            np.full((rows, classes), np.nan),
            np.full(rows, UNFAMILIAR),
            np.zeros((rows, sensors + conditions), np.int8),
            np.zeros(rows, bool),
            np.full((rows, _DRIVERS), -1, np.int32),
            np.zeros((classes, sensors)),
        )

    def put(self, rows: Integers, part: "Verdicts") -> None:
        """Take these rows from `part`, which may lack the conditions."""
        self.probabilities[rows], self.novelty[rows] = part.probabilities, part.novelty
        self.is_blind[rows], self.drivers[rows] = part.is_blind, part.drivers
        self.faults[rows, : part.faults.shape[1]] = part.faults
        self.influence[:] += part.influence

    def doubt(self, rows: Mask) -> None:
        """These rows keep their likeliest class, but hardly more likely than any other."""
        flattened = self.probabilities[rows] + 10
        self.probabilities[rows] = flattened / flattened.sum(axis=1, keepdims=True)
        self.novelty[rows] = np.maximum(self.novelty[rows], UNFAMILIAR)


def strongest(shares: Floats) -> Integers:
    """(row, 3): the sensors with the largest shares (row, sensor), or -1."""
    shares = np.pad(shares, ((0, 0), (0, max(0, _DRIVERS - shares.shape[1]))))
    top = np.argsort(-shares, axis=1)[:, :_DRIVERS]
    return np.where(np.take_along_axis(shares, top, axis=1) > 0, top, -1)
