"""Beam search over shift-reduce configurations (Misra and Artzi, 2016, section 3.3).

Many sentences are searched at once, and all their beams advance one action at a time. Every
configuration that has been on a beam stays in the state, as row `step * beam + slot`, where it
serves as stack, back-pointer and result. Configurations with the same stack and the same meaning
are merged, and their probabilities added.

Here one token has two entries, of signs 2 and 3, and a unary rule makes the root of sign 3 only.
The scorer gives every action half the probability, so the one parse takes two actions and has 1/4:

>>> from ccg.search.tables import tabulate
>>> unary = jnp.array([[0], [0], [0], [ROOT]])
>>> candidates = jnp.array([[[2, 3]], [[1, 1]], [[0, 0]]])
>>> tables = jax.tree.map(jnp.asarray, SignTables(tabulate({}, 4), None, unary, np.ones(4, bool)))
>>> first, stop, half = np.array([0]), np.array([1]), lambda _, legal: legal * np.log(0.5)
>>> state = search(tables, Candidates(*candidates), first, stop, half, beam=2, max_length=1)
>>> [[path]] = best_paths(state, stop, beam=2, count=5, margin=np.inf, fragment_cost=0)
>>> path.signs, round(float(np.exp(path.score)), 2)
([3, 1], 0.25)

Axes: B sentences, W beam slots, N rows.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from ccg.search.shift_reduce.transitions import (
    VISIBLE,
    Candidates,
    Frontier,
    Item,
    legal_actions,
    observe,
    transition,
)
from ccg.semantics.signs import ROOT, SignTables

ACTIONS_PER_TOKEN = 4  # A shift, a binary rule, and a unary rule after each.

# The log scores [B, W, actions] of a frontier's actions, given which of them are legal.
ScoreFn = Callable[[Frontier, jax.Array], jax.Array]


class State(NamedTuple):
    """A batch of searches.

    Attributes:
      items: [N, B, fields] Packed configurations.
      scores: [N, B] The log probability of reaching each; -inf for an empty slot.
      best: [B] The score of the best complete parse so far.
      step: How many actions the configurations now on the beams have taken.
      alive: Whether any beam still has a configuration.
    """

    items: Any
    scores: Any
    best: Any
    step: Any
    alive: Any


def start(origins: jax.Array | np.ndarray, beam: int, max_length: int) -> State:
    """The state before any action, for sentences that begin at the tokens `origins` [B]."""
    rows = (ACTIONS_PER_TOKEN * max_length + 1) * beam
    empty = Item(*[0] * len(Item._fields))._replace(head=origins, start=origins, end=origins).pack()
    items = jnp.zeros((rows, *empty.shape), empty.dtype).at[0].set(empty)
    scores = jnp.full((rows, len(origins)), -jnp.inf).at[0].set(0.0)
    return State(items, scores, scores[-1], jnp.int32(0), jnp.bool_(True))


def _stack(items: jax.Array, rows: jax.Array) -> tuple[Item, ...]:
    sentences, stack = jnp.arange(len(rows))[:, None], []
    for _ in range(VISIBLE):
        stack.append(Item.unpack(items[rows, sentences]))
        rows = stack[-1].below
    return tuple(stack)


def on_beams(state: State, beam: int) -> tuple[Item, ...]:
    """The top `VISIBLE` items [B, W] of the configurations now on the beams."""
    rows = state.step * beam + jnp.arange(beam)
    return _stack(state.items, jnp.broadcast_to(rows, (state.items.shape[1], beam)))


def _merge(scores: jax.Array, signatures: jax.Array) -> jax.Array:
    """Gives the first of each set of equal configurations their summed probability."""
    sentences, slots = jnp.arange(len(scores))[:, None], jnp.arange(scores.shape[1])
    # This copy is one that XLA does not fuse. Without it, every pair would be hashed anew.
    signatures = jnp.zeros_like(signatures).at[sentences[:, 0]].add(signatures)
    first = jnp.where(signatures[:, :, None] == signatures[:, None], slots, len(slots)).min(axis=-1)
    shares = jnp.exp(scores - jnp.take_along_axis(scores, first, axis=1))  # The first is the best.
    shares = jnp.where(scores > -jnp.inf, shares, 0)
    return scores + jnp.log(jnp.zeros_like(scores).at[sentences, first].add(shares))


def advance(
    state: State,
    tables: SignTables,
    candidates: Candidates,
    stops: jax.Array,
    score_fn: ScoreFn,
    beam: int,
    margin: float = np.inf,
) -> State:
    """Takes one action on every beam. Sentence `b` ends before the token `stops[b]`.

    A configuration is dropped once it is `margin` below a complete parse.
    """
    first = state.step * beam
    frontier = observe(on_beams(state, beam), stops[:, None])
    legal = legal_actions(tables, candidates, frontier)
    so_far = jax.lax.dynamic_slice_in_dim(state.scores, first, beam).T
    totals = so_far[..., None] + jnp.where(legal, score_fn(frontier, legal), -jnp.inf)
    flat = totals.reshape(len(stops), -1)
    if beam == 1:
        scores, chosen = flat.max(axis=1, keepdims=True), flat.argmax(axis=1, keepdims=True)
    else:
        scores, chosen = jax.lax.top_k(flat, beam)
    rows, action = first + chosen // totals.shape[-1], chosen % totals.shape[-1]
    origins = Item.unpack(state.items[0]).start[:, None]
    new = transition(tables, candidates, _stack(state.items, rows), rows, action, origins)
    scores = scores if beam == 1 else _merge(scores, new.signature)
    best = jnp.maximum(state.best, jnp.where(new.sign == ROOT, scores, -jnp.inf).max(axis=1))
    scores = jnp.where(scores >= best[:, None] - margin, scores, -jnp.inf)
    packed = jnp.where((scores > -jnp.inf)[..., None], new.pack(), 0).swapaxes(0, 1)
    return State(
        jax.lax.dynamic_update_slice_in_dim(state.items, packed, first + beam, axis=0),
        jax.lax.dynamic_update_slice_in_dim(state.scores, scores.T, first + beam, axis=0),
        best,
        state.step + 1,
        (scores > -jnp.inf).any(),
    )


def search(
    tables: SignTables,
    candidates: Candidates,
    origins: jax.Array,
    stops: jax.Array,
    score_fn: ScoreFn,
    *,
    beam: int,
    max_length: int,
    margin: float = np.inf,
) -> State:
    """Advances until no beam has a legal action. Sentence `b` is `origins[b]` to `stops[b]`."""
    return jax.lax.while_loop(
        lambda state: state.alive,
        lambda state: advance(state, tables, candidates, stops, score_fn, beam, margin),
        start(origins, beam, max_length),
    )


def count_operations(
    state: State, tables: SignTables, candidates: Candidates, stops: jax.Array
) -> jax.Array:
    """[B] How many actions a finished search applied to a configuration: the legal ones of each."""
    rows = jnp.broadcast_to(jnp.arange(len(state.items)), state.scores.T.shape)
    legal = legal_actions(tables, candidates, observe(_stack(state.items, rows), stops[:, None]))
    return (legal.sum(axis=-1) * (-jnp.inf < state.scores.T)).sum(axis=1)


class Path(NamedTuple):
    """A configuration's score, and the rule, shifted candidate and sign of each of its actions."""

    score: float
    rules: list[int]
    choices: list[int]
    signs: list[int]


def best_paths(
    state: State, stops: np.ndarray, *, beam: int, count: int, margin: float, fragment_cost: float
) -> list[list[Path]]:
    """For each sentence, its best complete parses, or else its best stack of fragments.

    Args:
      state: A finished search.
      stops: [B] As in `search`.
      beam: Its beam size.
      count: The most parses to return.
      margin: Leave out parses that score this much below the best.
      fragment_cost: What a stack loses for each tree, when stacks are compared.
    """
    used = int(state.step) * beam
    items, scores = Item.unpack(np.asarray(state.items)[:used]), np.asarray(state.scores)[:used]
    complete = np.where(items.sign == ROOT, scores, -np.inf)
    stuck = np.where(items.end == stops, scores - fragment_cost * items.depth, -np.inf)
    best = complete.max(axis=0)
    rows, sentences = np.nonzero((complete > -np.inf) & (complete >= best - margin))
    (failed,) = np.nonzero((best == -np.inf) & (stuck.max(axis=0) > -np.inf))
    rows, sentences = np.append(rows, stuck.argmax(axis=0)[failed]), np.append(sentences, failed)
    order = np.lexsort((-scores[rows, sentences], sentences))
    rows, sentences = rows[order], sentences[order]
    kept = np.arange(len(rows)) - np.searchsorted(sentences, sentences) < count
    rows, sentences = rows[kept], sentences[kept]
    trail = [rows]
    while trail[-1].any():
        trail.append(items.previous[trail[-1], sentences])
    steps = np.stack(trail[::-1], axis=1), sentences[:, None]  # Each path ends its row.
    paths: list[list[Path]] = [[] for _ in stops]
    columns = (field[steps].tolist() for field in (items.rule, items.choice, items.sign))
    found = scores[rows, sentences].tolist()
    for sentence, size, score, *path in zip(sentences, rows // beam, found, *columns, strict=True):
        paths[sentence].append(Path(score, *(column[len(column) - size :] for column in path)))
    return paths
