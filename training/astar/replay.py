"""The gradient of a weighted sum of node scores, by replaying recorded trees in one padded batch.

The search has computed every node's state, so only the backward pass is left. It runs from the
tallest nodes down, in chunks that hold no node together with its child.
"""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from ccg.search.astar.agenda import kernel
from ccg.search.astar.forest import NODE_FIELDS, Nodes
from ccg.search.astar.rule_table import NONE
from models.astar.global_model import TreeScorer
from models.astar.tree_lstm import Context, Weights, node_inputs, unit
from models.layers.batching import round_up

CHUNK = 64
MIN_ROWS = 1024


class Replay(NamedTuple):
    """The nodes that the loss depends on, in M rows, of which `chunks * CHUNK` are in use.

    Attributes:
      table: [M, NODE_FIELDS] The nodes, whose children are rows.
      children: [M, 2, 2H] Their children's states.
      weights: [M] The weight of each node's score in the loss.
      chunks: How many chunks there are.
    """

    table: np.ndarray
    children: np.ndarray
    weights: np.ndarray
    chunks: np.int32


@kernel
def _measure(left: np.ndarray, right: np.ndarray, needed: np.ndarray, heights: np.ndarray) -> None:
    """Marks the descendants of needed nodes as needed, and fills in every node's height."""
    for node in range(len(left)):
        for child in (left[node], right[node]):
            if child != NONE:
                heights[node] = max(heights[node], heights[child] + 1)
    for node in range(len(left) - 1, -1, -1):
        for child in (left[node], right[node]):
            if child != NONE and needed[node]:
                needed[child] = True


def record(scorer: TreeScorer, nodes: np.ndarray, weights: np.ndarray) -> Replay:
    """Lays out the nodes [K, NODE_FIELDS] that a scorer has scored, with their weights [K]."""
    columns, needed, heights = Nodes(*nodes.T), weights != 0, np.zeros(len(nodes), np.int64)
    _measure(columns.left, columns.right, needed, heights)
    kept = np.flatnonzero(needed)
    kept = kept[np.argsort(heights[kept], kind="stable")]
    counts = np.bincount(heights[kept])
    padding = -counts % CHUNK
    rows = np.arange(len(kept)) + np.repeat(np.cumsum(padding) - padding, counts)
    used = int((counts + padding).sum())
    size = round_up(used, MIN_ROWS)
    table, row_weights = np.zeros((size, NODE_FIELDS), np.int32), np.zeros(size, np.float32)
    table[rows], row_weights[rows] = nodes[kept], weights[kept]
    children = scorer.children(table)
    row_of = np.zeros(len(nodes) + 1, np.int32)
    row_of[kept], row_of[NONE] = rows, NONE
    laid_out = Nodes(*table.T)
    laid_out.left[:], laid_out.right[:] = row_of[laid_out.left], row_of[laid_out.right]
    return Replay(table, children, row_weights, np.int32(used // CHUNK))


@functools.partial(jax.jit, static_argnames="recursive")
def gradients(
    weights: Weights, context: Context, replay: Replay, recursive: bool
) -> tuple[Weights, Context]:
    """The gradient of the weighted scores for the tree unit's weights and for the context."""

    def inputs(weights: Weights, context: Context) -> tuple[tuple[jax.Array, jax.Array], jax.Array]:
        x, states, inherited = node_inputs(weights, context, replay.table, recursive)  # type: ignore[arg-type]
        return (x, jnp.where(inherited, replay.children, states)), inherited

    forward: Any = jax.vjp(inputs, weights, context, has_aux=True)  # type: ignore[call-overload]
    (x, children), inputs_back, inherited = forward
    nodes, size = Nodes(*replay.table.T), len(x)
    targets = jnp.where(inherited[..., 0], jnp.stack([nodes.left, nodes.right], axis=1), size)
    recurrent = {name: value for name, value in weights.items() if name != "category"}

    def back(done: jax.Array, carry: Any) -> Any:
        d_weights, d_states, d_x, d_children = carry
        start = (replay.chunks - 1 - done) * CHUNK
        take = functools.partial(jax.lax.dynamic_slice_in_dim, start_index=start, slice_size=CHUNK)
        put = functools.partial(jax.lax.dynamic_update_slice_in_dim, start_index=start, axis=0)
        kinds = take(nodes.kind)
        _, unit_back = jax.vjp(
            lambda w, *xs: unit(w, kinds, *xs), recurrent, take(x), take(children)
        )
        by_weights, by_x, by_children = unit_back((take(d_states), take(replay.weights)))
        d_states = d_states.at[take(targets)].add(by_children, mode="drop")
        d_weights = jax.tree.map(jnp.add, d_weights, by_weights)
        return d_weights, d_states, put(d_x, by_x), put(d_children, by_children)

    zeros = jax.tree.map(jnp.zeros_like, (recurrent, children[:, 0], x, children))
    d_unit, _, d_x, d_children = jax.lax.fori_loop(0, replay.chunks, back, zeros)
    d_weights, d_context = inputs_back((d_x, d_children))
    return {name: d + d_unit.get(name, 0) for name, d in d_weights.items()}, d_context
