"""Classes for the target's rows, of which some may lie where no class explains them."""

from collections.abc import Sequence

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Mask, blocks
from tiebeam.diagnosis.methods.auto.registration import Registrations, Sample

_TYPICAL, _ASTRAY = 0.75, 0.25  # nearnesses. The second is at over twice a class's usual scatter


def classified(fits: Sequence[Registrations], sample: Sample) -> tuple[Floats, Mask]:
    """Probabilities (rival, row, class), and the strays (rival, row) that no class explains.

    The class shares count only as far as a row is typical of its class. Otherwise the commonest
    class would take the few rows that matter most.
    """
    shares = np.array([fit.shares for fit in fits])[:, :, None]

    def block(rows: Sample) -> tuple[Floats, Mask]:
        classes, nearness = map(np.array, zip(*(fit.classify(rows) for fit in fits), strict=True))
        classes = classes / shares ** np.maximum(1 - nearness / _TYPICAL, 0)[..., None]
        classes /= classes.sum(axis=3, keepdims=True)
        return classes.mean(axis=0), (nearness.mean(axis=0) < _ASTRAY) & (rows.classes < 0)

    parts = blocks(len(sample.rows), max(fit.moves[..., 0].size for fit in fits))
    classes, strays = zip(*(block(sample.take(part)) for part in parts), strict=True)
    return np.hstack(classes), np.hstack(strays)


def guesses(looks: Floats, probabilities: Floats) -> Floats:
    """(rival, row, class), were each row a stray: half unknown, and half what it looks like.

    Many rows have shown where a common class lies, so a stray is likelier of another.
    """
    odds = looks * (1 + 1 / len(looks) - probabilities.mean(axis=1, keepdims=True))
    return np.asarray((odds / odds.sum(axis=2, keepdims=True) + 1 / looks.shape[1]) / 2)
