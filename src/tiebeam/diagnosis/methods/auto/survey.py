"""From a problem to findings: condense a wide table, choose the mixtures, weigh explanations."""

from dataclasses import dataclass

import numpy as np

from tiebeam.diagnosis.arrays import Floats
from tiebeam.diagnosis.methods.auto.condense import MOST_PLAIN_FEATURES, condense
from tiebeam.diagnosis.methods.auto.explanations import Findings, explain
from tiebeam.diagnosis.methods.auto.mixture import ClassMixture
from tiebeam.diagnosis.methods.plan import Problem
from tiebeam.diagnosis.results.scores import score

# Coarse mixtures carry over to unlike structures; fine ones follow a class's true shape.
_CENTRES_A_CLASS = (2, 2, 12, 12)
ACCURACY_MARGIN = 0.1


@dataclass(frozen=True, eq=False)
class Survey:
    source: Floats  # (source row, coordinate)
    projection: Floats | None  # (feature, coordinate); None if the coordinates are the features
    held_out: Floats  # (source row, class): from the best mixture, fitted without the row's fold
    accuracy: float  # balanced, of those probabilities
    findings: Findings


def survey(problem: Problem, rng: np.random.Generator) -> Survey:
    source, target, healthy, projection = problem.source, problem.target, problem.healthy, None
    if source.shape[1] > MOST_PLAIN_FEATURES:
        source, projection = condense(source, problem.labels, rng)
        target, healthy = target @ projection, healthy @ projection
    held_out = {n: _held_out(problem, source, n, rng) for n in sorted({*_CENTRES_A_CLASS})}
    accuracy = {n: _accuracy(problem, probabilities) for n, probabilities in held_out.items()}
    best = max(accuracy, key=accuracy.__getitem__)
    sizes = [n for n in _CENTRES_A_CLASS if accuracy[n] >= accuracy[best] - ACCURACY_MARGIN]
    mixtures = [ClassMixture.fit(source, problem.labels, n, rng) for n in sizes]
    has_healthy = problem.classes.has_healthy
    findings = explain(mixtures, target, healthy, has_healthy, rng)
    return Survey(source, projection, held_out[best], accuracy[best], findings)


def _held_out(
    problem: Problem, source: Floats, centres_a_class: int, rng: np.random.Generator
) -> Floats:
    probabilities = np.zeros((len(source), len(problem.classes)))
    for fold in np.unique(problem.folds[problem.folds >= 0]):
        held = problem.folds == fold
        mixture = ClassMixture.fit(source[~held], problem.labels[~held], centres_a_class, rng)
        probabilities[held] = mixture.classify(source[held])
    return probabilities


def _accuracy(problem: Problem, probabilities: Floats) -> float:
    if not (is_held := problem.folds >= 0).any():
        return 1.0  # nothing speaks against the mixture
    return score(problem.labels[is_held], probabilities[is_held], problem.classes).balanced_accuracy
