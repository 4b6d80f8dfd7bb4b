"""A table's rows by structure, in order of time."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiebeam.diagnosis.arrays import Integers


def structures_of(groups: NDArray[Any] | None, times: NDArray[Any]) -> list[tuple[Any, Integers]]:
    """Each group, or None for a table without any, with those of its rows that have a time."""
    codes = np.zeros(len(times), int) if groups is None else pd.factorize(groups)[0]
    ranks = pd.factorize(times, sort=True)[0]
    order = np.lexsort((ranks, codes))
    order = order[ranks[order] >= 0]
    runs = np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
    return [(None if groups is None else groups[rows[0]], rows) for rows in runs if len(rows)]
