"""Fitting registrations from their starts, by expectation-maximisation.

The centres move together, under a Gaussian-process prior as in coherent point drift (Myronenko and
Song 2010), while the class shares are free. So a class that the target lacks needn't move onto
the target's rows: it gets no share.
"""

from dataclasses import replace

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Mask
from tiebeam.diagnosis.methods.auto.mixture import LEAST_VARIANCE, ClassMixture
from tiebeam.diagnosis.methods.auto.registration import Registrations, Sample
from tiebeam.diagnosis.methods.auto.starts import Starts
from tiebeam.diagnosis.methods.auto.weights import Scores

_HELD_ROUNDS, _ROUNDS = 4, 16  # the first are held to a start's classes
_OFFSET_DEVIATION, _LOG_GAIN_DEVIATION, _LEAST_BEND = 0.3, 0.12, 0.1
_OTHERS_WORTH = 0.3  # of a row, for the shape of another class
_SOURCE_ROWS = 3  # that the source's shape is worth, for each coordinate
_FIRST_BLUR, _COOLING = 0.6, 0.64  # a blur that fades lets centres find rows that are far off


def register(
    mixture: ClassMixture, sample: Sample, worth: Floats, starts: Starts
) -> tuple[Registrations, Scores]:
    """`worth` (row,) is in independent rows."""
    fit, offsets = _first_guess(mixture, sample, starts)
    # A rescaled start takes the sensors' gains to differ as widely as their deviations do.
    gain_variances = np.maximum((np.log(fit.gains) ** 2).mean(axis=1), _LOG_GAIN_DEVIATION**2)
    centred, held = sample.rows - fit.pivot, 3 * np.log(starts.classes.mT + 1e-3)
    count, products, blur = worth.sum(), _outer(centred).reshape(len(centred), -1), _FIRST_BLUR
    heeded = (worth * starts.classes.sum(axis=2))[:, None]
    for turn in range(_ROUNDS):
        belonging, robustness, _ = fit.expect(sample, held * (turn < _HELD_ROUNDS))
        counted = belonging * heeded
        fit, pull = _with_shares(fit, counted, sample, starts.keeps_shares), counted * robustness
        totals, sums = pull.sum(axis=2, keepdims=True) + 1e-9, pull @ centred
        squares = (mixture.membership.T @ pull @ products).reshape(fit.shapes.shape)
        counts = counted.sum(axis=2) @ mixture.membership
        fit, cost = _with_moves(fit, totals, sums, offsets)
        if turn >= _HELD_ROUNDS:
            fit, gain_cost = _with_gains(fit, sums, squares, counts, gain_variances, blur)
        blur = LEAST_VARIANCE + _FIRST_BLUR * _COOLING ** (turn + 1) * (turn < _ROUNDS - 3)
        fit = _with_shapes(fit, counts, totals, sums, squares, blur)
    shapes = mixture.shapes + blur * np.eye(len(fit.pivot))
    misfits = (_divergence(shapes, fit.shapes) * fit.shares).sum(axis=1)
    likelihood = fit.expect(sample)[2] @ worth / count
    # What an offset of this size costs under its prior, which widens to hold a large one.
    sizes = fit.shifts / _OFFSET_DEVIATION**2
    offset_cost = len(fit.pivot) / 2 * (np.minimum(sizes, 1) + np.log(np.maximum(sizes, 1))) / count
    return fit, Scores(likelihood, (cost + gain_cost) / count, misfits, fit.bends, offset_cost)


def fit_shares(fit: Registrations, sample: Sample, worth: Floats) -> Registrations:
    """The class shares alone, with nothing moved."""
    is_kept = np.zeros(len(fit.shares), bool)
    for _ in range(_HELD_ROUNDS):
        fit = _with_shares(fit, fit.expect(sample)[0] * worth, sample, is_kept)
    return fit


def _first_guess(
    mixture: ClassMixture, sample: Sample, starts: Starts
) -> tuple[Registrations, Floats]:
    """With the prior variance (rival,) of the offset."""
    centres, pivot = mixture.centres, sample.rows.mean(axis=0)
    shares = starts.classes.mean(axis=1) + 1 / len(sample.rows)
    shares /= shares.sum(axis=1, keepdims=True)
    weights = mixture.centre_shares(shares)
    means = weights @ centres
    variances = weights @ centres**2 - means**2 + LEAST_VARIANCE
    variances += (weights * mixture.scales) @ mixture.membership @ mixture.shapes.diagonal(0, 1, 2)
    gains = np.sqrt(variances / (sample.rows.var(axis=0) + variances / len(sample.rows)))
    fit = Registrations(
        mixture,
        pivot,
        np.clip(gains, starts.gain_ranges[:, :1], starts.gain_ranges[:, 1:]),
        np.repeat(((pivot - means) * starts.is_centred[:, None])[:, None], len(centres), axis=1),
        starts.bends,
        shares,
        np.tile(mixture.shapes + _FIRST_BLUR * np.eye(len(pivot)), (len(shares), 1, 1, 1)),
    )
    return fit, np.maximum(_OFFSET_DEVIATION**2, ((pivot - means) ** 2).mean(axis=1))


def _with_shares(
    fit: Registrations, counted: Floats, sample: Sample, is_kept: Mask
) -> Registrations:
    """From the rows whose class was not given, under Jeffreys's prior."""
    counts = counted @ (sample.classes < 0) @ fit.mixture.membership + 0.5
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
    sums: Floats,
    squares: Floats,
    counts: Floats,
    variances: Floats,
    blur: float,
) -> tuple[Registrations, Floats]:
    """One Gauss-Newton step on the log gains, and their cost in evidence."""
    precisions, priors, logs = np.linalg.inv(fit.shapes), 1 / variances[:, None], np.log(fit.gains)
    crossed = sums.mT[:, None] * fit.mixture.membership.T[:, None] @ fit.placed[:, None]
    curvatures = (precisions * squares).sum(axis=1) * _outer(fit.gains)
    slopes = fit.gains * (precisions * crossed).sum((1, 3)) - curvatures.sum(axis=2) - priors * logs
    # The rows count as blurred too, or the gains would grow until they filled the blur.
    slopes += (counts[..., None] * (1 - blur * precisions.diagonal(0, 2, 3))).sum(axis=1)
    curvatures += (counts.sum(axis=1, keepdims=True) + priors)[..., None] * np.eye(len(fit.pivot))
    logs += np.clip(np.linalg.solve(curvatures, slopes[..., None])[..., 0], -0.3, 0.3)
    cost = (priors * logs**2).sum(axis=1) + np.linalg.slogdet(curvatures / priors[..., None])[1]
    return replace(fit, gains=np.exp(logs)), cost / 2


def _with_shapes(
    fit: Registrations, counts: Floats, totals: Floats, sums: Floats, squares: Floats, blur: float
) -> Registrations:
    """From each class's own rows, the other classes' rows, and its shape in the source."""
    centres, members, width = fit.placed, fit.mixture.membership.T[:, None], len(fit.pivot)
    crossed = (centres * totals / 2 - sums * fit.gains[:, None]).mT[:, None]
    half, lent = crossed * members @ centres[:, None], _SOURCE_ROWS * width
    own = squares * _outer(fit.gains)[:, None] + half + half.mT
    own += _OTHERS_WORTH * own.sum(axis=1, keepdims=True) + lent * fit.mixture.shapes
    counts = counts + _OTHERS_WORTH * counts.sum(axis=1, keepdims=True) + lent
    return replace(fit, shapes=own / counts[..., None, None] + blur * np.eye(width))


def _outer(vectors: Floats) -> Floats:
    return np.asarray(vectors[:, None] * vectors[..., None])


def _divergence(first: Floats, others: Floats) -> Floats:
    """Kullback-Leibler, between centred Gaussians with these covariances."""
    ratios = np.linalg.solve(others, first)
    excess = ratios.trace(0, -2, -1) - first.shape[-1] - np.linalg.slogdet(ratios)[1]
    return np.asarray(excess / 2)
