"""Which word each word attaches to, as a biaffine model guesses before the search.

The arcs are those between the head words of a derivation's steps; the sentence's head attaches to
itself. They tell the action scorer what is still to come, and recovery where a fragment belongs.

Axes: B rows, L tokens of a row, T = B * L.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from ccg.search.shift_reduce.transitions import Frontier
from ccg.semantics.signs import NONE
from models.layers.biaffine import REACH, head_scores, offsets
from models.layers.dropout import dropout
from models.layers.products import product

ARC_FEATURES = 24


class Arcs(NamedTuple):
    """For each token and each place of its row, all [T, L].

    Attributes:
      scores: The log probability that the token attaches to the word there.
      later_head: The probability that it attaches to a word from there on.
      later_dependents: How many words from there on are expected to attach to it.
    """

    scores: jax.Array
    later_head: jax.Array
    later_dependents: jax.Array


class ArcScorer(nnx.Module):
    """Scores each word as the head of each other, from the encoder's vectors."""

    def __init__(self, inputs: int, size: int, rate: float, *, rngs: nnx.Rngs):
        self.rate = rate
        self.project = nnx.Param(nnx.initializers.lecun_normal()(rngs.params(), (inputs, 2 * size)))
        self.bilinear = nnx.Param(jnp.zeros((size + 1, size)))
        self.distance = nnx.Param(jnp.zeros(2 * REACH + 1))

    def __call__(self, vectors: jax.Array, is_word: jax.Array, key: jax.Array | None) -> Arcs:
        """The arcs of the tokens with `vectors` [T, D], in rows where `is_word` [B, L]."""
        rows, length = is_word.shape
        hidden = dropout(jax.nn.relu(product(vectors, self.project[...])), self.rate, key)
        dependents, heads = jnp.split(hidden.reshape(rows, length, -1), 2, axis=-1)
        queries = dependents @ self.bilinear[:-1] + self.bilinear[-1]
        scores, gaps = head_scores(queries, heads, 4 * self.distance[...], is_word), offsets(length)
        chances = jax.lax.stop_gradient(jnp.exp(scores)) * (gaps != 0) * is_word[..., None]
        onward = (gaps <= 0).astype(np.float32)
        tables = scores, chances @ onward, chances.swapaxes(1, 2) @ onward
        return Arcs(*(table.reshape(-1, length) for table in tables))


def arc_features(arcs: Arcs, frontier: Frontier) -> jax.Array:
    """[..., ARC_FEATURES] What the arcs say of the top trees' heads and of the next word."""
    length = arcs.scores.shape[1]
    top, second, third = (frontier.head[..., depth] for depth in range(3))
    has, following = frontier.sign != NONE, frontier.position
    more = frontier.remaining > 0
    pairs = [
        (top, second, has[..., 1]),
        (second, top, has[..., 1]),
        (second, third, has[..., 2]),
        (top, top, has[..., 0]),
        (top, following, has[..., 0] & more),
        (following, top, has[..., 0] & more),
        (following, second, has[..., 1] & more),
    ]
    scores = jax.lax.stop_gradient(arcs.scores)
    values = [jnp.where(known, jnp.exp(scores[a, b % length]), 0) for a, b, known in pairs]
    for table in arcs.later_head, arcs.later_dependents:
        values += [
            table[at, following % length] * has[..., n] for n, at in enumerate((top, second))
        ]
    values.append(arcs.later_head[following, following % length])
    stacked = jnp.minimum(jnp.stack(values, axis=-1), 1.5)
    return jnp.concatenate([2 * stacked, 0.4 * jnp.log(stacked + 0.01) + 1], axis=-1)
