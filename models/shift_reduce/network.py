"""The shift-reduce parser's network: `logit(a) = φ(a)ᵀ W F(ξ(c))`.

`ξ(c)` holds the syntax, the attributes and, with a `semantic_size`, the logical form of each of the
top three trees. With `context` it also holds the
encoder's vectors of their head words, their first words and the next word, and a shift's logit
includes its entry's lexical log probability. All that depends on one token is computed once.

Axes: T tokens of a batch, K candidates, H the first hidden layer, O the configuration's vector.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from ml_collections import ConfigDict

from ccg.search.shift_reduce.transitions import VISIBLE, Candidates, Frontier
from ccg.semantics.inventory import SKIP_TEMPLATE, Inventory
from ccg.semantics.proposals import Fields
from ccg.semantics.signs import NONE
from models.amr.neural_stage_two import Decider, Labels
from models.layers.dropout import dropout
from models.layers.encoder import PAD, Encoder, EncoderConfig, Featurizer
from models.layers.frozen import Frozen
from models.layers.products import dense
from models.shift_reduce import form_embedding as meanings
from models.shift_reduce.action_embedding import ActionEmbedding
from models.shift_reduce.action_features import (
    Constants,
    binary_features,
    shift_features,
    unary_features,
)
from models.shift_reduce.arcs import ARC_FEATURES, Arcs, ArcScorer, arc_features
from models.shift_reduce.lexical import (
    MASKED,
    Entries,
    LexicalScorer,
    lookup,
    sum_of_parts,
    unpack_fields,
)

_NEIGHBOUR = 64  # The size of a neighbouring word's vector in a window.
_VIEWS = 2 * VISIBLE + 1  # A token as a tree's head, as a tree's first word, and as the next word.


class Tokens(NamedTuple):
    """Sentences packed into rows, with padding between them.

    Attributes:
      ids: [rows, length, features] For the encoder.
      fields: [T, M, F] The proposals, where T = rows * length.
      tags: [T] Parts of speech; 0 for padding.
      vectors: [T, units] From a pretrained encoder's frozen layers, if there is one.
    """

    ids: jax.Array
    fields: jax.Array
    tags: jax.Array
    vectors: jax.Array | None = None


class Shifts(NamedTuple):
    """Some SHIFT actions: their vectors [..., O] and the rest of their logits [...]."""

    vector: jax.Array
    bias: jax.Array


class Context(NamedTuple):
    """What the search needs of a batch's tokens. The last candidate of a token skips it.

    Attributes:
      views: [T * _VIEWS, H] What each token adds to the first hidden layer; None without context.
      arcs: In a joint model, the words' likely attachments.
      states: [T, D] In a joint model, what stage two reads.
    """

    entries: Entries
    candidates: Candidates
    shifts: Shifts
    views: jax.Array | None
    tags: jax.Array
    arcs: Arcs | None
    states: jax.Array | None


class Network(nnx.Module):
    """With `labels` it is a joint model, which also scores arcs and stage two's choices."""

    def __init__(
        self,
        inventory: Inventory,
        featurizer: Featurizer,
        seen: Mapping[str, np.ndarray],
        config: ConfigDict,
        *,
        labels: Labels | None = None,
        frozen: Frozen | None = None,
        rngs: nnx.Rngs,
    ):
        self.rate, self.context = config.dropout, config.context
        self.score_dropout = config.score_dropout
        # Where no feature reads a tree's concepts, the search leaves them out and merges more.
        groups = ("attachment", "repetition", "unary_concept")
        self.sees_concepts = any(config.action_features[group] for group in groups)
        self.encoder = Encoder(
            featurizer, EncoderConfig(**config.encoder), frozen=frozen, rngs=rngs
        )
        self.window, inputs = config.window, [self.encoder.output_size]
        if self.window:
            plain = EncoderConfig(**{**config.encoder, "layers": 0, "word_dropout": 0.1})
            self.embedder = Encoder(featurizer, plain, rngs=rngs)
            inputs.append(self.embedder.output_size + 2 * self.window * _NEIGHBOUR)
            self.neighbour = nnx.Linear(
                self.embedder.output_size, _NEIGHBOUR, use_bias=False, rngs=rngs
            )
        self.lexical = LexicalScorer(inventory, inputs, config, rngs=rngs)
        hidden, glorot = config.hidden_size, nnx.initializers.glorot_uniform()
        names = inventory.vocabularies

        def table(rows: int, size: int) -> nnx.Param:
            return nnx.Param(glorot(rngs.params(), (rows + 1, size)))

        def layer(inputs: int, outputs: int, bias: float) -> nnx.Linear:
            start = nnx.initializers.constant(bias)
            return nnx.Linear(inputs, outputs, kernel_init=glorot, bias_init=start, rngs=rngs)

        self.syntax = table(len(names.syntax), config.syntax_size)
        self.attributes = table(len(names.attributes), config.attribute_size)
        self.semantic_size = size = config.semantic_size
        self.first = layer(
            VISIBLE * (config.syntax_size + config.attribute_size + size), hidden, 0.1
        )
        if size:
            self.symbols = table(meanings.FIRST_NAME + len(names.symbols) - 1, size)
            self.compose = layer(2 * size, size, 0.0)
        self.second = layer(hidden, hidden, 0.1)
        self.third = layer(hidden, config.output_size, 0.0)
        self.actions = ActionEmbedding(
            config.action_features.to_dict(), seen, config.output_size, rngs=rngs
        )
        if self.context:
            self.narrow = layer(self.encoder.output_size, config.context_size, 0.0)
            self.views = layer(config.context_size, _VIEWS * hidden, 0.0)
            self.shift_parts = nnx.Param(jnp.zeros((len(names.parts) + 1, config.output_size)))
        self.is_joint = labels is not None
        if labels is not None:
            size = self.encoder.output_size
            self.arcs = ArcScorer(size, config.arc_size, self.rate, rngs=rngs)
            self.from_arcs = layer(ARC_FEATURES, hidden, 0.0)
            self.decider = Decider(labels, size, config.decider_size, self.rate, rngs=rngs)

    def meaning_weights(self) -> meanings.Weights:
        assert self.compose.bias is not None
        return meanings.Weights(self.symbols[...], self.compose.kernel[...], self.compose.bias[...])

    def _windows(self, tokens: Tokens, key: jax.Array | None) -> jax.Array:
        """Each token's embeddings beside those of its neighbours in the same sentence."""
        parts = [self.embedder(tokens.ids, key).reshape(len(tokens.tags), -1)]
        for step in (1, -1):
            beside = self.neighbour(parts[0])
            for _ in range(self.window):
                beside = jnp.roll(beside, step, axis=0) * (tokens.tags[:, None] != 0)
                parts.append(beside)
        return jnp.concatenate(parts, axis=-1)

    def prepare(
        self,
        constants: Constants,
        tokens: Tokens,
        *,
        lexemes: int,
        count: int,
        skip_bonus: float = 0.0,
        size_bonus: float = 0.0,
        key: jax.Array | None = None,
    ) -> tuple[Context, jax.Array, jax.Array]:
        """The context for a search, the lexemes' scores [T, M], and the vectors for templates."""
        keys = (None,) * 4 if key is None else jax.random.split(key, 4)
        read: Any = None if tokens.vectors is None else (constants.frozen, tokens.vectors)
        vectors = self.encoder(tokens.ids, keys[0], read).reshape(len(tokens.tags), -1)
        inputs = [vectors, self._windows(tokens, keys[3])] if self.window else [vectors]
        lexeme_scores, queries = self.lexical.lexemes(inputs, tokens.fields, keys[1])
        entries = self.lexical.best(
            constants.searched,
            lexeme_scores,
            queries,
            tokens.fields,
            lexemes=lexemes,
            count=count,
            size_bonus=size_bonus,
        )
        skip = Entries(0, SKIP_TEMPLATE, 0.0)  # type: ignore[arg-type]
        entries = jax.tree.map(
            lambda a, b: jnp.pad(a, ((0, 0), (0, 1)), constant_values=b), entries, skip
        )
        entries = jax.lax.stop_gradient(entries)
        at = jnp.arange(len(vectors))[:, None]
        skips = entries.template == SKIP_TEMPLATE
        fields = unpack_fields(jnp.where(skips[..., None], 0, tokens.fields[at, entries.proposal]))
        fields = fields._replace(length=jnp.maximum(fields.length, 1))  # type: ignore[arg-type]
        shifts = self.shifts(constants, tokens.tags, at, fields, entries)
        candidates = Candidates(
            sign=constants.tables.lexical[entries.template, fields.attribute],
            length=jnp.where(entries.score > MASKED / 2, fields.length, 0),
            concept=fields.concept * self.sees_concepts,
        )
        views = None
        if self.context:
            narrow = dropout(jax.nn.relu(dense(self.narrow, vectors)), self.rate, keys[2])
            views = dense(self.views, narrow).reshape(len(vectors) * _VIEWS, -1)
        shifts = shifts._replace(bias=shifts.bias + skip_bonus * skips)
        arcs = states = None
        if self.is_joint:
            arc_key = None if key is None else jax.random.fold_in(key, 4)
            arcs = self.arcs(vectors, tokens.ids[..., 0] != PAD, arc_key)
            states = self.decider.states(vectors)
        context = Context(entries, candidates, shifts, views, tokens.tags, arcs, states)
        return context, lexeme_scores, queries

    def shifts(
        self, constants: Constants, tags: jax.Array, at: jax.Array, fields: Fields, entries: Entries
    ) -> Shifts:
        """The actions that shift some entries at the tokens `at`."""
        vector = self.actions(shift_features(constants, tags, at, fields, entries.template))
        if not self.context:
            return Shifts(
                jnp.broadcast_to(vector, (*entries.template.shape, vector.shape[-1])),
                0 * entries.score,
            )
        by_template = sum_of_parts(self.shift_parts[...], constants.templates.parts)
        return Shifts(vector + by_template[entries.template], entries.score)

    def configuration(
        self,
        constants: Constants,
        context: Context,
        frontier: Frontier,
        forms: jax.Array | None = None,
        key: jax.Array | None = None,
    ) -> jax.Array:
        """`F(ξ(c))`, [..., O], given the embeddings [..., VISIBLE, D] of the trees' `forms`."""
        by_sign = jnp.concatenate(
            [
                lookup(self.syntax[...], constants.syntax),
                lookup(self.attributes[...], constants.attributes),
            ],
            axis=-1,
        )
        # The first layer's product with each sign, at each depth of the stack.
        for_signs, for_forms = jnp.split(self.first.kernel[...], [VISIBLE * by_sign.shape[-1]])
        products = by_sign @ for_signs.reshape(VISIBLE, by_sign.shape[-1], -1)
        hidden = self.first.bias[...]  # type: ignore[index]
        if forms is not None:
            hidden += forms.reshape(*forms.shape[:-2], -1) @ for_forms
        for depth in range(VISIBLE):
            sign = frontier.sign[..., depth]
            hidden += products[depth, sign]
            if context.views is not None:
                head = context.views[frontier.head[..., depth] * _VIEWS + depth]
                first = context.views[frontier.start[..., depth] * _VIEWS + VISIBLE + depth]
                hidden += jnp.where(sign[..., None] != NONE, head + first, 0)
        if context.views is not None:
            hidden += context.views[frontier.position * _VIEWS + 2 * VISIBLE]
        if context.arcs is not None:
            hidden += self.from_arcs(arc_features(context.arcs, frontier))
        hidden = dropout(jax.nn.relu(hidden), self.rate, key)
        return self.third(jax.nn.relu(self.second(hidden)))

    def logits(
        self, constants: Constants, context: Context, frontier: Frontier, vector: jax.Array
    ) -> jax.Array:
        """The logits [..., actions] of configurations whose vectors are `vector` [..., O]."""
        shifts = jax.tree.map(lambda array: array[frontier.position], context.shifts)
        rules = [
            self.actions.logits(features(constants, context.tags, frontier), vector)
            for features in (binary_features, unary_features)
        ]
        return jnp.concatenate([jnp.matvec(shifts.vector, vector) + shifts.bias, *rules], -1)
