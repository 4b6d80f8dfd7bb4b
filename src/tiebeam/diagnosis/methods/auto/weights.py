"""The one criterion by which rival solutions are weighed. It needs no label of the target."""

from typing import NamedTuple

import numpy as np

from tiebeam.diagnosis.arrays import Floats, softmax

_CAUTION = 1.45  # on the cost of moving: a mixture is never right, and a bend hides that
_TOLERANCE, _STRAIN_TOLERANCE = 0.012, 0.45  # nats a row, and for each of a coordinate's strain
_LOOKS_WORTH = 1.25  # in rows, for a whole target without a shift
_EVIDENCE_GROWTH, _LOOKS_GROWTH = 0.8, 0.25  # powers of the support
_SMALL_SHIFT = 0.5  # a mean square, in the source's variances
_ADVERSARIES_WORTH = 8.0  # log odds, for a rival that agrees with them on a whole target
_SAME_SOLUTION = 0.1  # the share of the probability in which two rivals differ


class Scores(NamedTuple):
    """For each rival, in nats a row."""

    likelihood: Floats
    cost: Floats  # of its moves and gains
    misfit: Floats  # how unlike the source's the scatter of its classes is
    bend: Floats  # the deviation of its moves that differ between centres

    @property
    def strain(self) -> Floats:
        """What it takes to make the source fit."""
        return _CAUTION * self.cost + self.misfit + self.bend

    @property
    def evidence(self) -> Floats:
        return self.likelihood - self.strain


def decisiveness(scores: Scores, support: float, width: int) -> float:
    """Log odds for a nat a row. They are fewer if the best rival fits badly, or only if moved far.

    `support` is the share of a whole target that the rows make up.
    """
    tolerance = _TOLERANCE + _STRAIN_TOLERANCE * scores.strain[scores.evidence.argmax()] / width
    return float(support**_EVIDENCE_GROWTH / tolerance)


def clusters(shares: Floats) -> Floats:
    """(rival,): how many classes of equal share these shares (rival, class) amount to."""
    return np.asarray(np.exp(-(shares * np.log(shares + 1e-12)).sum(axis=1)))


def with_looks(
    log_odds: Floats,
    likeness: Floats,
    bends: Floats,
    probabilities: Floats,
    support: float,
    shift: float,
) -> Floats:
    """Weights, from the evidence's `log_odds` and the `likeness` of the rows to a rival's classes.

    `shift` is the mean square move that the rows need to be what they look like. It blurs the
    looks. And as surely as many rows show it, it may lie along the damage and mislead the looks of
    all rows alike, however clear they are. That excuses no bend, which moves each cluster by itself
    and so takes a coincidence for each.
    """
    size = shift / _SMALL_SHIFT
    looks = _LOOKS_WORTH * support**_LOOKS_GROWTH / (1 + size) * (likeness - likeness.max())
    misled = log_odds + looks * (clusters(probabilities.mean(axis=1)) - 1) * bends
    both = [weigh(own, probabilities) for own in (misled + looks, misled)]
    return np.asarray(np.average(both, axis=0, weights=[1, support * size]))


def weigh(log_odds: Floats, probabilities: Floats) -> Floats:
    """A solution counts once, however many starts led to it."""
    weights = softmax(log_odds)
    weights *= weights / (_sameness(probabilities) @ weights)
    return np.asarray(weights / weights.sum())


def with_votes(
    weights: Floats, probabilities: Floats, adversaries: Floats, support: float
) -> Floats:
    """Among rivals with the same class shares, weight moves to those that the adversaries back.

    Evidence hardly tells which cluster is which, and adversaries are good at that. But they assume
    the source's shares, so they get no say in how much of each class there is.
    """
    agreement = np.einsum("jrc,rc->j", probabilities, adversaries) / len(adversaries)
    voted = weights * np.exp(_ADVERSARIES_WORTH * support**_LOOKS_GROWTH * agreement)
    peers = _sameness(probabilities.mean(axis=1, keepdims=True))
    voted *= (peers @ weights) / (peers @ voted)
    return np.asarray(voted / voted.sum())


def _sameness(probabilities: Floats) -> Floats:
    """(rival, rival), from 0 to 1."""
    differences = [abs(probabilities - own).sum(axis=2).mean(axis=1) / 2 for own in probabilities]
    return np.asarray(np.exp(-np.array(differences) / _SAME_SOLUTION))
