"""Scores given trees with the global model: for reranking, and to see where a tree is penalised."""

from collections.abc import Sequence

import numpy as np

from ccg.search.astar.agenda import Supertags
from ccg.search.astar.forest import NODE_FIELDS, Nodes, Scorer, costs_of
from ccg.search.astar.local import Result
from ccg.search.astar.rule_table import LEAF_KIND, NONE, UNARY_KINDS, RuleTable
from ccg.syntax.grammar import RULE_CLASSES

RERANKED = "reranking is not exact"


def step_costs(
    table: RuleTable, tags: Supertags, scorer: Scorer, trees: Sequence[tuple[int, Sequence[int]]]
) -> list[tuple[np.ndarray, np.ndarray]]:
    """The tagger's and the global model's cost for each step of each tree.

    Args:
      table: The compiled grammar.
      tags: The sentences' supertags. Every leaf must be among them.
      scorer: The global model, over the same sentences. A shared subtree is scored once.
      trees: Pairs of a tree's first token, counted end to end, and its codes.
    """
    numbers: dict[tuple[int, int, int], int] = {}
    nodes: list[Nodes[int]] = []
    heights: list[int] = []
    spelled = []
    for token, codes in trees:
        stack: list[int] = []
        steps = []
        for code in codes:
            if code < 0:
                key, token = (code, NONE, token), token + 1
            else:
                right = stack.pop()
                key = (code, NONE if table.steps[code].kind in UNARY_KINDS else stack.pop(), right)
            if key not in numbers:
                numbers[key] = len(nodes)
                nodes.append(_node(table, tags, nodes, *key))
                below = [heights[child] for child in nodes[-1][2:4] if child != NONE]
                heights.append(1 + max(below, default=0))
            stack.append(numbers[key])
            steps.append(numbers[key])
        spelled.append(steps)
    order = np.argsort(heights, kind="stable")
    renumbered = np.append(np.argsort(order), NONE)  # So that NONE stays NONE.
    rows = np.array(nodes, np.int32).reshape(-1, NODE_FIELDS)[order]
    columns = Nodes(*rows.T)
    columns.left[:], columns.right[:] = renumbered[columns.left], renumbered[columns.right]
    levels = np.split(rows, np.flatnonzero(np.diff(np.sort(heights))) + 1)
    costs = np.concatenate([costs_of(scorer(level)) for level in levels]) if nodes else order
    return [(columns.tag_cost[renumbered[steps]], costs[renumbered[steps]]) for steps in spelled]


def _node(
    table: RuleTable, tags: Supertags, nodes: list[Nodes[int]], code: int, left: int, right: int
) -> Nodes[int]:
    if code < 0:
        token = right
        cost = tags.costs[token, tags.ids[token, : tags.counts[token]].tolist().index(~code)]
        return Nodes(LEAF_KIND, ~code, NONE, NONE, token, token, token, token, token, int(cost))
    step = table.steps[code]
    a, b = nodes[right if left == NONE else left], nodes[right]
    heads = (b.head, a.head) if step.head else (a.head, b.head)
    kind, category = RULE_CLASSES.index(step.kind), table.ids[step.category]
    return Nodes(kind, category, left, right, a.first, b.last, b.first, *heads, 0)


def rerank(
    table: RuleTable, tags: Supertags, scorer: Scorer, local: Sequence[Result]
) -> list[Result]:
    """The local parser's n-best lists, in the global model's order."""
    firsts = zip(tags.starts.tolist(), local, strict=False)
    trees = [(first, tree) for first, found in firsts if found.complete for tree in found.trees]
    totals = (int(a.sum() + b.sum()) for a, b in step_costs(table, tags, scorer, trees))
    results = []
    for found in local:
        if found.complete:
            ranked = sorted(((next(totals), tree) for tree in found.trees), key=lambda x: x[0])
            costs, ordered = (list(column) for column in zip(*ranked, strict=True))
            found = found._replace(trees=ordered, costs=costs, reason=RERANKED)
        results.append(found)
    return results
