"""Whether the mixtures can be trusted, and if not, whether the target needs them."""

from collections.abc import Sequence

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Integers, nearest_gaps, softmax, squared_distances
from tiebeam.diagnosis.methods.auto.mixture import FREEDOM, ClassMixture
from tiebeam.diagnosis.methods.auto.registration import Registrations, Sample

_BLIND_LOSS, _TOLERANCE = 0.1, 0.05  # nats a row
_LEAST_STILLNESS = 0.2  # a blind fit is never sure, so the network's verdict stays plausible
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


def stillness_of(source: Floats, moved: Floats, labels: Integers, target: Floats) -> float:
    """How surely the source's rows cover the target better as they are than moved.

    Each row is a centre here, so any shape shows.
    """
    step = 1 + len(source) // _MOST_ROWS
    blur, members = 2 * np.median(nearest_gaps(source[::step])), np.eye(labels.max() + 1)[labels]
    members, levels = (members / (members.sum(axis=0) + 1))[::step], np.empty(2)
    for version, rows in enumerate((source, moved)):
        distances = squared_distances(target, rows[::step]) / blur
        kernels = -(FREEDOM + source.shape[1]) / 2 * np.log1p(distances)
        largest = kernels.max(axis=1, keepdims=True)
        densities = np.exp(kernels - largest) @ members
        shares = np.ones(members.shape[1])
        for _ in range(10):
            shares *= (densities / (densities @ shares)[:, None]).mean(axis=0)
        levels[version] = np.mean(np.log(densities @ shares) + largest[:, 0])
    return float(max(softmax(levels / _TOLERANCE)[0], _LEAST_STILLNESS))
