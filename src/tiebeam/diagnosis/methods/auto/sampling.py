"""Which of the target's rows are fitted, and how many independent rows they are worth."""

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Mask, at_most, nearest_gaps, squared_distances
from tiebeam.diagnosis.methods.auto.condense import Axes
from tiebeam.diagnosis.methods.auto.registration import Sample
from tiebeam.diagnosis.methods.plan import Problem

# Readings of one structure depend on each other, so more rows than this add no certainty.
_INDEPENDENT_A_CLASS, _FEWEST_CLASSES = 25, 4
_SAMPLED = 4  # rows for each independent one
_MARGIN = 1.5


def placed(problem: Problem, axes: Axes, rng: np.random.Generator) -> tuple[Floats, Sample]:
    """The source and the whole target on the axes. A class that the source lacks is unknown."""
    known = np.where(np.isin(problem.known_classes, problem.labels), problem.known_classes, -1)
    return axes.of(problem.source, rng), Sample(axes.of(problem.all_target, rng), known)


def within_reach(problem: Problem) -> Mask:
    """The rows of `all_target` that may steer a fit: all but outliers beyond the source.

    Damage may be far worse than any in the source. To reach such rows, a fit would shrink the whole
    target, and fold slight damage into the healthy class.
    """
    if not len(problem.target):
        return np.ones(len(problem.all_target), bool)
    middle, tables = np.median(problem.target, axis=0), (problem.source, problem.target)
    source, target = (np.linalg.norm(rows - middle, axis=1) for rows in tables)
    reach = _MARGIN * max(np.quantile(source, 0.99), _MARGIN * np.median(target))
    return np.append(target <= reach, np.ones(len(problem.all_target) - len(target), bool))


def drawn(
    problem: Problem, source: Floats, target: Sample, rng: np.random.Generator
) -> tuple[list[int], Floats, float]:
    """Rows, their worths in a fit, and the share of a whole target that the distinct ones make up.

    One building, read a thousand times in a few states, shows no more than those states. So rows
    that lie closer together than most of the source's neighbours count as one. A fit counts the
    repeats as far as the target varies more than one class could: there they locate its classes.
    """
    whole = _INDEPENDENT_A_CLASS * max(len(problem.classes), _FEWEST_CLASSES)
    scatter = np.mean([source[problem.labels == n].var(axis=0) for n in set(problem.labels)])
    breadth = min(target.rows.var(axis=0).mean() / (scatter + 1e-9), 1) ** 2
    source = source[at_most(_SAMPLED * whole, len(source), rng)]
    close = np.median(nearest_gaps(source))
    rows, worth, support, is_known = [], [], 0.0, target.classes >= 0
    for is_own, limit in ((~is_known & within_reach(problem), whole), (is_known, whole // 2)):
        own = np.flatnonzero(is_own)[at_most(_SAMPLED * limit, int(is_own.sum()), rng)]
        repeats = (squared_distances(target.rows[own], target.rows[own]) <= close).sum(axis=1)
        distinct = min((1 / np.maximum(repeats, 1)).sum(), limit)
        counted = distinct ** (1 - breadth) * min(len(own), limit) ** breadth
        rows += own.tolist()
        worth += [counted / max(len(own), 1)] * len(own)
        support += distinct / whole
    return rows, np.array(worth, float), min(support, 1)
