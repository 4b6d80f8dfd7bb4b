"""A check of the mixtures on the source, where the truth is known."""

from collections.abc import Sequence

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Integers
from tiebeam.diagnosis.methods.auto.mixture import ClassMixture
from tiebeam.diagnosis.methods.auto.registration import Registrations, Sample

_BLIND_LOSS = 0.1  # nats a row
_MOST_ROWS = 1000


def blindness_of(
    mixtures: Sequence[ClassMixture], rows: Floats, labels: Integers, network: Floats
) -> float:
    """From 0 to 1: how surely they miss what a network sees in rows that it never learned.

    A few centres can't follow rings within each other, and their fits would then mean nothing.
    """
    if len(rows) < 2:
        return 0
    step = 1 + len(rows) // _MOST_ROWS
    rows, labels, network = rows[::step], labels[::step], network[::step]
    sample = Sample(rows, np.full(len(rows), -1))
    found = np.mean([Registrations.unmoved(own).classify(sample)[0][0] for own in mixtures], axis=0)
    losses = np.log((network + 0.01) / (found + 0.01))[np.arange(len(rows)), labels]
    losses *= len(rows) / (np.bincount(labels)[labels] * len(set(labels)))
    beyond_chance = losses.mean() - 2 * losses.std() / np.sqrt(len(rows) - 1)
    return float(1 - np.exp(-max(beyond_chance, 0) / _BLIND_LOSS))
