"""The one criterion by which rival solutions are weighed. It needs no label of the target."""

from typing import NamedTuple

import numpy as np

from tiebeam.diagnosis.arrays import Floats, softmax

_TOLERANCE, _UNFIT_TOLERANCE, _BAD_MISFIT = 0.07, 0.2, 2.5  # nats a row
_LOOKS_WORTH = 6.0  # in rows, for a whole target without a shift
_SMALL_SHIFT = 0.07  # a mean square, in the source's variances
_SAME_SOLUTION = 0.1  # the share of the probability in which two rivals differ


class Scores(NamedTuple):
    """For each rival. All but the bend are in nats a row."""

    evidence: Floats
    misfit: Floats
    bend: Floats
    likeness: Floats  # of the rows to its classes, by their looks


def merits(scores: Scores, shift: float) -> Floats:
    """Log odds. Where the source fits badly, or only if bent, evidence says less.

    `shift` is the mean square move that the rows need to be what they look like. A shift that
    shows may as well lie along the damage, and mislead the looks of all rows alike.
    """
    unfit, bend = min(scores.misfit.min() / _BAD_MISFIT, 1), scores.bend[scores.evidence.argmax()]
    tolerance = _TOLERANCE + _UNFIT_TOLERANCE * (unfit**2 + bend**2)
    worth = _LOOKS_WORTH / (1 + shift / _SMALL_SHIFT)
    return np.asarray(scores.evidence / tolerance + worth * scores.likeness)


def weigh(log_odds: Floats, probabilities: Floats) -> Floats:
    """A solution counts once, however many starts led to it."""
    differences = [abs(probabilities - own).sum(axis=2).mean(axis=1) / 2 for own in probabilities]
    weights = softmax(log_odds)
    weights *= weights / (np.exp(-np.array(differences) / _SAME_SOLUTION) @ weights)
    return np.asarray(weights / weights.sum())
