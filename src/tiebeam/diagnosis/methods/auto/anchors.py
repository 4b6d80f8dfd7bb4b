"""Moving the source to where the target's rows of a known class put it."""

from dataclasses import replace

import numpy as np

from tiebeam.diagnosis.arrays import Floats, principal_axes
from tiebeam.diagnosis.methods.plan import Problem

_MOST_ROWS = 1000
_PRIOR_VARIANCES = np.geomspace(1e-4, 1e6, 60)[:, None]  # of a move, in the source's variances


def anchored(problem: Problem) -> Problem:
    """All classes move by the common offset, and each by its own if that outdoes its scatter."""
    known, target, source = problem.known_classes, problem.all_target, problem.source
    if not len(labels := np.intersect1d(known, problem.labels)):
        return problem
    given = [target[known == label] for label in labels]
    classes = [source[problem.labels == label] for label in labels]
    counts = np.array([len(rows) for rows in given])
    offsets = np.array(
        [a.mean(axis=0) - b.mean(axis=0) for a, b in zip(given, classes, strict=True)]
    )
    sample = target[:: 1 + len(target) // _MOST_ROWS]
    values, axes = principal_axes(sample - target.mean(axis=0))
    total = values**2 / len(sample)
    residuals = np.vstack([rows - rows.mean(axis=0) for rows in given]) @ axes
    within = ((residuals**2).sum(axis=0) + total) / (len(residuals) - len(given) + 1)

    def beyond_chance(offset: Floats, errors: Floats) -> Floats:
        """Its posterior mean. A few rows differ by chance most where the target varies most."""
        along, totals = offset @ axes, _PRIOR_VARIANCES + errors
        totals = totals[(along**2 / totals + np.log(totals)).sum(axis=1).argmin()]
        return np.asarray(offset - axes @ (along * errors / totals))

    common = beyond_chance(counts @ offsets / counts.sum(), total / counts.sum())
    moves = np.tile(common, (len(problem.classes), 1))
    for label, rows, count, offset in zip(labels, classes, counts, offsets, strict=True):
        own = beyond_chance(offset - common, within / count)
        # Within its scatter a class is better left to the fits, which see all of the rows.
        size, scatter = (own @ own) ** 2, rows.var(axis=0).sum() ** 2
        moves[label] += own * size / (size + scatter + 1e-12)
    moves[np.setdiff1d(problem.labels, labels)] = moves[labels].mean(axis=0)
    return replace(problem, source=source + moves[problem.labels])
