"""Remembers an underspecified graph, which `resolve` is about to change in place."""

from typing import Any, NamedTuple

from ccg.amr.graph import Edge, Node, nodes


class Draft(NamedTuple):
    """A graph's nodes and edges, each beside what it was before stage two's decisions.

    Tokens are those of the sentence as it was parsed, with a stand-in for each value phrase.

    Attributes:
      nodes: For each node, its first token and its concept.
      edges: For each edge, its source, its role and its target.
    """

    nodes: dict[Node, tuple[int, str]]
    edges: dict[Edge, tuple[Node, str, Any]]

    @classmethod
    def of(cls, root: Node) -> "Draft":
        order = nodes(root)
        return cls(
            {node: (node.start, node.concept) for node in order},
            {edge: (node, edge.role, edge.target) for node in order for edge in node.edges},
        )
