"""The action scorer of Misra and Artzi (2016, section 3.2): `logit(a) = φ(a)ᵀ W F(ξ(c))`.

`φ(a)ᵀ W` is in `action_embedding`, and `F(ξ(c))` in `configuration_embedding`. This file joins them
to a sentence encoder and to the `lexical` scorer, which picks the few entries that can be shifted
at each token. `Network.prepare` does all the work that depends on tokens alone, once; a search then
calls `configuration` and `logits` at each step. With `context`, a shift's logit also includes its
entry's log probability.

Axes: T tokens of a batch, K candidates, H the first hidden layer, O the configuration's vector.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from ml_collections import ConfigDict

from ccg.search.shift_reduce.transitions import Candidates, Frontier
from ccg.semantics.inventory import SKIP_TEMPLATE, Inventory
from ccg.semantics.proposals import Fields
from models.layers.dropout import dropout
from models.layers.encoder import PAD, Encoder, EncoderConfig, Featurizer
from models.layers.frozen import Frozen
from models.layers.products import dense
from models.shift_reduce.action_embedding import ActionEmbedding
from models.shift_reduce.action_features import (
    Constants,
    binary_features,
    shift_features,
    unary_features,
)
from models.shift_reduce.arcs import ARC_FEATURES
from models.shift_reduce.configuration_embedding import ConfigurationEmbedding, linear
from models.shift_reduce.context import VIEWS, Context, Shifts, Tokens
from models.shift_reduce.lexical import (
    MASKED,
    Entries,
    LexicalScorer,
    sum_of_parts,
    unpack_fields,
)

_NEIGHBOUR = 64  # The size of a neighbouring word's vector in a window.


class Heads(NamedTuple):
    """Makers of extra outputs over the encoder. Each takes the encoder's size, and `rngs`.

    Attributes:
      arcs: Makes an `ArcScorer`, whose guesses the action scorer then reads.
      stage_two: Makes a module whose `states` reads the encoder's vectors, and whose `to_json`
        is saved with the network.
    """

    arcs: Callable[..., Any] | None = None
    stage_two: Callable[..., Any] | None = None


class Network(ConfigurationEmbedding):
    """Scores entries and actions. `seen` has the keys of the action features that have weights."""

    def __init__(
        self,
        inventory: Inventory,
        featurizer: Featurizer,
        seen: Mapping[str, np.ndarray],
        config: ConfigDict,
        *,
        heads: Heads,
        frozen: Frozen | None = None,
        rngs: nnx.Rngs,
    ):
        self.context = config.context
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
        names, size, hidden = inventory.vocabularies, self.encoder.output_size, config.hidden_size
        super().__init__(names, config, rngs=rngs)
        self.actions = ActionEmbedding(
            config.action_features.to_dict(), seen, config.output_size, rngs=rngs
        )
        if self.context:
            self.narrow = linear(size, config.context_size, 0.0, rngs)
            self.views = linear(config.context_size, VIEWS * hidden, 0.0, rngs)
            self.shift_parts = nnx.Param(jnp.zeros((len(names.parts) + 1, config.output_size)))
        self.arcs = heads.arcs(size, rngs=rngs) if heads.arcs else None
        if heads.arcs:
            self.from_arcs = linear(ARC_FEATURES, hidden, 0.0, rngs)
        # Saved models keep stage two's weights under this name.
        self.decider = heads.stage_two(size, rngs=rngs) if heads.stage_two else None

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
            views = dense(self.views, narrow).reshape(len(vectors) * VIEWS, -1)
        shifts = shifts._replace(bias=shifts.bias + skip_bonus * skips)
        arc_key, is_word = (
            None if key is None else jax.random.fold_in(key, 4),
            tokens.ids[..., 0] != PAD,
        )
        arcs = None if self.arcs is None else self.arcs(vectors, is_word, arc_key)
        states = None if self.decider is None else self.decider.states(vectors)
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
        if (by_template := constants.shift_vectors) is None:
            by_template = self.shift_vectors(constants)
        return Shifts(vector + by_template[entries.template], entries.score)

    def shift_vectors(self, constants: Constants) -> jax.Array:
        """[P, O] What each template adds to the vector of a SHIFT, in a network with `context`."""
        return sum_of_parts(self.shift_parts[...], constants.templates.parts)

    def logits(
        self, constants: Constants, context: Context, frontier: Frontier, vector: jax.Array
    ) -> jax.Array:
        """The logits [..., actions] of configurations whose vectors are `vector` [..., O]."""
        shifts = jax.tree.map(lambda array: array[frontier.position], context.shifts)
        rules = [
            self.actions.logits(features(constants, context.tags, frontier), vector)
            for features in (binary_features, unary_features)
        ]
        if constants.unary is not None:
            columns = constants.unary[frontier.sign[..., 0]]
            rules[1] = jnp.take_along_axis(rules[1], columns, -1, mode="promise_in_bounds")
        return jnp.concatenate([jnp.matvec(shifts.vector, vector) + shifts.bias, *rules], -1)
