"""The shift-reduce search under the CKY teacher's weights, a row of the paper's Table 1.

A derivation has the score that the teacher gives its tree; nothing is normalised over actions.
"""

import functools

import jax
import numpy as np

from ccg.lexicon import Entry
from ccg.result import Sentence
from ccg.search.cky import chart as cky
from ccg.search.cky import loglinear
from ccg.search.shift_reduce import beam as beam_search
from ccg.search.shift_reduce.transitions import (
    BinarySteps,
    Candidates,
    Frontier,
    binary_options,
    legal_actions,
    observe,
)
from ccg.semantics.combination import FIRST_UNARY
from ccg.semantics.signs import RULES_PER_PAIR, SignTables
from ccg.semantics.task import Hypothesis
from models.cky.teacher import Rows, Teacher
from models.layers.batching import ROW_LENGTHS, first_fit


@functools.partial(jax.jit, static_argnames="beam")
def _look(
    state: beam_search.State,
    tables: SignTables,
    candidates: Candidates,
    stops: jax.Array,
    beam: int,
) -> tuple:
    frontier = observe(beam_search.on_beams(state, beam), stops[:, None])
    found = frontier, legal_actions(tables, candidates, frontier), binary_options(tables, frontier)
    return jax.tree.map(lambda array: array[0], found)


@functools.partial(jax.jit, static_argnames="beam", donate_argnames="state")
def _advance(
    state: beam_search.State,
    tables: SignTables,
    candidates: Candidates,
    stops: jax.Array,
    scores: jax.Array,
    beam: int,
) -> beam_search.State:
    return beam_search.advance(state, tables, candidates, stops, lambda *_: scores[None], beam)


class TeacherShiftReduce(Teacher):
    """The teacher, with the shift-reduce beam in place of its chart."""

    def _search(
        self, text: Sentence, beam: int | None, count: int, margin: float
    ) -> list[Hypothesis]:
        sentence, beam = self.propose(text), beam or self.config.search.beam
        rows = Rows.of(sentence, self.inventory)
        scores = self.entry_scores(rows)
        entries = self.best_entries(rows, scores)
        leaves = self.leaves(rows, entries, scores[tuple(entries.T)])
        starts, length = leaves.items[:, cky.START], first_fit(len(text.tokens) + 1, ROW_LENGTHS)
        leaf = np.full((length, self.config.teacher.entries), -1)
        leaf[starts, np.arange(len(starts)) - np.searchsorted(starts, starts)] = np.arange(
            len(starts)
        )
        lengths = np.where(leaf >= 0, leaves.items[leaf, cky.END] - starts[leaf], 0)
        # A tree's `concept` is its head leaf here, since the teacher's features need all of that.
        candidates = Candidates(
            *(np.int32(x) for x in (leaves.items[leaf, cky.SIGN], lengths, leaf))
        )
        stops = np.array([len(text.tokens)], np.int32)
        problem = jax.device_put((self.inventory.tables, candidates, stops))
        state = beam_search.start(0 * stops, beam, length)
        while state.alive:
            frontier, legal, options = jax.device_get(_look(state, *problem, beam=beam))
            shifts = leaves.scores[leaf[frontier.position]]
            rules = self._rule_scores(leaves, frontier, legal[:, leaf.shape[1] :], options)
            state = _advance(
                state, *problem, np.hstack([shifts, rules], dtype=np.float32), beam=beam
            )
        cost = self.config.search.fragment_cost
        (paths,) = beam_search.best_paths(
            state, stops, beam=beam, count=count, margin=margin, fragment_cost=cost
        )

        def entry_fn(at: int, choice: int) -> Entry:
            return self.leaf_entry(sentence, rows, entries[leaf[at, choice]])

        return [self.from_path(path, entry_fn) for path in paths]

    def _rule_scores(
        self, leaves: cky.Leaves, frontier: Frontier, legal: np.ndarray, options: BinarySteps
    ) -> np.ndarray:
        """[W, R + U] The edge scores of the legal rules, through a chart of the top two trees."""
        size, (slots, actions) = len(legal), np.nonzero(legal)
        items = np.zeros((2, size, 5), np.int64)  # The top trees, then the second ones.
        for depth, end in enumerate((frontier.position, frontier.start[:, 0])):
            columns = (
                frontier.start[:, depth],
                end,
                frontier.sign[:, depth],
                frontier.concept[:, depth],
            )
            items[depth, :, : cky.WANTS] = np.stack(columns, axis=1)
        is_unary, option = actions >= RULES_PER_PAIR, (slots, actions % RULES_PER_PAIR)
        head = np.where(is_unary | options.from_top[option], slots, size + slots)
        rule = np.where(is_unary, FIRST_UNARY + actions - RULES_PER_PAIR, options.rule[option])
        children = np.where(is_unary, slots, size + slots), np.where(is_unary, -1, slots)
        chart = cky.Chart(
            items.reshape(-1, 5),
            np.zeros(0),
            np.stack([head, rule, *children], axis=1),
            np.zeros(0),
        )
        scores = np.zeros(legal.shape)
        atoms = cky.edge_atoms(chart, leaves, np.arange(len(slots)))
        scores[slots, actions] = loglinear.score(self.models["edge"], atoms, 1)[:, 0]
        return scores
