"""The effect of temperature and the like on the readings, learned on healthy rows."""

from dataclasses import dataclass

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Integers, Mask

_ROWS_A_CURVED_TERM = 20
_EXAMPLES = 25
_SPANS_TO_AN_ERROR = 20


@dataclass(frozen=True, eq=False)
class EnvironmentEffect:
    """A parabola in each condition for each feature. Past the known range it goes on straight."""

    low: Floats  # (condition,): the range that it was learned on
    high: Floats
    reference: Floats  # (condition,): readings are brought to these conditions
    slopes: Floats  # (term, feature): a linear term for each condition, then a square one
    examples: Floats  # (example, condition): candidates for when a condition is unknown

    @classmethod
    def fit(
        cls, rows: Floats, conditions: Floats, labels: Integers, reference: Floats
    ) -> "EnvironmentEffect":
        """Least squares within each class, so that damage is not taken for weather."""
        low, high = conditions.min(axis=0), conditions.max(axis=0)
        terms = _terms(conditions, low, high)
        if len(rows) < _ROWS_A_CURVED_TERM * terms.shape[1]:
            terms[:, len(low) :] = 0
        levels = labels[:, None] == np.unique(labels)
        terms -= levels @ np.linalg.lstsq(levels.astype(np.float64), terms)[0]
        slopes = np.linalg.solve(terms.T @ terms + 1e-3 * np.eye(terms.shape[1]), terms.T @ rows)
        spaced = np.linspace(0, len(rows) - 1, _EXAMPLES).astype(int)
        examples = conditions[np.argsort(conditions[:, 0])[spaced]]
        return cls(low, high, reference, np.asarray(slopes, dtype=np.float64), examples)

    def on(self, conditions: Floats) -> Floats:
        """What the conditions (row, condition) add to each feature, against the reference."""
        at_reference = _terms(self.reference[None], self.low, self.high)
        return (_terms(conditions, self.low, self.high) - at_reference) @ self.slopes

    def is_far_outside(self, conditions: Floats) -> Mask:
        """Rows with a condition more than the whole known range beyond that range."""
        span = self.high - self.low
        beyond = (conditions < self.low - span) | (conditions > self.high + span)
        return np.asarray((beyond & (span > 0)).any(axis=1))


def without_error_codes(conditions: Floats, low: Floats, high: Floats) -> Floats:
    """NaN for values, such as -9999, that lie many times the range `low` to `high` beyond it."""
    margin = np.where(high > low, _SPANS_TO_AN_ERROR * (high - low), np.inf)
    return np.where((conditions < low - margin) | (conditions > high + margin), np.nan, conditions)


def _terms(conditions: Floats, low: Floats, high: Floats) -> Floats:
    scaled = (2 * conditions - low - high) / np.where(high > low, high - low, 1)
    inside = np.clip(scaled, -1, 1)
    return np.hstack([scaled, inside * (2 * scaled - inside)])
