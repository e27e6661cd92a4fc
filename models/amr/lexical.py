"""Scores the lexical entries at each token, and keeps the best few for the search.

An entry's probability is its lexeme's, among those proposed, times its template's given that
lexeme. A template's vector is the sum of its parts' vectors.

Axes: T tokens, M proposals, F fields of a proposal, P templates, K candidates, D token vector.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from ml_collections import ConfigDict

from ccg.amr.inventory import Inventory
from ccg.amr.proposals import FIELD_LIMITS, Fields
from models.encoder import dropout

MASKED = -1e9  # Finite, so that a padding token's softmax stays a number.


class TemplateArrays(NamedTuple):
    """`Inventory.slot_types` [P] and `Inventory.parts` [P, Q]."""

    slot_types: Any
    parts: Any


class Entries(NamedTuple):
    """Entries as a proposal and a template, with their log probabilities; all the same shape."""

    proposal: jax.Array
    template: jax.Array
    score: jax.Array


def unpack_fields(fields: jax.Array) -> Fields:
    return Fields(*(fields[..., column] for column in range(len(Fields._fields))))  # type: ignore[arg-type]


def lookup(table: jax.Array, ids: jax.Array) -> jax.Array:
    """Rows of an embedding table. The id 0, of a feature that training never saw, is zero."""
    return jnp.where(ids[..., None] > 0, table[ids], 0)


class _Expert(nnx.Module):
    def __init__(self, inventory: Inventory, inputs: int, config: ConfigDict, *, rngs: nnx.Rngs):
        self.rate, self.concept_dropout = config.dropout, config.concept_dropout
        limits = FIELD_LIMITS._replace(concept=len(inventory.vocabularies.concepts) + 1)
        self.limits = tuple(limits)
        rows, parts = sum(limits), len(inventory.vocabularies.parts) + 1
        small, large = config.lexeme_size, config.template_size
        normal = nnx.initializers.normal(0.1)
        self.project = nnx.Linear(inputs, small + large, rngs=rngs)
        self.lexeme_fields = nnx.Param(normal(rngs.params(), (rows, small + 1)))
        self.lexeme_output = nnx.Param(normal(rngs.params(), (small,)))
        self.template_fields = nnx.Param(normal(rngs.params(), (rows, large)))
        self.parts = nnx.Param(0.3 * normal(rngs.params(), (parts, large + 1)))

    def _embed(self, table: nnx.Param, fields: jax.Array, key: jax.Array | None) -> jax.Array:
        limits = np.array(self.limits)
        ids = jnp.minimum(fields, limits - 1)
        if key is not None:
            is_concept = np.array(Fields._fields) == "concept"
            dropped = jax.random.bernoulli(key, self.concept_dropout, fields.shape[:1])
            ids = jnp.where(dropped.reshape(-1, *[1] * (ids.ndim - 1)) & is_concept, 0, ids)
        ids += np.cumsum(limits) - limits
        rows = table[...]
        return sum(rows[ids[..., column]] for column, limit in enumerate(limits) if limit > 1)  # type: ignore[return-value]

    def lexemes(
        self, tokens: jax.Array, fields: jax.Array, key: jax.Array | None
    ) -> tuple[jax.Array, jax.Array]:
        """The proposals' log probabilities [T, M], and each token's vector for `templates`."""
        size = self.lexeme_output.shape[0]
        projected = self.project(tokens)
        embedded = self._embed(self.lexeme_fields, fields, key)
        hidden = jax.nn.relu(projected[:, None, :size] + embedded[..., :size])
        logits = (hidden * self.lexeme_output[...]).sum(axis=-1) + 3 * embedded[..., size]
        logits = jnp.where(unpack_fields(fields).length > 0, logits, MASKED)
        return jax.nn.log_softmax(logits), projected[:, size:]

    def templates(
        self, arrays: TemplateArrays, vectors: jax.Array, fields: jax.Array, key: jax.Array | None
    ) -> jax.Array:
        """Log probabilities [..., P] for the proposals `fields` [..., F] at tokens' `vectors`."""
        keys = (None, None) if key is None else jax.random.split(key)
        hidden = jax.nn.relu(vectors + self._embed(self.template_fields, fields, keys[0]))
        weights = lookup(self.parts[...], arrays.parts).sum(axis=1)
        logits = dropout(hidden, self.rate, keys[1]) @ weights[:, :-1].T + weights[:, -1]
        own = unpack_fields(fields[..., None, :])
        fits = (own.slot_type == arrays.slot_types) & (
            (own.forced == 0) | (own.forced == jnp.arange(len(weights)))
        )
        return jnp.where(fits, jax.nn.log_softmax(jnp.where(fits, logits, MASKED)), MASKED)


class LexicalScorer(nnx.Module):
    """The mean of the log probabilities of some experts, each with its own vectors of the tokens.

    The loss is a mean too, so each expert learns alone and their errors differ.
    """

    def __init__(
        self, inventory: Inventory, inputs: Sequence[int], config: ConfigDict, *, rngs: nnx.Rngs
    ):
        self.experts = nnx.List([_Expert(inventory, size, config, rngs=rngs) for size in inputs])

    def _keys(self, key: jax.Array | None) -> Sequence:
        return (
            [None] * len(self.experts)
            if key is None
            else list(jax.random.split(key, len(self.experts)))
        )

    def lexemes(
        self, tokens: Sequence[jax.Array], fields: jax.Array, key: jax.Array | None
    ) -> tuple[jax.Array, jax.Array]:
        """Their log probabilities [T, M], and vectors [T, experts, D] for `templates`."""
        found = [
            e.lexemes(x, fields, k)
            for e, x, k in zip(self.experts, tokens, self._keys(key), strict=True)
        ]
        scores, vectors = zip(*found, strict=True)
        return jnp.stack(scores).mean(axis=0), jnp.stack(vectors, axis=1)

    def templates(
        self, arrays: TemplateArrays, vectors: jax.Array, fields: jax.Array, key: jax.Array | None
    ) -> jax.Array:
        """Log probabilities [..., P] for the proposals `fields` [..., F] at tokens' `vectors`."""
        experts = enumerate(zip(self.experts, self._keys(key), strict=True))
        scores = [e.templates(arrays, vectors[..., n, :], fields, k) for n, (e, k) in experts]
        return sum(scores[1:], scores[0]) / len(scores)

    def best(
        self,
        arrays: TemplateArrays,
        lexeme_scores: jax.Array,
        vectors: jax.Array,
        fields: jax.Array,
        *,
        lexemes: int,
        count: int,
    ) -> Entries:
        """The `count` best entries [T, K] among those of each token's best `lexemes`."""
        scores, proposals = jax.lax.top_k(lexeme_scores, lexemes)
        chosen = jnp.take_along_axis(fields, proposals[..., None], axis=1)
        joint = scores[..., None] + self.templates(arrays, vectors[:, None], chosen, None)
        size = len(arrays.slot_types)
        top, index = jax.lax.top_k(joint.reshape(len(joint), -1), min(count, lexemes * size))
        return Entries(jnp.take_along_axis(proposals, index // size, axis=1), index % size, top)
