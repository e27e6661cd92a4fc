"""The action embedding of Misra and Artzi (2016) and the bilinear layer over it.

An action's embedding joins one vector for each group of features: the mean of its features in that
group, or the group's placeholder if it has none. Multiplying the whole by the bilinear matrix is the
sum of each group's product, so a group is computed only for the actions that have it.
"""

from collections.abc import Mapping, Sequence

import jax
import jax.numpy as jnp
from flax import nnx

from ccg.search.shift_reduce import mix

# For each group that an action has, its features, each a tuple of integer arrays that broadcast.
Features = Mapping[str, Sequence[tuple]]

# Groups whose features are conjunctions of open classes, and so need many rows.
_SPARSE = frozenset(
    {"lexical", "attachment", "unary_concept", "template_previous_tag", "template_next_tag"}
)
_ROWS = 1 << 10


class ActionEmbedding(nnx.Module):
    """Maps features to `φ(a)ᵀ W`. Features are hashed into tables that start at zero, so one that
    training never saw embeds as zero unless it shares a row.

    Args:
      sizes: The size of each group's vectors; 0 leaves a group out.
      output_size: The size of the configuration's vector.
      sparse_rows: The rows of a table of conjunctions.
    """

    def __init__(
        self, sizes: Mapping[str, int], output_size: int, sparse_rows: int, *, rngs: nnx.Rngs
    ):
        sizes = {name: size for name, size in sorted(sizes.items()) if size}
        limit = (6 / (sum(sizes.values()) + output_size)) ** 0.5  # Glorot's, for the whole matrix.

        def matrix(rows: int) -> nnx.Param:
            shape = rows, output_size
            return nnx.Param(jax.random.uniform(rngs.params(), shape, minval=-limit, maxval=limit))

        def table(name: str) -> nnx.Param:  # The last row is the placeholder.
            return nnx.Param(jnp.zeros(((sparse_rows if name in _SPARSE else _ROWS) + 1, sizes[name])))

        self.tables = nnx.Dict({name: table(name) for name in sizes})
        self.bilinear = nnx.Dict({name: matrix(size) for name, size in sizes.items()})

    def __call__(self, features: Features) -> jax.Array:
        """The vectors [..., output_size] of the actions that the features describe."""
        total = jnp.zeros(())
        for name, parameter in self.tables.items():
            table = parameter[...]
            rows = [
                table[mix(number, *feature) & len(table) - 2]
                for number, feature in enumerate(features.get(name, ()))
            ]
            total += (sum(rows) / len(rows) if rows else table[-1]) @ self.bilinear[name][...]
        return total
