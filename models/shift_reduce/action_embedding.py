"""The action embedding `φ(a)` and the bilinear layer `W` (Misra and Artzi, 2016, section 3.2).

An action's embedding joins one vector for each group of features: the mean of its features in that
group, or the group's placeholder if it has none. Multiplying the whole by the bilinear matrix is
the sum of each group's product, so a group is computed only for the actions that have it.

Here training saw the feature `(7,)` of the group `rule`. Any other embeds as zero:

>>> seen = {"rule": np.array(feature_keys({"rule": [(7,)]}, "rule"))}
>>> embedding = ActionEmbedding({"rule": 4}, seen, output_size=3, rngs=nnx.Rngs(0))
>>> [bool(embedding({"rule": [(rule,)]}).any()) for rule in (7, 8)]
[True, False]
"""

from collections.abc import Iterator, Mapping

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from ccg.search.shift_reduce.transitions import mix
from models.shift_reduce.action_features import Features

_BUCKET_SIZE = 8  # With under one key to a bucket, about one in a million overflows and is unseen.


class Keys(nnx.Variable):
    """A hash table of the features that training saw: [buckets, _BUCKET_SIZE, 2], key and row."""


def hash_table(keys: np.ndarray) -> np.ndarray:
    """The `Keys` of a table that has a row for each of these keys."""
    table = np.full((1 << len(keys).bit_length(), _BUCKET_SIZE, 2), -1, np.int32)
    rows = np.argsort(keys & len(table) - 1, kind="stable")
    buckets = keys[rows] & len(table) - 1
    places = np.arange(len(rows)) - np.searchsorted(buckets, buckets)
    fits = places < _BUCKET_SIZE
    table[buckets[fits], places[fits]] = np.stack([keys[rows], rows], axis=1)[fits]
    return table


def feature_keys(features: Features, group: str) -> list[jax.Array]:
    """A 32-bit key for each of a group's features."""
    return [mix(number, *feature) for number, feature in enumerate(features.get(group, ()))]


class ActionEmbedding(nnx.Module):
    """Maps features to `φ(a)ᵀ W`. A feature that training never saw embeds as zero.

    Args:
      sizes: The size of each group's vectors; 0 leaves a group out.
      seen: Each group's distinct keys.
      output_size: The size of the configuration's vector.
    """

    def __init__(
        self,
        sizes: Mapping[str, int],
        seen: Mapping[str, np.ndarray],
        output_size: int,
        *,
        rngs: nnx.Rngs,
    ):
        sizes = {name: size for name, size in sorted(sizes.items()) if size}
        glorot = nnx.initializers.glorot_uniform()
        self.keys = nnx.Dict({name: Keys(jnp.asarray(hash_table(seen[name]))) for name in sizes})
        self.tables = nnx.Dict(  # A table's last row is its placeholder.
            {
                name: nnx.Param(glorot(rngs.params(), (len(seen[name]) + 1, size)))
                for name, size in sizes.items()
            }
        )
        self.bilinear = nnx.Param(glorot(rngs.params(), (sum(sizes.values()), output_size)))

    def _groups(self, features: Features) -> Iterator[tuple[jax.Array, jax.Array]]:
        """Each group's part of `φ(a)`, and its rows of `W`."""
        first = 0
        for name in sorted(self.tables):
            table, keys, rows = self.tables[name][...], self.keys[name][...], []
            for key in feature_keys(features, name):
                bucket = keys[key & len(keys) - 1]
                row = jnp.where(bucket[..., 0] == key[..., None], bucket[..., 1], -1).max(axis=-1)
                rows.append(jnp.where(row[..., None] >= 0, table[row], 0))
            mean = sum(rows[1:], rows[0]) / len(rows) if rows else table[-1]
            yield mean, self.bilinear[first : first + table.shape[1]]
            first += table.shape[1]

    def __call__(self, features: Features) -> jax.Array:
        """`φ(a)ᵀ W` [..., O], for actions that many configurations will score."""
        return sum((part @ block for part, block in self._groups(features)), jnp.zeros(()))

    def logits(self, features: Features, vector: jax.Array) -> jax.Array:
        """`φ(a)ᵀ W F` [..., A], for A actions of each configuration's `vector` [..., O]."""
        total = jnp.zeros(())
        for part, block in self._groups(features):
            if part.ndim <= 2:  # The same for every configuration.
                total += vector @ (jnp.atleast_2d(part) @ block).T
            else:
                total += jnp.matvec(part, vector @ block.T)
        return total
