"""The one criterion by which rival solutions are weighed. It needs no label of the target."""

from typing import NamedTuple

import numpy as np

from tiebeam.diagnosis.arrays import Floats, logistic, softmax

_CAUTION = 1.6  # on the cost of moving: a mixture is never right, and a bend hides that
_TOLERANCE, _STRAIN_TOLERANCE = 0.012, 0.45  # nats a row, and for each of a coordinate's strain
_LOOKS_WORTH = 1.25  # in rows, for a whole target without a shift
_CUT_COST = 10.0  # in classes, of doubt: a cut through one cluster leaves rows in doubt
_EVIDENCE_GROWTH, _LOOKS_GROWTH = 0.8, 0.25  # powers of the support
_SMALL_SHIFT = 0.5  # a mean square, in the source's variances
_HIDDEN_OFFSET_ODDS, _TELLING_SPLIT = 0.25, 0.1  # against the looks; and in classes
_NEW_STATE_LOG_ODDS = -6.0  # that the target has a state which the source lacks
_SAME_SOLUTION = 0.1  # the share of the probability in which two rivals differ


class Scores(NamedTuple):
    """For each rival, in nats a row."""

    likelihood: Floats
    cost: Floats  # of its moves and gains
    misfit: Floats  # how unlike the source's the scatter of its classes is
    bend: Floats  # the deviation of its moves that differ between centres
    offset_cost: Floats  # the part of its cost that lies in how far it moves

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


def weigh(
    scores: Scores,
    rate: float,
    priors: Floats,
    likeness: Floats,
    probabilities: Floats,
    support: float,
    shift: float,
    explained: float,
) -> Floats:
    """Weights, from the evidence at its `rate` and the `likeness` of the rows to a rival's classes.

    `shift` is the mean square move that the rows need to be what they look like, and blurs the
    looks. The weights are a mean over three cases:

    - The looks hold.
    - An offset along the damage misleads the looks of all rows alike, however clear they are. This
      is as likely as many rows show a shift.
    - An offset of just a grade leaves most rows `explained` by the unmoved source, and its size is
      no objection to it. This is as likely as it cleanly parts rows that look like one class.

    No offset excuses a bend, which moves each cluster by itself and takes a coincidence for each.
    """
    size, counts = shift / _SMALL_SHIFT, clusters(probabilities.mean(axis=1))
    looks = _LOOKS_WORTH * support**_LOOKS_GROWTH / (1 + size) * (likeness - likeness.max())
    misled = priors + rate * scores.evidence + looks * (counts - 1) * scores.bend
    parts = (counts - _CUT_COST * (1 - probabilities.max(axis=2)).mean(axis=1)) / _TELLING_SPLIT
    hidden = misled + rate * _CAUTION * scores.offset_cost + parts
    cases = softmax(np.array([misled + looks, misled, hidden]))
    cases *= cases / (cases @ _sameness(probabilities))  # rivals with one solution count once
    cases /= cases.sum(axis=1, keepdims=True)
    split = np.clip((cases[2] - cases[0]) @ parts, 0, 1) ** 2
    odds = [1, support * size, support * explained * split * _HIDDEN_OFFSET_ODDS]
    return np.asarray(np.average(cases, axis=0, weights=odds))


def new_state_weight(saved: float, explained: float) -> float:
    """Of the rival that explains only a share of the rows, and leaves the others to a new state.

    `saved` is how much less strain it takes than the best of the others, in log odds. The looks
    have no say, as a shift by one grade would fake them.
    """
    return explained * float(logistic(saved + _NEW_STATE_LOG_ODDS))


def _sameness(probabilities: Floats) -> Floats:
    """(rival, rival), from 0 to 1."""
    differences = [abs(probabilities - own).sum(axis=2).mean(axis=1) / 2 for own in probabilities]
    return np.asarray(np.exp(-np.array(differences) / _SAME_SOLUTION))
