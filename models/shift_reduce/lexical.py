"""Scores the lexical entries at each token, and keeps the best few for the search.

A word may have a dozen lexemes and the lexicon a thousand templates, which is too many for a beam
to try. So this scorer ranks them first, as a supertagger would. An entry's probability is its
lexeme's, among those proposed, times its template's given that lexeme.

A template's vector is the sum of its parts' vectors, so a rare template learns from common ones
that share its category or its roles. Part 0 is padding:

>>> parts = jnp.array([[9.0], [1.0], [10.0]])
>>> sum_of_parts(parts, jnp.array([[1, 2], [1, 0]])).tolist()
[[11.0], [1.0]]

Axes: T tokens, M proposals, F fields of a proposal, P templates, K candidates, D token vector.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from ml_collections import ConfigDict

from ccg.semantics.inventory import Inventory
from ccg.semantics.proposals import Fields
from models.layers.dropout import dropout
from models.layers.products import dense, product, turned

MASKED = -1e9  # Finite, so that a padding token's softmax stays a number.
_BLOCK = 8


class TemplateArrays(NamedTuple):
    """Some templates: their `Inventory.slot_types` [P], `parts` [P, Q], `sizes` and numbers [P].

    `forced` is `numbers` if a user's entries may force a template, and None otherwise. `outputs`
    has each expert's `output_layer` for them, if its weights will not change.
    """

    slot_types: Any
    parts: Any
    sizes: Any
    numbers: Any
    forced: Any
    outputs: Any = None

    @classmethod
    def of(cls, inventory: Inventory, limit: int = 0) -> "TemplateArrays":
        """All the templates, or the `limit` commonest with those that a user added."""
        numbers = inventory.commonest(limit or len(inventory.templates))
        arrays = [
            array[numbers] for array in (inventory.slot_types, inventory.parts, inventory.sizes)
        ]
        return cls(*arrays, numbers, numbers if inventory.added else None)  # type: ignore[call-arg]


class Entries(NamedTuple):
    """Entries as a proposal and a template, with their log probabilities; all the same shape."""

    proposal: jax.Array
    template: jax.Array
    score: jax.Array


def unpack_fields(fields: jax.Array) -> Fields:
    return Fields(*(fields[..., column] for column in range(len(Fields._fields))))  # type: ignore[arg-type]


def rows_of(table: jax.Array, ids: jax.Array) -> jax.Array:
    """`table[ids]` for ids that are never negative, which is faster to trace and to run."""
    return table.at[ids].get(wrap_negative_indices=False, mode="promise_in_bounds")


def lookup(table: jax.Array, ids: jax.Array) -> jax.Array:
    """Rows of an embedding table. The id 0, of a feature that training never saw, is zero."""
    return jnp.where(ids[..., None] > 0, table[ids], 0)


def sum_of_parts(table: jax.Array, parts: jax.Array) -> jax.Array:
    """[P, D] The summed rows of each template's `parts` [P, Q]."""
    table = table.at[0].set(0)
    return sum((table[column] for column in parts.T[1:]), table[parts[:, 0]])


def _top(scores: jax.Array, count: int) -> tuple[jax.Array, jax.Array]:
    """`top_k` of scores [T, N]. The best lie in the best blocks, and sorting those is faster."""
    if scores.shape[1] % _BLOCK or scores.shape[1] < 4 * count * _BLOCK:
        return jax.lax.top_k(scores, count)
    blocks, rows = scores.reshape(len(scores), _BLOCK, -1), jnp.arange(len(scores))[:, None]
    _, best = jax.lax.top_k(blocks.max(axis=1), count)
    places = (best[..., None] + blocks.shape[2] * jnp.arange(_BLOCK)).reshape(len(scores), -1)
    top, index = jax.lax.top_k(scores[rows, places], count)
    return top, places[rows, index]


class _Expert(nnx.Module):
    """Scores lexemes and templates from one kind of token vector, such as the BiLSTM's."""

    def __init__(self, inventory: Inventory, inputs: int, config: ConfigDict, *, rngs: nnx.Rngs):
        self.span_ends = config.span_ends
        self.rate, self.concept_dropout = config.dropout, config.concept_dropout
        self.limits = limits = tuple(inventory.field_limits)
        rows, parts = sum(limits), len(inventory.vocabularies.parts) + 1
        small, large = config.lexeme_size, config.template_size
        normal = nnx.initializers.normal(0.1)
        self.project = nnx.Linear(inputs, small * (1 + self.span_ends) + large, rngs=rngs)
        self.lexeme_fields = nnx.Param(normal(rngs.params(), (rows, small + 1)))
        self.lexeme_output = nnx.Param(normal(rngs.params(), (small,)))
        self.template_fields = nnx.Param(normal(rngs.params(), (rows, large)))
        self.parts = nnx.Param(0.3 * normal(rngs.params(), (parts, large + 1)))

    def _embed(self, table: jax.Array, fields: jax.Array, key: jax.Array | None) -> jax.Array:
        """The sum of the fields' rows.

        In training, those with few values are one product, whose gradient is faster.
        """
        limits, concept = np.array(self.limits), Fields._fields.index("concept")
        ids, firsts = jnp.minimum(fields, limits - 1), np.cumsum(limits) - limits
        if key is None:
            used = [n for n, limit in enumerate(limits) if limit > 1 or n == concept]
            return sum((rows_of(table, ids[..., n] + firsts[n]) for n in used), jnp.zeros(()))
        columns = np.repeat(np.arange(len(limits)), limits)
        (rows,) = np.nonzero((columns != concept) & (limits[columns] > 1))
        picks = (np.c_[: len(limits)] == columns[rows]).astype(np.float32)
        is_set = ids.astype(float) @ picks == rows - firsts[columns[rows]]
        dropped = jax.random.bernoulli(key, self.concept_dropout, fields.shape[:1])
        own = jnp.where(dropped.reshape(-1, *[1] * (ids.ndim - 2)), 0, ids[..., concept])
        return product(is_set.astype(float), table[rows]) + table[own + firsts[concept]]

    def lexemes(
        self, tokens: jax.Array, fields: jax.Array, key: jax.Array | None
    ) -> tuple[jax.Array, jax.Array]:
        """The proposals' log probabilities [T, M], and each token's vector for `templates`."""
        size = self.lexeme_output.shape[0]
        projected = dense(self.project, tokens)
        table = self.lexeme_fields[...]
        hidden = projected[:, None, :size] + self._embed(table[:, :size], fields, key)
        if self.span_ends:
            last = jnp.arange(len(tokens))[:, None] + jnp.maximum(
                unpack_fields(fields).length - 1, 0
            )
            hidden += projected[:, size : 2 * size][last]
        hidden = jax.nn.relu(hidden)
        biases = self._embed(table[:, size:], fields, key)[..., 0]
        logits = hidden @ self.lexeme_output[...] + 3 * biases
        logits = jnp.where(unpack_fields(fields).length > 0, logits, MASKED)
        return jax.nn.log_softmax(logits), projected[:, size * (1 + self.span_ends) :]

    def output_layer(self, arrays: TemplateArrays) -> jax.Array:
        """[D + types of filler, P] Each template's vector, then its bias or mask for each type."""
        weights = sum_of_parts(self.parts[...], arrays.parts)
        takes = np.arange(Fields(*self.limits).slot_type) == arrays.slot_types[:, None]
        return turned(jnp.hstack([weights[:, :-1], jnp.where(takes, weights[:, -1:], MASKED)]))

    def templates(
        self, arrays: TemplateArrays, output: jax.Array, vectors: Any, fields: Any, key: Any
    ) -> jax.Array:
        """Log probabilities [..., P] for the proposals `fields` [..., F] at tokens' `vectors`."""
        keys = (None, None) if key is None else jax.random.split(key)
        hidden = jax.nn.relu(vectors + self._embed(self.template_fields[...], fields, keys[0]))
        own, types = unpack_fields(fields), np.arange(Fields(*self.limits).slot_type)
        inputs = dropout(hidden, self.rate, keys[1]), own.slot_type[..., None] == types  # type: ignore[index]
        logits = product(jnp.concatenate(inputs, -1), output)
        if arrays.forced is not None:
            forced = own.forced[..., None]  # type: ignore[index]
            logits = jnp.where((forced == 0) | (forced == arrays.forced), logits, MASKED)
        return logits - jnp.maximum(jax.nn.logsumexp(logits, -1, keepdims=True), MASKED / 100)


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

    def output_layers(self, arrays: TemplateArrays) -> list[jax.Array]:
        """Each expert's last layer for some templates."""
        return [expert.output_layer(arrays) for expert in self.experts]

    def templates(
        self, arrays: TemplateArrays, vectors: jax.Array, fields: jax.Array, key: jax.Array | None
    ) -> jax.Array:
        """Log probabilities [..., P] for the proposals `fields` [..., F] at tokens' `vectors`."""
        outputs, keys = arrays.outputs or self.output_layers(arrays), self._keys(key)
        scores = [
            expert.templates(arrays, outputs[n], vectors[..., n, :], fields, keys[n])
            for n, expert in enumerate(self.experts)
        ]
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
        size_bonus: float,
    ) -> Entries:
        """The `count` best entries [T, K] among those of each token's best `lexemes`."""
        scores, proposals = jax.lax.top_k(lexeme_scores, lexemes)
        chosen = jnp.take_along_axis(fields, proposals[..., None], axis=1)
        joint = scores[..., None] + self.templates(arrays, vectors[:, None], chosen, None)
        joint += size_bonus * arrays.sizes
        size = len(arrays.slot_types)
        top, index = _top(joint.reshape(len(joint), -1), min(count, lexemes * size))
        proposal = jnp.take_along_axis(proposals, index // size, axis=1)
        return Entries(proposal, arrays.numbers[index % size], top)
