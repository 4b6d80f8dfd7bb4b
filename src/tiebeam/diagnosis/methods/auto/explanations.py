"""Rival explanations of how the target differs from the source, weighed by their evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Mask, at_most, softmax
from tiebeam.diagnosis.methods.auto.first_opinion import FirstOpinion, first_opinion
from tiebeam.diagnosis.methods.auto.mixture import ClassMixture
from tiebeam.diagnosis.methods.auto.registration import (
    INDEPENDENT_ROWS,
    Registration,
    Sample,
    Start,
    register,
)

_MOST_ROWS, _MOST_HEALTHY_ROWS = 800, 300
_STIFF, _SUPPLE = 0.05, 0.3
# These are in nats for each row.
_DISTORTION_COST, _HEALTHY_PREFERENCE = 1.0, 0.1
_TOLERANCE = 0.2  # explanations this close in evidence share the weight
_LEAST_GAIN, _LEAST_TOTAL_GAIN = 0.3, 25.0  # to count as a shift at all
_LEAST_WEIGHT = 0.02
_MOST_HEALED = 0.3  # the healthy share that a shift may give a target that looks damaged
_FEWEST_DAMAGED = 20


@dataclass(frozen=True)
class Kind:
    """A kind of shift, and where its search starts."""

    words: str
    start: Literal["unmoved", "all classes", "healthy"]
    bend: float = _STIFF
    fits_gain: bool = False
    moves: bool = True


KINDS = (
    Kind("none", "unmoved", moves=False),
    Kind("an offset", "unmoved"),
    Kind("an offset and a smooth bend", "unmoved", _SUPPLE),
    Kind("offsets and gains", "unmoved", fits_gain=True),
    Kind("offsets, gains and a smooth bend", "unmoved", _SUPPLE, fits_gain=True),
    Kind("offsets and gains", "all classes", fits_gain=True),
    Kind("offsets, gains and a smooth bend", "all classes", _SUPPLE, fits_gain=True),
    Kind("offsets, gains and a smooth bend", "all classes", _SUPPLE),
    Kind("an offset", "healthy"),
    Kind("offsets and gains", "healthy", fits_gain=True),
)


@dataclass(frozen=True, eq=False)
class Explanation:
    kind: Kind
    weight: float
    fits: tuple[Registration, ...]  # one for each mixture
    probabilities: Floats  # (target row, class), the known-healthy rows last


@dataclass(frozen=True, eq=False)
class Findings:
    explanations: tuple[Explanation, ...]  # the weightiest first; the weights sum to 1
    opinion: FirstOpinion
    is_contested: bool  # some shift explains the target better than none, if only a little
    refused_healing: bool  # the best explanation was set aside, as it would hide damage

    @property
    def is_shifted(self) -> bool:
        return self.explanations[0].kind.moves

    @property
    def probabilities(self) -> Floats:
        return np.asarray(np.sum([e.weight * e.probabilities for e in self.explanations], axis=0))

    @property
    def agreement(self) -> float:
        """The weighted share of rows on which an explanation gives the joint verdict."""
        joint = self.probabilities.argmax(axis=1)
        votes = (e.weight * np.mean(e.probabilities.argmax(1) == joint) for e in self.explanations)
        return float(sum(votes))


def explain(
    mixtures: Sequence[ClassMixture],
    target: Floats,
    healthy: Floats,
    has_healthy: bool,
    rng: np.random.Generator,
) -> Findings:
    """Fit every kind of shift with every mixture. The last, the finest, gives the first opinion."""
    opinion = first_opinion(mixtures[-1], target, healthy, has_healthy)
    whole = opinion.sample
    known = len(target) + at_most(_MOST_HEALTHY_ROWS, len(healthy), rng)
    rows = np.concatenate([at_most(_MOST_ROWS, len(target), rng), known])
    sample = Sample(whole.rows[rows], whole.log_prior[rows], whole.is_known[rows])
    fits = [tuple(register(m, sample, _start(kind, m, sample)) for m in mixtures) for kind in KINDS]
    scores = np.array([np.mean([_score(fit, has_healthy) for fit in own]) for own in fits])
    best = int(scores.argmax())
    if opinion.looks_damaged:
        scores[_could_hide_damage(fits, sample, best)] = -np.inf
    refused_healing = bool(np.isinf(scores[best]))
    gain = float(scores.max() - scores[0])
    if gain < max(_LEAST_GAIN, _LEAST_TOTAL_GAIN / min(len(rows), INDEPENDENT_ROWS)):
        scores[1:] = -np.inf
    weights = softmax(scores / _TOLERANCE)
    kept = [i for i in np.argsort(-weights) if weights[i] >= _LEAST_WEIGHT]
    explanations = (
        Explanation(
            KINDS[i],
            float(weights[i] / weights[kept].sum()),
            fits[i],
            np.mean([fit.classify(whole) for fit in fits[i]], axis=0),
        )
        for i in kept
    )
    return Findings(tuple(explanations), opinion, bool(best), refused_healing)


def _could_hide_damage(fits: Sequence[Sequence[Registration]], sample: Sample, best: int) -> Mask:
    """The kinds that call many rows healthy without the target's shape to show for it.

    A supple bend fits anything, but a stiff shift that puts rows on damage classes too has
    evidence. One damaged structure's rows form a tight cluster, which fits a moved healthy class
    best of all; then no shift can be trusted.
    """
    healthy = np.array([max(fit.classify(sample)[:, 0].mean() for fit in own) for own in fits])
    has_both = 1 - healthy >= max(_FEWEST_DAMAGED / len(sample.rows), 0.05)
    has_evidence = has_both & [kind.bend == _STIFF for kind in KINDS]
    hides = (healthy > _MOST_HEALED) & ~has_evidence
    is_one_cluster = hides[best] and not has_both[best]
    return np.asarray((hides | is_one_cluster) & [kind.moves for kind in KINDS])


def _score(fit: Registration, has_healthy: bool) -> float:
    preference = _HEALTHY_PREFERENCE * float(fit.shares[0]) * has_healthy
    return fit.evidence - _DISTORTION_COST * fit.distortion + preference


def _start(kind: Kind, mixture: ClassMixture, sample: Sample) -> Start:
    classes, width = sample.log_prior.shape[1], sample.rows.shape[1]
    shares, offset, gain = np.full(classes, 1 / classes), np.zeros(width), np.ones(width)
    pivot = sample.rows.mean(axis=0)
    if kind.start == "all classes":
        mean, variance = mixture.moments(shares)
        offset, gain = pivot - mean, np.sqrt(variance / np.maximum(sample.rows.var(axis=0), 1e-12))
    elif kind.start == "healthy" and sample.is_known.any():
        offset = sample.rows[sample.is_known].mean(axis=0) - mixture.moments(np.eye(classes)[0])[0]
    elif kind.start == "healthy":
        shares = 0.85 * np.eye(classes)[0] + 0.15 * shares
        offset = pivot - mixture.moments(shares)[0]
    return Start(shares, offset, gain, kind.moves, kind.bend, kind.fits_gain)
