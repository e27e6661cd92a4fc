"""Oracle trees: the derivation of a gold analysis that the parser's own grammar gives.

A treebank's tree may use rules that the grammar lacks, or break its normal form. So each sentence
is parsed with its gold supertags, by steps that make only gold dependencies. Of the parses that
make them all, the oracle is the one with the fewest unary rules and the shortest left children.
"""

import functools
import heapq
import itertools

import numpy as np

from ccg.categories import strip
from ccg.derivation import Derivation, branch, leaf
from ccg.rules import LEFT_PUNCTUATION, LEXICAL
from ccg.search.astar.rule_table import NONE, RuleTable
from ccg.search.astar.violations import GOLD
from ccg.syntax.dependencies import (
    LINK,
    Arc,
    Sign,
    binary_sign,
    dependencies,
    lexical_sign,
    unary_sign,
)
from ccg.syntax.grammar import Grammar, normal_form, unary_normal_form

UNARY_COST = 100  # In tokens of a left child.
MAX_ITEMS = 20_000

_Item = tuple[int, Derivation, str, Sign, frozenset[Arc]]  # Cost, tree, kind, sign, dependencies.


class Oracle:
    """Finds oracle trees under a grammar."""

    def __init__(self, grammar: Grammar):
        self.grammar = grammar
        self._unary, self._binary = functools.cache(grammar.unary), functools.cache(grammar.binary)

    def __call__(self, gold: Derivation) -> Derivation | None:
        """The oracle tree of a treebank's derivation, or None if the grammar has none."""
        arcs = {(d.predicate, d.slot, d.argument) for d in dependencies(gold, links=True)}
        return self._search(gold, arcs, strict=True) or self._search(gold, arcs, strict=False)

    def _search(self, gold: Derivation, arcs: set[Arc], strict: bool) -> Derivation | None:
        """A strict search keeps to the treebank's own unary rules, and to its unscored links.

        Those fix where coordinators and reduced clauses attach.
        """
        changes = {
            (strip(s.children[0].category), strip(s.category))
            for s in gold.steps()
            if len(s.children) == 1
        }
        needed, order = {arc for arc in arcs if arc[1] != LINK}, itertools.count()
        agenda: list[tuple[int, int, _Item]] = []

        def push(*item: object) -> None:
            heapq.heappush(agenda, (item[0], next(order), item))  # type: ignore[misc]

        for word in gold.leaves():
            tree = leaf(word.category, word.word, word.start, word.pos)
            push(0, tree, LEXICAL, lexical_sign(word.category, word.start, word.word), frozenset())
        starting: list[list[_Item]] = [[] for _ in range(gold.end + 1)]
        ending: list[list[_Item]] = [[] for _ in range(gold.end + 1)]
        closed: set[tuple] = set()
        while agenda and len(closed) < MAX_ITEMS:
            cost, tree, kind, sign, made = item = heapq.heappop(agenda)[2]
            if (key := (tree.start, tree.end, tree.category, kind, sign, made)) in closed:
                continue
            closed.add(key)
            if not _viable(tree, sign, needed - made):
                continue
            if (
                tree.end - tree.start == gold.end
                and self.grammar.is_root(tree.category)
                and needed <= made
            ):
                return tree
            starting[tree.start].append(item)
            ending[tree.end].append(item)
            for step in self._unary(tree.category):
                usual = (strip(tree.category), strip(step.category)) in changes
                if (usual or not strict) and unary_normal_form(step.kind, kind):
                    changed = unary_sign(step.rule, step.category, tree.category, sign)
                    parent = branch(step.category, step.rule, tree)
                    push(cost + UNARY_COST, parent, step.kind, changed, made)
            pairs = [(item, other) for other in starting[tree.end]]
            for left, right in pairs + [(other, item) for other in ending[tree.start]]:
                a, b = left[1], right[1]
                for step in self._binary(a.category, b.category):
                    misplaced = step.kind == LEFT_PUNCTUATION and a.start > 0
                    if misplaced or not normal_form(step.kind, left[2], right[2]):
                        continue
                    given = (a.category, b.category, left[3], right[3])
                    joined, new = binary_sign(step.rule, step.category, *given)
                    if all(arc in arcs or (arc[1] == LINK and not strict) for arc in new):
                        parent = branch(step.category, step.rule, a, b, head=step.head)
                        total = left[0] + right[0] + a.end - a.start
                        push(total, parent, step.kind, joined, left[4].union(right[4], new))
        return None


def _viable(tree: Derivation, sign: Sign, missing: set[Arc]) -> bool:
    """Whether the subtree still offers its end of each dependency that is yet to be made."""
    start, end = tree.start, tree.end
    words, slots = sum(sign.heads, ()), sum(sign.waiting, ())
    return not any(
        (start <= argument < end and argument not in words)
        or (start <= predicate < end and (predicate, slot) not in slots)
        for predicate, slot, argument in missing
    )


def gold_steps(table: RuleTable, tree: Derivation) -> np.ndarray:
    """An oracle tree as the GOLD records that the training search reads."""
    rows: list[list[int]] = []
    stack: list[int] = []
    for step in tree.steps():
        for _ in step.children:
            rows[stack.pop()][1] = len(rows)
        stack.append(len(rows))
        rows.append([table.code(step), NONE, NONE if step.children else step.start])
    return np.array([tuple(row) for row in rows], GOLD)
