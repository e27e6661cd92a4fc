"""Transformer layers that do not learn, run by one small program for each shape of batch.

Axes: B rows, T tokens, H hidden units.
"""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct

from models.layers.batching import first_fit
from models.layers.products import product
from models.layers.transformer import DENSE_PARTS, TransformerConfig, Weights, layer, visibility
from models.runtime.compilation import program
from models.runtime.devices import shard

SHORT_ROWS = (12, 16, 20, 24, 32, 48, 64)  # The lengths to which a batch of one row is cut.


def openings(is_word: Any) -> Any:
    """[B, T] Where sentences begin, in rows that end in a gap. A gap joins the words before."""
    return ~is_word[:, np.arange(is_word.shape[1]) - 1]


@struct.dataclass
class Frozen:
    """Layers of `size` hidden units. Their matrices are [I, O], in bfloat16."""

    config: TransformerConfig = struct.field(pytree_node=False)
    size: int = struct.field(pytree_node=False)
    layers: list[Weights]

    @staticmethod
    def dense(weights: Weights, name: str, x: jax.Array) -> jax.Array:
        matrices = weights[f"{name}_weight"], weights.get(f"{name}_turned")
        return product(x, *matrices) + weights[f"{name}_bias"]

    def for_training(self) -> "Frozen":
        """With the transpose of each matrix, which makes gradients faster."""
        layers = [
            own | {f"{name}_turned": own[f"{name}_weight"].T for name in DENSE_PARTS}
            for own in self.layers
        ]
        return Frozen(self.config, self.size, layers)

    def __call__(self, x: Any, opens: np.ndarray) -> jax.Array:
        """The top layer's output [B, T, H], given the tokens [B, T] that open a sentence."""
        opens = shard(opens)
        for weights in self.layers:
            x = _layer(weights, x, opens, config=self.config)
        return x

    def read(self, vectors: np.ndarray, is_word: np.ndarray) -> jax.Array | np.ndarray:
        """The `vectors` [B * T, H] beside the layers' output for them, if there are layers."""
        if not self.layers:
            return vectors
        rows, length = is_word.shape
        used = np.flatnonzero(is_word)[-1] + 2
        cut = min(first_fit(used, (*SHORT_ROWS, length)), length) if rows == 1 else length
        x = shard(vectors.reshape(rows, length, -1)[:, :cut].astype(np.float32))
        return _join(x, self(x, openings(is_word)[:, :cut]), length=length)


@functools.partial(program, static_argnames=["config"])
def _layer(weights: Weights, x: jax.Array, opens: Any, config: TransformerConfig) -> jax.Array:
    return layer(config, weights, x, visibility(opens), Frozen.dense)


@functools.partial(program, static_argnames=["length"])
def _join(below: jax.Array, above: jax.Array, length: int) -> jax.Array:
    both = jnp.concatenate([below, above], axis=-1).astype(jnp.bfloat16)
    return jnp.pad(both, ((0, 0), (0, length - both.shape[1]), (0, 0))).reshape(-1, both.shape[2])
