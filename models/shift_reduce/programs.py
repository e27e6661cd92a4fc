"""The shift-reduce parser's compiled programs: one reads a batch, and one searches it."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from ccg.lexicon import Entry
from ccg.search.shift_reduce import beam as beam_search
from ccg.search.shift_reduce.transitions import (
    SHIFT,
    Candidates,
    Frontier,
    Item,
    applicable_rules,
    binary_options,
    log_probabilities,
)
from ccg.semantics.combination import FIRST_UNARY
from ccg.semantics.inventory import Inventory
from ccg.semantics.signs import NONE
from models.layers.arguments import Packed
from models.layers.batching import ROW_LENGTHS
from models.runtime.compilation import program
from models.runtime.devices import replicate
from models.shift_reduce.action_features import Constants
from models.shift_reduce.arcs import Arcs
from models.shift_reduce.context import Context, Tokens
from models.shift_reduce.form_embedding import MeaningGraph, MeaningVectors
from models.shift_reduce.lexical import MASKED
from models.shift_reduce.network import Network


def _shortfalls(
    constants: Constants, context: Context, frontier: Frontier, of_entry: Any, of_arc: Any
) -> jax.Array:
    """[..., actions] How far each action's entry or arc is below its word's best, weighted.

    An action's own probability says nothing where it is the only legal one.
    """
    assert context.arcs is not None and constants.unary is not None
    entries, arcs = context.shifts.bias[frontier.position], context.arcs.scores
    top, second = frontier.head[..., :1], frontier.head[..., 1:2]
    from_top = binary_options(constants.tables, frontier).from_top
    dependent, head = jnp.where(from_top, second, top), jnp.where(from_top, top, second)
    lost = arcs[dependent, head % arcs.shape[1]] - arcs.max(axis=1)[dependent]
    unary = jnp.zeros((*top.shape[:-1], constants.unary.shape[1]))
    return jnp.concatenate([of_entry * (entries - entries[..., :1]), of_arc * lost, unary], axis=-1)


class Problem(NamedTuple):
    """The arrays of one search. `spans` [2, B] has each sentence's first token and its stop."""

    network: Packed[Network]
    constants: Constants
    context: Context
    spans: Any
    may_skip: Any
    temperature: Any
    margin: Any
    weights: Any  # `search.entry_weight` and `search.arc_weight`.

    @property
    def candidates(self) -> Candidates:
        offered = self.context.candidates
        length = offered.length.at[:, -1].multiply(self.may_skip)
        return offered._replace(length=length, unary=self.constants.unary)

    def scorer(self, forms: jax.Array | None = None) -> beam_search.ScoreFn:
        network, inputs = self.network.unpack(), (self.constants, self.context)

        def score_fn(frontier: Frontier, legal: jax.Array) -> jax.Array:
            vector = network.configuration(*inputs, frontier, forms)
            logits = network.logits(*inputs, frontier, vector) / self.temperature
            scores = log_probabilities(logits, legal)
            if network.arcs is None:
                return scores
            return scores + _shortfalls(*inputs, frontier, *self.weights)

        return score_fn


@program
def _fixed_products(packed: Packed[Network], constants: Constants) -> tuple:
    network = packed.unpack()
    shifts = network.shift_vectors(constants) if network.context else None
    layers = network.lexical.output_layers(constants.searched)
    return layers, network.sign_vectors(constants), shifts


def parsing_constants(network: Packed[Network], inventory: Inventory, limit: int) -> Constants:
    """`Constants.of`, with all that the network computes from its weights and them alone."""
    constants = replicate(Constants.of(inventory, limit))
    layers, signs, shifts = _fixed_products(network, constants)
    searched = constants.searched._replace(outputs=layers)
    unary = replicate(jax.device_put(applicable_rules(inventory.tables)))
    return constants._replace(
        searched=searched, sign_vectors=signs, shift_vectors=shifts, unary=unary
    )


@functools.partial(program, static_argnames=("lexemes", "count"))
def prepare(
    network: Packed[Network], constants: Constants, tokens: Tokens, bonuses: Any, **sizes: Any
) -> Context:
    context = network.unpack().prepare(constants, tokens, **bonuses, **sizes)[0]
    rows, length = tokens.ids.shape[:2]
    if rows > 1:
        return context

    # One row is padded to the longest, so that a sentence of a new length needs no new search.
    def longer(array: jax.Array, axes: int = 1, fill: float = 0) -> jax.Array:
        spare = [(0, size // length * (ROW_LENGTHS[-1] - length)) for size in array.shape[:axes]]
        return jnp.pad(array, spare + [(0, 0)] * (array.ndim - axes), constant_values=fill)

    if (arcs := context.arcs) is not None:
        arcs = Arcs(longer(arcs.scores, 2, MASKED), *(longer(table, 2) for table in arcs[1:]))
    return jax.tree.map(longer, context._replace(arcs=None))._replace(arcs=arcs)


@functools.partial(program, static_argnames=("beam", "max_length"))
def search(problem: Problem, **sizes: int) -> beam_search.State:
    tables, score_fn = problem.constants.tables, problem.scorer()
    origins, stops = problem.spans
    return beam_search.search(
        tables, problem.candidates, origins, stops, score_fn, margin=problem.margin, **sizes
    )


@functools.partial(program, static_argnames="beam", donate_argnums=[1])
def _advance(
    problem: Problem, state: beam_search.State, forms: jax.Array, beam: int
) -> tuple[beam_search.State, jax.Array]:
    tables, score_fn = problem.constants.tables, problem.scorer(forms)
    state = beam_search.advance(
        state, tables, problem.candidates, problem.spans[1], score_fn, beam, problem.margin
    )
    return state, beam_search.on_beams(state, beam)[0].pack()


_start = jax.jit(beam_search.start, static_argnums=(1, 2))


def search_with_forms(
    network: Network,
    inventory: Inventory,
    problem: Problem,
    entry_fns: Sequence[Callable[[int, int], Entry]],
    beam: int,
    length: int,
) -> beam_search.State:
    """The same search a step at a time, building the logical forms of each step's survivors."""
    graph = MeaningGraph(inventory.grammar, inventory.vocabularies.symbols)
    vectors, signs = MeaningVectors(graph, network.meaning_weights()), inventory.signs
    state, origins = _start(problem.spans[0], beam, length), problem.spans[0].tolist()
    # For each sentence and row: its top tree's meaning, its `below`, and its top three nodes.
    empty = 0, 0, (graph.meanings[0].node,) * 3
    rows = [{0: empty} for _ in origins]
    nodes, step = np.full((len(origins), beam, 3), empty[2]), 0
    while True:
        state, packed = _advance(problem, state, vectors(nodes), beam=beam)
        items, step = Item.unpack(np.asarray(packed)), step + 1
        if not (alive := np.nonzero(items.sign != NONE))[0].size:
            return state
        fields = items.sign, items.rule, items.choice, items.start, items.previous, items.below
        made = []
        for b, slot, sign, rule, choice, at, previous, below in zip(
            *(column.tolist() for column in (*alive, *(field[alive] for field in fields))),
            strict=True,
        ):
            own = rows[b]
            if rule == SHIFT:
                meaning = graph.shift(entry_fns[b](at - origins[b], choice))
            else:
                right, under, _ = own[previous]
                meaning = graph.reduce(
                    rule, signs[sign], own[under][0] * (rule < FIRST_UNARY), right
                )
            made.append((graph.meanings[meaning].node, *own[below][2][:2]))
            own[step * beam + slot] = meaning, below, made[-1]
        nodes[alive] = made
