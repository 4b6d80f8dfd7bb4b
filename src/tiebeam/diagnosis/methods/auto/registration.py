"""Laying the source's mixture over the target's rows, by expectation-maximisation.

The centres move together, under a Gaussian-process prior as in coherent point drift (Myronenko and
Song 2010), while the class shares are free. So a class that the target lacks needn't move onto
the target's rows: it gets no share. The model for a target row x from centre c is

    pivot + (x - pivot) * gain  ~  Student-t(centre_c + move_c, scale_c * scatter).

All rival fits run at once, on the arrays' first axis.
"""

from dataclasses import dataclass, replace

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Integers, Mask
from tiebeam.diagnosis.methods.auto.mixture import FREEDOM, ClassMixture
from tiebeam.diagnosis.methods.auto.starts import Starts

_HELD_ROUNDS, _ROUNDS = 4, 16  # the first are held to a start's classes
_OFFSET_DEVIATION, _LOG_GAIN_DEVIATION = 0.3, 0.12
_LEAST_BEND = 0.02
_CAUTION = 1.9  # on the cost of moving: a mixture is never right, and a bend hides that
_MISFIT_WORTH = 1.4
_SOURCE_SHARE, _SOURCE_ROWS = 0.1, 10  # in the target's scatter, which few rows can't show
_FIRST_BLUR, _COOLING = 0.6, 0.64  # a blur that fades lets centres find rows that are far off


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
    scatters: Floats  # (rival, coordinate, coordinate)
    shares: Floats  # (rival, class)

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
        mixture, whiten = self.mixture, np.linalg.cholesky(np.linalg.inv(self.scatters))
        centres = ((mixture.centres + self.moves - self.pivot) @ whiten).astype("f4")
        rows = ((whiten.mT * self.gains[:, None]) @ (sample.rows - self.pivot).T).astype("f4")
        squares = (centres**2).sum(2, keepdims=True) + (rows**2).sum(1, keepdims=True)
        scales, power = mixture.scales[:, None].astype("f4"), FREEDOM + len(self.pivot)
        distances = np.maximum(squares - 2 * centres @ rows, 0) + FREEDOM * scales
        given = np.where(np.arange(self.shares.shape[1])[:, None] == sample.classes, 0, -np.inf)
        priors = np.where(sample.classes < 0, held + np.log(self.shares)[..., None], given)
        terms = priors.astype("f4")[:, mixture.membership.argmax(1)] - power / 2 * np.log(distances)
        terms += np.log(mixture.weights[:, None] * scales ** (FREEDOM / 2), dtype="f4")
        largest = terms.max(axis=1, keepdims=True)
        densities = np.exp(np.maximum(terms - largest, -40))
        totals = densities.sum(axis=1, keepdims=True)
        volumes = np.log(np.diagonal(whiten, 0, 1, 2) * self.gains).sum(axis=1, keepdims=True)
        return densities / totals, power / distances, (largest + np.log(totals))[:, 0] + volumes


def register(
    mixture: ClassMixture, sample: Sample, worth: Floats, starts: Starts
) -> tuple[Registrations, Floats, Floats]:
    """The fits, each one's log evidence for a row, and its misfit.

    `worth` (row,) is in independent rows. The misfit is how unlike the source's scatter the
    target's is after the move.
    """
    count, identity = worth.sum(), np.eye(sample.rows.shape[1])
    source_scatter = mixture.covariance * (1 - 2 / FREEDOM)
    share = max(_SOURCE_SHARE, _SOURCE_ROWS / (_SOURCE_ROWS + count))
    fit, offsets = _first_guess(mixture, sample, starts, source_scatter + _FIRST_BLUR * identity)
    # A rescaled start takes the sensors' gains to differ as widely as their deviations do.
    gain_variances = np.maximum((np.log(fit.gains) ** 2).mean(axis=1), _LOG_GAIN_DEVIATION**2)
    centred, held = sample.rows - fit.pivot, 3 * np.log(starts.classes.mT + 1e-3)
    for turn in range(_ROUNDS):
        belonging, robustness, _ = fit.expect(sample, held * (turn < _HELD_ROUNDS))
        fit = _with_shares(fit, belonging @ (worth * (sample.classes < 0)), starts.keeps_shares)
        pull = belonging * robustness * worth
        totals, sums = pull.sum(axis=2, keepdims=True) + 1e-9, pull @ centred
        squares = (centred.T * pull.sum(axis=1, keepdims=True)) @ centred
        fit, cost = _with_moves(fit, totals, sums, offsets)
        centres = mixture.centres + fit.moves - fit.pivot
        if turn >= _HELD_ROUNDS:
            fit, gain_cost = _with_gains(fit, centres, sums, squares, count, gain_variances)
        cross = (sums * fit.gains[:, None]).mT @ centres
        own = squares * _outer(fit.gains) + (centres * totals).mT @ centres - cross - cross.mT
        blur = _FIRST_BLUR * _COOLING ** (turn + 1) * (turn < _ROUNDS - 3)
        scatters = (1 - share) * own / count + share * source_scatter
        fit = replace(fit, scatters=scatters + blur * identity)
    misfit = _divergence(source_scatter, fit.scatters)
    evidence = (fit.expect(sample)[2] @ worth - _CAUTION * (cost + gain_cost)) / count
    # The bend's size is fitted, so it pays for that freedom.
    return fit, evidence - fit.bends - _MISFIT_WORTH * misfit, misfit


def _first_guess(
    mixture: ClassMixture, sample: Sample, starts: Starts, scatter: Floats
) -> tuple[Registrations, Floats]:
    """With the prior variance (rival,) of the offset."""
    centres, pivot = mixture.centres, sample.rows.mean(axis=0)
    shares = starts.classes.mean(axis=1) + 1 / len(sample.rows)
    shares /= shares.sum(axis=1, keepdims=True)
    weights = mixture.centre_shares(shares)
    means = weights @ centres
    variances = np.diag(mixture.covariance) + weights @ centres**2 - means**2
    gains = np.sqrt(variances / (sample.rows.var(axis=0) + variances / len(sample.rows)))
    fit = Registrations(
        mixture,
        pivot,
        np.clip(gains, starts.gain_ranges[:, :1], starts.gain_ranges[:, 1:]),
        np.repeat(((pivot - means) * starts.is_centred[:, None])[:, None], len(centres), axis=1),
        starts.bends,
        np.tile(scatter, (len(shares), 1, 1)),
        shares,
    )
    return fit, np.maximum(_OFFSET_DEVIATION**2, ((pivot - means) ** 2).mean(axis=1))


def _with_shares(fit: Registrations, rows: Floats, is_kept: Mask) -> Registrations:
    """From the rows (rival, centre), under Jeffreys's prior."""
    counts = rows @ fit.mixture.membership + 0.5
    shares = counts / counts.sum(axis=1, keepdims=True)
    return replace(fit, shares=np.where(is_kept[:, None], fit.shares, shares))


def _with_moves(
    fit: Registrations, totals: Floats, sums: Floats, offsets: Floats
) -> tuple[Registrations, Floats]:
    """With the posterior mean of the moves and a new size of the bend, and the moves' cost.

    The prior is of an offset, a linear map and a smooth bend. Along the scatter's axes, each
    coordinate is its own Gaussian-process regression, and one eigendecomposition solves them all.
    """
    centres, bending = fit.mixture.centres, fit.mixture.bending
    kernels = offsets[:, None, None] + fit.bends[:, None, None] ** 2 * bending
    variances, axes = np.linalg.eigh(fit.scatters)
    gaps = (fit.pivot + sums * fit.gains[:, None] / totals - centres) @ axes
    roots, variances = np.sqrt(totals), variances[:, None]
    values, vectors = np.linalg.eigh(roots * kernels * roots.mT)
    ratios, vectors = np.maximum(values, 0)[..., None] / variances, roots * vectors
    dual = vectors @ (vectors.mT @ gaps / (1 + ratios)) / variances
    moves = kernels @ dual
    # The size of the bend steps toward the one with the most evidence (MacKay 1992).
    found = (dual * (bending @ dual)).sum((1, 2))
    expected = ((vectors * (bending @ vectors)) @ (1 / (1 + ratios) / variances)).sum((1, 2))
    bends = np.clip(fit.bends * np.sqrt(found / expected), _LEAST_BEND, 1)
    cost = (dual * moves + np.log1p(ratios)).sum((1, 2)) / 2
    return replace(fit, moves=moves @ axes.mT, bends=bends), cost


def _with_gains(
    fit: Registrations,
    centres: Floats,
    sums: Floats,
    squares: Floats,
    count: float,
    variances: Floats,
) -> tuple[Registrations, Floats]:
    """One Gauss-Newton step on the log gains, and their cost in evidence."""
    precisions = np.linalg.inv(fit.scatters)
    priors, logs = 1 / variances[:, None], np.log(fit.gains)
    curvatures = precisions * squares * _outer(fit.gains)
    slopes = fit.gains * (sums * (centres @ precisions)).sum(axis=1) - curvatures.sum(axis=2)
    curvatures += (count + priors[..., None]) * np.eye(len(fit.pivot))
    steps = np.linalg.solve(curvatures, (slopes + count - priors * logs)[..., None])
    logs += np.clip(steps[..., 0], -0.3, 0.3)
    cost = (priors * logs**2).sum(axis=1) + np.linalg.slogdet(curvatures / priors[..., None])[1]
    return replace(fit, gains=np.exp(logs)), cost / 2


def _outer(vectors: Floats) -> Floats:
    return np.asarray(vectors[:, None] * vectors[..., None])


def _divergence(first: Floats, others: Floats) -> Floats:
    """Kullback-Leibler, between centred Gaussians with these covariances."""
    ratios = np.linalg.solve(others, first)
    return np.asarray((np.trace(ratios, 0, 1, 2) - len(first) - np.linalg.slogdet(ratios)[1]) / 2)
