"""Whether the mixtures can be trusted, and if not, whether the target needs them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tiebeam.diagnosis.arrays import (
    Floats,
    Integers,
    blocks,
    logistic,
    nearest_gaps,
    softmax,
    squared_distances,
)
from tiebeam.diagnosis.methods.auto.mixture import FREEDOM, LEAST_VARIANCE, ClassMixture
from tiebeam.diagnosis.methods.auto.registration import Registrations, Sample

_BLIND_LOSS, _TOLERANCE = 0.1, 0.05  # nats a row
_LEAST_STILLNESS = 0.2  # a blind fit is never sure, so the network's verdict stays plausible
_MOST_ROWS = 1000
_BLURS = np.geomspace(1, 256, 9)  # in squared gaps between neighbouring rows


class _Cover(NamedTuple):
    level: float  # the log likelihood of a row
    blur: float
    shares: Floats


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


def without_mixtures(
    source: Floats,
    moved: Floats,
    labels: Integers,
    target: Floats,
    network: Floats,
    order: Integers,
) -> tuple[float, Floats]:
    """How surely the source covers the target better unmoved, and its classes (row, class) if so.

    Each row is a centre here, so any shape shows. An unadapted `network` judges better, but only as
    far as the target is no noisier than the source. `order` is a random one of the source's rows.
    """
    rows, others = order[::2][:_MOST_ROWS], order[1::2][:_MOST_ROWS]
    members = np.eye(network.shape[1])[labels[rows]]
    members /= members.sum(axis=0) + 1
    width = source.shape[1]
    blurs = max(np.median(nearest_gaps(source[rows])), LEAST_VARIANCE * width) * _BLURS

    def log_densities(squares: Floats, blur: float) -> Floats:
        kernels = -(FREEDOM + width) / 2 * np.log1p(squares / blur)
        largest = kernels.max(axis=1, keepdims=True)
        sums = np.exp(kernels - largest) @ members + 1e-300
        return np.asarray(np.log(sums) + largest - width / 2 * np.log(blur))

    def fitted(squares: Floats, blur: float) -> _Cover:
        logs = log_densities(squares, blur)
        densities, shares = softmax(logs), np.ones(network.shape[1])
        for _ in range(10):
            shares *= (densities / (densities @ shares)[:, None]).mean(axis=0) + 1e-9
        return _Cover(np.logaddexp.reduce(logs + np.log(shares), axis=1).mean(), blur, shares)

    def best(sample: Floats, version: Floats) -> _Cover:
        squares = squared_distances(sample[:: 1 + len(sample) // _MOST_ROWS], version[rows])
        return max((fitted(squares, blur) for blur in blurs), key=lambda cover: cover.level)

    still, bent, own = best(target, source), best(target, moved), best(source[others], source)
    stillness = max(float(logistic((still.level - bent.level) / _TOLERANCE)), _LEAST_STILLNESS)
    parts = blocks(len(target), len(rows))
    squares = (squared_distances(target[part], source[rows]) for part in parts)
    logs = np.vstack([log_densities(block, still.blur) for block in squares])
    blurred = softmax(logs + np.log(still.shares))
    return stillness, blurred + min(own.blur / still.blur, 1) * (network - blurred)
