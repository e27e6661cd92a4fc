"""Dropout, as every network here applies it."""

import jax
import jax.numpy as jnp


def dropout(x: jax.Array, rate: float, key: jax.Array | None) -> jax.Array:
    """Inverted dropout; the identity without a key."""
    if key is None or not rate:
        return x
    # Random bits are the cost on a CPU, so each word of them serves four units.
    words = jax.random.bits(key, (-(-x.size // 4),), jnp.uint32)
    noise = jax.lax.bitcast_convert_type(words, jnp.uint8).reshape(-1)[: x.size].reshape(x.shape)
    threshold = min(round(rate * 256), 255)
    return jnp.where(noise >= threshold, x * (256 / (256 - threshold)), 0)
