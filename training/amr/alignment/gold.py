"""A gold AMR as a flat graph of fillers, the form in which it is aligned and derived."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

from ccg.amr.conventions import follow_words
from ccg.amr.fillers import concept
from ccg.amr.graph import Node, Reference, from_tree, invert, is_inverse, nodes
from ccg.amr.logical_form import REL, constant_term, head_of, placeholder, predicate
from ccg.amr.values.stand_ins import abridge, phrases_of
from ccg.english.tokenizer import tokenize
from ccg.formats.penman import AmrExample
from ccg.result import Sentence
from ccg.terms import PREDICATE, Constant, Term
from training.amr.alignment.values import contract_values

_DATE_FIELDS = ("year", "month", "day", "time")


class Relation(NamedTuple):
    """An edge in its forward direction.

    Attributes:
      inverted: The gold tree writes it from its target.
      reentrant: The gold tree writes a variable at its far end, not a node.
    """

    source: int
    role: str
    target: int
    inverted: bool = False
    reentrant: bool = False


@dataclasses.dataclass
class Gold:
    """A sentence and its graph, whose top is node 0. The aligner fills in the other fields.

    Attributes:
      fillers: What each node is. A constant is a node too; a name or a date is a single node.
      anchor: For each node, the node whose word makes it. A word makes a connected fragment.
      spans: The tokens of each node that is its own anchor.
      entity: The node that each node stands for. A further mention of an entity, such as a
        pronoun, is a node of its own that stage two merges with the first.
      types: The concept of each named entity whose filler has the placeholder instead.
      open_core: Whether stage two chooses `ARG0` and `ARG1` too.
      values: Until the graph is cleaned, the stand-in token of each node that is a whole value.
      has_values: Whether the graph has the value of every value phrase of the sentence. If not,
        no derivation that the search can make has this graph.
    """

    sentence: Sentence
    fillers: list[Term]
    relations: list[Relation]
    anchor: list[int] = dataclasses.field(default_factory=list)
    spans: dict[int, tuple[int, int]] = dataclasses.field(default_factory=dict)
    entity: list[int] = dataclasses.field(default_factory=list)
    types: dict[int, str] = dataclasses.field(default_factory=dict)
    open_core: bool = False
    values: dict[int, int] = dataclasses.field(default_factory=dict)
    has_values: bool = True

    def placeholder(self, role: str) -> str:
        """The role as stage one writes it."""
        return REL if self.open_core and role in ("ARG0", "ARG1") else placeholder(role)

    def is_constant(self, node: int) -> bool:
        filler = self.fillers[node]
        return isinstance(filler, Constant) and filler.type != PREDICATE

    def is_command(self, node: int) -> bool:
        modes = (r.target for r in self.relations if r.source == node and r.role == "mode")
        return any(head_of(self.fillers[mode]) == "imperative" for mode in modes)

    def position(self, node: int) -> int:
        return self.spans[self.anchor[node]][0]


def _is_plain(node: Node) -> bool:
    return all(isinstance(edge.target, str) for edge in node.edges)


def _keep_hardly(order: Sequence[Node], tokens: Sequence[str]) -> None:
    """Writes "hardly" as `:degree hardly`. Some corpora have `hard`, which says the opposite."""
    words = set(map(str.lower, tokens))
    if "hardly" in words and words.isdisjoint(("hard", "harder", "hardest")):
        for edge in (edge for node in order for edge in node.edges):
            child = edge.target
            if type(child) is Node and child.concept in ("hardly", "hard", "hard-02"):
                child.concept, edge.role = "hardly", edge.role if child.edges else "degree"


def read_gold(example: AmrExample) -> Gold:
    """The example's tokens and flat graph, with a stand-in for each value, not yet aligned."""
    gold = Gold(abridge(tokenize(example.text)), [], [])
    root = from_tree(example.tree)
    places = contract_values(root, gold.sentence)
    gold.has_values = len(places) == len(phrases_of(gold.sentence))
    follow_words(nodes(root), gold.sentence.tokens)
    _keep_hardly(nodes(root), gold.sentence.tokens)
    numbers: dict[Node | None, int] = {}
    references: list[tuple[int, str, Node | None]] = []

    def relate(source: int, role: str, target: int, reentrant: bool = False) -> None:
        flip = is_inverse(role) and not gold.is_constant(target)
        ends = (target, invert(role), source) if flip else (source, role, target)
        gold.relations.append(Relation(*ends, inverted=flip, reentrant=reentrant))

    def add(node: Node) -> int:
        numbers[node] = number = len(gold.fillers)
        if node in places:
            gold.values[number] = places[node]
        inside = [
            edge
            for edge in node.edges
            if (edge.role == "name" and isinstance(edge.target, Node) and _is_plain(edge.target))
            or (isinstance(edge.target, str) and _is_own_field(node.concept, edge.role))
        ]
        numbers.update({edge.target: number for edge in inside if isinstance(edge.target, Node)})
        gold.fillers.append(
            predicate(Node(node.concept, inside)) if inside else concept(node.concept)
        )
        for edge in node.edges:
            if edge in inside:
                continue
            if isinstance(edge.target, Reference):
                references.append((number, edge.role, edge.target.node))
            elif isinstance(edge.target, Node):
                relate(number, edge.role, add(edge.target))
            else:
                filler: Term = constant_term(edge.target)
                if edge in places:
                    gold.values[len(gold.fillers)] = places[edge]
                    filler = Constant(edge.target.strip('"'), "i")
                gold.fillers.append(filler)
                relate(number, edge.role, len(gold.fillers) - 1)
        return number

    add(root)
    for source, role, target in references:
        relate(source, role, numbers[target], reentrant=True)
    return gold


def _is_own_field(head: str, role: str) -> bool:
    """Whether a constant under this role is spelled by the same tokens as its node."""
    if head == "date-entity":
        return role in _DATE_FIELDS
    return role.startswith("op") if head == "name" else head in ("url-entity", "string-entity")
