"""Domain-adversarial training of one network, as one compiled loop."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.flatten_util import ravel_pytree
from numpy.typing import NDArray

from tiebeam.nn.network import Layer, activations, new_layers, outputs
from tiebeam.nn.reversal import reverse_gradient

HIDDEN = (32, 32)
ADVERSARY_HIDDEN = 32
LEARNING_RATE = 2e-3
WEIGHT_DECAY = 0.1


class Networks(NamedTuple):
    extractor: list[Layer]
    classifier: list[Layer]
    adversary: list[Layer]


class Examples(NamedTuple):
    """Rows of both structures, and what each row counts for in the two losses."""

    rows: Any  # (row, feature)
    label_weights: Any  # (row, class); zero for a row without a label
    domain_weights: Any  # (row, head); the adversary has one head for each column


def new_networks(features: int, classes: int, rng: np.random.Generator) -> Networks:
    """The adversary has a head for each class. A plain DANN gives weight to the first alone."""
    return Networks(
        extractor=new_layers([features, *HIDDEN], rng),
        classifier=new_layers([HIDDEN[-1], classes], rng),
        adversary=new_layers([HIDDEN[-1], ADVERSARY_HIDDEN, classes], rng),
    )


def ramp(steps: int) -> NDArray[np.float32]:
    """The adversarial weight of each step, rising from 0 to 1 (Ganin et al. 2016)."""
    return np.tanh(5 * np.linspace(0, 1, steps, dtype=np.float32))


def losses(networks: Networks, batch: Examples, strength: jax.Array | float) -> jax.Array:
    """Label and domain loss of a batch: source rows first, then as many target rows."""
    half = len(batch.rows) // 2
    features = activations(networks.extractor, batch.rows)
    log_probabilities = jax.nn.log_softmax(outputs(networks.classifier, features))
    is_target_logits = outputs(networks.adversary, reverse_gradient(features, strength))
    signs = np.repeat(np.array([1, -1], np.float32), half)[:, None]
    label_loss = -(batch.label_weights * log_probabilities).sum() / half
    domain_loss = (batch.domain_weights * jax.nn.softplus(signs * is_target_logits)).sum() / half
    return jnp.stack([label_loss, domain_loss])


@jax.jit
def train(
    networks: Networks, examples: Examples, batches: Any, strengths: Any
) -> tuple[Networks, jax.Array]:
    """Take one step for each row of `batches` (step, position), which indexes the examples.

    `strengths` (step,) scales the reversed gradient. Returns the trained networks and the
    label and domain losses (step, 2).
    """
    # One flat vector makes the optimiser one kernel, not one for each layer.
    flat, unflatten = ravel_pytree(networks)
    schedule = optax.cosine_decay_schedule(LEARNING_RATE, len(batches), alpha=0.02)
    optimiser = optax.adamw(schedule, weight_decay=WEIGHT_DECAY)

    def objective(flat: jax.Array, batch: Examples, strength: jax.Array) -> tuple[Any, Any]:
        both = losses(unflatten(flat), batch, strength)
        return both.sum(), both

    def step(state: Any, plan: tuple[jax.Array, jax.Array]) -> tuple[Any, jax.Array]:
        (flat, moments), (rows, strength) = state, plan
        batch = Examples(*(table[rows] for table in examples))
        gradient, both = jax.grad(objective, has_aux=True)(flat, batch, strength)
        updates, moments = optimiser.update(gradient, moments, flat)
        return (flat + updates, moments), both

    # A GPU would otherwise round float32 products to TF32 and drift from the CPU.
    with jax.default_matmul_precision("highest"):
        (flat, _), curves = jax.lax.scan(step, (flat, optimiser.init(flat)), (batches, strengths))
    return unflatten(flat), curves
