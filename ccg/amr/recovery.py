"""Makes one graph of a stack of fragments, when no derivation spans the sentence."""

from collections.abc import Sequence

from ccg.amr.grammar import AmrGrammar
from ccg.amr.graph import Edge, Node, nodes
from ccg.amr.logical_form import REL
from ccg.semantic_grammar import Tree


def recover(grammar: AmrGrammar, trees: Sequence[Tree], *, conjoin: bool) -> Node | None:
    """Closes each fragment and joins them; None if none of them has a concept.

    Args:
      grammar: The grammar that made them.
      trees: The fragments, with values that build graphs.
      conjoin: Join them under `and`, as the paper does. Otherwise they hang from the largest, by
        roles that stage two chooses.
    """
    roots = [root for tree in trees if (root := grammar.close_fragment(tree)) is not None]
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
