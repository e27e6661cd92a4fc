"""Low-rank adapters (Hu et al., 2022) over the upper layers of a pretrained encoder.

Axes: B rows, T tokens, H hidden units, R the rank, D outputs.
"""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from models.layers.dropout import dropout
from models.layers.frozen import Frozen, openings
from models.layers.products import product
from models.layers.transformer import DENSE_PARTS, Weights, layer, visibility
from models.runtime.compilation import program

_SCALE = 0.5  # Under Adam, the adapters' learning rate as a share of the network's.
_LIMIT = 2.0  # A few units of BERT and RoBERTa are far larger than the rest, and are clipped.


def _half(weights: jax.Array) -> jax.Array:
    return weights.astype(jnp.bfloat16)


@program
def _add_change(matrix: jax.Array, down: jax.Array, up: jax.Array) -> jax.Array:
    return _half(matrix + _SCALE * down @ up)


class Adapters(nnx.Module):
    """Runs frozen layers with a learned change to each matrix, and narrows the result."""

    def __init__(self, frozen: Frozen, rank: int, size: int, *, rngs: nnx.Rngs):
        shapes = {
            f"{name}_{number}": weights[f"{name}_weight"].shape
            for number, weights in enumerate(frozen.layers)
            for name in DENSE_PARTS
        }
        start = nnx.initializers.lecun_normal()
        self.down = nnx.Dict(
            {key: nnx.Param(start(rngs.params(), (i, rank))) for key, (i, _) in shapes.items()}
        )
        self.up = nnx.Dict({key: nnx.Param(jnp.zeros((rank, o))) for key, (_, o) in shapes.items()})
        inputs = frozen.size * (2 if frozen.layers else 1)
        self.narrow = nnx.Param(start(rngs.params(), (inputs, size)))

    def _dense(self, number: int, weights: Weights, name: str, x: jax.Array) -> jax.Array:
        down, up = self.down[f"{name}_{number}"][...], self.up[f"{name}_{number}"][...]
        return Frozen.dense(weights, name, x) + product(_SCALE * product(x, _half(down)), _half(up))

    def merged(self, frozen: Frozen) -> Frozen:
        """The layers with the learned changes in their matrices, which is faster to parse with."""
        layers = [dict(weights) for weights in frozen.layers]
        for key, down in self.down.items():
            name, number = key.split("_")
            own, name = layers[int(number)], f"{name}_weight"
            own[name] = _add_change(own[name], down[...], self.up[key][...])
        return Frozen(frozen.config, frozen.size, layers)

    def merged_into(self, number: int, weights: Weights) -> Weights:
        """The same for one layer on the host, whose matrices are [outputs, inputs]."""
        for name in DENSE_PARTS:
            down, up = (np.asarray(own[f"{name}_{number}"][...]) for own in (self.down, self.up))
            weights[f"{name}_weight"] += _SCALE * up.T @ down.T
        return weights

    def __call__(
        self, frozen: Frozen | None, vectors: jax.Array, is_word: jax.Array, key: jax.Array | None
    ) -> jax.Array:
        """[B, T, D] for the lower layers' `vectors` [B * T, H]. `is_word` [B, T] is false in gaps.

        With no `frozen` layers, `vectors` are what `Frozen.read` made of those with `merged` ones.
        """
        x = below = vectors.astype(jnp.float32).reshape(*is_word.shape, -1)
        keys = [None if key is None else jax.random.fold_in(key, n) for n in range(2)]
        rate = 0.0 if frozen is None else frozen.config.dropout
        if frozen is not None and frozen.layers:
            x, visible = dropout(x, rate, keys[0]), visibility(openings(is_word))
            for number, weights in enumerate(frozen.layers):
                dense_fn = functools.partial(self._dense, number)
                x = layer(frozen.config, weights, x, visible, dense_fn)
            x = jnp.concatenate([below, x], axis=-1)
        x = dropout(jnp.clip(x, -_LIMIT, _LIMIT), 2 * rate, keys[1])
        return product(x, _half(self.narrow[...]))
