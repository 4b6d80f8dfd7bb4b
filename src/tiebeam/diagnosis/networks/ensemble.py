"""The trained networks, as NumPy arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Integers
from tiebeam.nn.network import Layer

# Inputs have unit deviation. A wilder one is cut, so that one reading can't outvote the rest.
INPUT_LIMIT = 8.0
_PATH_POINTS = (1 / 6, 1 / 2, 5 / 6)


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Networks that share their inputs. Their probabilities are averaged."""

    projection: Floats | None  # (feature, input), for a wide table that was condensed
    input_centre: Floats
    input_scale: Floats
    members: tuple[tuple[Layer, ...], ...]
    temperature: float = 1.0  # divides the logits
    healthy_bias: float = 0.0  # added to the log-probability of the first class
    # (class,), below 1: of classes that may be mixed up, the least odds against the likeliest.
    doubt: Floats | None = None

    def inputs(self, rows: Floats) -> Floats:
        projected = rows if self.projection is None else rows @ self.projection
        scaled = (projected - self.input_centre) / self.input_scale
        return np.clip(scaled, -INPUT_LIMIT, INPUT_LIMIT)

    def probabilities(self, rows: Floats) -> Floats:
        """(row, class) for complete rows (row, feature)."""
        columns = _as_columns(self.inputs(rows), np.float64)
        logits = np.stack([own[-1][:-1] @ _hidden(own, columns)[-1] for own in self._matrices])
        weights = np.exp((logits - logits.max(axis=1, keepdims=True)) / self.temperature)
        total = (weights / weights.sum(axis=1, keepdims=True)).sum(axis=0)
        total[0] *= np.exp(self.healthy_bias)
        if self.doubt is not None and self.doubt.any():
            total = np.maximum(total, self.doubt[:, None] * total[self.doubt > 0].max(axis=0))
        return np.ascontiguousarray((total / total.sum(axis=0)).T)

    def learned_features(self, inputs: Floats) -> Floats:
        """What the first member's extractor makes of its inputs."""
        return _hidden(self._matrices[0], _as_columns(inputs, np.float64))[-1][:-1].T

    def contributions(self, rows: Floats, baseline: Floats, directions: Floats) -> Floats:
        """How much each feature moved `logits @ direction` on the way from the baseline to a row.

        These are integrated gradients (Sundararajan et al. 2017). `directions` is (row, class).
        """
        start = self.inputs(baseline[None])
        change = self.inputs(rows) - start
        gradient, aims = np.zeros(change.T.shape, np.float32), directions.T.astype("f4", order="C")
        for point in _PATH_POINTS:
            columns = _as_columns(start + point * change, np.float32)
            for matrices in self._matrices:
                gradient += _gradient(matrices, columns, aims)
        mean = gradient.T.astype(np.float64) / (len(_PATH_POINTS) * len(self.members))
        if self.projection is None:
            return mean * change
        return (mean / self.input_scale) @ self.projection.T * (rows - baseline)

    @cached_property
    def _matrices(self) -> list[list[np.ndarray]]:
        return [[_as_matrix(*layer) for layer in member] for member in self.members]


def _as_matrix(weights: np.ndarray, biases: np.ndarray) -> np.ndarray:
    """(output, input) of a layer whose last input and output are a constant 1."""
    return np.block([[weights.T, biases[:, None]], [np.zeros_like(weights[:, 0]), np.float32(1)]])


def _as_columns(inputs: Floats, kind: type[np.floating]) -> np.ndarray:
    """(input and a constant, row). NumPy is slow along a short last axis."""
    columns = np.ones((inputs.shape[1] + 1, len(inputs)), kind)
    columns[:-1] = inputs.T
    return columns


def _hidden(matrices: list[np.ndarray], columns: np.ndarray) -> list[np.ndarray]:
    """Each hidden layer's activations (unit and a constant, row)."""
    found, zeros = [columns], np.zeros_like(columns[0])  # twice as fast as a plain 0
    for matrix in matrices[:-1]:
        sums = matrix @ found[-1]
        found.append(np.maximum(sums, zeros, out=sums))
    return found[1:]


def _gradient(matrices: list[np.ndarray], columns: np.ndarray, aims: np.ndarray) -> np.ndarray:
    """(input, row): of the logits along `aims` (class, row)."""
    gradient = matrices[-1][:-1, :-1].T @ aims
    for matrix, active in zip(matrices[-2::-1], _hidden(matrices, columns)[::-1], strict=True):
        gradient *= active[:-1] > 0
        gradient = matrix[:-1, :-1].T @ gradient
    return np.asarray(gradient)


def verdict_directions(verdicts: Integers, classes: int, has_healthy: bool) -> Floats:
    """Each row's verdict against the healthy class, or against the mean of all classes."""
    identity = np.eye(classes)
    return identity[verdicts] - (identity[0] if has_healthy else 1 / classes)
