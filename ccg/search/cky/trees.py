"""Reads trees out of a CKY chart: the best ones in order, or the best cover by fragments."""

import heapq
import itertools
import random
from collections.abc import Iterator, Sequence

import numpy as np

from ccg.search.cky.chart import END, LEAF, LEFT, PARENT, RIGHT, RULE, START, Chart

_Stack = tuple[int, "_Stack"] | None  # A linked list, which partial trees share.


class BestTrees:
    """Lists a chart's trees, best first, by trying each item's edges in order of their loss."""

    def __init__(self, chart: Chart):
        self.chart = chart
        parents, rules = chart.edges[:, PARENT], chart.edges[:, RULE]
        best = np.append(chart.best, 0.0)  # A missing child is -1.
        below = (
            best[np.where(rules == LEAF, -1, chart.edges[:, LEFT])] + best[chart.edges[:, RIGHT]]
        )
        self._losses = np.round(best[parents] - chart.scores - below, 6).clip(0)
        self._order = np.lexsort((self._losses, parents))
        self._firsts = np.searchsorted(parents[self._order], np.arange(len(best)))

    def _expand(self, edge: int, pending: _Stack) -> _Stack:
        _, rule, *children = self.chart.edges[edge].tolist()
        for child in () if rule == LEAF else children:
            pending = (child, pending) if child >= 0 else pending
        return pending

    def best(
        self,
        roots: Sequence[int] | np.ndarray,
        margin: float = np.inf,
        rng: random.Random | None = None,
    ) -> Iterator[tuple[float, list[int]]]:
        """The trees of some items, best first: each one's score, and its edges in action order.

        Args:
          roots: The items to expand.
          margin: Stop at trees that score this much below the best.
          rng: Orders trees of equal score at random.
        """
        tie = rng.random if rng else itertools.count().__next__
        top = float(self.chart.best[roots].max(initial=-np.inf))
        # A partial tree is how much it has lost, the items left to expand, and its edges so far.
        heap: list[tuple[float, float, _Stack, _Stack]] = [
            (top - self.chart.best[root], tie(), (int(root), None), None) for root in roots
        ]
        heapq.heapify(heap)
        while heap and heap[0][0] <= margin:
            loss, _, pending, chosen = heapq.heappop(heap)
            while pending is not None:
                item, pending = pending
                edge, *others = self._order[self._firsts[item] : self._firsts[item + 1]].tolist()
                for other in others:
                    if (lost := loss + self._losses[other]) > margin:
                        break
                    heapq.heappush(
                        heap, (lost, tie(), self._expand(other, pending), (other, chosen))
                    )
                pending, chosen = self._expand(edge, pending), (edge, chosen)
            edges = []
            while chosen is not None:
                edge, chosen = chosen
                edges.append(edge)
            yield float(top - loss), edges

    def fragments(self, length: int, penalty: float) -> tuple[float, list[int]]:
        """The score and the edges of the best trees that cover the sentence, at a cost for each."""
        spans = self.chart.items[:, [START, END]]
        cover = best_cover(spans, self.chart.best - penalty, length, gap=-1e9)
        trees = [next(self.best([item], margin=0)) for item in cover]
        return sum(score for score, _ in trees), [edge for _, edges in trees for edge in edges]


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
