"""The gradient reversal layer of Ganin et al. (JMLR 17, 2016)."""

import jax


def reverse_gradient(features: jax.Array, strength: jax.Array | float) -> jax.Array:
    """The identity going forward; going back, it multiplies the gradient by `-strength`."""
    frozen = jax.lax.stop_gradient(features)
    return frozen - strength * (features - frozen)
