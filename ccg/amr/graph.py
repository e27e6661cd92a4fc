"""An AMR as a tree of mutable nodes, to and from PENMAN.

A re-entrancy is a `Reference` to a node that stands elsewhere in the tree. Inverse roles stay
as they are written.

>>> root = from_tree(penman.parse("(t / try-01 :ARG0 (f / fox) :ARG1 (s / swim-01 :ARG0 f))"))
>>> [node.concept for node in nodes(root)]
['try-01', 'fox', 'swim-01']
>>> penman.format(to_tree(root)[0], indent=None)
'(t / try-01 :ARG0 (f / fox) :ARG1 (s / swim-01 :ARG0 f))'
"""

from __future__ import annotations

import functools
import re
from typing import Any

import penman

from ccg.errors import FormatError

EMPTY = "amr-empty"  # The concept of a graph that says nothing.
MAX_DEPTH = 50  # Levels of nesting in a graph that we build.
TOO_DEEP = f"the graph is more than {MAX_DEPTH} levels deep"

_NOT_INVERSE = frozenset({"consist-of", "prep-on-behalf-of", "prep-out-of"})
_ALIGNMENT = re.compile(r"~(?:[a-z]\.?)?\d+(?:,\d+)*$")


class Node:
    """An instance of a concept, made by the tokens `start` to `end` (exclusive)."""

    __slots__ = ("concept", "edges", "start", "end")

    def __init__(self, concept: Any = None, edges: list[Edge] | None = None):
        self.concept = concept
        self.edges = [] if edges is None else edges
        self.start = self.end = -1


class Reference:
    """A re-entrancy. `node` is None until the grammar binds it, or stage two resolves it."""

    __slots__ = ("node",)

    def __init__(self, node: Node | None = None):
        self.node = node


class Edge:
    """A role, without its colon, and its value.

    Attributes:
      target: A `Node`, a `Reference`, or a constant as PENMAN writes it.
      token: The first token of the lexical entry that made the edge; -1 if a rule made it.
    """

    __slots__ = ("role", "target", "token")

    def __init__(self, role: str, target: Any, token: int = -1):
        self.role, self.target, self.token = role, target, token


def is_inverse(role: str) -> bool:
    return role.endswith("-of") and role not in _NOT_INVERSE


@functools.cache
def invert(role: str) -> str:
    """The same relation, seen from its other end. AMR calls the inverse of `mod` `domain`."""
    if role in ("mod", "domain"):
        return "domain" if role == "mod" else "mod"
    return role.removesuffix("-of") if is_inverse(role) else f"{role}-of"


def nodes(root: Node) -> list[Node]:
    """Every node of the tree, parents first."""
    found, pending = [], [root]
    while pending:
        found.append(node := pending.pop())
        for edge in reversed(node.edges):
            if type(edge.target) is Node:
                pending.append(edge.target)
    return found


def identity(root: Node) -> int:
    """A hash that is equal for trees that differ only in the order of their edges."""
    hashes: dict[object, int] = {}

    def value(target: Any) -> object:
        if type(target) is Reference:
            return target.node and target.node.concept
        return target if type(target) is str else hashes[target]

    for node in reversed(nodes(root)):
        values = [(edge.role, value(edge.target)) for edge in node.edges]
        hashes[node] = hash((node.concept, *sorted(map(hash, values))))
    return hashes[root]


def from_tree(tree: penman.Tree) -> Node:
    """The nodes of a PENMAN tree. Surface alignments such as `~e.3` are dropped."""
    defined = {variable: Node() for variable, _ in tree.nodes()}

    def build(variable: str, branches: list) -> Node:
        node = defined[variable]
        for role, value in branches:
            if isinstance(value, str):
                value = _ALIGNMENT.sub("", value)
            if role == "/":
                node.concept = value
                continue
            if isinstance(value, tuple):
                value = build(*value)
            elif value in defined:
                value = Reference(defined[value])
            node.edges.append(Edge(_ALIGNMENT.sub("", role[1:]), value))
        return node

    return build(*tree.node)


def _write(node: Node, names: dict[Node, str], depth: int) -> tuple:
    if depth > MAX_DEPTH:
        raise FormatError(TOO_DEEP)
    branches = [("/", node.concept)]
    for edge in node.edges:
        value = edge.target
        if type(value) is Node:
            value = _write(value, names, depth + 1)
        elif type(value) is Reference:
            value = names[value.node]  # type: ignore[index]
        branches.append((":" + edge.role, value))
    return names[node], branches


def to_tree(root: Node) -> tuple[penman.Tree, dict[str, tuple[int, int]]]:
    """The PENMAN tree of a resolved graph, and the tokens of each variable."""
    names: dict[Node, str] = {}
    used: dict[str, int] = {}
    for node in nodes(root):
        letter = node.concept[0] if "a" <= node.concept[0] <= "z" else "x"
        used[letter] = count = used.get(letter, 0) + 1
        names[node] = letter if count == 1 else f"{letter}{count}"
    spans = {name: (node.start, node.end) for node, name in names.items()}
    return penman.Tree(_write(root, names, 1)), spans
