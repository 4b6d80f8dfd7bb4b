"""One factor on all of the target's readings, as from another gauge factor or amplifier.

A fit's own gains differ between sensors and turn about the target's mean. It would pay for each of
them and for an offset, and rather take a structure that reads half as much for one less damaged.
"""

from dataclasses import replace

import numpy as np

from tiebeam.diagnosis.arrays import Floats, class_means, softmax
from tiebeam.diagnosis.methods.auto.anchors import anchored
from tiebeam.diagnosis.methods.auto.condense import Axes
from tiebeam.diagnosis.methods.auto.looks import log_looks
from tiebeam.diagnosis.methods.auto.mixture import CENTRES_A_CLASS, ClassMixture
from tiebeam.diagnosis.methods.auto.registration import Registrations, Sample
from tiebeam.diagnosis.methods.auto.sampling import drawn, placed
from tiebeam.diagnosis.methods.auto.search import fit_shares, register
from tiebeam.diagnosis.methods.auto.starts import starts_from
from tiebeam.diagnosis.methods.auto.weights import Scores, decisiveness
from tiebeam.diagnosis.methods.plan import Problem

_LOG_FACTORS = np.linspace(-2.4, 2.4, 97)
_OWN_GAINS = 0.17  # the logarithm up to which a fit's own gains do as well
_MOST_FACTORS = 2  # one class's rows may pass for another's at another factor
_FACTOR_LOG_ODDS, _SCATTER_LOG_ODDS = -2.0, -1.0  # against neither
_LEAST_WEIGHT = 0.1


def divided(problem: Problem, factor: float) -> Problem:
    tables = problem.target, problem.healthy, problem.labelled
    target, healthy, labelled = (problem.zero + (own - problem.zero) / factor for own in tables)
    return replace(problem, target=target, healthy=healthy, labelled=labelled)


def find_factors(
    problem: Problem, axes: Axes, blindness: float, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Factors, of which the first is 1, and their weights. The others all have some weight."""
    (source, target), zero = placed(problem, axes, rng), axes.place(problem.zero)
    count, width = len(problem.classes), len(zero)
    mixture = ClassMixture.fit(source, problem.labels, count, CENTRES_A_CLASS[0], rng)
    rows, worth, support = drawn(problem, source, target, rng)
    if not len(peaks := _peaks(mixture, target.take(rows), worth, zero)):
        return np.ones(1), np.ones(1)

    def over(factor: float) -> Sample:
        return Sample(zero + (target.rows - zero) / factor, target.classes)

    if (largest := peaks.max()) < 1:  # the rows of a quiet target only seem to repeat each other
        rows, worth, support = drawn(problem, source, over(largest), rng)

    labels = np.unique(problem.labels, return_inverse=True)[1]
    residuals = source - class_means(source, labels)[labels]

    def best_scores(factor: float, scatter: float) -> Floats:
        # In units in which the scatter is the source's, as a fit's blur favours wider classes.
        unit, moved = factor * scatter, axes.place(anchored(divided(problem, factor)).source)
        places = zero + (class_means(moved, labels)[labels] - zero) / scatter
        changed, sample = residuals + places, over(unit).take(rows)
        own = replace(mixture, centres=class_means(changed, mixture.nearest))
        seen = softmax(log_looks(own, changed, sample.rows, None))
        scores = register(own, sample, worth, starts_from(seen))[1]
        scores = scores._replace(likelihood=scores.likelihood - width * np.log(unit))
        return np.array(scores)[:, scores.evidence.argmax()]

    # Other sensors or loads may change the scatter alone. On one class that looks like a factor.
    ones = np.ones(len(peaks))
    factors, scatters = np.r_[1, peaks, ones], np.r_[1, ones, peaks]
    scores = Scores(*np.transpose(list(map(best_scores, factors, scatters))))
    priors = _FACTOR_LOG_ODDS * (factors != 1) + _SCATTER_LOG_ODDS * (scatters != 1)
    log_odds = (1 - blindness) * decisiveness(scores, support, width) * scores.evidence
    weights = softmax(log_odds + priors - abs(np.log(factors * scatters)))
    is_kept = (weights > _LEAST_WEIGHT) & (factors != 1)
    weights = np.r_[weights[factors == 1].sum(), weights[is_kept]]
    return np.r_[1, factors[is_kept]], weights / weights.sum()


def _peaks(mixture: ClassMixture, sample: Sample, worth: Floats, zero: Floats) -> Floats:
    """The factors under which the unmoved source fits better than under those near them or none."""
    count = len(_LOG_FACTORS)
    still = Registrations.unmoved(mixture).take([0] * count)
    fit = replace(still, pivot=zero, gains=np.exp(-_LOG_FACTORS)[:, None] * still.gains)
    levels = fit_shares(fit, sample, worth).expect(sample)[2] @ worth
    rivals = np.maximum(np.maximum(levels[:-2], levels[2:]), levels[count // 2])
    peaks = 1 + np.flatnonzero((levels[1:-1] > rivals) & (abs(_LOG_FACTORS[1:-1]) > _OWN_GAINS))
    return np.exp(_LOG_FACTORS[peaks[np.argsort(-levels[peaks])[:_MOST_FACTORS]]])
