"""The global model as a scorer for the search: one jitted call for each frontier."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from ml_collections import ConfigDict

from ccg.search.astar.agenda import SCALE
from ccg.search.astar.forest import NODE_FIELDS, Nodes, grown
from ccg.search.astar.rule_table import RuleTable
from models.astar.tagger import Tagging
from models.astar.tree_lstm import HINTS, Context, Tokens, TreeNetwork, Weights, node_inputs, unit
from models.astar.words import restore_featurizer
from models.layers.batching import ROW, layout_for, round_up
from models.layers.encoder import Featurizer
from models.runtime.compilation import program
from models.runtime.devices import batch_scale, replicate, shard
from models.runtime.storage import ModelFolder

MIN_NODES, MAX_NODES = 16, 1024  # In one call on a CPU.
MIN_TOKENS = 512


@functools.partial(program, static_argnames="recursive")
def _score(
    weights: Weights, context: Context, table: jax.Array, children: jax.Array, recursive: bool
) -> jax.Array:
    """Each node's state, then its log score: [K, 2H + 1]."""
    x, states, inherited = node_inputs(weights, context, table, recursive)
    state, score = unit(weights, Nodes(*table.T).kind, x, jnp.where(inherited, children, states))
    return jnp.concatenate([state, score[:, None]], axis=1)


@program
def _encode(network: TreeNetwork, tokens: Tokens) -> tuple[Weights, Context]:
    return network.weights, network(tokens)


class TreeScorer:
    """A `Scorer` for one batch of sentences. It keeps the state of every node that it has scored.

    Args:
      weights: The tree unit's.
      context: The encoded sentences.
      recursive: Nodes read their children; otherwise the BiLSTM at their span's edges.
      scale: Multiplies the scores.
    """

    def __init__(self, weights: Weights, context: Context, recursive: bool, scale: float = 1.0):
        self.weights, self.context = replicate((weights, context))
        self.recursive, self.scale, self.most = recursive, scale, batch_scale() * MAX_NODES
        self.states = np.zeros((self.most, context.leaves.shape[-1]), np.float32)
        self.size = 0

    def __call__(self, nodes: np.ndarray) -> np.ndarray:
        count = len(nodes)
        room = min(round_up(count, MIN_NODES, 4), self.most)
        if count > room or (room > 4 * MIN_NODES and 2 * count <= room):
            cut = room if count > room else room // 4  # Several calls cost less than the padding.
            return np.concatenate([self(nodes[at : at + cut]) for at in range(0, count, cut)])
        table = np.zeros((room, NODE_FIELDS), np.int32)
        table[:count] = nodes
        inputs = shard((table, self.children(table)))
        found = np.asarray(_score(self.weights, self.context, *inputs, recursive=self.recursive))
        if self.size + count > len(self.states):
            self.states = grown(self.states, 2 * len(self.states))
        self.states[self.size : self.size + count] = found[:count, :-1]
        self.size += count
        return self.scale * found[:count, -1]

    def children(self, table: np.ndarray) -> np.ndarray:
        """The states [K, 2, 2H] of the nodes' children. A missing child gets node 0's."""
        left = Nodes._fields.index("left")
        return self.states.take(table[:, left : left + 2], axis=0, mode="clip")


@dataclasses.dataclass
class GlobalModel:
    """The network with its vocabulary. `config` is the config's `global_model` section."""

    config: ConfigDict
    featurizer: Featurizer
    network: TreeNetwork

    @classmethod
    def create(
        cls, config: ConfigDict, featurizer: Featurizer, table: RuleTable, seed: int = 0
    ) -> GlobalModel:
        """An untrained model."""
        sizes = len(table.tags), len(table.categories)
        network = jax.jit(lambda: TreeNetwork(config, featurizer, *sizes, nnx.Rngs(seed)))()
        return cls(config, featurizer, network)

    @property
    def recursive(self) -> bool:
        return self.config.context != "span"

    def tokens(
        self,
        sentences: Sequence[Sequence[str]],
        tagging: Tagging,
        row: int = ROW,
        min_rows: int = 1,
    ) -> Tokens:
        """The network's input, sharded. `row` and `min_rows` are those of `layout_for`."""
        tags = tagging.supertags
        layout = layout_for(tags.lengths, row, min_rows)
        ids = self.featurizer([word for sentence in sentences for word in sentence])
        probabilities = np.exp(tags.best[:, None] - tags.costs[:, :HINTS] / SCALE, dtype=np.float32)
        probabilities *= np.arange(probabilities.shape[1]) < tags.counts[:, None]
        packed = map(layout.spread, (ids, tags.ids[:, :HINTS], probabilities))
        spare = round_up(len(ids), MIN_TOKENS, 4) - len(ids)
        heads = np.pad(tagging.heads, ((0, spare), (0, 0)))
        slots = np.pad(layout.slots, (0, spare)).astype(np.int32)
        return shard(Tokens(*packed, slots, heads))  # type: ignore[call-arg]

    def scorer(
        self, sentences: Sequence[Sequence[str]], tagging: Tagging, scale: float = 1.0
    ) -> TreeScorer:
        """A scorer for these sentences."""
        weights, context = _encode(self.network, self.tokens(sentences, tagging))
        return TreeScorer(weights, context, self.recursive, scale)

    def files(self) -> dict[str, Any]:
        """What a model folder keeps of it."""
        return {"global.json.gz": self.featurizer.to_json(), "global.safetensors": self.network}

    @classmethod
    def restore(cls, folder: ModelFolder, table: RuleTable) -> GlobalModel:
        config, sizes = folder.config.global_model, (len(table.tags), len(table.categories))
        featurizer = restore_featurizer(config.words, folder.json("global.json.gz"))
        blank = nnx.eval_shape(lambda: TreeNetwork(config, featurizer, *sizes, nnx.Rngs(0)))
        return cls(config, featurizer, replicate(folder.module("global.safetensors", blank)))
