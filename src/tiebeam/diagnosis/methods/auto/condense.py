"""The coordinates in which source and target are compared."""

from dataclasses import dataclass

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Integers, at_most, class_means, principal_axes

_MOST_COORDINATES, _MOST_ROWS = 20, 750


@dataclass(frozen=True, eq=False)
class Axes:
    """Of both structures together, so that the target's own clusters survive."""

    units: Floats  # (feature,)
    directions: Floats  # (feature, coordinate): orthonormal
    steps: Floats  # (feature,): the usual gap between neighbouring values of the source

    @classmethod
    def fit(
        cls, source: Floats, labels: Integers, target: Floats, rng: np.random.Generator
    ) -> "Axes":
        """The source has a mean of 0 and a deviation of 1."""
        pooled = (1 + target.var(axis=0)) / 2 + target.mean(axis=0) ** 2 / 4
        units = np.sqrt(np.maximum(pooled, 1))
        samples = [own[at_most(_MOST_ROWS, len(own), rng)] for own in (source, target)]
        gaps = np.diff(np.sort(samples[0], axis=0), axis=0)
        steps = np.array([np.median(own[own > 0]) if own.any() else 0 for own in gaps.T])
        if len(units) <= _MOST_COORDINATES:
            return cls(units, np.eye(len(units)), steps)
        rows = np.vstack(samples)
        values, directions = principal_axes((rows - rows.mean(axis=0)) / units)
        along, (_, labels) = source / units @ directions, np.unique(labels, return_inverse=True)
        variances = along.var(axis=0) + 1e-9
        # Loads may vary far more than damage does, so an axis also counts by the classes it parts.
        parting = class_means(along, labels)[labels].var(axis=0) / variances
        kept = np.sort(np.argsort(-(values**2) / (values @ values) - parting)[:_MOST_COORDINATES])
        return cls(units * np.sqrt(variances[kept].mean()), directions[:, kept], steps)

    def of(self, rows: Floats, rng: np.random.Generator) -> Floats:
        """Each value is spread over its step, as counts and rounded readings have no density."""
        return self.place(rows + self.steps * rng.uniform(-0.5, 0.5, rows.shape))

    def place(self, rows: Floats) -> Floats:
        return rows @ (self.directions / self.units[:, None])

    def features(self, moves: Floats) -> Floats:
        return moves @ self.directions.T * self.units
