"""The source's mixture, laid over the target's rows. The model for a row x from centre c is

    pivot + (x - pivot) * gain  ~  Student-t(centre_c + move_c, scale_c * shape of c's class).

All rivals are held at once, on the arrays' first axis.
"""

from dataclasses import dataclass

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Integers
from tiebeam.diagnosis.methods.auto.mixture import FREEDOM, LEAST_VARIANCE, ClassMixture


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows of the target."""

    rows: Floats  # (row, coordinate)
    classes: Integers  # (row,): -1 unless it was given. Such a row teaches no shares

    def take(self, rows: slice | list[int]) -> "Sample":
        return Sample(self.rows[rows], self.classes[rows])


@dataclass(frozen=True, eq=False)
class Registrations:
    mixture: ClassMixture
    pivot: Floats  # (coordinate,)
    gains: Floats  # (rival, coordinate)
    moves: Floats  # (rival, centre, coordinate)
    bends: Floats  # (rival,): the prior deviation of the moves that differ between centres
    shares: Floats  # (rival, class)
    shapes: Floats  # (rival, class, coordinate, coordinate)

    @classmethod
    def unmoved(cls, mixture: ClassMixture) -> "Registrations":
        """One rival: the source as it is, with even shares."""
        (centres, width), shares = mixture.centres.shape, np.ones((1, len(mixture.shapes)))
        shapes = mixture.shapes[None] + LEAST_VARIANCE * np.eye(width)
        still = np.zeros(width), np.ones((1, width)), np.zeros((1, centres, width)), np.zeros(1)
        return cls(mixture, *still, shares / shares.size, shapes)

    def take(self, rivals: list[int]) -> "Registrations":
        parts = self.gains, self.moves, self.bends, self.shares, self.shapes
        return Registrations(self.mixture, self.pivot, *(own[rivals] for own in parts))

    @property
    def placed(self) -> Floats:
        """The moved centres (rival, centre, coordinate), from the pivot."""
        return self.mixture.centres + self.moves - self.pivot

    @property
    def scatters(self) -> Floats:
        """The mean shape (rival, coordinate, coordinate) of the target's classes."""
        return np.asarray(np.einsum("jc,jcab->jab", self.shares, self.shapes))

    @property
    def shifts(self) -> Floats:
        """(rival,): the mean square of the moves, over the target's classes."""
        weights = self.mixture.centre_shares(self.shares)
        return np.asarray((weights * (self.moves**2).mean(axis=2)).sum(axis=1))

    def moved(self, source: Floats, rivals: Integers) -> Floats:
        """The mixture's own rows as they would read on the target, each by its own rival."""
        moves = self.moves[rivals, self.mixture.nearest]
        return self.pivot + (source + moves - self.pivot) / self.gains[rivals]

    def classify(self, sample: Sample) -> tuple[Floats, Floats]:
        """Probabilities (rival, row, class), and nearness (rival, row): about 1 if typical."""
        belonging, robustness, _ = self.expect(sample)
        nearness = self.mixture.scales @ (belonging * robustness)
        return belonging.mT @ self.mixture.membership, nearness

    def expect(self, sample: Sample, held: Floats | float = 0) -> tuple[Floats, Floats, Floats]:
        """Belongings and Student-t weights (rival, centre, row), and likelihoods (rival, row).

        `held` adds log odds (rival, class, row). A fit spends most of its time here, hence single
        precision and rows on the last axis.
        """
        mixture, whitens = self.mixture, np.linalg.cholesky(np.linalg.inv(self.shapes))
        owners, placed = mixture.membership.argmax(axis=1), self.placed
        scales, power = mixture.scales[:, None].astype("f4"), FREEDOM + len(self.pivot)
        centred, parts = (sample.rows - self.pivot).T.astype("f4"), []
        for label in np.unique(owners):
            centres = (placed[:, owners == label] @ whitens[:, label]).astype("f4")
            rows = (whitens[:, label].mT * self.gains[:, None]).astype("f4") @ centred
            squares = (centres**2).sum(2)[..., None] + np.einsum("jar,jar->jr", rows, rows)[:, None]
            parts.append(np.maximum(squares - 2 * centres @ rows, 0))
        distances = np.hstack(parts) + FREEDOM * scales
        given = np.where(np.arange(self.shares.shape[1])[:, None] == sample.classes, 0, -np.inf)
        priors = np.where(sample.classes < 0, held + np.log(self.shares)[..., None], given)
        priors += np.log(whitens.diagonal(0, 2, 3) * self.gains[:, None]).sum(2, keepdims=True)
        terms = priors.astype("f4")[:, owners] - power / 2 * np.log(distances)
        terms += np.log(mixture.weights[:, None] * scales ** (FREEDOM / 2), dtype="f4")
        largest = terms.max(axis=1, keepdims=True)
        densities = np.exp(np.maximum(terms - largest, -40))
        totals = densities.sum(axis=1, keepdims=True)
        return densities / totals, power / distances, (largest + np.log(totals))[:, 0]
