"""GENMAXCKY (Misra and Artzi, 2016, section 4): the correct trees that the teacher scores highest.

A task says which trees of a sentence are correct by giving a chart that holds no others. It may
list them, as `ListedTrees` does, or constrain the CKY search, as AMR does.

Axes: L entries that correct trees may use.
"""

import abc
import itertools
import random
from collections.abc import Sequence

import numpy as np

from ccg.search.cky import chart as cky
from ccg.search.cky import loglinear
from ccg.search.cky.trees import BestTrees
from ccg.semantics.grammar import Operation, replay
from ccg.semantics.inventory import Inventory
from ccg.semantics.proposals import Proposed
from ccg.semantics.task import Hypothesis
from models.cky.teacher import Rows, Teacher
from training.shift_reduce.examples import place


class CorrectTrees(abc.ABC):
    """The correct trees of one training sentence.

    Attributes:
      rows: The sentence's features.
      entries: [L, 2] A row of `rows.proposals`, and a template.
    """

    entries: np.ndarray

    def __init__(self, sentence: Proposed, inventory: Inventory):
        self.sentence, self.rows = sentence, Rows.of(sentence, inventory)

    def row_numbers(self) -> dict[tuple[int, int], int]:
        """The row of each token's each proposal."""
        return {(at, number): row for row, (at, number) in enumerate(self.rows.where.tolist())}

    @abc.abstractmethod
    def chart(
        self, teacher: Teacher, scores: np.ndarray, bonus: float = 0.0
    ) -> tuple[cky.Leaves, cky.Chart]:
        """Their chart, given the `scores` [L]. The `bonus` favours the tree that induction gave."""

    def scored(self, teacher: Teacher) -> cky.Chart:
        """Their chart under the teacher's weights."""
        return self.chart(teacher, teacher.entry_scores(self.rows)[tuple(self.entries.T)])[1]


class ListedTrees(CorrectTrees):
    """Correct trees that are given one by one. The search must be able to find each."""

    def __init__(
        self, sentence: Proposed, inventory: Inventory, trees: Sequence[Sequence[Operation]]
    ):
        super().__init__(sentence, inventory)
        row_of, entries = self.row_numbers(), dict[tuple[int, int], int]()
        edges: dict[tuple[int, int, int], int] = {}  # Each subtree is an item with one edge.
        items: list[tuple[int, ...]] = []
        for tree in trees:
            steps, proposals = zip(
                *place(replay(inventory.grammar.actions(tree)), sentence), strict=True
            )
            made: list[int] = []
            for step, proposal, (sign, template, from_right) in zip(
                steps, proposals, inventory.look_up(steps) or (), strict=True
            ):
                if step.right < 0:
                    head = entries.setdefault(
                        (row_of[step.start, proposal], template), len(entries)
                    )
                    edge = cky.LEAF, head, -1
                else:
                    left, right = made[step.left], made[step.right]
                    edge = (step.action, right, -1) if step.left < 0 else (step.action, left, right)
                    head = items[right if from_right else left][cky.HEAD]
                made.append(edges.setdefault(edge, len(edges)))
                items += [(step.start, step.end, sign, head, 0)] * (len(edges) - len(items))
            if tree is trees[0]:
                self._first = len(edges)
        self.entries, self._items = np.array(list(entries)), np.array(items)
        self._edges = np.array([(parent, *edge) for edge, parent in edges.items()])

    def chart(
        self, teacher: Teacher, scores: np.ndarray, bonus: float = 0.0
    ) -> tuple[cky.Leaves, cky.Chart]:
        leaves = teacher.leaves(self.rows, self.entries, scores)
        own, best = np.zeros((2, len(self._edges)))
        chart, is_leaf = (
            cky.Chart(self._items, best, self._edges, own),
            self._edges[:, cky.RULE] == cky.LEAF,
        )
        atoms = cky.edge_atoms(chart, leaves, np.flatnonzero(~is_leaf))
        own[~is_leaf] = loglinear.score(teacher.models["edge"], atoms, 1)[:, 0]
        own[is_leaf] = leaves.scores[self._edges[is_leaf, cky.LEFT]]
        own[self._first - 1] += bonus * len(self.sentence.tokens)  # The first tree's top step.
        for item, rule, *children in self._edges.tolist():
            best[item] = own[item] + sum(best[c] for c in children if rule != cky.LEAF and c >= 0)
        return leaves, chart


def genmaxcky(teacher: Teacher, correct: CorrectTrees, rng: random.Random) -> list[Hypothesis]:
    """The best-scoring correct trees, or a sample of them if there are too many."""
    settings, chart = teacher.config.teacher, correct.scored(teacher)
    trees = BestTrees(chart).best(chart.roots, settings.tree_margin, rng)
    return [
        teacher.hypothesis(correct.sentence, correct.rows, correct.entries, chart, *tree)
        for tree in itertools.islice(trees, settings.max_trees)
    ]
