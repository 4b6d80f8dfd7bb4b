"""The source's classes as a mixture: a few centres for each class, and one shape of scatter."""

from dataclasses import dataclass

import numpy as np

from tiebeam.diagnosis.arrays import (
    Floats,
    Integers,
    class_means,
    cluster,
    softmax,
    squared_distances,
)

DEGREES_OF_FREEDOM = 8.0  # of the Student-t scatter about a centre
_ROWS_A_CENTRE, _PRIOR_ROWS_A_SCALE = 25, 10
_MOST_CENTRES = 96
_LEAST_VARIANCE = 0.003  # of rows with unit deviation


@dataclass(frozen=True, eq=False)
class ClassMixture:
    centres: Floats  # (centre, feature)
    classes: Integers  # (centre,)
    weights: Floats  # (centre,): they sum to 1 within each class
    covariance: Floats  # (feature, feature), about a centre of scale 1
    scales: Floats  # (centre,): of the covariance. Healthy rows scatter far less than cracked ones
    nearest: Integers  # (source row,): each row's centre

    @classmethod
    def fit(
        cls, rows: Floats, labels: Integers, centres_a_class: int, rng: np.random.Generator
    ) -> "ClassMixture":
        nearest = np.empty(len(rows), np.intp)
        classes: list[int] = []
        for label in range(labels.max() + 1):
            own = labels == label
            most = min(own.sum() // _ROWS_A_CENTRE, _MOST_CENTRES // (labels.max() + 1))
            found = cluster(rows[own], min(centres_a_class, most), rng)
            nearest[own] = len(classes) + found
            classes += [label] * (found.max() + 1)
        centres = class_means(rows, nearest)
        covariance, scales = _scatter(rows - centres[nearest], nearest)
        weights = np.bincount(nearest) / np.bincount(labels)[classes]
        return cls(centres, np.array(classes), weights, covariance, scales, nearest)

    @property
    def membership(self) -> Floats:
        """(centre, class): 1 where the centre belongs to the class."""
        return np.asarray(np.eye(self.classes[-1] + 1)[self.classes])

    def moments(self, shares: Floats) -> tuple[Floats, Floats]:
        """The mean and variance of each feature, if the classes came in these shares."""
        weights = shares[self.classes] * self.weights
        mean = weights @ self.centres
        return mean, np.diag(self.covariance) + weights @ (self.centres - mean) ** 2

    def classify(self, rows: Floats) -> Floats:
        """Probabilities (row, class) if all classes are equally common."""
        whiten, width = np.linalg.cholesky(np.linalg.inv(self.covariance)), rows.shape[1]
        distances = squared_distances(rows @ whiten, self.centres @ whiten) / self.scales
        tails = (DEGREES_OF_FREEDOM + width) * np.log(DEGREES_OF_FREEDOM - 2 + distances)
        levels = np.log(self.weights) - width / 2 * np.log(self.scales)
        return softmax(levels - tails / 2) @ self.membership

    def classify_blurred(self, rows: Floats, added_variance: float) -> Floats:
        """The same for shifted rows. It ignores the scales, or the widest class would take all."""
        covariance = self.covariance + added_variance * np.eye(rows.shape[1])
        slopes = np.linalg.solve(covariance, self.centres.T)
        levels = np.log(self.weights) - (self.centres * slopes.T).sum(axis=1) / 2
        return softmax(rows @ slopes + levels) @ self.membership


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
        scales = (totals + _PRIOR_ROWS_A_SCALE) / (sizes + _PRIOR_ROWS_A_SCALE)
    return shared(scales), scales
