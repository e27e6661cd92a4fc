"""Turns an aligned graph into a dependency tree over its words.

The tree keeps as many of the graph's edges as it can; the rest become references. An arc that
crosses another is lifted: its dependent keeps its governor, but joins the sentence at a higher
word, its host, as the subject of "you can go" joins at "can".
"""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterable, Sequence

from scipy.cluster.hierarchy import DisjointSet

from ccg.amr.graph import invert
from training.amr.alignment.gold import Gold


@dataclasses.dataclass(eq=False)
class Word:
    """The tokens `start` to `end` and the fragment of graph that they make.

    Attributes:
      anchor: The node that the tokens name.
      root: The fragment's node that its governor sees and that modifiers attach to.
      site: The node of the governor's fragment that this word hangs from, by `role`.
      misplaced: No derivation reaches its true governor, so its host has taken that place.
    """

    anchor: int
    start: int
    end: int
    root: int = 0
    governor: Word | None = dataclasses.field(default=None, repr=False)
    host: Word | None = dataclasses.field(default=None, repr=False)
    site: int = -1
    role: str = ""
    misplaced: bool = False


def _spanning(gold: Gold, order: Iterable[int]) -> frozenset[int]:
    joined, relations = DisjointSet(range(len(gold.fillers))), gold.relations
    return frozenset(i for i in order if joined.merge(relations[i].source, relations[i].target))


def _walk(gold: Gold, tree: Iterable[int]) -> list[tuple[int, str, int, int]]:
    """The tree's edges away from the top: parent, role as the parent sees it, child, relation."""
    around: list[list[tuple[str, int, int]]] = [[] for _ in gold.fillers]
    for index in sorted(tree):
        source, role, target, _, _ = gold.relations[index]
        around[source].append((role, target, index))
        around[target].append((invert(role), source, index))
    found, pending, seen = [], [0], {0}
    while pending:
        parent = pending.pop()
        for role, child, index in around[parent]:
            if child not in seen:
                seen.add(child)
                pending.append(child)
                found.append((parent, role, child, index))
    return found


def _cost(gold: Gold, tree: Iterable[int]) -> float:
    """Crossings, long arcs, and edges turned against the way that the annotator wrote them."""
    cost, arcs = 0.0, [(-1, gold.position(0))]
    for parent, _, child, index in _walk(gold, tree):
        relation = gold.relations[index]
        cost += 3.0 * ((parent == relation.source) == relation.inverted)
        left, right = sorted((gold.position(parent), gold.position(child)))
        if left < right:
            cost += math.log(right - left)
            cost += 2.0 * sum(a < left < b < right or left < a < right < b for a, b in arcs)
            arcs.append((left, right))
    return cost


def _best_tree(gold: Gold) -> frozenset[int]:
    """A spanning tree that keeps fragments whole, improved by exchanging edges."""

    def length(index: int) -> int:
        source, _, target, _, _ = gold.relations[index]
        return abs(gold.position(source) - gold.position(target))

    indices = range(len(gold.relations))
    order = sorted(indices, key=lambda i: (length(i) > 0, gold.relations[i].reentrant))
    tree = _spanning(gold, order)
    cost = _cost(gold, tree)
    for _ in range(len(order) - len(tree)):
        options = {
            tree - {removed} | {added}
            for added in set(indices) - tree
            for removed in _cycle(gold, tree, added)
            if length(removed)
        }
        lowest, best = min(((_cost(gold, t), sorted(t)) for t in options), default=(cost, []))
        if lowest >= cost:
            break
        cost, tree = lowest, frozenset(best)
    return tree


def _cycle(gold: Gold, tree: frozenset[int], added: int) -> set[int]:
    """The tree's edges between the two ends of another edge."""
    paths: dict[int, set[int]] = {0: set()}
    for parent, _, child, index in _walk(gold, tree):
        paths[child] = paths[parent] | {index}
    return paths[gold.relations[added].source] ^ paths[gold.relations[added].target]


def _is_under(word: Word | None, ancestor: Word) -> bool:
    while word is not None and word is not ancestor:
        word = word.host
    return word is ancestor


def _lift(words: Sequence[Word]) -> None:
    """Moves the shortest crossing arc up to the next host until none crosses (Nivre, 2005)."""
    while True:
        crossing = [
            (abs(word.start - host.start), word.start, word, host)
            for word in words
            if (host := word.host) is not None
            and any(
                (word.start < other.start < host.start or host.start < other.start < word.start)
                and not _is_under(other, host)
                for other in words
            )
        ]
        if not crossing:
            return
        *_, word, host = min(crossing, key=lambda arc: arc[:2])
        word.host = host.host


class DependencyTree:
    """The words of an aligned graph, in order, with their governors and hosts.

    Attributes:
      inside: For each node, its edges within its fragment, as a role and a child.
      references: For each node, the roles of its edges that are not in the tree.
    """

    def __init__(self, gold: Gold):
        by_anchor = {node: Word(node, *span) for node, span in gold.spans.items()}
        self.words = sorted(by_anchor.values(), key=lambda word: word.start)
        self.top = by_anchor[gold.anchor[0]]
        self.inside: list[list[tuple[str, int]]] = [[] for _ in gold.fillers]
        self.references: list[list[str]] = [[] for _ in gold.fillers]
        tree = _best_tree(gold)
        for parent, role, child, _ in _walk(gold, tree):
            above, word = by_anchor[gold.anchor[parent]], by_anchor[gold.anchor[child]]
            if above is word:
                self.inside[parent].append((role, child))
            else:
                word.root, word.site, word.role = child, parent, role
                word.governor = word.host = above
        for index, relation in enumerate(gold.relations):
            if index not in tree:
                self.references[relation.source].append(relation.role)
        _lift(self.words)
