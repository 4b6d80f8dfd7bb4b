"""Which source rows each member of the ensemble leaves out."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiebeam.diagnosis.arrays import Integers

FOLDS = 5


def assign_folds(
    labels: Integers, groups: NDArray[Any] | None, rng: np.random.Generator
) -> Integers:
    """A fold for each row, or -1 for a row that every member needs.

    A group stays whole. Without groups, each class is cut into blocks in the table's order,
    because neighbouring rows tend to depend on each other.
    """
    if groups is None:
        folds = np.empty(len(labels), np.intp)
        for label in np.unique(labels):
            rows = np.flatnonzero(labels == label)
            folds[rows] = np.arange(len(rows)) * FOLDS // len(rows)
    else:
        codes, found = pd.factorize(groups, use_na_sentinel=False)
        folds = rng.permutation(len(found))[codes] % FOLDS
    totals = np.bincount(labels)
    for fold in range(FOLDS):
        if (2 * np.bincount(labels[folds == fold], minlength=len(totals)) > totals).any():
            folds[folds == fold] = -1
    return folds
