"""Moving the source to where the target's rows of a known class put it."""

from dataclasses import replace

import numpy as np

from tiebeam.diagnosis.arrays import Floats, principal_axes, squared_distances
from tiebeam.diagnosis.methods.plan import Problem

_MOST_ROWS = 1000
_PRIOR_VARIANCES = np.geomspace(1e-4, 1e6, 60)[:, None]  # of a move, in the source's variances


def anchored(problem: Problem) -> Problem:
    """All classes move by the common offset, and each by its own if its rows look like others."""
    known, target, source = problem.known_classes, problem.all_target, problem.source
    if not len(labels := np.intersect1d(known, problem.labels)):
        return problem
    given = [target[known == label] for label in labels]
    counts = np.array([len(rows) for rows in given])
    offsets = np.array([rows.mean(axis=0) for rows in given])
    offsets -= [source[problem.labels == label].mean(axis=0) for label in labels]
    sample = _thinned(target)
    values, axes = principal_axes(sample - target.mean(axis=0))

    def beyond_chance(offset: Floats, count: int) -> Floats:
        """Its posterior mean. A few rows differ by chance most where the target varies most."""
        along, errors = offset @ axes, values**2 / len(sample) / count
        totals = _PRIOR_VARIANCES + errors
        totals = totals[(along**2 / totals + np.log(totals)).sum(axis=1).argmin()]
        return np.asarray(offset - axes @ (along * errors / totals))

    common = beyond_chance(counts @ offsets / counts.sum(), counts.sum())
    moves = np.tile(common, (len(problem.classes), 1))
    for label, rows, offset in zip(labels, given, offsets, strict=True):
        nearest = squared_distances(_thinned(rows) - common, source).argmin(axis=1)
        # Classes that merely overlap give a few strange rows too, so the move sets in slowly.
        strange = np.mean(problem.labels[nearest] != label)
        moves[label] += strange**2 * (3 - 2 * strange) * beyond_chance(offset - common, len(rows))
    moves[np.setdiff1d(problem.labels, labels)] = moves[labels].mean(axis=0)
    return replace(problem, source=source + moves[problem.labels])


def _thinned(rows: Floats) -> Floats:
    return rows[:: 1 + len(rows) // _MOST_ROWS]
