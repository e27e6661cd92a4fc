"""The configuration embedding `ξ(c)` and the MLP `F` over it (Misra and Artzi, 2016, section 3.2).

`ξ(c)` joins three vectors for each of the top three trees of the stack: of its category without
attributes, of its attributes and, with a `semantic_size`, of its logical form. `F` is two ReLU
layers and a linear one. The first layer is linear in the parts of `ξ(c)`, so each part's product
is computed once for a sign or a token, and a configuration only adds up rows.

Beyond the paper, `F` may also read the encoder's vectors of those trees' head words, of their first
words and of the next word, and the arcs between them.

Axes: S signs, D a logical form's embedding, H the first hidden layer, O the configuration's vector.
"""

import jax
import jax.numpy as jnp
from flax import nnx
from ml_collections import ConfigDict

from ccg.search.shift_reduce.transitions import VISIBLE, Frontier
from ccg.semantics.inventory import Vocabularies
from ccg.semantics.signs import NONE
from models.layers.dropout import dropout
from models.shift_reduce import form_embedding
from models.shift_reduce.action_features import Constants
from models.shift_reduce.arcs import arc_features
from models.shift_reduce.context import VIEWS, Context
from models.shift_reduce.lexical import lookup

_GLOROT = nnx.initializers.glorot_uniform()


def linear(inputs: int, outputs: int, bias: float, rngs: nnx.Rngs) -> nnx.Linear:
    """A layer that starts as the paper's do."""
    start = nnx.initializers.constant(bias)
    return nnx.Linear(inputs, outputs, kernel_init=_GLOROT, bias_init=start, rngs=rngs)


class ConfigurationEmbedding(nnx.Module):
    """The part of `Network` that turns a configuration into a vector."""

    from_arcs: nnx.Linear  # A network that scores arcs adds it.

    def __init__(self, names: Vocabularies, config: ConfigDict, *, rngs: nnx.Rngs):
        def table(rows: int, size: int) -> nnx.Param:
            return nnx.Param(_GLOROT(rngs.params(), (rows + 1, size)))

        self.rate, hidden = config.dropout, config.hidden_size
        self.syntax = table(len(names.syntax), config.syntax_size)
        self.attributes = table(len(names.attributes), config.attribute_size)
        self.semantic_size = size = config.semantic_size
        inputs = VISIBLE * (config.syntax_size + config.attribute_size + size)
        self.first = linear(inputs, hidden, 0.1, rngs)
        if size:
            self.symbols = table(form_embedding.FIRST_NAME + len(names.symbols) - 1, size)
            self.compose = linear(2 * size, size, 0.0, rngs)
        self.second = linear(hidden, hidden, 0.1, rngs)
        self.third = linear(hidden, config.output_size, 0.0, rngs)

    def meaning_weights(self) -> form_embedding.Weights:
        """The weights of the logical forms' embedding, which runs outside JAX."""
        assert self.compose.bias is not None
        arrays = self.symbols[...], self.compose.kernel[...], self.compose.bias[...]
        return form_embedding.Weights(*arrays)

    def sign_vectors(self, constants: Constants) -> jax.Array:
        """[VISIBLE, S, H] The first layer's product with each sign, at each depth of the stack."""
        by_sign = jnp.concatenate(
            [
                lookup(self.syntax[...], constants.syntax),
                lookup(self.attributes[...], constants.attributes),
            ],
            axis=-1,
        )
        size = by_sign.shape[-1]
        return by_sign @ self.first.kernel[: VISIBLE * size].reshape(VISIBLE, size, -1)

    def configuration(
        self,
        constants: Constants,
        context: Context,
        frontier: Frontier,
        forms: jax.Array | None = None,
        key: jax.Array | None = None,
    ) -> jax.Array:
        """`F(ξ(c))`, [..., O], given the embeddings [..., VISIBLE, D] of the trees' `forms`."""
        if (products := constants.sign_vectors) is None:
            products = self.sign_vectors(constants)
        hidden = self.first.bias[...]  # type: ignore[index]
        if forms is not None:
            for_forms = self.first.kernel[-VISIBLE * self.semantic_size :]
            hidden += forms.reshape(*forms.shape[:-2], -1) @ for_forms
        for depth in range(VISIBLE):
            sign = frontier.sign[..., depth]
            hidden += products[depth, sign]
            if context.views is not None:
                head = context.views[frontier.head[..., depth] * VIEWS + depth]
                first = context.views[frontier.start[..., depth] * VIEWS + VISIBLE + depth]
                hidden += jnp.where(sign[..., None] != NONE, head + first, 0)
        if context.views is not None:
            hidden += context.views[frontier.position * VIEWS + 2 * VISIBLE]
        if context.arcs is not None:
            hidden += self.from_arcs(arc_features(context.arcs, frontier))
        hidden = dropout(jax.nn.relu(hidden), self.rate, key)
        return self.third(jax.nn.relu(self.second(hidden)))
