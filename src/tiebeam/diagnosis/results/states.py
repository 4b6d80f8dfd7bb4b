"""A structure's state over time. Damage doesn't heal, and one odd reading is not a change."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiebeam.diagnosis.arrays import Floats, Integers

# One row can give at most log(1 / 0.02) = 3.9 in evidence, so a change needs two rows or more.
_LEAST_PROBABILITY = 0.02
_COST_OF_A_CHANGE = 4.0


@dataclass(frozen=True)
class StateChange:
    group: Any  # None where the table has no groups
    time: Any  # of the first row in the new state
    before: Any
    after: Any


def follow_states(
    probabilities: Floats, groups: NDArray[Any] | None, times: NDArray[Any]
) -> tuple[Integers, Integers, list[tuple[int, int]]]:
    """Each row's state, the row in which that state began, and each change as (row before, row).

    A row without a time belongs to no history: its state and its beginning are -1.
    """
    evidence = np.nan_to_num(np.log(np.maximum(probabilities, _LEAST_PROBABILITY)))
    states, since = np.full((2, len(times)), -1)
    group_codes = np.zeros(len(times), int) if groups is None else pd.factorize(groups)[0]
    ranks = pd.factorize(times, sort=True)[0]
    order = np.lexsort((ranks, group_codes))
    order = order[ranks[order] >= 0]
    changes = []
    for rows in np.split(order, np.flatnonzero(np.diff(group_codes[order])) + 1):
        if len(rows):
            states[rows] = path = _likeliest_rising_path(evidence[rows])
            since[rows] = rows[np.searchsorted(path, path)]
            changes += [(int(rows[i]), int(rows[i + 1])) for i in np.flatnonzero(np.diff(path))]
    return states, since, changes


def _likeliest_rising_path(evidence: Floats) -> Integers:
    """Viterbi's path for log-probabilities (time, class), by running maxima for speed."""
    totals = np.cumsum(evidence, axis=0).T
    best, entering = np.empty((2, *totals.shape))
    for state, total in enumerate(totals):
        milder = best[:state, :-1].max(axis=0, initial=-np.inf)
        entering[state] = np.append(0, milder - _COST_OF_A_CHANGE - total[:-1])
        best[state] = total + np.maximum.accumulate(entering[state])
    path, end = np.empty(len(evidence), np.intp), len(evidence)
    state = len(totals)
    while end:
        state = int(best[:state, end - 1].argmax())
        start = int(entering[state, :end].argmax())
        path[start:end], end = state, start
    return path


def moment(time: object) -> str:
    """A row's time, for people to read."""
    if isinstance(time, np.datetime64):
        return str(pd.Timestamp(time)).removesuffix(" 00:00:00")
    return f"{time:.12g}" if isinstance(time, float) else str(time)
