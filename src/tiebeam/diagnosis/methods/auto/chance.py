"""Whether a match of classes to the target's clusters is better than chance would give."""

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Mask, class_means, logistic
from tiebeam.diagnosis.methods.auto.registration import Registrations, Sample
from tiebeam.diagnosis.methods.auto.rivals import Rivals
from tiebeam.diagnosis.methods.auto.strays import classified
from tiebeam.diagnosis.methods.auto.weights import clusters

_COORDINATE_WORTH = 0.5  # of each after the first, as sensors move together
_MOST_CHANCE = 0.8  # the check sees only the clusters' places, and the fits their shapes too


def chance_of(rivals: Rivals, source: Floats, is_untold: Mask) -> float:
    """How far the match of the classes that no known row has is a guess, as a probability.

    `source` is on the axes, as it was before known rows moved their classes into place.
    """
    shares, choices = rivals.probabilities.mean(axis=1), min(is_untold.sum() + 1, len(is_untold))
    explained = np.mean([_explained(fit, source, shares) for fit in rivals.fits], axis=0)
    # A bend can lay any classes over any clusters, and the best of all matches looks tidy. So what
    # the source explains of each further cluster's place must outweigh the choice of its class.
    log_odds = (clusters(shares) - 1) * (explained - np.log(choices))
    has_match = np.minimum(clusters(shares) - 1, 1) ** 2  # one cluster has none
    chances = has_match * logistic(-log_odds)
    # The last rival, with the new state, doesn't match the clusters at all.
    return _MOST_CHANCE * float(np.average(chances[:-1], weights=rivals.weights[:-1] + 1e-12))


def unmatched(rivals: Rivals, target: Floats, chance: float, is_untold: Mask) -> Floats:
    """The target's classes (row, class). In a match by chance, only known rows place a class.

    So the told classes then keep the rows that the unmoved source gives them, and no other cluster.
    """
    classes = rivals.classes
    if is_untold.all() or not is_untold.any():
        return classes
    still = Registrations.unmoved(rivals.fits[0].mixture)
    (kept,), (strayed,) = classified([still], Sample(target, np.full(len(target), -1)))
    lost = chance * np.maximum(classes - kept * (1 - strayed[:, None]), 0) * ~is_untold
    gained = lost.sum(axis=1, keepdims=True) * is_untold / is_untold.sum()
    return np.asarray(classes - lost + gained)


def doubt(chance: float, is_untold: Mask) -> Floats:
    """(class,): its odds against the class found, if a guess may be of any untold class."""
    return np.asarray(is_untold * chance / (chance + max(is_untold.sum(), 1) * (1 - chance)))


def _explained(fit: Registrations, source: Floats, shares: Floats) -> Floats:
    """Nats (rival,) of a cluster's place, from the likeness of the two arrangements."""
    weights = fit.mixture.centre_shares(shares)[..., None]
    before, after = (
        np.sqrt(weights) * (own - (weights * own).sum(axis=1, keepdims=True))
        for own in (class_means(source, fit.mixture.nearest), fit.placed)
    )
    sizes = np.linalg.norm(before, axis=(1, 2)) * np.linalg.norm(after, axis=(1, 2))
    correlations = np.clip(((before * after).sum(axis=(1, 2)) + 1e-9) / (sizes + 1e-9), 0, 0.9999)
    coordinates = 1 + _COORDINATE_WORTH * (len(fit.pivot) - 1)
    return np.asarray(-coordinates / 2 * np.log1p(-(correlations**2)))
