"""The one criterion by which rival solutions are weighed. It needs no label of the target."""

from typing import NamedTuple

import numpy as np

from tiebeam.diagnosis.arrays import Floats, softmax

_CAUTION = 1.6  # on the cost of moving: a mixture is never right, and a bend hides that
_TOLERANCE, _STRAIN_TOLERANCE = 0.009, 0.35  # nats a row, and for each of a coordinate's strain
_LOOKS_WORTH = 1.25  # in rows, for a whole target without a shift
_EVIDENCE_GROWTH, _LOOKS_GROWTH = 0.8, 0.25  # powers of the support
_SMALL_SHIFT = 0.5  # a mean square, in the source's variances
_TAIL = 2.5  # the log odds beyond which the evidence grows only slowly against the looks
_COINCIDENCE = 3  # the power of the share of rows that lie on the unmoved source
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


class Grounds(NamedTuple):
    """What speaks for each rival. The first is as the rows look, and the last has a new state."""

    evidence: Floats  # log odds. The last has none, as it leaves rows unexplained
    explained: float  # the share of the rows that the last does explain
    priors: Floats  # log odds, from all but the unlabelled rows
    likeness: Floats  # of the rows' looks to its classes, in nats a row
    bends: Floats
    shift: float  # the first's mean square move


def weigh(found: Grounds, probabilities: Floats, support: float) -> Floats:
    """Weights, from the evidence and the looks. However clear, either may be misled.

    The shift that the rows need to be what they look like blurs the looks. As surely as many rows
    show it, it may lie along the damage and mislead the looks of all rows alike. That excuses no
    bend, which moves each cluster by itself and so takes a coincidence for each.

    A new state misleads the evidence. Its rival stands level with the best if most rows lie on the
    unmoved source, which would be a coincidence if they had moved.
    """
    size, behind = found.shift / _SMALL_SHIFT, found.evidence.max() - found.evidence
    worth = _LOOKS_WORTH * support**_LOOKS_GROWTH / (1 + size)
    looks = worth * (found.likeness - found.likeness.max())
    base = found.priors + looks * (clusters(probabilities.mean(axis=1)) - 1) * found.bends
    tamed = np.append(
        -_TAIL * np.log1p(behind / _TAIL), _COINCIDENCE * np.log(found.explained + 1e-9)
    )
    weights = softmax(base + np.array([looks + tamed, np.append(-behind, -np.inf)]))
    # A solution counts once, however many starts led to it.
    weights *= weights / (weights @ _sameness(probabilities))
    weights /= weights.sum(axis=1, keepdims=True)
    return np.asarray(np.average(weights, axis=0, weights=[1, support * size]))


def _sameness(probabilities: Floats) -> Floats:
    """(rival, rival), from 0 to 1."""
    differences = [abs(probabilities - own).sum(axis=2).mean(axis=1) / 2 for own in probabilities]
    return np.asarray(np.exp(-np.array(differences) / _SAME_SOLUTION))
