"""Where the rival fits begin. Arrays are probabilities (row, class)."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from tiebeam.diagnosis.arrays import Floats
from tiebeam.diagnosis.methods.auto.registration import Starts

_MOST_SINGLE, _SINGLE_SHARE = 4, 0.85
_MOST_EXCHANGED, _COMMON_SHARE = 5, 0.05


def starts_from(believed: Floats, plain: Sequence[Floats], rescaled: Sequence[Floats]) -> Starts:
    """Rigid: as the rows look, or all of one class. Bent: as proposed, or with even shares."""
    count = believed.shape[1]
    even, likeliest = np.full(believed.shape, 1 / count), np.argsort(-believed.mean(axis=0))
    single = [
        even + _SINGLE_SHARE * (own - even) for own in np.eye(count)[likeliest[:_MOST_SINGLE]]
    ]
    kinds = np.repeat(np.arange(4), [1, len(single), len(plain), 1 + len(rescaled)])
    classes = np.stack([believed, *single, *plain, even, *rescaled])
    return Starts(classes, kinds >= 2, kinds % 2 == 1, kinds == 3)


def exchanges(leader: Floats) -> list[Floats]:
    """The leading solution, with two of its commonest classes in each other's place.

    Where that fits as well, a search that had missed it would be sure of a guess.
    """
    found = Counter(leader.argmax(axis=1).tolist()).most_common(_MOST_EXCHANGED)
    common = [label for label, rows in found if rows > _COMMON_SHARE * len(leader)]
    order = range(leader.shape[1])
    return [leader[:, [{a: b, b: a}.get(n, n) for n in order]] for a, b in combinations(common, 2)]
