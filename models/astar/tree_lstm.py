"""The global model's network: a tree-LSTM over BiLSTM leaves (Lee, Lewis and Zettlemoyer 2016).

A node with input `x` and children `(cl, hl)` and `(cr, hr)` has

    i, f = sigmoid(W [x; hl; hr; cl; cr])       u = tanh(W [x; hl; hr])
    c = i u + (1 - i) (f cl + (1 - f) cr)       h = sigmoid(W [x; hl; hr; c]) tanh(c)

and scores `log sigmoid(w . h)`, which is never positive. A leaf's children are the BiLSTM's two
states at its word, and a unary node's left child is learned. In the paper `x` embeds the category
and each kind of rule has its own weights. By default the rules share weights, which suits a small
treebank, and `x` also sees the rule, the span's edges, the head words and the tagger's beliefs.

Shapes: N tokens, K nodes, H units of a state, X units of `x`, R sets of weights.
"""

from __future__ import annotations

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from ml_collections import ConfigDict

from ccg.errors import CcgError
from ccg.search.astar.agenda import SCALE
from ccg.search.astar.forest import Nodes
from ccg.search.astar.rule_table import NONE
from ccg.syntax.grammar import RULE_CLASSES
from models.astar.words import encoder_config
from models.layers.biaffine import REACH
from models.layers.dropout import dropout
from models.layers.encoder import Encoder, Featurizer
from models.layers.lstm import sigmoid

CONTEXTS = ("sentence", "word", "none", "span")
ROLES = 8  # The ways in which a token takes part in a node; see `node_inputs`.
HINTS = 4  # How many of the tagger's best tags the encoder reads.
_SIZE_BUCKETS = np.array([1, 2, 3, 4, 6, 8, 12, 16, 24])

Weights = dict[str, jax.Array]  # The tree unit's, as a plain dict: it is passed very often.


class Tokens(NamedTuple):
    """The network's input.

    Attributes:
      ids: [B, T, F] Packed token features.
      tags: [B, T, HINTS] The tagger's best tags.
      probabilities: [B, T, HINTS] Their probabilities.
      slots: [N] Each token's place in the rows.
      heads: [N, 2 * REACH + 1] `Tagging.heads`.
    """

    ids: np.ndarray
    tags: np.ndarray
    probabilities: np.ndarray
    slots: np.ndarray
    heads: np.ndarray


class Context(NamedTuple):
    """All that the nodes need of their sentences. What a config leaves out is None.

    Attributes:
      leaves: [N, 2, 2H] The left and right input, cell then output, of a leaf at each token.
      roles: [N, ROLES, X] What each token adds to `x`.
      heads: `Tokens.heads`.
    """

    leaves: jax.Array
    roles: jax.Array | None
    heads: jax.Array | None


class TreeNetwork(nnx.Module):
    """The weights. Calling it encodes sentences; `node_inputs` and `unit` score nodes."""

    def __init__(
        self, config: ConfigDict, featurizer: Featurizer, tags: int, categories: int, rngs: nnx.Rngs
    ):
        if config.context not in CONTEXTS:
            raise CcgError(f"unknown context {config.context!r}; choose from {', '.join(CONTEXTS)}")
        self.context, self.size = config.context, config.encoder.hidden_size
        size, x, reads = self.size, config.input_size, config.context in ("sentence", "span")
        hints = config.hint_size if reads else 0
        options = encoder_config(config.encoder, **({} if reads else {"layers": 0}))
        self.encoder = Encoder(featurizer, options, extra_size=hints, rngs=rngs)

        def normal(*shape: int, scale: float = 0.1) -> nnx.Param:
            return nnx.Param(scale * jax.random.normal(rngs.params(), shape))

        self.hints = normal(tags, hints, scale=0.3) if hints else None
        rich = config.node_features and self.context != "none"
        self.roles = nnx.Linear(self.encoder.output_size, ROLES * x, rngs=rngs) if rich else None
        self.reads_heads = bool(rich and hints and config.head_hints)
        sets = len(RULE_CLASSES) if config.per_rule_weights else 1
        weights = {
            "category": normal(categories, x, scale=0.3),
            "null": normal(2 * size),
            "gates": normal(x + 2 * size, sets, 4 * size, scale=(x + 2 * size) ** -0.5),
            "cells": normal(2 * size, sets, 2 * size, scale=0.5 * size**-0.5),
            "peephole": normal(size, sets, size, scale=0.5 * size**-0.5),
            "bias": normal(len(RULE_CLASSES), 4 * size, scale=0.0 if sets > 1 else 0.3),
            "output": normal(size, scale=size**-0.5),
        }
        if config.output_bias:
            weights["output_bias"] = nnx.Param(jnp.full((), config.output_bias, jnp.float32))
        if config.node_features:
            weights["sizes"] = normal(2, len(_SIZE_BUCKETS) + 1, x)
            weights["beliefs"] = normal(4, x, scale=0.3)
            weights["direct"] = nnx.Param(jnp.array([0.0, -2.0, 0.0, -2.0]))  # Distrust odd heads.
        self.unit = nnx.Dict(weights)

    @property
    def weights(self) -> Weights:
        return {name: value[...] for name, value in self.unit.items()}

    def __call__(self, tokens: Tokens, key: jax.Array | None = None) -> Context:
        """Encodes the sentences. A key turns dropout on."""
        keys = (None, None) if key is None else jax.random.split(key)
        hints = None
        if self.hints is not None:
            hints = jnp.einsum("btk,btkd->btd", tokens.probabilities, self.hints[...][tokens.tags])
            hints = dropout(hints, self.encoder.config.hidden_dropout, keys[1])
        states = self.encoder.states(tokens.ids, keys[0], hints)
        cells, outputs = (x.reshape(-1, x.shape[-1])[tokens.slots] for x in states)
        if self.encoder.cells:
            leaves = jnp.concatenate([x.reshape(-1, 2, self.size) for x in (cells, outputs)], -1)
        else:  # The word's embedding is the right cell.
            word = outputs[:, : self.size] * (self.context == "word")
            leaves = jnp.zeros((len(word), 2, 2 * self.size)).at[:, 1, : word.shape[1]].set(word)
        roles = None if self.roles is None else self.roles(outputs).reshape(len(outputs), ROLES, -1)
        return Context(leaves, roles, jnp.asarray(tokens.heads) if self.reads_heads else None)


def node_inputs(
    weights: Weights, context: Context, table: jax.Array, recursive: bool
) -> tuple[jax.Array, jax.Array, jax.Array]:
    """What the nodes of a table take from anywhere but their children.

    Returns `x` then the score's bias [K, X + 1], input states [K, 2, 2H], and [K, 2, 1] whether
    a child's state replaces each.
    """
    nodes = Nodes(*table.T)
    leaf, binary = nodes.right == NONE, nodes.left != NONE
    x = weights["category"][nodes.category]
    prior = jnp.zeros(len(table)) + weights.get("output_bias", 0.0)
    if "sizes" in weights:
        sizes = jnp.stack([nodes.split - nodes.first, nodes.last + 1 - nodes.split])
        buckets = (sizes[..., None] >= _SIZE_BUCKETS).sum(-1)
        x += weights["sizes"][0, buckets[0]] + weights["sizes"][1, buckets[1]]
        doubts = [nodes.tag_cost / SCALE, jnp.zeros(len(table))]
        if context.heads is not None:
            offset = nodes.head - nodes.dependent
            belief = context.heads[nodes.dependent, jnp.clip(offset, -REACH, REACH) + REACH]
            doubts[1] = jnp.where(binary, -belief.astype(jnp.float32), 0)
        doubt = jnp.stack(doubts, axis=1)  # In nats.
        doubt = jnp.concatenate([jnp.minimum(doubt, 12) / 4, jnp.tanh(doubt)], axis=1)
        x += doubt @ weights["beliefs"]
        prior += doubt @ weights["direct"]
    if context.roles is not None:
        before = jnp.maximum(nodes.split - 1, nodes.first)
        words = (nodes.first, nodes.last, before, nodes.split, *[nodes.head, nodes.dependent] * 2)
        roles = context.roles[jnp.stack(words, axis=1), np.arange(ROLES)]
        x += roles[:, :-2].sum(1) + 4 * roles[:, -2] * roles[:, -1]
    x = jnp.concatenate([x, prior[:, None]], axis=1)
    states = context.leaves[jnp.stack([nodes.last, nodes.first], axis=1), np.arange(2)]
    if not recursive:
        return x, states, jnp.zeros((len(table), 2, 1), bool)
    states = jnp.where(leaf[:, None, None], states, weights["null"])
    return x, states, jnp.stack([binary, ~leaf], axis=1)[..., None]


def unit(
    weights: Weights, kinds: jax.Array, x: jax.Array, children: jax.Array
) -> tuple[jax.Array, jax.Array]:
    """The states [K, 2H] and log scores [K] of nodes with children [K, 2, 2H]."""

    def apply(name: str, *inputs: jax.Array) -> jax.Array:
        rows, sets, columns = weights[name].shape
        every = jnp.concatenate(inputs, axis=1) @ weights[name].reshape(rows, -1)
        if sets == 1:
            return every
        return jnp.einsum(
            "krc,kr->kc", every.reshape(-1, sets, columns), jax.nn.one_hot(kinds, sets)
        )

    x, prior = x[:, :-1], x[:, -1]
    cl, hl, cr, hr = jnp.split(children.reshape(len(x), -1), 4, axis=1)
    gates, rest = jnp.split(apply("gates", x, hl, hr) + weights["bias"][kinds], 2, axis=1)
    i, f = jnp.split(sigmoid(gates + apply("cells", cl, cr)), 2, axis=1)
    u, o = jnp.split(rest, 2, axis=1)
    c = i * jnp.tanh(u) + (1 - i) * (f * cl + (1 - f) * cr)
    h = sigmoid(o + apply("peephole", c)) * jnp.tanh(c)
    score = jax.nn.log_sigmoid(h @ weights["output"] + prior)
    return jnp.concatenate([c, h], axis=1), score
