"""The action embedding of Misra and Artzi (2016) and the bilinear layer over it.

An action's embedding joins one vector for each group of features: the mean of its features in that
group, or the group's placeholder if it has none. Multiplying the whole by the bilinear matrix is
the sum of each group's product, so a group is computed only for the actions that have it.
"""

from collections.abc import Mapping

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from ccg.search.shift_reduce import mix
from models.amr.features import Features


class Keys(nnx.Variable):
    """The sorted keys of the features that training saw."""


def feature_keys(features: Features, group: str) -> list[jax.Array]:
    """A 32-bit key for each of a group's features."""
    return [mix(number, *feature) for number, feature in enumerate(features.get(group, ()))]


class ActionEmbedding(nnx.Module):
    """Maps features to `φ(a)ᵀ W`. A feature that training never saw embeds as zero.

    Args:
      sizes: The size of each group's vectors; 0 leaves a group out.
      seen: Each group's sorted keys.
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
        self.keys = nnx.Dict({name: Keys(jnp.asarray(seen[name])) for name in sizes})
        self.tables = nnx.Dict(  # A table's last row is its placeholder.
            {
                name: nnx.Param(glorot(rngs.params(), (len(seen[name]) + 1, size)))
                for name, size in sizes.items()
            }
        )
        self.bilinear = nnx.Param(glorot(rngs.params(), (sum(sizes.values()), output_size)))

    def __call__(self, features: Features) -> jax.Array:
        """The vectors [..., output_size] of the actions that the features describe."""
        total, first = jnp.zeros(()), 0
        for name in sorted(self.tables):
            table, keys, rows = self.tables[name][...], self.keys[name][...], []
            for key in feature_keys(features, name):
                row = jnp.searchsorted(
                    keys, key, method="compare_all" if len(keys) < 64 else "scan_unrolled"
                )
                rows.append(jnp.where((keys[row] == key)[..., None], table[row], 0))
            block = self.bilinear[first : first + table.shape[1]]
            total += (sum(rows) / len(rows) if rows else table[-1]) @ block
            first += table.shape[1]
        return total
