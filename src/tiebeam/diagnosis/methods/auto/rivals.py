"""Rival solutions for the target's classes, from one source, and the evidence for each."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Integers, softmax, squared_distances
from tiebeam.diagnosis.methods.auto.blindness import blindness_of, without_mixtures
from tiebeam.diagnosis.methods.auto.condense import Axes
from tiebeam.diagnosis.methods.auto.looks import log_looks
from tiebeam.diagnosis.methods.auto.mixture import CENTRES_A_CLASS, ClassMixture
from tiebeam.diagnosis.methods.auto.registration import Registrations, Sample
from tiebeam.diagnosis.methods.auto.sampling import drawn, placed
from tiebeam.diagnosis.methods.auto.search import register
from tiebeam.diagnosis.methods.auto.starts import starts_from, with_new_state, with_rematches
from tiebeam.diagnosis.methods.auto.strays import classified, guesses
from tiebeam.diagnosis.methods.auto.weights import Scores, decisiveness, new_state_weight, weigh
from tiebeam.diagnosis.methods.plan import Problem
from tiebeam.parallel.threads import in_threads

_TOLD_A_CLASS = 5  # more known-healthy rows would favour whichever rival finds least damage


class Proposals(NamedTuple):
    """Networks' probabilities (target row, class)."""

    unadapted: Floats  # calibrated, and without an adversary
    adversarial: list[Floats]  # on the source with the target's mean and deviation
    held_out_rows: Integers  # of the source, which the unadapted network didn't learn
    held_out: Floats  # (held-out row, class): its probabilities for them


@dataclass(frozen=True, eq=False)
class Rivals:
    source: Floats  # (source row, coordinate)
    fits: tuple[Registrations, ...]  # one for each mixture
    weights: Floats  # (rival,)
    best_evidence: float  # nats a row
    probabilities: Floats  # (rival, target row, class)
    strayed: Floats  # (target row,): how surely no class explains it
    gap: float  # from a target row to the source's nearest centre, in deviations of the source
    blindness: float  # from 0 to 1: how much the mixtures miss of the source's classes
    fallback: float  # the weight of the unmoved source and its verdicts, in every rival

    @property
    def classes(self) -> Floats:
        """Probabilities (target row, class)."""
        return np.tensordot(self.weights, self.probabilities, 1)

    def moves(self, rng: np.random.Generator) -> Floats:
        """Of the source's rows, each by a rival that is drawn by its weight."""
        rows = np.arange(len(self.source))
        rivals = rng.choice(len(self.weights), len(rows), p=self.weights)
        versions = np.stack([fit.moved(self.source, rivals) for fit in self.fits])
        moves = versions[rng.integers(len(versions), size=len(rows)), rows] - self.source
        return np.asarray(moves * (rng.random((len(rows), 1)) >= self.fallback))


def find_rivals(
    problem: Problem, axes: Axes, proposals: Proposals | None, rng: np.random.Generator
) -> Rivals:
    (source, target), count = placed(problem, axes, rng), len(problem.classes)
    known = target.classes
    mixtures = [ClassMixture.fit(source, problem.labels, count, n, rng) for n in CENTRES_A_CLASS]
    looks = log_looks(mixtures[-1], source, target.rows, proposals.unadapted if proposals else None)
    seen = softmax(looks)
    proposals = proposals or Proposals(seen, [], known[:0], seen[:0])

    rows, worth, support = drawn(problem, source, target, rng)
    sample = target.take(rows)
    starts = starts_from(seen[rows], [own[rows] for own in proposals.adversarial])
    trial, scores = register(mixtures[0], sample, worth, starts)
    starts = with_rematches(starts, trial, int(scores.evidence.argmax()), sample)
    (unexplained,) = classified([Registrations.unmoved(own) for own in mixtures], sample)[1]
    starts = with_new_state(starts, 1 - unexplained)
    fits, each = zip(
        *in_threads(lambda own: register(own, sample, worth, starts), mixtures), strict=True
    )

    probabilities, strays = classified(fits, target)
    shares = np.mean([fit.shares for fit in fits], axis=0)
    probabilities += strays[..., None] * (guesses(seen, shares) - probabilities)
    # A fit that keeps an adversary's shares assumes what it does, and neither is the better judge.
    for rival, own in zip(np.flatnonzero(starts.keeps_shares), proposals.adversarial, strict=True):
        probabilities[rival] += (own - probabilities[rival]) * (known < 0)[:, None] / 2

    # The last rival, with the new state, leaves rows unexplained, so its likelihood is no measure.
    means = np.mean(each, axis=0)
    scores, last = Scores(*means[:, :-1]), Scores(*means[:, -1])
    rate = decisiveness(scores, support, source.shape[1])
    foresight = _foresight(fits, sample)[:-1]
    likeness = np.einsum("r,rc,jrc->j", (known < 0) / len(known), looks, probabilities[:-1])
    shift = float(np.mean([fit.shifts[0] for fit in fits]))
    explained = 1 - unexplained @ worth / ((sample.classes < 0) @ worth + 1e-9)
    weights = weigh(
        scores, rate, foresight, likeness, probabilities[:-1, rows], support, shift, explained
    )
    saved = rate * (scores.strain[scores.evidence.argmax()] - last.strain)
    new = new_state_weight(saved, explained)
    weights = np.append((1 - new) * weights, new)

    unseen = source[proposals.held_out_rows], problem.labels[proposals.held_out_rows]
    fallback = blindness = blindness_of(mixtures, *unseen, proposals.held_out)
    if blindness:
        moved = fits[-1].moved(source, np.full(len(source), weights.argmax()))
        rest = problem.labels, target.rows, proposals.unadapted, rng.permutation(len(source))
        stillness, unadapted = without_mixtures(source, moved, *rest)
        fallback *= stillness
        probabilities += fallback * (known < 0)[:, None] * (unadapted - probabilities)
    centres = mixtures[-1].centres
    gaps = sample.rows - centres[squared_distances(sample.rows, centres).argmin(axis=1)]
    gap = float(np.sqrt(np.mean(axes.features(gaps) ** 2)))
    evidence, strayed = scores.evidence.max(), weights @ strays
    return Rivals(source, fits, weights, evidence, probabilities, strayed, gap, blindness, fallback)


def _foresight(fits: tuple[Registrations, ...], sample: Sample) -> Floats:
    """The log probability (rival,) of the given classes, had the rivals not been told them.

    The rows were picked, so a rival's shares must not foresee them.
    """
    classes = sample.classes[sample.classes >= 0]
    untold = Sample(sample.rows[sample.classes >= 0], np.full(len(classes), -1))
    even = (replace(fit, shares=np.ones(fit.shares.shape)) for fit in fits)
    found = np.mean([fit.classify(untold)[0] for fit in even], axis=0)
    worth = np.minimum(_TOLD_A_CLASS / np.bincount(classes)[classes], 1)
    return np.asarray(np.log(found[:, np.arange(len(classes)), classes] + 0.01) @ worth)
