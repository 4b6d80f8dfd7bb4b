"""Classes for the target's rows, of which some may lie where no class explains them."""

from collections.abc import Sequence

import numpy as np

from tiebeam.diagnosis.arrays import Floats, blocks
from tiebeam.diagnosis.methods.auto.registration import Registrations, Sample

_TYPICAL = 0.75  # the nearness below which a row begins to stray


def classified(fits: Sequence[Registrations], sample: Sample, looks: Floats) -> Floats:
    """Probabilities (rival, row, class): the mean over the fits, of which the last is the finest.

    A row keeps its looks as far as it lies off every centre, or the commonest class would take
    the few rows that matter most. Far off, it may be of any class that few rows have placed.
    """
    unplaced = 1 - np.array([fit.shares for fit in fits])[:, :, None]
    unplaced /= unplaced.sum(axis=3, keepdims=True)

    def block(rows: slice) -> Floats:
        found = zip(*(fit.classify(sample.take(rows)) for fit in fits), strict=True)
        classes, nearness = map(np.array, found)
        typical = np.minimum(nearness / _TYPICAL, 1)[..., None]
        seen = looks[rows] + (1 - typical) ** 3 * (unplaced - looks[rows])
        strayed = (1 - typical**3) * (sample.classes[rows] < 0)[:, None]
        return np.asarray(np.mean(classes + strayed * (seen - classes), axis=0))

    return np.hstack(list(map(block, blocks(len(looks), fits[-1].moves[..., 0].size))))
