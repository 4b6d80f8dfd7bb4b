"""A small ReLU network. The same code runs on NumPy and JAX arrays, so prediction needs no JAX."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

Layer = tuple[Any, Any]
"""Weights (input, output) and biases (output,), as NumPy or JAX arrays."""


def new_layers(sizes: Sequence[int], rng: np.random.Generator) -> list[Layer]:
    """Random float32 layers that lead from `sizes[0]` inputs to `sizes[-1]` outputs."""
    return [
        (
            rng.normal(0, inputs**-0.5, (inputs, outputs)).astype(np.float32),
            np.zeros(outputs, np.float32),
        )
        for inputs, outputs in pairwise(sizes)
    ]


def activations(layers: Sequence[Layer], rows: Any) -> Any:
    """Pass rows (row, input) through layers that each end in a ReLU."""
    for weights, biases in layers:
        rows = rows @ weights + biases
        rows = rows * (rows > 0)
    return rows


def outputs(layers: Sequence[Layer], rows: Any) -> Any:
    """Pass rows (row, input) through layers of which the last is linear."""
    weights, biases = layers[-1]
    return activations(layers[:-1], rows) @ weights + biases
