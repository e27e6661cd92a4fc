"""How much of the gold graphs the grammar and the lexicon can reach, with a perfect scorer."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import penman

from ccg.amr.graph import EMPTY, Node
from ccg.amr.recovery import recover
from ccg.amr.resolution import resolve
from ccg.amr.task import GraphAnalysis
from ccg.errors import FormatError
from ccg.search.cky import chart as cky
from ccg.search.cky.trees import BestTrees
from ccg.semantics.inventory import SKIP_TEMPLATE
from ccg.semantics.task import Hypothesis
from models.cky.teacher import Teacher
from training.amr.alignment.oracle import gold_resolution
from training.amr.induction.constraint import Constrainer
from training.amr.induction.derive import Derived
from training.amr.metrics import smatch

_TOLERANCE = 8  # Triples by which a stand-in entry may differ from the right one.
_MISS = 100.0  # The cost of each; far above any score of the teacher's.


def nearest_trees(teacher: Teacher, derived: Sequence[Derived]) -> list[Hypothesis | None]:
    """For sentences outside training, the trees nearest to gold that the lexicon allows."""
    constrain, found = Constrainer(teacher.inventory), list[Hypothesis | None]()
    for one in derived:
        if not one.steps:
            found.append(None)
            continue
        correct = constrain(one, teacher.inventory.propose(one.gold.sentence), _TOLERANCE)
        sentence, rows = correct.sentence, correct.rows
        (firsts,) = np.nonzero(rows.where[:, 1] == 0)
        entries = np.vstack(
            [correct.entries, np.column_stack([firsts, 0 * firsts + SKIP_TEMPLATE])]
        )
        misses = np.pad(correct.misses, (0, len(firsts)), constant_values=3)
        leaves = teacher.leaves(rows, entries, -_MISS * misses)
        leaves.items[: len(correct.wants), cky.WANTS] = correct.wants
        chart = teacher.chart(leaves, correct.constraint)
        tree = BestTrees(chart).fragments(len(firsts), 2 * _MISS)
        found.append(teacher.hypothesis(sentence, rows, entries, chart, *tree))
    return found


def underspecified(teacher: Teacher, tree: Hypothesis | None) -> Node | None:
    """A tree's graph, before stage two."""
    grammar: Any = teacher.inventory.grammar
    return tree and recover(grammar, grammar.graphs(tree.actions, tree.signs), conjoin=False)


def _oracle_graph(root: Node | None, derived: Derived) -> penman.Graph:
    if root is not None:
        root = resolve(root, gold_resolution(root, derived.gold))
        try:
            return GraphAnalysis(root).amr
        except FormatError:
            pass
    return GraphAnalysis(Node(EMPTY)).amr


def ceiling(
    teacher: Teacher, derived: Sequence[Derived], trees: Sequence[Hypothesis | None]
) -> dict[str, float]:
    """With gold stage-two decisions: the trees' Smatch, and the share that are exactly right."""
    counts = [
        smatch.match(_oracle_graph(underspecified(teacher, tree), one), one.example.graph)
        for one, tree in zip(derived, trees, strict=True)
    ]
    return {
        "oracle_smatch": round(smatch.Counts(*map(sum, zip(*counts, strict=True))).f1, 2),
        "exact": round(100 * sum(count.f1 == 100 for count in counts) / len(counts), 2),
    }
