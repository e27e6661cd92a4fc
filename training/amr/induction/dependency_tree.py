"""Turns an aligned graph into a dependency tree over its words.

The tree keeps as many of the graph's edges as it can; the rest are references, which the grammar
may yet bind. An arc that crosses another is lifted: its dependent keeps its governor, but joins the
sentence at a higher word, its host, as "what" joins at "want" in "what do you want to eat".
"""

from __future__ import annotations

import bisect
import dataclasses
import math
from collections.abc import Iterable, Sequence

from scipy.cluster.hierarchy import DisjointSet

from ccg.amr.grammar import NP
from ccg.amr.graph import invert
from ccg.categories import FORWARD, Atom
from ccg.semantics.combination import MARKED
from training.amr.alignment.gold import Gold
from training.amr.induction.clusters import Graph, find_clusters, without_clusters
from training.amr.induction.meanings import Unsaid


@dataclasses.dataclass(eq=False)
class Slot:
    """An argument of a word's entry, and the edge from the node `site` that it fills.

    Attributes:
      filler: The word that fills it, or what does if no word binds it.
      entity: The gold node that fills it; -1 for nobody.
      role: Empty if the word only passes the argument on, as a modal does its subject.
      is_needed: Whether the filler has no other tie to the graph, so that the slot must reach it.
      dummy: The token of an "it" or "there" that fills it.
      preposition: The token of a stranded preposition whose object it is.
    """

    filler: Word | Unsaid
    entity: int
    site: int
    role: str
    slash: str
    is_needed: bool = False
    atom: Atom = NP
    dummy: int | None = None
    preposition: int | None = None

    def marked(self) -> Slot:
        """The verb's slot for the phrase of its stranded preposition."""
        return Slot(Unsaid.NOBODY, self.entity, self.site, self.role, FORWARD, atom=MARKED)

    def owner(self, words: Sequence[Word]) -> Word | None:
        """The word to blame if the slot cannot be filled."""
        if isinstance(self.filler, Word):
            return self.filler
        return next((word for word in words if self in word.slots), None)


@dataclasses.dataclass(eq=False, repr=False)
class Word:
    """The tokens `start` to `end` and the fragment of graph that they make.

    Attributes:
      anchor: The node that the tokens name.
      root: The fragment's node that its governor sees and that modifiers attach to.
      site: The node of the governor's fragment that this word hangs from, by `role`.
      dependents, hosted: The words that it governs and those that it hosts, in order.
      references: Its edges that the tree lacks: a source, a role and a target.
      subject, gaps: Its slots, other than those of the arguments that stand beside it.
      copula: For a predicate noun, the token of its copula.
      cluster: For a verb that several pairs of objects share, the word that joins the pairs.
    """

    anchor: int
    start: int
    end: int
    root: int = 0
    governor: Word | None = None
    host: Word | None = None
    site: int = -1
    role: str = ""
    dependents: list[Word] = dataclasses.field(default_factory=list)
    hosted: list[Word] = dataclasses.field(default_factory=list)
    references: list[tuple[int, str, int]] = dataclasses.field(default_factory=list)
    subject: Slot | None = None
    gaps: list[Slot] = dataclasses.field(default_factory=list)
    copula: int | None = None
    cluster: Word | None = None

    @property
    def slots(self) -> list[Slot]:
        return [self.subject, *self.gaps] if self.subject else self.gaps

    def path(self) -> list[Word]:
        """The words from the top of the tree down to this one."""
        return [*(self.governor.path() if self.governor else ()), self]

    def hang(self, governor: Word, role: str, site: int | None = None) -> None:
        """Makes it a dependent of another word, by default of that word's root."""
        if self.governor:
            self.governor.dependents.remove(self)
        self.governor, self.role = governor, role
        self.site = governor.root if site is None else site
        bisect.insort(governor.dependents, self, key=lambda word: word.start)
        self.move(governor)

    def move(self, host: Word) -> None:
        if self.host:
            self.host.hosted.remove(self)
        self.host = host
        bisect.insort(host.hosted, self, key=lambda word: word.start)


def _spanning(graph: Graph, order: Iterable[int]) -> frozenset[int]:
    joined, relations = DisjointSet(range(graph.size)), graph.relations
    return frozenset(i for i in order if joined.merge(relations[i].source, relations[i].target))


def _walk(graph: Graph, tree: Iterable[int]) -> list[tuple[int, str, int, int]]:
    """The tree's edges away from the top: parent, role as the parent sees it, child, relation."""
    around: list[list[tuple[str, int, int]]] = [[] for _ in range(graph.size)]
    for index in sorted(tree):
        source, role, target, _, _ = graph.relations[index]
        around[source].append((role, target, index))
        around[target].append((invert(role), source, index))
    found, pending, seen = [], [graph.top], {graph.top}
    while pending:
        parent = pending.pop()
        for role, child, index in around[parent]:
            if child not in seen:
                seen.add(child)
                pending.append(child)
                found.append((parent, role, child, index))
    return found


def _cost(graph: Graph, tree: Iterable[int]) -> float:
    """Crossings, long arcs, inverse edges, and edges turned against the way they were written."""
    cost, arcs = 0.0, [(-1, graph.position(graph.top))]
    for parent, _, child, index in _walk(graph, tree):
        relation = graph.relations[index]
        cost += 2.5 * (parent != relation.source)
        cost += 1.0 * ((parent == relation.source) == relation.inverted)
        left, right = sorted((graph.position(parent), graph.position(child)))
        if left < right:
            cost += math.log(right - left)
            cost += 2.0 * sum(a < left < b < right or left < a < right < b for a, b in arcs)
            arcs.append((left, right))
    return cost


def _controlled(graph: Graph) -> set[int]:
    """The edges to a noun from a verb that stands under another verb of that noun.

    In "asked the old man to go", "man" is the object of "asked", though it is nearer to "go".
    """
    core = [(n, r) for n, r in enumerate(graph.relations) if r.role[:3] in ("ARG", "dom")]
    found = set()
    for number, inner in core:
        for _, outer in core:
            if outer.target != inner.target or outer.source == inner.source:
                continue
            below = [outer.source]
            for node in below:
                targets = (r.target for r in graph.relations if r.source == node)
                below += [t for t in targets if t != inner.target and t not in below]
            is_later = graph.position(inner.source) >= graph.position(outer.source)
            is_later &= graph.position(inner.source) > graph.position(inner.target)
            if inner.source in below and is_later:
                found.add(number)
    return found


def _best_tree(graph: Graph) -> frozenset[int]:
    """A spanning tree that keeps fragments whole, improved by exchanging edges."""

    def length(index: int) -> int:
        source, _, target, _, _ = graph.relations[index]
        return abs(graph.position(source) - graph.position(target))

    indices = range(len(graph.relations))
    last = _controlled(graph) if len(indices) >= graph.size else set()
    order = sorted(indices, key=lambda i: (length(i) > 0, i in last, graph.relations[i].reentrant))
    tree = _spanning(graph, order)
    cost = _cost(graph, tree)
    for _ in range(len(order) - len(tree)):
        options = {
            tree - {removed} | {added}
            for added in set(indices) - tree - last
            for removed in _cycle(graph, tree, added)
            if length(removed)
        }
        lowest, best = min(((_cost(graph, t), sorted(t)) for t in options), default=(cost, []))
        if lowest >= cost:
            break
        cost, tree = lowest, frozenset(best)
    return tree


def _cycle(graph: Graph, tree: frozenset[int], added: int) -> set[int]:
    """The tree's edges between the two ends of another edge."""
    paths: dict[int, set[int]] = {graph.top: set()}
    for parent, _, child, index in _walk(graph, tree):
        paths[child] = paths[parent] | {index}
    return paths[graph.relations[added].source] ^ paths[graph.relations[added].target]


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
        assert host.host is not None
        word.move(host.host)


class DependencyTree:
    """The words of an aligned graph, in order, with their governors and hosts.

    Attributes:
      inside: For each node, its edges within its fragment, as a role and a child.
      plain: The anchors of the words that must do without gaps and shared arguments.
      taken: The tokens of coordinators that are no words of the tree.
    """

    def __init__(self, gold: Gold):
        self.gold, self.plain = gold, set[int]()
        self._misplaced: dict[int, int] = {}  # For a word's anchor, that of its wrong governor.
        self._clusters = find_clusters(gold)
        self._graph = without_clusters(gold, self._clusters)
        self._edges = _best_tree(self._graph)
        self._build()

    def _build(self) -> None:
        gold, graph = self.gold, self._graph
        by_anchor = {node: Word(node, *span, root=node) for node, span in gold.spans.items()}
        for conjunction, verb, _ in self._clusters:
            by_anchor[verb].cluster = by_anchor.pop(conjunction)
        self.taken = {gold.position(cluster.conjunction) for cluster in self._clusters}
        self.words = sorted(by_anchor.values(), key=lambda word: word.start)
        self.top = by_anchor[gold.anchor[graph.top]]
        self.top.root = graph.top
        self.inside: list[list[tuple[str, int]]] = [[] for _ in gold.fillers]
        for parent, role, child, _ in _walk(graph, self._edges):
            above, word = by_anchor[gold.anchor[parent]], by_anchor[gold.anchor[child]]
            if above is word:
                self.inside[parent].append((role, child))
            else:
                word.root = child
                word.hang(above, role, parent)
        for anchor, wrong in self._misplaced.items():
            if by_anchor[anchor] not in by_anchor[wrong].path():
                by_anchor[anchor].hang(by_anchor[wrong], by_anchor[anchor].role)
        for index, (source, role, target, _, _) in enumerate(graph.relations):
            if index not in self._edges:
                by_anchor[gold.anchor[source]].references.append((source, role, target))

    def lift(self) -> None:
        """Gives each word a host, so that no arcs cross."""
        _lift(self.words)

    def wrong_arcs(self) -> list[tuple[int, int]]:
        """For each word that could not reach its governor: its token and its host's, in order."""
        pairs = (sorted(map(self.gold.position, pair)) for pair in self._misplaced.items())
        return [(low, high) for low, high in pairs]

    def simplify(self, word: Word | None) -> bool:
        """Starts again, asking less of a word that was not placed. False if nothing is left."""
        near = [word, *word.dependents, *word.path()[::-1]] if word else []
        lifted = [w for w in near[:1] + self.words if w.host and w.host is not w.governor]
        lifted = [w for w in lifted if self._misplaced.get(w.anchor) != w.host.anchor]  # type: ignore[union-attr]
        if word and word.anchor not in self.plain and not self.gold.is_constant(word.root):
            self.plain.add(word.anchor)
        elif word in lifted:
            self._misplaced[word.anchor] = word.host.anchor  # type: ignore[union-attr]
        elif word and word.governor and word.site != word.governor.root:
            if self._misplaced.get(word.anchor) == word.governor.anchor:
                return False
            self._misplaced[word.anchor] = word.governor.anchor
        elif others := {w.anchor for w in near} - self.plain:
            self.plain |= others
        elif lifted:
            self._misplaced[lifted[0].anchor] = lifted[0].host.anchor  # type: ignore[union-attr]
        elif others := {w.anchor for w in self.words} - self.plain:
            self.plain |= others
        else:
            return False
        self._build()
        return True
