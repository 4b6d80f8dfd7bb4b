"""Where the rival fits begin. Arrays are probabilities (row, class)."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Mask

_RIGID, _BENT = 0.1, 0.45
_UNSCALED, _MAGNIFIED, _RESCALED = (1, 1), (1, np.inf), (0, np.inf)
_MOST_SINGLE, _SINGLE_SHARE = 4, 0.85
_MOST_EXCHANGED, _COMMON_SHARE = 5, 0.05


class Starts(NamedTuple):
    """Each has an entry for each rival."""

    classes: Floats  # the probabilities to which the first rounds are held
    bends: Floats  # their size in the first round
    is_centred: Mask  # it begins on the target's own mean
    gain_ranges: Floats  # (lowest, highest): and as near its deviations as these gains allow
    keeps_shares: Mask  # or learns them


def starts_from(looks: Floats, plain: Sequence[Floats], rescaled: Sequence[Floats]) -> Starts:
    """The first is as the rows look. An offset may belie that, so likely classes get their own."""
    count = looks.shape[1]
    even, likeliest = np.full(looks.shape, 1 / count), np.argsort(-looks.mean(axis=0))
    single = even + _SINGLE_SHARE * (np.eye(count)[likeliest[:_MOST_SINGLE], None] - even)
    starts = [
        (looks, _RIGID, False, _UNSCALED, False),
        *((own, _RIGID, True, _UNSCALED, False) for own in (even, *single)),
        # Or a target that is quieter than the source would be stretched over all classes.
        *((own, _RIGID, True, _MAGNIFIED, False) for own in single),
        *((own, _BENT, False, _UNSCALED, False) for own in plain),
        (even, _BENT, True, _RESCALED, False),
        # Or a louder one with few damaged rows would pass for the next grade.
        (looks, _RIGID, True, _RESCALED, False),
        *((own, _BENT, True, _RESCALED, True) for own in rescaled),
    ]
    return Starts(*map(np.array, zip(*starts, strict=True)))


def with_exchanges(starts: Starts, leader: int, classes: Floats) -> Starts:
    """And the leader's solution, with two of its commonest classes in each other's place.

    Where that fits as well, a search that had missed it would be sure of a guess. Each begins
    on the leader's scale, or it would lose for its start alone.
    """
    found = Counter(classes.argmax(axis=1).tolist()).most_common(_MOST_EXCHANGED)
    common = [label for label, rows in found if rows > _COMMON_SHARE * len(classes)]
    scale = starts.is_centred[leader], starts.gain_ranges[leader]
    more = [
        (
            classes[:, [{a: b, b: a}.get(n, n) for n in range(classes.shape[1])]],
            _BENT,
            *scale,
            False,
        )
        for a, b in combinations(common, 2)
    ]
    return Starts(*map(np.array, zip(*zip(*starts, strict=True), *more, strict=True)))
