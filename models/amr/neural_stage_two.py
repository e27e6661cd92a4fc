"""A neural stage two, which reads the encoder's vectors and learns along with stage one.

Axes: R rows of `models.amr.places`, D a token's vector, L outputs: a link's score, the roles,
then the types of names.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from ccg.amr.logical_form import REL_OF, placeholder
from ccg.amr.words.table import WordTable
from ccg.search.shift_reduce.transitions import mix
from models.amr.placeholders import Placeholders
from models.amr.places import FORMAT_2_ATOMS, KIND, ROLE_COLUMNS, TOKENS, Kind, as_rows
from models.amr.stage_two import AmrStageTwo, Scores
from models.layers.arguments import Packed
from models.layers.dropout import dropout
from models.layers.products import product
from models.runtime.compilation import program
from models.shift_reduce.lexical import MASKED

_HASHED_ROWS, _HASHED_SIZE = 1 << 13, 48
# A node's own word is left to the encoder.
_COLUMNS = np.array([n for n, c in enumerate(ROLE_COLUMNS) if not c.endswith(("word", "ending"))])
_CALL_SIZES = (64, 512)  # Rows in a call, for few and for many.


class Labels(NamedTuple):
    """What a network chooses among, and how many of a row's atoms it has learnt to read."""

    roles: Sequence[str]
    types: Sequence[str]
    atoms: int = FORMAT_2_ATOMS


class StageTwoNetwork(nnx.Module):
    """Scores a row from its hashed atoms and its three tokens, with one hidden layer."""

    def __init__(self, inputs: int, labels: Labels, size: int, rate: float, *, rngs: nnx.Rngs):
        self.labels, self.rate = (
            Labels(tuple(labels.roles), tuple(labels.types), labels.atoms),
            rate,
        )
        start = nnx.initializers.lecun_normal()
        self.narrow = nnx.Param(start(rngs.params(), (inputs, size)))
        self.atoms = nnx.Param(
            0.05 * jax.random.normal(rngs.params(), (_HASHED_ROWS, _HASHED_SIZE))
        )
        self.hidden = nnx.Param(start(rngs.params(), (3 * size + size // 2, 2 * size)))
        self.from_atoms = nnx.Linear(_HASHED_SIZE, 2 * size, rngs=rngs)
        self.output = nnx.Linear(2 * size, 1 + len(labels.roles) + len(labels.types), rngs=rngs)

    def to_json(self) -> dict[str, Any]:
        return self.labels._asdict()

    def states(self, vectors: jax.Array) -> jax.Array:
        """What it needs [T, D] of the encoder's vectors."""
        return product(vectors, self.narrow[...])

    def _allowed(self) -> np.ndarray:
        """[kinds, L]"""
        roles, types, _ = self.labels
        own = [Kind.INVERSE_ROLE if placeholder(role) == REL_OF else Kind.ROLE for role in roles]
        allowed = np.array([Kind.LINK, *own, *[Kind.TYPE] * len(types)]) == np.c_[: len(Kind)]
        allowed[Kind.ANY_ROLE] = allowed[Kind.ROLE] | allowed[Kind.INVERSE_ROLE]
        return allowed

    def __call__(self, rows: jax.Array, tokens: jax.Array, key: jax.Array | None = None) -> Any:
        """Logits [R, L] for rows and their tokens' states [R, 3, D]."""
        keys = (None, None) if key is None else jax.random.split(key)
        kind = rows[:, KIND]
        family = jnp.where((kind == Kind.LINK) | (kind == Kind.TYPE), kind, Kind.ROLE)
        columns = _COLUMNS[self.labels.atoms > _COLUMNS]
        ids = mix(family[:, None], jnp.asarray(columns), rows[:, columns]) & _HASHED_ROWS - 1
        kept = dropout(jnp.ones(ids.shape), self.rate, keys[0])
        table = self.atoms[...]
        atoms: Any = sum(table[ids[:, n]] * kept[:, n, None] for n in range(len(columns)))
        half = tokens.shape[-1] // 2
        pair = tokens[:, 0, :half] * tokens[:, 1, -half:]
        joined = jnp.concatenate([tokens.reshape(len(rows), -1), pair], axis=-1)
        hidden = jax.nn.relu(product(joined, self.hidden[...]) + self.from_atoms(atoms))
        logits = product(dropout(hidden, self.rate, keys[1]), self.output.kernel[...])
        return jnp.where(jnp.asarray(self._allowed())[kind], logits + self.output.bias[...], MASKED)  # type: ignore[index]


@program
def _logits(network: Packed[StageTwoNetwork], rows: jax.Array, tokens: jax.Array) -> jax.Array:
    return network.unpack()(rows, tokens)


class NeuralStageTwo(AmrStageTwo):
    def __init__(self, network: StageTwoNetwork, table: WordTable):
        super().__init__(network.labels.roles, network.labels.types, table, joint=True)
        self._network = Packed.of(network)

    def scores(self, asked: Sequence[Placeholders], states: Sequence[Any]) -> Scores:
        parts = [[q.edge_rows for q in asked], [q.name_rows for q in asked]]
        parts.append([q.link_rows for q in asked])
        rows = as_rows([row for part in parts for own in part for row in own]).astype(np.int32)
        sizes = np.array([[len(own) for own in part] for part in parts])
        origins = np.cumsum([0, *map(len, states)])[:-1]
        tokens = rows[:, TOKENS] + np.repeat(np.tile(origins, len(parts)), sizes.ravel())[:, None]
        table, found = np.vstack(states), []
        size = _CALL_SIZES[len(rows) > 8 * _CALL_SIZES[0]]
        for first in range(0, max(len(rows), 1), size):
            inputs = np.zeros((size, rows.shape[1]), np.int32), np.zeros((size, 3), int)
            for padded, given in zip(inputs, (rows, tokens), strict=True):
                padded[: len(rows) - first] = given[first : first + size]
            found.append(_logits(self._network, inputs[0], table[inputs[1]]))
        edges, names, links, _ = np.split(np.vstack(found), np.cumsum(sizes.sum(axis=1)))
        first_type = 1 + len(self.labels)
        return Scores(edges[:, 1:first_type], links[:, 0], names[:, first_type:])
