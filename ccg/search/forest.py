"""Reads trees out of a CKY chart: the best ones in order, or the best cover by fragments."""

import heapq
import random
from collections.abc import Iterator, Sequence

import numpy as np

from ccg.search.cky import END, LEAF, LEFT, PARENT, RIGHT, RULE, START, Chart

_Stack = tuple[int, "_Stack"] | None  # A linked list, which partial trees share.


def best_trees(
    chart: Chart, roots: Sequence[int], margin: float = np.inf, rng: random.Random | None = None
) -> Iterator[tuple[float, list[int]]]:
    """The trees of some items, best first, each as its score and its edges in shift-reduce order.

    Args:
      chart: The forest.
      roots: The items to expand.
      margin: Stop at trees that score this much below the best.
      rng: Orders trees of equal score at random.
    """
    if not len(roots):
        return
    parents, rules = chart.edges[:, PARENT], chart.edges[:, RULE]
    best = np.append(chart.best, 0.0)
    below = best[np.where(rules == LEAF, -1, chart.edges[:, LEFT])] + best[chart.edges[:, RIGHT]]
    regrets = np.round(best[parents] - chart.scores - below, 6).clip(0)
    order = np.lexsort((regrets, parents))
    firsts = np.searchsorted(parents[order], np.arange(len(best)))
    tie = rng.random if rng else iter(range(1 << 62)).__next__
    top = float(best[roots].max())

    def expand(edge: int, pending: _Stack) -> _Stack:
        _, rule, *children = chart.edges[edge].tolist()
        for child in () if rule == LEAF else children:
            pending = (child, pending) if child >= 0 else pending
        return pending

    # A partial tree is how much it has lost, the items left to expand, and its edges so far.
    heap: list[tuple[float, float, _Stack, _Stack]] = [
        (top - best[root], tie(), (root, None), None) for root in roots
    ]
    heapq.heapify(heap)
    while heap and heap[0][0] <= margin:
        loss, _, pending, chosen = heapq.heappop(heap)
        while pending is not None:
            item, pending = pending
            edge, *others = order[firsts[item] : firsts[item + 1]].tolist()
            for other in others:
                if loss + regrets[other] > margin:
                    break
                partial = loss + regrets[other], tie(), expand(other, pending), (other, chosen)
                heapq.heappush(heap, partial)
            pending, chosen = expand(edge, pending), (edge, chosen)
        edges = []
        while chosen is not None:
            edge, chosen = chosen
            edges.append(edge)
        yield top - loss, edges


def best_cover(spans: np.ndarray, scores: np.ndarray, length: int, gap: float) -> list[int]:
    """The indices, in order, of the disjoint spans [N, 2] whose scores [N] have the highest sum.

    A token that no span covers scores `gap`.
    """
    totals, choices = np.zeros(length + 1), [-1] * (length + 1)
    for end in range(1, length + 1):
        (here,) = np.nonzero(spans[:, 1] == end)
        options = np.append(totals[end - 1] + gap, totals[spans[here, 0]] + scores[here])
        pick = int(options.argmax())
        totals[end], choices[end] = options[pick], int(here[pick - 1]) if pick else -1
    chosen, end = [], length
    while end:
        chosen += [choices[end]] * (choices[end] >= 0)
        end = end - 1 if choices[end] < 0 else spans[choices[end], 0]
    return chosen[::-1]


def fragments(chart: Chart, length: int, penalty: float) -> tuple[float, list[int]]:
    """The score and the edges of the best trees that cover the sentence, at a cost for each."""
    cover = best_cover(chart.items[:, [START, END]], chart.best - penalty, length, gap=-1e9)
    trees = [next(best_trees(chart, [item], margin=0)) for item in cover]
    return sum(score for score, _ in trees), [edge for _, edges in trees for edge in edges]
