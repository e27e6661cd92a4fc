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

from ccg.amr.graph import Node

SENTENCES = "multi-sentence"


def _renumber(node: Node, old: str, new: str) -> None:
    for edge in node.edges:
        edge.role = re.sub(rf"^{old}(?=\d+$)", new, edge.role)


def _move_negation(source: Node, target: Node) -> None:
    found = [edge for edge in source.edges if (edge.role, edge.target) == ("polarity", "-")]
    if found:
        source.edges.remove(found[0])
        if not any((edge.role, edge.target) == ("polarity", "-") for edge in target.edges):
            target.edges.append(found[0])


def _ever(node: Node) -> Node | None:
    children = (edge.target for edge in node.edges)
    return next((c for c in children if type(c) is Node and c.concept == "ever"), None)


def follow_words(order: Sequence[Node], tokens: Sequence[str]) -> None:
    """Rewrites the nodes of a sentence's AMR as the grammar writes them."""
    says_never = "never" in map(str.lower, tokens)
    for node in order:
        if node.concept == SENTENCES:
            _renumber(node, "snt", "op")
        if says_never and (ever := _ever(node)):
            _move_negation(node, ever)


def restore_conventions(order: Sequence[Node]) -> None:
    """Rewrites the nodes of a parser's graph as AMR writes them."""
    concepts = {node.concept for node in order}
    for node in order if SENTENCES in concepts or "ever" in concepts else ():
        if node.concept == SENTENCES:
            _renumber(node, "op", "snt")
        if ever := _ever(node):
            _move_negation(ever, node)
