"""Low-rank adapters (Hu et al., 2022) over the upper layers of a pretrained encoder.

Axes: B rows, T tokens, H hidden units, R the rank, D outputs.
"""

import functools

import jax
import jax.numpy as jnp
from flax import nnx, struct

from models.products import product
from models.randomness import dropout
from models.transformer import DENSE_PARTS, TransformerConfig, Weights, layer, visibility

_SCALE = 0.5  # Under Adam, the adapters' learning rate as a share of the network's.
_LIMIT = 2.0  # A few units of BERT and RoBERTa are far larger than the rest, and are clipped.


def _half(weights: jax.Array) -> jax.Array:
    return weights.astype(jnp.bfloat16)


@struct.dataclass
class Frozen:
    """Layers that do not learn, of `size` hidden units. Their matrices are [I, O], in bfloat16."""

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

    def __call__(
        self, frozen: Frozen, vectors: jax.Array, is_word: jax.Array, key: jax.Array | None
    ) -> jax.Array:
        """[B, T, D] for the lower layers' `vectors` [B * T, H].

        `is_word` [B, T] is false between sentences. Each one's marker lies in the gap after it.
        """
        x = below = vectors.astype(jnp.float32).reshape(*is_word.shape, -1)
        visible = visibility(~jnp.pad(is_word, ((0, 0), (1, 0)))[:, :-1])
        keys = [None if key is None else jax.random.fold_in(key, n) for n in range(3)]
        x = dropout(x, frozen.config.dropout, keys[0])
        for number, weights in enumerate(frozen.layers):
            x = layer(frozen.config, weights, x, visible, functools.partial(self._dense, number))
        x = jnp.concatenate([below, x], axis=-1) if frozen.layers else below
        x = dropout(jnp.clip(x, -_LIMIT, _LIMIT), 2 * frozen.config.dropout, keys[1])
        return product(x, _half(self.narrow[...]))
