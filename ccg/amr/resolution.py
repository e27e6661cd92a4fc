"""Applies stage two's decisions to an underspecified graph, and keeps the result a valid AMR."""

import dataclasses
import functools
import math
import re
from typing import Any

from ccg.amr.binding import turn_relatives
from ccg.amr.conventions import negate_again, restore_conventions
from ccg.amr.graph import Edge, Node, Reference, nodes
from ccg.amr.names import known_names
from ccg.amr.values.writing import value_at, write_values
from ccg.english.morphology import PRONOUN_CONCEPTS
from ccg.errors import FormatError
from ccg.result import Sentence, Span

_NUMBERED = re.compile(r"(op|snt)\d+")


@dataclasses.dataclass
class Resolution:
    """Values for the placeholders of one graph.

    Attributes:
      roles: The role of each edge that has a placeholder, or whose own role breaks a rule.
      types: The concept of each named entity that has the placeholder.
      referents: The node that each unbound reference names. One without a referent is dropped.
      mentions: For a node that only mentions an entity again, another node of that entity.
      role_scores, type_scores, link_scores: The log probability of each of these decisions.
      log_probability: Of them all.
      sentence: The sentence as it was parsed, with its stand-ins, whose values are to be written.
      evidence: What stage one knew of its own choices, for the graph's confidence.
      kept: Filled by `resolve`: for each node that is merged, the one that stays.
      merged: Filled by `resolve`: the tokens of every mention of each node that has several.
    """

    roles: dict[Edge, str] = dataclasses.field(default_factory=dict)
    types: dict[Node, str] = dataclasses.field(default_factory=dict)
    referents: dict[Edge, Node] = dataclasses.field(default_factory=dict)
    mentions: dict[Node, Node] = dataclasses.field(default_factory=dict)
    role_scores: dict[Edge, float] = dataclasses.field(default_factory=dict)
    type_scores: dict[Node, float] = dataclasses.field(default_factory=dict)
    link_scores: dict[Edge | Node, float] = dataclasses.field(default_factory=dict)
    log_probability: float = 0.0
    sentence: Sentence | None = None
    evidence: Any = None
    kept: dict[Node, Node] = dataclasses.field(default_factory=dict)
    merged: dict[Node, list[Span]] = dataclasses.field(default_factory=dict)


def resolve(root: Node, resolution: Resolution) -> Node:
    """Specifies the graph in place. Each entity is written where it is first mentioned."""
    for node in nodes(root) if resolution.mentions else ():
        node.edges.sort(key=lambda edge: getattr(edge.target, "start", math.inf))
    order = nodes(root)
    for node, concept in resolution.types.items():
        node.concept = concept
    if resolution.sentence and resolution.sentence.names:
        _type_known_names(order, resolution.sentence)
    twice = [pair for node in order if node.edges[1:] for pair in _negated_twice(node, resolution)]
    kept = resolution.kept
    if resolution.mentions:
        leader: dict[Node, Node] = {}
        for mention, other in resolution.mentions.items():
            a, b = _follow(mention, leader), _follow(other, leader)
            if a is not b and not any(
                _differ(*pair, resolution) for pair in ((mention, other), (a, b))
            ):
                leader[a] = b
        first: dict[Node, Node] = {}
        spans = {node: (node.start, node.end) for node in order}
        for node in order:
            entity = _follow(node, leader)
            if (stays := first.setdefault(entity, node)) is node:
                node.concept, node.start, node.end = entity.concept, entity.start, entity.end
            else:
                kept[node] = stays
                resolution.merged.setdefault(stays, [spans[stays]]).append(spans[node])
                is_named = any(edge.role == "name" for edge in stays.edges)
                stays.edges += [e for e in node.edges if e.role != "name" or not is_named]
    places = {node: kept.get(node, node) for node in order}
    for node in order:
        if node.edges and node not in kept:
            node.edges = _specified(node, resolution, places)
    turn_relatives(root)
    restore_conventions(order)
    for node, token in twice:
        root = root if node in kept else negate_again(root, node, token)
    write_values(root, resolution.sentence)
    return root


def _negated_twice(node: Node, resolution: Resolution) -> list[tuple[Node, int]]:
    """The node and the token of its "not", if its own word has a negative prefix as well."""
    negations = [e for e in node.edges if e.target == "-"]
    tokens = {e.token for e in negations if resolution.roles.get(e, e.role) == "polarity"}
    others = [token for token in tokens if 0 <= token < node.start]
    return [(node, max(others))] if others and node.start in tokens else []


def _type_known_names(order: list[Node], sentence: Sentence) -> None:
    """Gives the names that the user marked their types, whatever stage two chose."""
    named = {node.start: node for node in order if any(e.role == "name" for e in node.edges)}
    for start, name in known_names(sentence).items():
        if start not in named:
            raise FormatError(f"no parse keeps the name {' '.join(name.parts)!r}")
        named[start].concept = name.type or named[start].concept


def _differ(one: Node, other: Node, resolution: Resolution) -> bool:
    """Whether two nodes cannot be one entity, as "3 apples" and "5 apples" cannot."""
    is_value = value_at(one, resolution.sentence) or value_at(other, resolution.sentence)
    if is_value and PRONOUN_CONCEPTS.isdisjoint((one.concept, other.concept)):
        return True
    values = [
        {e.target for e in n.edges if type(e.target) is str and e.target[-1].isdigit()}
        for n in (one, other)
    ]
    return all(values) and values[0] != values[1]


def _follow(node: Node, leader: dict[Node, Node]) -> Node:
    while node in leader:
        node = leader[node]
    return node


def _specified(node: Node, resolution: Resolution, places: dict[Node, Node]) -> list[Edge]:
    """The node's edges with their values, each triple once, and with no opN twice.

    `places` has, for each node of the graph, the mention of it that stays.
    """
    found: dict[tuple[str, object], Edge] = {}
    numbered: set[str] = set()
    for edge in node.edges:
        edge.role, target = resolution.roles.get(edge, edge.role), edge.target
        if type(target) is Reference or places.get(target, target) is not target:
            if type(target) is Reference:
                target = target.node or resolution.referents.get(edge)
            if (target := places.get(target)) is None or target is node:
                continue
            edge.target = Reference(target)
        if not edge.role or ((edge.role, target) in found and type(edge.target) is not Node):
            continue
        if edge.role[0] in "os" and (match := _NUMBERED.fullmatch(edge.role)):
            while edge.role in numbered:
                edge.role = f"{match[1]}{int(edge.role.removeprefix(match[1])) + 1}"
            numbered.add(edge.role)
        found[edge.role, target] = edge
    return sorted(found.values(), key=lambda edge: _place(edge.role))


@functools.cache
def _place(role: str) -> float:
    """Numbered roles come first, in their order."""
    return int(match[1]) if (match := re.fullmatch(r"(?:ARG|op|snt)(\d+)", role)) else math.inf
