"""The source's classes as a mixture: a few centres for each class, and one shape of scatter."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Integers, class_means, cluster, squared_distances

FREEDOM = 8.0  # of the Student-t scatter about a centre
_ROWS_A_CENTRE = 25
_MOST_CENTRES = 96
_LEAST_VARIANCE = 0.003  # of rows with unit deviation


@dataclass(frozen=True, eq=False)
class ClassMixture:
    centres: Floats  # (centre, coordinate)
    membership: Floats  # (centre, class): 1 where the centre belongs to the class
    weights: Floats  # (centre,): they sum to 1 within each class
    covariance: Floats  # (coordinate, coordinate), about a centre of scale 1
    scales: Floats  # (centre,): of the covariance. Healthy rows scatter far less than cracked ones
    nearest: Integers  # (source row,): each row's centre

    def centre_shares(self, shares: Floats) -> Floats:
        """(rival, centre), from the classes' shares (rival, class)."""
        return np.asarray(shares @ self.membership.T * self.weights)

    @cached_property
    def bending(self) -> Floats:
        """The covariance (centre, centre) of moves by a linear map and a smooth bend."""
        centres, width = self.centres, self.centres.shape[1]
        smooth = np.exp(-squared_distances(centres, centres) / width / 2)
        return np.asarray(centres @ centres.T / width + smooth)

    @classmethod
    def fit(
        cls, rows: Floats, labels: Integers, classes: int, size: int, rng: np.random.Generator
    ) -> "ClassMixture":
        """With up to `size` centres for each class. The rows may lack some of the `classes`."""
        nearest = np.empty(len(rows), np.intp)
        owners: list[int] = []
        for label in np.unique(labels):
            own = labels == label
            most = min(size, own.sum() // _ROWS_A_CENTRE, _MOST_CENTRES // classes)
            found = cluster(rows[own], most, rng)
            nearest[own] = len(owners) + found
            owners += [label] * (found.max() + 1)
        centres = class_means(rows, nearest)
        weights = np.bincount(nearest) / np.bincount(labels)[owners]
        scatter = _scatter(rows - centres[nearest], nearest)
        return cls(centres, np.eye(classes)[owners], weights, *scatter, nearest)


def _scatter(residuals: Floats, nearest: Integers) -> tuple[Floats, Floats]:
    """The shared covariance and each centre's scale, each fitted in turn given the other."""
    (count, width), sizes = residuals.shape, np.bincount(nearest)

    def shared(scales: Floats) -> Floats:
        covariance = (residuals.T / scales[nearest]) @ residuals / max(count - len(sizes), 1)
        # Few rows for the width would make some directions look far too quiet.
        floor = _LEAST_VARIANCE + np.diag(covariance) * (width / count)
        return np.asarray(covariance + np.diag(floor))

    scales = np.ones(len(sizes))
    for _ in range(3):
        squares = (residuals @ np.linalg.inv(shared(scales)) * residuals).sum(axis=1) + 1e-12
        totals = np.bincount(nearest, squares / squares.mean())
        scales = (totals + _ROWS_A_CENTRE / 2) / (sizes + _ROWS_A_CENTRE / 2)
    return shared(scales), scales
