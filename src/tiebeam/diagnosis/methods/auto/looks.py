"""What the target's rows look like before any move. Arrays are (row, class)."""

import numpy as np

from tiebeam.diagnosis.arrays import Floats, softmax, squared_distances
from tiebeam.diagnosis.methods.auto.mixture import FREEDOM, ClassMixture

_BLUR, _LEAST_PROBABILITY = 0.01, 1e-4


def log_looks(
    mixture: ClassMixture, source: Floats, target: Floats, network: Floats | None
) -> Floats:
    """An unadapted network's log odds, plus what each class gains by its own covariance.

    Far from the source, a network says little. But a row that breaks the close relations between
    a class's sensors is not of that class.
    """
    residuals, width = source - mixture.centres[mixture.nearest], source.shape[1]
    pooled = residuals.T @ residuals / len(source)
    levels = np.empty((2, len(target), len(mixture.centres)))
    for is_own in mixture.membership.T > 0:
        own = residuals[is_own[mixture.nearest]]
        shape = (own.T @ own + width * pooled) / (len(own) + width)
        for found, covariance in zip(levels, (shape, pooled), strict=True):
            whiten = np.linalg.cholesky(np.linalg.inv(covariance + _BLUR * np.eye(width)))
            squares = squared_distances(target @ whiten, mixture.centres[is_own] @ whiten)
            volume = np.log(np.diag(whiten)).sum()
            found[:, is_own] = volume - (FREEDOM + width) / 2 * np.log1p(squares / FREEDOM)
    classes = softmax(levels + np.log(mixture.weights)) @ mixture.membership
    shaped, shared = np.log(classes + _LEAST_PROBABILITY)
    if network is None:
        return np.asarray(shaped)
    return np.asarray(np.log(network + _LEAST_PROBABILITY) + shaped - shared)
