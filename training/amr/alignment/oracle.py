"""Resolves an underspecified graph as its aligned gold graph would."""

import collections

from ccg.amr.graph import Node, Reference, invert, nodes
from ccg.amr.logical_form import NAMED, OPEN_ROLES, REL, REL_OF, builder, head_of
from ccg.amr.resolution import Resolution
from ccg.semantics.reduction import evaluate
from training.amr.alignment.gold import Gold


def match_nodes(root: Node, gold: Gold) -> dict[Node, int]:
    """The gold node that each node stands for, found by its word and its concept."""
    fragments = collections.defaultdict(list)
    for number in range(len(gold.fillers)):
        if not gold.is_constant(number):
            fragments[gold.position(number)].append(number)
    found: dict[Node, int] = {}
    for exact in (True, False):
        for node in nodes(root):
            free = fragments[node.start] if node not in found else []
            fits = [n for n in free if head_of(gold.fillers[n]) == node.concept]
            if fits := fits if exact or node.concept == "name" else free:
                free.remove(found.setdefault(node, fits[0]))
    return found


def gold_resolution(root: Node, gold: Gold) -> Resolution:
    """The right value of each placeholder that has one."""
    numbers, resolution = match_nodes(root, gold), Resolution(sentence=gold.sentence)
    by_number = {number: node for node, number in numbers.items()}
    unused = collections.defaultdict(list)  # For each gold node, its roles and their far ends.
    for source, role, target, _, _ in gold.relations:
        unused[source].append((role, target))
        unused[target].append((invert(role), source))

    def take(number: int, role: str, far: int) -> None:
        unused[number].remove((role, far))
        if (invert(role), number) in unused[far]:
            unused[far].remove((invert(role), number))

    def spelled(number: int) -> str | None:
        if not gold.is_constant(number):
            return None
        return evaluate(gold.fillers[number], lambda constant: builder(constant)(-1, -1))

    def meets(target: Node | Reference | str, far: int) -> bool:
        if isinstance(target, Reference) and target.node is None:
            return far in by_number
        if isinstance(target, str):
            return spelled(far) == target
        own = numbers.get(target.node if isinstance(target, Reference) else target)  # type: ignore[arg-type]
        return own is not None and gold.entity[own] == gold.entity[far]

    edges = [(number, edge) for node, number in numbers.items() for edge in node.edges]
    for number, edge in sorted(edges, key=lambda pair: isinstance(pair[1].target, Reference)):
        target, written = edge.target, REL if edge.role in OPEN_ROLES else edge.role
        for role, far in unused[number]:
            if meets(target, far) and gold.placeholder(role) == written:
                take(number, role, far)
                if written in (REL, REL_OF):
                    resolution.roles[edge] = role
                if isinstance(target, Reference) and target.node is None:
                    resolution.referents[edge] = by_number[far]
                break
    for node, number in numbers.items():
        if node.concept == NAMED:
            resolution.types[node] = gold.types.get(gold.entity[number], "thing")
        if gold.entity[number] != number and gold.entity[number] in by_number:
            resolution.mentions[node] = by_number[gold.entity[number]]
    return resolution
