"""Rival solutions for the target's classes, from one source, and the evidence for each."""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Mask, at_most, softmax, squared_distances
from tiebeam.diagnosis.methods.auto.condense import Axes
from tiebeam.diagnosis.methods.auto.mixture import ClassMixture
from tiebeam.diagnosis.methods.auto.registration import Registrations, Sample, Starts, register
from tiebeam.diagnosis.methods.plan import Problem

# Coarse mixtures carry over to unlike structures; fine ones follow a class's true shape.
_CENTRES_A_CLASS = (3, 6, 12)
_RIGID, _BENT = 0.08, 0.45
_LEAST_BLUR, _BLUR = 0.1, 0.7
_BELIEF, _LEAST_BELIEF = 0.55, 1e-4
# Readings of one structure depend on each other, so more rows than this add no certainty.
_INDEPENDENT_A_CLASS, _FEWEST_CLASSES, _SAMPLED = 25, 4, 4
_MOST_SINGLE_STARTS, _SINGLE_SHARE, _MOST_EXCHANGED = 4, 0.85, 5
_LEAST_TOLERANCE, _BAD_MISFIT = 0.02, 2.5
_LOOKS = 0.5


class Proposals(NamedTuple):
    """Networks' probabilities (network, target row, class)."""

    plain: Floats  # on the source as it is. The first has no adversary
    rescaled: Floats  # on the source with the target's mean and deviation


@dataclass(frozen=True, eq=False)
class Rivals:
    source: Floats  # (source row, coordinate)
    fits: tuple[Registrations, ...]  # one for each mixture
    is_bent: Mask  # (rival,): or nearly rigid
    weights: Floats  # (rival,)
    best_evidence: float  # nats a row
    probabilities: Floats  # (rival, target row, class)
    classes: Floats  # (target row, class): the probabilities of all together
    gap: float  # from a target row to the source's nearest centre, in deviations of the source

    def moves(self, rng: np.random.Generator) -> Floats:
        """Of the source's rows, each by a rival that is drawn by its weight."""
        rows = np.arange(len(self.source))
        rivals = rng.choice(len(self.weights), len(rows), p=self.weights)
        versions = np.stack([fit.moved(self.source, rivals) for fit in self.fits])
        return np.asarray(versions[rng.integers(len(versions), size=len(rows)), rows] - self.source)


def find_rivals(
    problem: Problem, axes: Axes, proposals: Proposals | None, rng: np.random.Generator
) -> Rivals:
    source, target = axes.of(problem.source), axes.of(problem.all_target)
    count, known = len(problem.classes), problem.known_classes
    mixtures = [ClassMixture.fit(source, problem.labels, count, n, rng) for n in _CENTRES_A_CLASS]
    centres = mixtures[-1].centres
    residuals = target - centres[squared_distances(target, centres).argmin(axis=1)]
    gaps = (residuals**2).mean(axis=0)
    # A row pays for each class by how unlike it it was before any move, the less so the further
    # off the whole target lies. Otherwise one class could be stretched over its neighbours.
    looks = mixtures[-1].classify_blurred(target, _LEAST_BLUR + _BLUR * (gaps + gaps.mean()))
    plain, rescaled = proposals or (looks[None], looks[None][:0])
    belief = np.log(looks + _LEAST_BELIEF) + np.log(plain[0] + _LEAST_BELIEF) / (1 + gaps.mean())
    belief *= _BELIEF
    is_known = np.isin(known, problem.labels)
    belief[is_known] = np.where(known[is_known, None] == np.arange(count), 0, -np.inf)
    whole = Sample(target, belief, is_known, np.ones(len(target)))

    independent = _INDEPENDENT_A_CLASS * max(count, _FEWEST_CLASSES)
    rows, worth = [], []
    for is_own, limit in ((~is_known, independent), (is_known, independent // 2)):
        own = np.flatnonzero(is_own)[at_most(_SAMPLED * limit, int(is_own.sum()), rng)].tolist()
        rows += own
        worth += [min(1, limit / len(own)) for _ in own]
    sample = Sample(target[rows], belief[rows], is_known[rows], np.array(worth, float))
    starts = _starts(softmax(belief)[rows], plain[:, rows], rescaled[:, rows])
    # Rigid and bent shifts have the same prior weight, however many were proposed of each.
    proposed = np.bincount(starts.bends > _RIGID)
    first, merits, _ = register(mixtures[0], sample, starts)
    exchanges = _exchanges(first.classify(sample)[merits.argmax()])
    starts = _starts(softmax(belief)[rows], [*plain[:, rows], *exchanges], rescaled[:, rows])
    fits, *scores = zip(*(register(mixture, sample, starts) for mixture in mixtures), strict=True)
    evidence, misfits = np.mean(scores, axis=1)
    probabilities = np.mean([fit.classify(whole) for fit in fits], axis=0)
    # The prior favours rivals that leave the rows as they look, if they look like anything.
    kinds, (near, far) = (starts.bends > _RIGID).astype(np.intp), sorted([gaps.mean(), 1])
    likeness = (probabilities[:, ~is_known] * belief[~is_known]).sum(axis=(1, 2)) / len(target)
    prior = likeness / far**2 - np.log(proposed[kinds])
    # Evidence says little if the model fits badly, unless next to no move was needed.
    doubt = near * min(misfits[evidence.argmax()] / _BAD_MISFIT, 1)
    tolerance = (_LEAST_TOLERANCE + doubt) * np.sqrt(independent / min(len(target), independent))
    weights = softmax(prior + evidence / tolerance)
    classes = np.tensordot(weights, probabilities, 1)
    classes += _LOOKS * doubt / far**2 * (softmax(belief) - classes)
    gap = float(np.sqrt(np.mean(axes.features(residuals[rows]) ** 2)))
    return Rivals(source, fits, kinds > 0, weights, evidence.max(), probabilities, classes, gap)


def _exchanges(leader: Floats) -> list[Floats]:
    """The leading solution, with two of its commonest classes in each other's place.

    Where that fits as well, a search that had missed it would be sure of a guess.
    """
    found, order = Counter(leader.argmax(axis=1).tolist()), range(leader.shape[1])
    common = [
        label for label, rows in found.most_common(_MOST_EXCHANGED) if rows > len(leader) / 20
    ]
    return [leader[:, [{a: b, b: a}.get(n, n) for n in order]] for a, b in combinations(common, 2)]


def _starts(believed: Floats, plain: Floats | list[Floats], rescaled: Floats) -> Starts:
    """Rigid: as the rows look, or all of one class. Bent: as proposed, or with even shares."""
    count = believed.shape[1]
    even, likeliest = np.full(believed.shape, 1 / count), np.argsort(-believed.mean(axis=0))
    pure = np.eye(count)[likeliest[:_MOST_SINGLE_STARTS]]
    single = [even + _SINGLE_SHARE * (own - even) for own in pure]
    kinds = np.repeat(np.arange(4), [1, len(single), len(plain), 1 + len(rescaled)])
    classes = np.stack([believed, *single, *plain, even, *rescaled])
    return Starts(classes, np.where(kinds < 2, _RIGID, _BENT), kinds % 2 == 1, kinds == 3)
