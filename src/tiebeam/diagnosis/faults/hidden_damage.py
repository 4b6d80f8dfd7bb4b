"""Damage that a row could hide, because the sensors that would show it have failed.

Gaps are filled from a mostly healthy past, so without this a blind row would be surely healthy.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Integers, Mask, distinct_rows

BLIND = 0.5  # the share of a class that must go unseen for a row to be flagged
# Below 1, so that a failed sensor lowers a healthy verdict's probability but never overturns it.
_MOST_DOUBT = 0.95


@dataclass(frozen=True, eq=False)
class DamageExamples:
    """Source rows, as they would read on the target, in which the model finds damage."""

    rows: Floats  # (row, sensor)
    labels: Integers

    def hidden(self, gaps: Mask, classes: int, looks_healthy: Callable[[Mask], Mask]) -> Floats:
        """(row, class): the share of each class's examples that would pass, with a row's gaps."""
        first, pattern = distinct_rows(np.packbits(gaps, axis=1))
        counts = np.maximum(np.bincount(self.labels, minlength=classes), 1)
        passing = [np.bincount(self.labels, looks_healthy(gap), classes) for gap in gaps[first]]
        return np.asarray((np.array(passing) / counts)[pattern.ravel()])


def with_doubt(probabilities: Floats, hidden: Floats) -> Floats:
    """Healthy verdicts, with a class that would go wholly unseen made nearly as likely."""
    raised = probabilities + _MOST_DOUBT * hidden * (probabilities[:, :1] - probabilities)
    return np.asarray(raised / raised.sum(axis=1, keepdims=True))
