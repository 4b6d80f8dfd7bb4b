"""Array types and the few array operations that the whole package shares."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Mask = NDArray[np.bool_]

_BLOCK_VALUES = 2**21


def logistic(log_odds: Floats | float) -> Floats:
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)


def softmax(logits: Floats) -> Floats:
    """Probabilities along the last axis."""
    # NumPy reduces a short last axis slowly, so that axis goes first.
    weights = np.array(np.moveaxis(logits, -1, 0), np.result_type(logits, 1.0), order="C")
    weights -= weights.max(axis=0)
    np.exp(weights, out=weights)
    weights /= weights.sum(axis=0)
    return np.ascontiguousarray(np.moveaxis(weights, 0, -1))


def blocks(rows: int, width: int) -> Iterator[slice]:
    """Slices of rows, small enough that the memory used doesn't grow with the table."""
    size = max(1, _BLOCK_VALUES // max(width, 256))
    return (slice(start, start + size) for start in range(0, rows, size))


def at_most(limit: int, count: int, rng: np.random.Generator) -> Integers:
    """All `count` positions, or a sorted random choice of `limit` of them."""
    if count <= limit:
        return np.arange(count)
    return np.sort(rng.choice(count, limit, replace=False))


def class_means(rows: Floats, labels: Integers) -> Floats:
    """The mean row (class, feature) of each class from 0 to the largest label."""
    members = labels == np.arange(labels.max() + 1)[:, None]
    return np.asarray(members @ rows / members.sum(axis=1, keepdims=True))


def squared_distances(rows: Floats, centres: Floats) -> Floats:
    """From each row to each centre: (row, centre)."""
    distances = (-2 * rows) @ centres.T
    distances += np.einsum("ij,ij->i", rows, rows)[:, None]
    distances += np.einsum("ij,ij->i", centres, centres)
    return np.asarray(np.maximum(distances, 0, out=distances))


def nearest_gaps(rows: Floats) -> Floats:
    """The squared distance, above 0, from each of several rows to the nearest other one."""
    return np.asarray(np.sort(squared_distances(rows, rows))[:, 1] + 1e-9)


def cluster(rows: Floats, count: int, rng: np.random.Generator) -> Integers:
    """Lloyd's k-means from random rows. The clusters are numbered from 0 and none is empty.

    It is here because importing scikit-learn's would take longer than all its uses in a fit.
    """
    centres = rows[at_most(max(count, 1), len(rows), rng)]
    for _ in range(10):
        _, nearest = np.unique(squared_distances(rows, centres).argmin(axis=1), return_inverse=True)
        centres = class_means(rows, nearest)
    return nearest


def principal_axes(rows: Floats) -> tuple[Floats, Floats]:
    """Singular values, largest first, and their axes (feature, axis), without the null space.

    The smaller Gram matrix gives them several times faster than an SVD of a wide table.
    """
    is_wide = rows.shape[1] > len(rows)
    squares, vectors = np.linalg.eigh(rows @ rows.T if is_wide else rows.T @ rows)
    keep = np.flatnonzero(squares > 1e-10 * max(squares[-1], 1e-10))[::-1]
    values = np.sqrt(squares[keep])
    return values, rows.T @ vectors[:, keep] / values if is_wide else vectors[:, keep]


def distinct_rows(table: NDArray[Any]) -> tuple[Integers, Integers]:
    """The first row of each kind, and each row's kind. Far faster than `np.unique` on an axis."""
    kinds, octets = np.zeros(len(table), np.intp), np.ascontiguousarray(table).view(np.uint8)
    for words in np.pad(octets, ((0, 0), (0, -octets.shape[1] % 4))).view(np.uint32).T:
        kinds = pd.factorize(kinds << 32 | words)[0]
    return np.flatnonzero(np.diff(np.maximum.accumulate(kinds), prepend=-1)), kinds


def rows_by_kind(kinds: Integers) -> list[Integers]:
    """The rows of each kind from 0 up, in their order."""
    return np.split(np.argsort(kinds, kind="stable"), np.cumsum(np.bincount(kinds))[:-1])
