"""Which word each word attaches to: the last step of a biaffine scorer (Dozat and Manning 2017).

Axes: B rows, T tokens of a row, D units.
"""

import jax
import jax.numpy as jnp
import numpy as np

REACH = 24  # Head words farther away than this are not told apart.
_MASKED = -1e9  # Finite, so that a row of padding gives no NaN.


def offsets(length: int) -> np.ndarray:
    """[T, T] How far each head lies to the right of each dependent."""
    return np.arange(length) - np.arange(length)[:, None]


def head_scores(
    queries: jax.Array, heads: jax.Array, distances: jax.Array, is_word: jax.Array
) -> jax.Array:
    """[B, T, T] The log probability that each word attaches to each word of its own sentence.

    Args:
      queries: [B, T, D] Each word as a dependent.
      heads: [B, T, D] And as a head.
      distances: [2 * REACH + 1] A bias for each offset, from `-REACH`.
      is_word: [B, T] False between sentences.
    """
    biases = distances[offsets(is_word.shape[1]).clip(-REACH, REACH) + REACH]
    sentence = jnp.cumsum(~is_word, axis=1)
    visible = (sentence[:, :, None] == sentence[:, None]) & is_word[:, None]
    return jax.nn.log_softmax(jnp.where(visible, queries @ heads.swapaxes(1, 2) + biases, _MASKED))
