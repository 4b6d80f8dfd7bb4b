"""The source's classes as a mixture: a few centres for each class, and one covariance."""

from dataclasses import dataclass

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Integers, class_means, cluster, softmax

_ROWS_A_CENTRE = 25
_MOST_CENTRES = 96
_LEAST_VARIANCE = 0.003  # of rows with unit deviation


@dataclass(frozen=True, eq=False)
class ClassMixture:
    centres: Floats  # (centre, feature)
    classes: Integers  # (centre,)
    weights: Floats  # (centre,): they sum to 1 within each class
    covariance: Floats  # (feature, feature), about a centre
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
        residuals = rows - centres[nearest]
        covariance = residuals.T @ residuals / max(len(rows) - len(centres), 1)
        # Few rows for the width would make some directions look far too quiet.
        floor = _LEAST_VARIANCE + np.diag(covariance) * (rows.shape[1] / len(rows))
        weights = np.bincount(nearest) / np.bincount(labels)[classes]
        return cls(centres, np.array(classes), weights, covariance + np.diag(floor), nearest)

    @property
    def membership(self) -> Floats:
        """(centre, class): 1 where the centre belongs to the class."""
        return np.asarray(np.eye(self.classes[-1] + 1)[self.classes])

    def moments(self, shares: Floats) -> tuple[Floats, Floats]:
        """The mean and variance of each feature, if the classes came in these shares."""
        weights = shares[self.classes] * self.weights
        mean = weights @ self.centres
        return mean, np.diag(self.covariance) + weights @ (self.centres - mean) ** 2

    def classify(self, rows: Floats, added_variance: float = 0.0) -> Floats:
        """Probabilities (row, class) if all classes are equally common."""
        covariance = self.covariance + added_variance * np.eye(rows.shape[1])
        slopes = np.linalg.solve(covariance, self.centres.T)
        levels = np.log(self.weights) - (self.centres * slopes.T).sum(axis=1) / 2
        return softmax(rows @ slopes + levels) @ self.membership
