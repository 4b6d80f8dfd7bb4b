"""Whether a match of classes to the target's clusters is better than chance would give."""

import numpy as np

from tiebeam.diagnosis.arrays import Floats
from tiebeam.diagnosis.methods.auto.registration import Registrations

_COORDINATE_WORTH = 0.5  # of each after the first, as sensors move together


def kinship(fit: Registrations) -> Floats:
    """Log odds (rival,) that the target's classes are arranged as the source's are.

    A bend can lay any classes over any clusters, and the best of all matches looks tidy. So what
    the source explains of each further cluster's place must outweigh the choice of its class.
    """
    weights = fit.mixture.centre_shares(fit.shares)[..., None]
    before, after = (
        np.sqrt(weights) * (own - (weights * own).sum(axis=1, keepdims=True))
        for own in (fit.mixture.centres, fit.placed)
    )
    sizes = np.linalg.norm(before, axis=(1, 2)) * np.linalg.norm(after, axis=(1, 2))
    correlations = np.clip(((before * after).sum(axis=(1, 2)) + 1e-9) / (sizes + 1e-9), 0, 0.9999)
    explained = -(1 + _COORDINATE_WORTH * (len(fit.pivot) - 1)) / 2 * np.log1p(-(correlations**2))
    clusters = np.exp(-(fit.shares * np.log(fit.shares)).sum(axis=1))
    return np.asarray((clusters - 1) * (explained - np.log(fit.shares.shape[1])))
