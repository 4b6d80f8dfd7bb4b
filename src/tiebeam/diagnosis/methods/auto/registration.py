"""Laying the source's mixture over the target's rows, by expectation-maximisation.

The centres move together, under a Gaussian-process prior as in coherent point drift (Myronenko and
Song 2010), while the class shares are free. So a class that the target lacks needn't move onto
the target's rows: it gets no share. The model for a target row x from centre c is

    pivot + (x - pivot) * gain  ~  Student-t(centre_c + move_c, scale_c * scatter).
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import gammaln

from tiebeam.diagnosis.arrays import Floats, Mask, squared_distances
from tiebeam.diagnosis.methods.auto.mixture import DEGREES_OF_FREEDOM, ClassMixture

# Readings of one structure depend on each other, so more rows than this add no certainty.
INDEPENDENT_ROWS = 300
_ROUNDS, _FIRST_GAIN_ROUND, _LAST_WARM_ROUND = 25, 8, 20
_OFFSET_DEVIATION, _LOG_GAIN_DEVIATION = 0.3, 0.2
_PRIOR_ROWS_A_CLASS = 2.0
_PRIOR_ROWS_WITHIN_CLASS = 20.0
_COOLING = 0.8


@dataclass(frozen=True, eq=False)
class Sample:
    """The target's rows, and what is believed of each before the fit."""

    rows: Floats  # (row, feature)
    log_prior: Floats  # (row, class)
    is_known: Mask  # (row,): known to be healthy, and so no evidence of the class shares


@dataclass(frozen=True, eq=False)
class Start:
    """A kind of shift, and a first guess at it."""

    shares: Floats  # (class,)
    offset: Floats  # (feature,)
    gain: Floats  # (feature,)
    moves: bool
    bend: float  # prior deviation of the moves that differ between centres
    fits_gain: bool


@dataclass(frozen=True, eq=False)
class Registration:
    mixture: ClassMixture
    pivot: Floats  # (feature,)
    gain: Floats  # (feature,)
    moves: Floats  # (centre, feature)
    scatter: Floats  # (feature, feature)
    shares: Floats  # (class,)
    weights: Floats  # (centre,): within each class
    evidence: float = 0.0  # log marginal likelihood for each row, up to a constant

    def moved(self, source: Floats) -> Floats:
        """The rows that the mixture was fitted on, as they would read on the target."""
        return self.pivot + (source + self.moves[self.mixture.nearest] - self.pivot) / self.gain

    def classify(self, sample: Sample) -> Floats:
        """Probabilities (row, class)."""
        return self.expect(sample)[0].T @ self.mixture.membership

    def expect(self, sample: Sample) -> tuple[Floats, Floats, float]:
        """Each row's belonging and Student-t weight, both (centre, row), and the mean likelihood.

        A fit spends most of its time here, hence single precision and rows on the last axis.
        """
        whiten = np.linalg.cholesky(np.linalg.inv(self.scatter))
        scales = self.mixture.scales[:, None].astype(np.float32)
        distances = DEGREES_OF_FREEDOM * scales + squared_distances(
            (self.mixture.centres + self.moves - self.pivot) @ whiten,
            (sample.rows - self.pivot) @ (self.gain[:, None] * whiten),
        ).astype(np.float32)
        power = DEGREES_OF_FREEDOM + len(whiten)
        log_prior = sample.log_prior.T + np.log(self.shares)[:, None] * ~sample.is_known
        terms = log_prior.astype(np.float32)[self.mixture.classes] - power / 2 * np.log(distances)
        terms += np.log(self.weights[:, None] * scales ** (DEGREES_OF_FREEDOM / 2), dtype="f4")
        largest = terms.max(axis=0)
        densities = np.exp(np.maximum(terms - largest, -40))
        totals = densities.sum(axis=0)
        likelihood = np.mean(largest + np.log(totals)) + np.log(np.diag(whiten) * self.gain).sum()
        return densities / totals, power / distances, float(likelihood)

    @property
    def distortion(self) -> float:
        """The mean square of the moves, less the part that all occupied centres share."""
        weights = self.shares[self.mixture.classes] * self.weights
        return float(weights @ ((self.moves - weights @ self.moves) ** 2).mean(axis=1))


@dataclass(frozen=True, eq=False)
class _Pull:
    """Weighted sums of the rows about the pivot: all that the updates need of them."""

    totals: Floats  # (centre,)
    sums: Floats  # (centre, feature)
    squares: Floats  # (feature, feature)

    @classmethod
    def of(cls, weights: Floats, centred: Floats) -> "_Pull":
        weights = weights.astype(np.float64)
        squares = (centred.T * weights.sum(axis=0)) @ centred
        return cls(weights.sum(axis=1) + 1e-9, weights @ centred, squares)


def register(mixture: ClassMixture, sample: Sample, start: Start) -> Registration:
    count, width = sample.rows.shape
    worth = min(1.0, INDEPENDENT_ROWS / count)  # of one row
    kernel = _kernel(mixture.centres, start)
    source_scatter = mixture.covariance * (1 - 2 / DEGREES_OF_FREEDOM)
    # A blurred start lets centres find rows that are far off; the blur then fades.
    blur = (0.25 + 2 * start.bend**2) * np.eye(width) * start.moves
    fit = Registration(
        mixture,
        pivot=sample.rows.mean(axis=0),
        gain=start.gain,
        moves=np.tile(start.offset, (len(mixture.centres), 1)),
        scatter=source_scatter + blur,
        shares=start.shares,
        weights=mixture.weights,
    )
    centred, cost = sample.rows - fit.pivot, 0.0
    for turn in range(_ROUNDS):
        belonging, robustness, _ = fit.expect(sample)
        fit, cost = _update_shares(fit, worth * belonging, sample.is_known)
        if not start.moves:
            continue
        pull = _Pull.of(worth * belonging * robustness, centred)
        fit, move_cost = _update_moves(fit, pull, kernel)
        cost += move_cost
        if start.fits_gain and turn >= _FIRST_GAIN_ROUND:
            fit = _update_gain(fit, pull, worth * count)
        scatter = (_scatter(fit, pull) / (worth * count) + source_scatter) / 2
        fit = replace(fit, scatter=scatter + blur * _COOLING**turn * (turn <= _LAST_WARM_ROUND))
    likelihood = fit.expect(sample)[2]
    if start.fits_gain or (start.gain != 1).any():
        cost += _gain_cost(fit.gain, worth * count)
    evidence = likelihood - _divergence(source_scatter, fit.scatter) - cost / (worth * count)
    return replace(fit, evidence=evidence)


def _kernel(centres: Floats, start: Start) -> Floats:
    """The prior covariance of the centres' moves: an offset, a linear map and a smooth bend."""
    width = centres.shape[1]
    offset_variance = max(_OFFSET_DEVIATION**2, float(np.mean(start.offset**2)))
    smooth = np.exp(-squared_distances(centres, centres) / (2 * width))
    return np.asarray(offset_variance + start.bend**2 * (centres @ centres.T / width + smooth))


def _update_shares(
    fit: Registration, belonging: Floats, is_known: Mask
) -> tuple[Registration, float]:
    """Shares and weights under Dirichlet priors, and what they cost in evidence."""
    mixture = fit.mixture
    counts = belonging @ (~is_known).astype(np.float32) @ mixture.membership
    shares = (counts + _PRIOR_ROWS_A_CLASS) / (counts + _PRIOR_ROWS_A_CLASS).sum()
    rows = belonging.sum(axis=1) + _PRIOR_ROWS_WITHIN_CLASS * mixture.weights
    weights = rows / (rows @ mixture.membership)[mixture.classes]
    cost = counts @ np.log(shares) - gammaln(counts + _PRIOR_ROWS_A_CLASS).sum()
    cost += _PRIOR_ROWS_WITHIN_CLASS * mixture.weights @ np.log(mixture.weights / weights)
    return replace(fit, shares=shares, weights=weights), float(cost)


def _update_moves(fit: Registration, pull: _Pull, kernel: Floats) -> tuple[Registration, float]:
    """The posterior mean of the moves, and their cost in evidence.

    Along the scatter's axes, each coordinate is its own Gaussian-process regression, and one
    eigendecomposition of the weighted kernel solves them all.
    """
    variances, axes = np.linalg.eigh(fit.scatter)
    gaps = (fit.pivot + pull.sums * fit.gain / pull.totals[:, None] - fit.mixture.centres) @ axes
    roots = np.sqrt(pull.totals)[:, None]
    values, vectors = np.linalg.eigh(roots * kernel * roots.T)
    values, vectors = np.maximum(values, 0)[:, None], roots * vectors
    dual = vectors @ (vectors.T @ gaps / (values + variances))
    moves = kernel @ dual
    cost = ((dual * moves).sum() + np.log1p(values / variances).sum()) / 2
    return replace(fit, moves=moves @ axes.T), float(cost)


def _update_gain(fit: Registration, pull: _Pull, count: float) -> Registration:
    """One Gauss-Newton step on the log gains."""
    precision, identity = np.linalg.inv(fit.scatter), np.eye(len(fit.gain))
    curvature = precision * pull.squares * np.outer(fit.gain, fit.gain)
    centres = fit.mixture.centres + fit.moves - fit.pivot
    slope = (
        fit.gain * (pull.sums * (centres @ precision)).sum(axis=0) - curvature.sum(axis=1) + count
    )
    prior = _LOG_GAIN_DEVIATION**-2
    step = np.linalg.solve(curvature + (count + prior) * identity, slope - prior * np.log(fit.gain))
    return replace(fit, gain=fit.gain * np.exp(np.clip(step, -0.3, 0.3)))


def _scatter(fit: Registration, pull: _Pull) -> Floats:
    """The weighted sum, over rows and centres, of the outer products of their differences."""
    centres = fit.mixture.centres + fit.moves - fit.pivot
    cross = (pull.sums * fit.gain).T @ centres
    own = pull.squares * np.outer(fit.gain, fit.gain) + (centres.T * pull.totals) @ centres
    return np.asarray(own - cross - cross.T)


def _gain_cost(gain: Floats, count: float) -> float:
    squares = np.log(gain) ** 2
    variance = max(_LOG_GAIN_DEVIATION**2, float(squares.mean()))
    return float((squares / variance + np.log1p(2 * count * variance)).sum() / 2)


def _divergence(first: Floats, second: Floats) -> float:
    """Kullback-Leibler, between centred Gaussians with these covariances."""
    ratio = np.linalg.solve(second, first)
    return float(np.trace(ratio) - len(ratio) - np.linalg.slogdet(ratio)[1]) / 2
