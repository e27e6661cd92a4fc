"""Makes one graph of a stack of fragments, when no derivation spans the sentence.

Each fragment is first closed into a graph, with a *hole*, a node with no concept, for every
argument that it lacks. `recover` fills holes with neighbouring fragments and hangs the rest from
the largest; `attach` joins the fragments by a network's arcs. Holes that are left are removed.

>>> from ccg.lexicon import parse_entry
>>> grammar, words = AmrGrammar(), [parse_entry(f"{w} :- N : {w}:<e,t>") for w in ("tea", "cake")]
>>> pieces = grammar.graphs(words, [sign for sign, _ in grammar.signs(words)])
>>> [node.concept for node in nodes(recover(grammar, pieces, conjoin=True))]
['and', 'tea', 'cake']
"""

import dataclasses
from collections.abc import Sequence

import numpy as np

from ccg.amr.grammar import AmrGrammar, Hole
from ccg.amr.graph import Edge, Node, Reference, nodes
from ccg.amr.logical_form import ANY_ROLE, REL
from ccg.categories import BACKWARD, FORWARD
from ccg.semantics.grammar import Tree


@dataclasses.dataclass
class _Fragment:
    root: Node
    holes: list[Hole]

    def hole(self, slash: str) -> Hole | None:
        return next((hole for hole in self.holes if hole.slash == slash), None)

    def fill(self, hole: Hole, other: "_Fragment") -> None:
        """Takes a neighbour as an argument whatever its category, along with its own holes."""
        node, root = hole.node, other.root
        node.concept, node.start, node.end = root.concept, root.start, root.end
        node.edges += root.edges
        for edge in (edge for below in nodes(root) for edge in below.edges):
            if getattr(edge.target, "node", None) is root:
                edge.target = Reference(node)
        inherited = [h._replace(node=node) if h.node is root else h for h in other.holes]
        self.holes = inherited + [h for h in self.holes if h is not hole]


def _fill_holes(fragments: list[_Fragment]) -> None:
    """Gives functors their neighbours: first those on the left that want nothing more."""
    while True:
        pairs = list(enumerate(zip(fragments, fragments[1:], strict=False)))
        for at, (left, right) in pairs:
            if (hole := right.hole(BACKWARD)) and not left.hole(FORWARD):
                right.fill(hole, fragments.pop(at))
                break
        else:
            for at, (left, _) in reversed(pairs):
                if hole := left.hole(FORWARD):
                    left.fill(hole, fragments.pop(at + 1))
                    break
            else:
                return


def _names_hole(edge: Edge) -> bool:
    return (named := getattr(edge.target, "node", None)) is not None and named.concept is None


def _prune(root: Node) -> Node:
    """Replaces each node that has no concept, other than the root, by its children."""
    for node in reversed(nodes(root)):
        node.edges = [edge for edge in node.edges if not _names_hole(edge)]
        is_hole = [isinstance(e.target, Node) and e.target.concept is None for e in node.edges]
        parts = [
            e.target.edges if hole else [e] for e, hole in zip(node.edges, is_hole, strict=True)
        ]
        node.edges = [edge for part in parts for edge in part]
    return root


def _head_token(root: Node) -> int | None:
    """The word of a fragment's top node, or of what a modifier adds; None for a function word."""
    if root.concept is not None:
        return root.start
    tokens = [e.target.start if type(e.target) is Node else e.token for e in root.edges]
    return next((token for token in tokens if token >= 0), None)


def _hang(root: Node, token: int, host: Node, around: _Fragment) -> None:
    """Makes a fragment a modifier of its host, its missing argument, or a child in any role."""
    if root.concept is None:
        host.edges += root.edges
        return
    side = BACKWARD if token < host.start else FORWARD
    holes = {h.node for h in around.holes if h.slash == side and h.node.concept is None}
    parents = [n for n in nodes(around.root) if n.start == host.start or host is around.root]
    edge = next((e for n in parents for e in n.edges if e.target in holes), None)
    if edge is None:
        host.edges.append(Edge(ANY_ROLE, root))
    else:
        root.edges += edge.target.edges
        edge.target = root


def attach(grammar: AmrGrammar, trees: Sequence[Tree], arcs: np.ndarray) -> Node | None:
    """Joins fragments by their likeliest arcs; None if none of them has a concept.

    `arcs` [T, T] scores each word's attachment to each other, and to itself as the top.
    """
    opened = [_Fragment(*found) for tree in trees if (found := grammar.open_fragment(tree))]
    headed = [(f, token) for f in opened if (token := _head_token(f.root)) is not None]
    hosts = [
        (number, node)
        for number, (fragment, _) in enumerate(headed)
        for node in nodes(fragment.root)
        if node.concept not in (None, "name")
    ]
    if not hosts:
        return None
    tokens = np.array([token for _, token in headed])
    top = max(
        {number for number, _ in hosts},
        key=lambda n: (headed[n][0].root.concept is not None, arcs[tokens[n], tokens[n]]),
    )
    scores = arcs[tokens[:, None], [node.start for _, node in hosts]]
    parents = {top: top}
    for index in np.argsort(-scores, axis=None, kind="stable").tolist():
        number, (above, host) = index // len(hosts), hosts[index % len(hosts)]
        highest = above
        while parents.get(highest, highest) != highest:
            highest = parents[highest]
        if number not in parents and highest != number:
            parents[number] = above
            _hang(headed[number][0].root, headed[number][1], host, headed[above][0])
            if len(parents) == len(headed):
                break
    root = _prune(headed[top][0].root)
    if root.concept is not None:
        return root
    main = next(edge.target for edge in root.edges if type(edge.target) is Node)
    main.edges += [edge for edge in root.edges if edge.target is not main]
    return main


def recover(grammar: AmrGrammar, trees: Sequence[Tree], *, conjoin: bool) -> Node | None:
    """Closes each fragment and joins them; None if none of them has a concept.

    Args:
      grammar: The grammar that made them.
      trees: The fragments, with values that build graphs.
      conjoin: Join them under `and`, as the paper does. Otherwise functors take their neighbours as
        arguments, and what is left hangs from the largest piece, by roles that stage two chooses.
    """
    fragments = [_Fragment(*opened) for tree in trees if (opened := grammar.open_fragment(tree))]
    if not conjoin:
        _fill_holes(fragments)
    roots = [_prune(fragment.root) for fragment in fragments]
    loose = [edge for root in roots if root.concept is None for edge in root.edges]
    whole = [root for root in roots if root.concept is not None]
    if conjoin or not whole:
        whole += [edge.target for edge in loose if isinstance(edge.target, Node)]
        loose = [edge for edge in loose if not isinstance(edge.target, Node)]
    if not whole:
        return None
    if conjoin and len(whole) > 1:
        whole.sort(key=lambda node: node.start)
        main = Node("and", [Edge(f"op{n}", node) for n, node in enumerate(whole, start=1)])
        main.start, main.end = whole[0].start, max(node.end for node in whole)
    else:
        main = max(whole, key=lambda node: len(nodes(node)))
        main.edges += [Edge(REL, node) for node in whole if node is not main]
    main.edges += loose
    return main
