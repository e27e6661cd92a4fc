"""Finds each value phrase's part of a gold graph, and contracts it to the phrase's stand-in.

The search reads a value phrase as one word with one filler, so training must see it so too. An
annotator may have written the value a little otherwise than our rules do: it is enough that the
two are the same kind of entity, or agree on a third of their numbers and names.

>>> import penman
>>> from ccg.amr.graph import from_tree, to_tree
>>> from ccg.amr.values.stand_ins import abridge
>>> from ccg.english.tokenizer import tokenize
>>> text = "(w / wait-01 :duration (t / temporal-quantity :quant 2 :unit (h / hour)))"
>>> root = from_tree(penman.parse(text))
>>> list(contract_values(root, abridge(tokenize("Wait two hours."))).values())
[1]
>>> penman.format(to_tree(root)[0], indent=None)
'(w / wait-01 :duration (t / temporal-quantity))'
"""

from collections.abc import Iterator

from ccg.amr.graph import Edge, Node, Reference, nodes
from ccg.amr.values.graphs import NUMBER, Reading
from ccg.amr.values.stand_ins import phrases_of
from ccg.result import Sentence

_PARTS = ("quant", "unit", "scale", "value", "year2")  # Roles that only a value's own words fill.


def _said(target: Reading | Reference) -> set[str]:
    """The constants under a node, and the concepts of its leaves, in one spelling."""
    if isinstance(target, Node):
        below = [_said(edge.target) for edge in target.edges if edge.role != "wiki"]
        return set().union(*below) if below else {target.concept}
    if isinstance(target, Reference):
        return set()
    text = target.strip('"').lower()
    return {text.rstrip("0").rstrip(".") if "." in text else text.lstrip("0") or "0"}


def _own_edges(gold: Node, value: Node) -> list[Edge]:
    """The edges of a gold node that a value's words account for."""
    roles = {edge.role for edge in value.edges}.union(_PARTS)
    return [edge for edge in gold.edges if edge.role in roles or edge.role.startswith("op")]


def _forms(value: Node) -> Iterator[Node]:
    """A value, and the parts of it that an annotator may have written alone."""
    yield value
    inner = value.edges[-1].target
    if isinstance(inner, Node) and inner.edges and value.edges[-1].role != "unit":
        yield from _forms(inner)


def _likeness(gold: Node, value: Node) -> float:
    """Above 0 if a gold node can be a value."""
    is_list = all(any(e.role == "op1" for e in one.edges) for one in (gold, value))
    is_quantity = gold.concept.endswith("-quantity") and value.concept.endswith("-quantity")
    if gold.concept != value.concept and not is_list and not is_quantity:
        return 0
    own, wanted = _said(Node(gold.concept, _own_edges(gold, value))), _said(value)
    share = len(own & wanted) / len(own | wanted)
    is_entity = gold.concept == value.concept and value.concept.endswith("-entity")
    return share + 0.1 * (gold.concept == value.concept) if share >= 1 / 3 or is_entity else 0


def _contract(root: Node, gold: Node, value: Node, concept: str) -> None:
    own = _own_edges(gold, value)
    gone = set(nodes(Node(None, own)))
    gold.concept, gold.edges = concept, [edge for edge in gold.edges if edge not in own]
    for one in nodes(root):
        for edge in list(one.edges):
            if isinstance(edge.target, Reference) and edge.target.node in gone:
                edge.target.node = gold
                if one is gold:
                    one.edges.remove(edge)


def contract_values(root: Node, sentence: Sentence) -> dict[Node | Edge, int]:
    """Contracts the values in place, and gives the token of each node or constant that is one."""
    places: dict[Node | Edge, int] = {}
    for at, phrase in phrases_of(sentence).items():
        order = nodes(root)
        for filler, value in phrase.readings.items():
            if isinstance(value, str) or value.concept == NUMBER:
                edges = (edge for one in order for edge in one.edges if edge not in places)
                wanted = _said(value)
                edge = next(
                    (e for e in edges if type(e.target) is str and _said(e.target) == wanted), None
                )
                if edge is None:
                    continue
                edge.target = value if isinstance(value, str) else Node(filler.name)
                places[edge if isinstance(value, str) else edge.target] = at
                break
            options = [
                (_likeness(one, form) - 0.01 * depth, one, form)
                for depth, form in enumerate(_forms(value))
                for one in order
                if one.edges and one not in places
            ]
            likeness, gold, form = max(options, key=lambda o: o[0], default=(0, root, value))
            inside = nodes(Node(None, _own_edges(gold, form)))
            if likeness > 0 and not any(p in places for one in inside for p in (one, *one.edges)):
                _contract(root, gold, form, filler.name)
                places[gold] = at
                break
    return places
