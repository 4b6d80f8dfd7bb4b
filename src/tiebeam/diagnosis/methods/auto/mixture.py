"""The source's classes as a mixture: a few centres for each class, and its shape of scatter."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Integers, class_means, cluster, squared_distances

FREEDOM = 8.0  # of the Student-t scatter about a centre
LEAST_VARIANCE = 0.002  # of rows with unit deviation, about a centre of scale 1
# Coarse mixtures carry over to unlike structures; fine ones follow a class's true shape.
CENTRES_A_CLASS = (3, 6, 12)
_ROWS_A_CENTRE = 25
_MOST_CENTRES = 96


@dataclass(frozen=True, eq=False)
class ClassMixture:
    centres: Floats  # (centre, coordinate)
    membership: Floats  # (centre, class): 1 where the centre belongs to the class
    weights: Floats  # (centre,): they sum to 1 within each class
    shapes: Floats  # (class, coordinate, coordinate): the scatter about a centre of scale 1
    scales: Floats  # (centre,). Healthy rows scatter far less than cracked ones
    nearest: Integers  # (source row,): each row's centre

    def centre_shares(self, shares: Floats) -> Floats:
        """(rival, centre), from the classes' shares (rival, class)."""
        return np.asarray(shares @ self.membership.T * self.weights)

    @cached_property
    def bending(self) -> Floats:
        """The covariance (centre, centre) of moves by a linear map and a smooth bend.

        What varies little between the source's specimens also varies little between structures.
        """
        centres, width = self.centres, self.centres.shape[1]
        smooth = np.exp(-squared_distances(centres, centres) / width / 2)
        sizes = np.sqrt(self.scales / np.average(self.scales, weights=self.weights))
        return np.asarray((centres @ centres.T / width + smooth) * np.outer(sizes, sizes))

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
        centres, membership = class_means(rows, nearest), np.eye(classes)[owners]
        weights = np.bincount(nearest) / np.bincount(labels)[owners]
        scatter = _scatter(rows - centres[nearest], nearest, membership)
        return cls(centres, membership, weights, *scatter, nearest)


def _scatter(residuals: Floats, nearest: Integers, membership: Floats) -> tuple[Floats, Floats]:
    """Each class's shape and each centre's scale, each fitted in turn given the other."""
    (count, width), sizes = residuals.shape, np.bincount(nearest)
    floor, kin = LEAST_VARIANCE * np.eye(width), membership @ membership.T
    members, counts = membership[nearest].T > 0, (sizes @ membership)[:, None, None]
    pull, squares = np.ones(count), np.empty(count)
    for _ in range(4):
        products = np.array([(residuals[own].T * pull[own]) @ residuals[own] for own in members])
        shared = products.sum(axis=0) / max(count - len(sizes), 1)
        # Few rows for the width would make some directions look far too quiet.
        loose = np.diag(np.diag(shared) * (width / count))
        shapes = (products + 2 * width * shared) / (counts + 2 * width) + loose
        # A class's amount of scatter goes to its scales, so that classes can lend their shapes.
        amounts = np.linalg.solve(shared + floor, shapes + floor).trace(0, 1, 2) / width
        shapes /= amounts[:, None, None]
        for own, precision in zip(members, np.linalg.inv(shapes + floor), strict=True):
            squares[own] = (residuals[own] @ precision * residuals[own]).sum(axis=1) + 1e-12
        totals = np.bincount(nearest, squares / squares.mean())
        typical = (kin @ totals + 3) / (kin @ sizes + 3)
        scales = (totals + _ROWS_A_CENTRE / 2 * typical) / (sizes + _ROWS_A_CENTRE / 2)
        pull = (FREEDOM + width) / (FREEDOM * scales[nearest] + squares)
    return shapes, scales
