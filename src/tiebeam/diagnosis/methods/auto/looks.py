"""What the target's rows look like before any move. Arrays are (row, class) unless said."""

import numpy as np

from tiebeam.diagnosis.arrays import Floats, softmax, squared_distances
from tiebeam.diagnosis.methods.auto.mixture import FREEDOM, ClassMixture

_LEAST_BLUR, _BLUR, _SHAPE_BLUR = 0.1, 0.7, 0.01
_CENTRES_BELIEF, _NETWORK_BELIEF, _LEAST_BELIEF = 0.55, 0.3, 1e-4


def logarithm(probabilities: Floats) -> Floats:
    return np.log(probabilities + _LEAST_BELIEF)


def log_beliefs(
    mixture: ClassMixture, source: Floats, target: Floats, squares: Floats, network: Floats | None
) -> Floats:
    """What a row pays for each class, or one class could be stretched over its neighbours.

    `squares` (row, coordinate) are of the gaps to the nearest centres, and `network` is an
    unadapted one's probabilities. The further off the whole target lies, the less they all say.
    """
    gap = squares.mean()
    centres = _by_centres(mixture, target, _LEAST_BLUR + _BLUR * (squares.mean(axis=0) + gap))
    strayed = np.minimum(squares.mean(axis=1, keepdims=True), 1) / max(gap, 1) ** 2
    beliefs = _CENTRES_BELIEF * logarithm(centres) + strayed * _by_shapes(mixture, source, target)
    beliefs += _NETWORK_BELIEF / (1 + gap) * logarithm(centres if network is None else network)
    return np.asarray(beliefs)


def _by_centres(mixture: ClassMixture, rows: Floats, blur: Floats) -> Floats:
    """With `blur` (coordinate,) added to the variances.

    It ignores the scales, or the widest class would take all rows of a shifted structure.
    """
    slopes = np.linalg.solve(mixture.covariance + np.diag(blur), mixture.centres.T)
    levels = np.log(mixture.weights) - (mixture.centres * slopes.T).sum(axis=1) / 2
    return softmax(rows @ slopes + levels) @ mixture.membership


def _by_shapes(mixture: ClassMixture, source: Floats, rows: Floats) -> Floats:
    """The log odds that each class gains by its own covariance, over the shared one.

    Far from the centres, the nearest says little. But a row that breaks the close relations
    between a class's sensors is not of that class.
    """
    residuals, width = source - mixture.centres[mixture.nearest], source.shape[1]
    levels = np.empty((2, len(rows), len(mixture.centres)))
    for is_own in mixture.membership.T > 0:
        own = residuals[is_own[mixture.nearest]]
        shape = (own.T @ own + width * mixture.covariance) / (len(own) + width)
        for found, covariance in zip(levels, (shape, mixture.covariance), strict=True):
            whiten = np.linalg.cholesky(np.linalg.inv(covariance + _SHAPE_BLUR * np.eye(width)))
            squares = squared_distances(rows @ whiten, mixture.centres[is_own] @ whiten)
            volume = np.log(np.diag(whiten)).sum()
            found[:, is_own] = volume - (FREEDOM + width) / 2 * np.log1p(squares / FREEDOM)
    shaped, shared = logarithm(softmax(levels + np.log(mixture.weights)) @ mixture.membership)
    return np.asarray(shaped - shared)
