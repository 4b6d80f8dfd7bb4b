"""The trained networks, as NumPy arrays."""

from dataclasses import dataclass

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Integers, softmax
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

    def inputs(self, rows: Floats) -> Floats:
        projected = rows if self.projection is None else rows @ self.projection
        scaled = (projected - self.input_centre) / self.input_scale
        return np.clip(scaled, -INPUT_LIMIT, INPUT_LIMIT)

    def probabilities(self, rows: Floats) -> Floats:
        """(row, class) for complete rows (row, feature)."""
        inputs = self.inputs(rows)
        total = np.sum([softmax(_logits(m, inputs) / self.temperature) for m in self.members], 0)
        total[:, 0] *= np.exp(self.healthy_bias)
        return np.asarray(total / total.sum(axis=1, keepdims=True))

    def learned_features(self, inputs: Floats) -> Floats:
        """What the first member's extractor makes of its inputs."""
        return _hidden(self.members[0], inputs)[-1]

    def contributions(self, rows: Floats, baseline: Floats, directions: Floats) -> Floats:
        """How much each feature moved `logits @ direction` on the way from the baseline to a row.

        These are integrated gradients (Sundararajan et al. 2017). `directions` is (row, class).
        """
        start = self.inputs(baseline[None])
        change = self.inputs(rows) - start
        gradient = np.zeros(change.shape, np.float32)
        for point in _PATH_POINTS:
            inputs = (start + point * change).astype(np.float32)
            for member in self.members:
                gradient += _gradient(member, inputs, directions.astype(np.float32))
        mean = gradient.astype(np.float64) / (len(_PATH_POINTS) * len(self.members))
        if self.projection is None:
            return mean * change
        return (mean / self.input_scale) @ self.projection.T * (rows - baseline)


def _hidden(layers: tuple[Layer, ...], inputs: np.ndarray) -> list[np.ndarray]:
    """Each hidden layer's activations. Unlike `nn.activations`, it can work in place."""
    found = [inputs]
    for weights, biases in layers[:-1]:
        sums = found[-1] @ weights
        sums += biases
        found.append(np.maximum(sums, 0, out=sums))
    return found[1:]


def _logits(layers: tuple[Layer, ...], inputs: np.ndarray) -> Floats:
    return np.asarray(_hidden(layers, inputs)[-1] @ layers[-1][0] + layers[-1][1])


def _gradient(layers: tuple[Layer, ...], inputs: np.ndarray, directions: np.ndarray) -> np.ndarray:
    gradient = directions @ layers[-1][0].T
    for (weights, _), active in zip(layers[-2::-1], _hidden(layers, inputs)[::-1], strict=True):
        gradient *= active > 0
        gradient = gradient @ np.ascontiguousarray(weights.T)
    return np.asarray(gradient)


def verdict_directions(verdicts: Integers, classes: int, has_healthy: bool) -> Floats:
    """Each row's verdict against the healthy class, or against the mean of all classes."""
    identity = np.eye(classes)
    return identity[verdicts] - (identity[0] if has_healthy else 1 / classes)
