"""How each sensor follows the conditions and the calendar.

The regression is on differences between neighbouring stretches of every length, each length
weighted by its own scatter. So drift, and a step within the baseline, can't bias it.
"""

from dataclasses import dataclass

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Integers
from tiebeam.diagnosis.baseline.terms import Kind, Terms, TermValues

_ROUNDS, _PRIOR_ROUNDS = 4, 8
_TAIL = 4.0  # degrees of freedom of the errors, so that a few wild ones count for little
_FEWEST_DIFFERENCES = 4


@dataclass(frozen=True, eq=False)
class Effects:
    terms: Terms
    slopes: Floats  # (term, sensor)
    uncertainty: Floats  # (sensor, term, term): the covariance of the slopes
    lag_sizes: Floats  # (lag, sensor): the deviation of all that each lag adds
    condition_sizes: Floats  # (condition, sensor): the same for each condition

    @classmethod
    def fit(cls, terms: Terms, cell_terms: Floats, values: Floats, times_s: Floats) -> "Effects":
        """From the means of cells: terms (cell, term) and readings (cell, sensor)."""
        fits = []
        for column in values.T:
            read = ~np.isnan(column)
            fits.append(_regress(cell_terms[read], column[read], times_s[read], terms.kinds))
        slopes, uncertainty = (np.array(part) for part in zip(*fits, strict=True))
        count, lags = len(terms.mean), len(terms.lags_s)

        def size(columns: Integers) -> Floats:
            return np.asarray((cell_terms[:, columns] @ slopes.T[columns]).std(axis=0))

        lagging = np.flatnonzero(terms.kinds == Kind.LAG).reshape(lags, count)
        owned = np.flatnonzero(terms.kinds != Kind.CYCLE)
        sizes = ([*map(size, lagging)], [size(owned[n::count]) for n in range(count)])
        return cls(terms, slopes.T, uncertainty, *(np.reshape(s, (-1, len(slopes))) for s in sizes))

    @property
    def importance(self) -> Floats:
        """(condition,): each one's share in the whole effect."""
        shares = self.condition_sizes / np.maximum(self.condition_sizes.sum(axis=0), 1e-300)
        return np.asarray(shares.mean(axis=1))

    def doubts(self, values: TermValues, brief_s: float) -> tuple[Floats, Floats]:
        """Deviations (tick, sensor) of the effect, for want of conditions: brief, and lasting."""
        is_brief = self.terms.lags_s <= brief_s
        brief = values.forgotten[:, is_brief] @ self.lag_sizes[is_brief]
        lasting = values.forgotten[:, ~is_brief] @ self.lag_sizes[~is_brief]
        return brief + values.guessed @ self.condition_sizes, lasting


def _differences(table: Floats) -> tuple[Floats, Integers]:
    """The Haar transform's differences, and the number of each one's scale."""
    levels: list[Floats] = []
    while len(table) >= 2 * (_FEWEST_DIFFERENCES if levels else 1):
        first, second = table[:-1:2], table[1::2]
        levels.append(second - first)
        table = (first + second) / 2
    return np.vstack(levels), np.repeat(np.arange(len(levels)), [*map(len, levels)])


def _regress(
    terms: Floats, values: Floats, times_s: Floats, kinds: Integers
) -> tuple[Floats, Floats]:
    """Slopes and their covariance, with one prior for each kind of term, set by the evidence."""
    if not len(kinds):
        return np.empty(0), np.empty((0, 0))
    unit = values.std()
    # Time is a term here, lest drift be taken for the season. It is never subtracted.
    drift = (times_s - times_s[0]) / np.ptp(times_s)
    table, scales = _differences(np.column_stack([terms, drift, values / unit]))
    design, wanted, kinds = table[:, :-1], table[:, -1], np.append(kinds, len(Kind))
    counts, sizes = np.bincount(scales), np.maximum(np.bincount(kinds), 1)
    errors, precision = wanted, np.ones(len(sizes))
    weights, leverage = np.ones(len(wanted)), np.zeros(len(wanted))
    for _ in range(_ROUNDS):
        freedom = np.maximum(counts - np.bincount(scales, leverage), 1)
        variance = (np.bincount(scales, weights * errors**2) / freedom + 1e-10)[scales]
        weights = (_TAIL + 1) / (_TAIL + errors**2 / variance)
        weighted = design * (weights / variance)[:, None]
        gram, moment = weighted.T @ design, weighted.T @ wanted
        for _ in range(_PRIOR_ROUNDS):  # MacKay's updates
            covariance = np.linalg.inv(gram + np.diag(precision[kinds]))
            slopes = covariance @ moment
            used = np.bincount(kinds, 1 - precision[kinds] * np.diag(covariance))
            precision = np.clip(used / (np.bincount(kinds, slopes**2) + 1e-12), 1e-2, 1e8)
        errors, leverage = wanted - design @ slopes, (weighted @ covariance * design).sum(axis=1)
    return slopes[:-1] * unit, covariance[:-1, :-1] * unit**2
