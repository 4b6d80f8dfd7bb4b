"""A structure's state over time. Damage doesn't heal, and one odd reading is not a change."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebeam.data.channel import name_key
from tiebeam.diagnosis.arrays import Floats, Integers
from tiebeam.diagnosis.inputs.classes import Classes
from tiebeam.errors import SettingsError, list_names

# A state is a position among the classes, or one of these.
NO_HISTORY, UNKNOWN, CHANGED = -1, -2, -3
WITHOUT_SOURCE = Classes(np.array(["unchanged", "changed"], dtype=object), True, True)

# One row can give at most log(1 / 0.02) = 3.9 in evidence, so a change needs two rows or more.
_LEAST_PROBABILITY = 0.02
_COST_OF_A_CHANGE = 4.0


@dataclass(frozen=True)
class StateChange:
    group: Any  # None where the table has no groups
    time: Any  # of the first row in the new state
    before: Any
    after: Any


@dataclass(frozen=True)
class LatestState:
    group: Any
    code: int
    since: Any
    last_reading: Any  # None if it never had a usable one
    reason: str = ""  # why the state is unknown, or why it may be worse


def state_labels(classes: Classes, states: Integers) -> NDArray[Any]:
    """Each state as a label, "changed" or "unknown"; None for a row without a history."""
    if (states >= 0).all():
        return classes.labels[states]
    words = np.array(["changed", "unknown", None], dtype=object)
    return np.append(np.fromiter(classes.labels, dtype=object), words)[states]


def find_state(classes: Classes, name: object) -> int:
    """The state of this name, which must be one to be told of: any but the healthy one."""
    position = int(classes.find(np.fromiter([name], dtype=object))[0])
    state = (
        position
        if position > 0
        else {"changed": CHANGED, "unknown": UNKNOWN}.get(name_key(str(name)))
    )
    if state is None:
        names = dict.fromkeys([*classes.names[1:], "changed", "unknown"])
        raise SettingsError(f"'{name}' is no state to be told of. Choose from {list_names(names)}.")
    return state


def rising_states(probabilities: Floats) -> Integers:
    """The states of one structure's rows (time, class), for want of a baseline.

    Each class begins where the evidence for it *or worse* is greatest from there on. So a
    probability that is split between two classes of damage still counts as damage.
    """
    at_least = np.cumsum(probabilities[:, ::-1], axis=1)[:, -2::-1]
    chances = np.clip(at_least, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
    evidence = np.nan_to_num(np.log(chances / (1 - chances)))
    from_here_on = np.cumsum(evidence[::-1], axis=0)[::-1]
    from_here_on[1:] -= _COST_OF_A_CHANGE
    latest_best = len(evidence) - 1 - from_here_on[::-1].round(6).argmax(axis=0)
    onsets = np.where(from_here_on.max(axis=0) > 0, latest_best, len(evidence))
    onsets = np.minimum.accumulate(onsets[::-1])[::-1]
    return np.asarray((np.arange(len(evidence))[:, None] >= onsets).sum(axis=1))


def run_starts(states: Integers) -> Integers:
    """For each row of one structure, the row in which its state began."""
    is_start = np.diff(states, prepend=NO_HISTORY) != 0
    return np.maximum.accumulate(np.where(is_start, np.arange(len(states)), 0))
