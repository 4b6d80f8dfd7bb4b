"""Many tiny networks trained side by side, as one compiled loop over frequency lines.

A lane is one chain of networks: a seed, a fold or a setting. Lanes share the data and differ in
their record weights and penalties. Arrays put the record last, which makes the first layer of
all lanes one matrix product and was the fastest layout on a CPU.
"""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax

# GPUs would otherwise round float32 products to ten bits.
_contract = partial(jnp.einsum, precision="highest")
_ADAM = optax.scale_by_adam(b1=0.8, b2=0.99)


class Weights(NamedTuple):
    """A layer of tanh units beside a linear path. Leading axes are (lane) or (line, lane)."""

    hidden: Any  # (..., unit, feature)
    readout: Any  # (..., output, unit)
    linear: Any  # (..., output, feature)


class Lanes(NamedTuple):
    records: Any  # (lane, record): 1 for a record that the lane learns from, else 0
    decay: Any  # (lane,): penalty on the distance from the prior weights
    pull: Any  # (lane,): penalty on the change from the previous line
    rate: Any  # (lane,): Adam's first step size at each line


class Lines(NamedTuple):
    features: Any  # (line, feature, record)
    targets: Any  # (line, output, record)
    usable: Any  # (line, record): weight of each value
    steps: Any  # (line,)


class Carry(NamedTuple):
    """What one line hands to the next."""

    learned: Weights  # trained weights minus prior weights
    adam: Any


class Trained(NamedTuple):
    outputs: Any  # (line, lane, output, record), for every record, held out or not
    weights: Weights  # of the kept lanes
    bias: Any  # (line, kept lane, output)
    squares: Any  # (line, kept lane, 2, output): mean squared error before and after training


def forward(weights: Weights, features: jax.Array) -> jax.Array:
    """Outputs (lane, output, record), before their bias."""
    units = jnp.tanh(_contract("lhf,fr->lhr", weights.hidden, features))
    return _contract("lof,fr->lor", weights.linear, features) + _contract(
        "loh,lhr->lor", weights.readout, units
    )


def _record_mean(values: jax.Array, record_weights: jax.Array) -> jax.Array:
    shares = record_weights / record_weights.sum(axis=-1, keepdims=True)
    return _contract("lor,lr->lo", values, shares)


def _mean_square(weights: Weights, line: Lines, record_weights: jax.Array) -> jax.Array:
    errors = forward(weights, line.features) - line.targets
    errors -= _record_mean(errors, record_weights)[..., None]
    return _record_mean(errors**2, record_weights)


def _data_gradient(weights: Weights, line: Lines, record_weights: jax.Array) -> Weights:
    """Gradient of half the weighted squared error, with the bias solved exactly."""
    outputs, pull_back = jax.vjp(lambda w: forward(w, line.features), weights)
    errors = outputs - line.targets
    errors -= _record_mean(errors, record_weights)[..., None]
    gradient: Weights = pull_back(errors * record_weights[:, None])[0]
    return gradient


def _fit_line(
    start: Weights, adam: Any, prior: Weights, line: Lines, lanes: Lanes
) -> tuple[Weights, Any]:
    record_weights = lanes.records * line.usable
    decay, pull, rate = (value[:, None, None] for value in (lanes.decay, lanes.pull, lanes.rate))
    # Both penalties are quadratic, so together they are one spring toward one point.
    spring = jax.tree.map(lambda p, s: decay * p + pull * s, prior, start)

    def step(count: jax.Array, state: tuple[Weights, Any]) -> tuple[Weights, Any]:
        weights, adam = state
        gradient = jax.tree.map(
            lambda g, w, s: g + (decay + pull) * w - s,
            _data_gradient(weights, line, record_weights),
            weights,
            spring,
        )
        direction, adam = _ADAM.update(gradient, adam)
        # The step shrinks to nothing, so that each line settles rather than jitters.
        size = rate * (1 - count / line.steps)
        return jax.tree.map(lambda w, d: w - size * d, weights, direction), adam

    trained: tuple[Weights, Any] = jax.lax.fori_loop(0, line.steps, step, (start, adam))
    return trained


@partial(jax.jit, static_argnames=("transfer", "kept_lanes"))
def train_chain(
    carry: Carry, prior: Weights, lines: Lines, lanes: Lanes, *, transfer: bool, kept_lanes: int
) -> tuple[Carry, Trained]:
    """Train a network for each line, in order.

    With `transfer`, a line starts from what its neighbour learned; without, from its prior alone.
    The prior's line and lane axes may have length 1, to be shared.
    """

    def visit(handed: Carry, item: tuple[jax.Array, Lines]) -> tuple[Carry, Trained]:
        index, line = item
        line_prior = jax.tree.map(lambda p: p[index % len(p)], prior)
        start = jax.tree.map(jnp.add, line_prior, handed.learned)
        weights, adam = _fit_line(start, handed.adam, line_prior, line, lanes)
        record_weights = lanes.records * line.usable
        outputs = forward(weights, line.features)
        bias = _record_mean(line.targets - outputs, record_weights)
        kept, kept_start = jax.tree.map(lambda w: w[:kept_lanes], (weights, start))
        squares = [_mean_square(w, line, record_weights[:kept_lanes]) for w in (kept_start, kept)]
        if transfer:
            handed = Carry(jax.tree.map(jnp.subtract, weights, line_prior), adam)
        return handed, Trained(
            outputs + bias[..., None], kept, bias[:kept_lanes], jnp.stack(squares, 1)
        )

    return jax.lax.scan(visit, carry, (jnp.arange(len(lines.steps)), lines))


@partial(jax.jit, static_argnames="lane_count")
def first_carry(prior: Weights, lane_count: int) -> Carry:
    """The state before any line: nothing learned."""
    learned = jax.tree.map(lambda p: jnp.zeros((lane_count, *p.shape[2:]), p.dtype), prior)
    return Carry(learned, _ADAM.init(learned))
