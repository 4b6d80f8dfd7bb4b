"""Where the rival fits begin. Arrays are probabilities (row, class)."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Mask
from tiebeam.diagnosis.methods.auto.registration import Registrations, Sample

_RIGID, _BENT = 0.1, 0.45
_UNSCALED, _MAGNIFIED, _RESCALED = (1, 1), (1, np.inf), (0, np.inf)
_MOST_TRIED = 4  # classes that are tried as the commonest, the best fit's own among them
_SINGLE_SHARE = 0.85
_MOST_EXCHANGED, _COMMON_SHARE = 5, 0.05


class Starts(NamedTuple):
    """Each has an entry for each rival."""

    classes: Floats  # the first rounds are held to them. A row steers the fit by their sum
    bends: Floats  # their size in the first round
    is_centred: Mask  # it begins on the target's own mean
    gain_ranges: Floats  # (lowest, highest): and as near its deviations as these gains allow
    keeps_shares: Mask  # as the adversaries' do. The others learn them


def starts_from(looks: Floats, proposed: Sequence[Floats] = ()) -> Starts:
    """The first is as the rows look. An offset may belie that, so likely classes get their own."""
    count = looks.shape[1]
    even, likeliest = np.full(looks.shape, 1 / count), np.argsort(-looks.mean(axis=0))
    single = even + _SINGLE_SHARE * (np.eye(count)[likeliest[:_MOST_TRIED], None] - even)
    starts = [
        (looks, _RIGID, False, _UNSCALED, False),
        *((own, _RIGID, True, _UNSCALED, False) for own in (even, *single)),
        # Or a target that is quieter than the source would be stretched over all classes.
        *((own, _RIGID, True, _MAGNIFIED, False) for own in single),
        (even, _BENT, True, _RESCALED, False),
        # Or a louder one with few damaged rows would pass for the next grade.
        (looks, _RIGID, True, _RESCALED, False),
        *((own, _BENT, True, _RESCALED, True) for own in proposed),
    ]
    return Starts(*map(np.array, zip(*starts, strict=True)))


def with_rematches(starts: Starts, trial: Registrations, leader: int, sample: Sample) -> Starts:
    """And the leader's clusters, matched to other classes.

    Where that fits as well, a search that had missed it would be sure of a guess. Each begins
    on the leader's scale, or it would lose for its start alone.
    """
    best, gains = trial.take([leader]), starts.gain_ranges[leader]
    exchanged = _exchanged(best.classify(sample)[0][0])
    return _joined(
        starts,
        *((own, _BENT, starts.is_centred[leader], gains, False) for own in exchanged),
        *((own, _RIGID, True, gains, False) for own in _slid(best, sample)),
    )


def with_new_state(starts: Starts, explained: Floats) -> Starts:
    """And last, the looks of just those rows (row,) that the unmoved source explains.

    The others may be of a state that the source lacks, such as damage beyond its worst. To reach
    them, all other fits would slide or shrink the classes, and make the rest read too low.
    """
    return _joined(
        starts, (starts.classes[0] * explained[:, None], _RIGID, False, _UNSCALED, False)
    )


def _joined(starts: Starts, *more: tuple[object, ...]) -> Starts:
    return Starts(*map(np.array, zip(*zip(*starts, strict=True), *more, strict=True)))


def _exchanged(classes: Floats) -> list[Floats]:
    """With two of the commonest classes in each other's place."""
    found = Counter(classes.argmax(axis=1).tolist()).most_common(_MOST_EXCHANGED)
    common = [label for label, rows in found if rows > _COMMON_SHARE * len(classes)]
    return [
        classes[:, [{a: b, b: a}.get(n, n) for n in range(classes.shape[1])]]
        for a, b in combinations(common, 2)
    ]


def _slid(fit: Registrations, sample: Sample) -> list[Floats]:
    """With all classes moved alike, until a neighbour lies where the commonest did.

    Grades lie in a row, so an offset along it makes each pass for the next.
    """
    members, even = fit.mixture.membership.T, np.full(fit.shares.shape, 1 / fit.shares.size)
    means = members * fit.mixture.weights @ fit.placed[0]
    steps = (means[fit.shares.argmax()] - means)[members.any(axis=1)]
    return [
        replace(fit, moves=fit.moves + step, shares=even).classify(sample)[0][0]
        for step in sorted(steps, key=np.linalg.norm)[1:_MOST_TRIED]
    ]
