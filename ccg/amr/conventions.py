"""Two AMR conventions that the grammar writes in its own way, so that they follow the words.

The sentences of a `multi-sentence` are conjuncts, `opN`, and so may be of any number. "Never"
is one modifier, `(ever :polarity -)`, and not two edges of its verb.

>>> import penman
>>> from ccg.amr.graph import from_tree, nodes, to_tree
>>> root = from_tree(penman.parse("(g / go-02 :polarity - :time (e / ever))"))
>>> follow_words(nodes(root), ["Never", "go"])
>>> penman.format(to_tree(root)[0], indent=None)
'(g / go-02 :time (e / ever :polarity -))'
>>> restore_conventions(nodes(root))
>>> penman.format(to_tree(root)[0], indent=None)
'(g / go-02 :time (e / ever) :polarity -)'
"""

import re
from collections.abc import Sequence

from ccg.amr.graph import Edge, Node, is_inverse, nodes
from ccg.english import morphology as english

SENTENCES = "multi-sentence"
_NUMBERED = re.compile(r"^(?:op|snt)(\d+)$")


def _list_sentences(node: Node) -> None:
    """Numbers the sentences, with those of any `multi-sentence` among them."""
    pending, node.edges, count = node.edges[::-1], [], 0
    while pending:
        edge = pending.pop()
        if not _NUMBERED.fullmatch(edge.role):
            node.edges.append(edge)
        elif type(edge.target) is Node and edge.target.concept == SENTENCES:
            pending += edge.target.edges[::-1]
        else:
            count += 1
            node.edges.append(Edge(f"snt{count}", edge.target, edge.token))


def _move_negation(source: Node, target: Node) -> None:
    found = [edge for edge in source.edges if (edge.role, edge.target) == ("polarity", "-")]
    if found:
        source.edges.remove(found[0])
        if not any((edge.role, edge.target) == ("polarity", "-") for edge in target.edges):
            target.edges.append(found[0])


def _ever(node: Node) -> Node | None:
    children = (edge.target for edge in node.edges)
    return next((c for c in children if type(c) is Node and c.concept == "ever"), None)


def negate_again(root: Node, negated: Node, token: int) -> Node:
    """Adds the "not" of "not unsafe" to a node that has `:polarity -`, and returns the top.

    A graph is a set of triples, in which that edge could stand only once, so the second is reified.
    """
    outer = Node("have-polarity-91", [Edge("ARG2", "-", token)])
    outer.start, outer.end = token, token + 1
    above = next((e for node in nodes(root) for e in node.edges if e.target is negated), None)
    if above and is_inverse(above.role):
        negated.edges.append(Edge("ARG1-of", outer, token))
        return root
    outer.edges.insert(0, Edge("ARG1", negated, token))
    if above is None:
        return outer
    above.target = outer
    return root


def follow_words(order: Sequence[Node], tokens: Sequence[str]) -> None:
    """Rewrites the nodes of a sentence's AMR as the grammar writes them."""
    says_never = english.NEVER in map(str.lower, tokens)
    for node in order:
        if node.concept == SENTENCES:
            for edge in node.edges:
                edge.role = _NUMBERED.sub(r"op\1", edge.role)
        if says_never and (ever := _ever(node)):
            _move_negation(node, ever)


def restore_conventions(order: Sequence[Node]) -> None:
    """Rewrites the nodes of a parser's graph as AMR writes them."""
    concepts = {node.concept for node in order}
    for node in order if SENTENCES in concepts or "ever" in concepts else ():
        if node.concept == SENTENCES:
            _list_sentences(node)
        if ever := _ever(node):
            _move_negation(ever, node)
