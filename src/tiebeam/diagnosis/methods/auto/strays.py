"""Classes for the target's rows, of which some may lie where no class explains them."""

from collections.abc import Sequence

import numpy as np

from tiebeam.diagnosis.arrays import Floats, blocks
from tiebeam.diagnosis.methods.auto.registration import Registrations, Sample

_TYPICAL, _ASTRAY = 0.75, 0.25  # the nearnesses between which a row comes to be a stray


def classified(fits: Sequence[Registrations], sample: Sample) -> tuple[Floats, Floats]:
    """Probabilities (rival, row, class), and how surely no class explains a row (rival, row)."""

    def block(rows: Sample) -> tuple[Floats, Floats]:
        classes, nearness = map(np.array, zip(*(fit.classify(rows) for fit in fits), strict=True))
        strayed = np.interp(nearness, (_ASTRAY, _TYPICAL), (1, 0)) * (rows.classes < 0)
        return classes.mean(axis=0), strayed.mean(axis=0)

    parts = blocks(len(sample.rows), max(fit.moves[..., 0].size for fit in fits))
    classes, strayed = zip(*(block(sample.take(part)) for part in parts), strict=True)
    return np.hstack(classes), np.hstack(strayed)


def guesses(looks: Floats, shares: Floats) -> Floats:
    """(rival, row, class), were each row a stray: half unknown, and half what it looks like.

    Many rows have shown where a common class lies, so a stray is likelier of one with a small
    share (rival, class). Left to the fits, the commonest would take the few rows that matter most.
    """
    odds = looks / shares[:, None]
    return np.asarray((odds / odds.sum(axis=2, keepdims=True) + 1 / looks.shape[1]) / 2)
