"""An AMR that can be edited, and then written again in the order in which it was read.

>>> import penman
>>> draft = Draft(penman.parse("(b / boy :ARG0-of (s / sing-01))"))
>>> [(edge.source, edge.relation, edge.target) for edge in draft.edges]
[('s', 'ARG0', 'b')]
>>> _ = draft.attach("s", "manner", draft.new("loud"))
>>> penman.format(draft.tree(), indent=None)
'(b / boy :ARG0-of (s / sing-01 :manner (x1 / loud)))'
"""

import dataclasses
import itertools
from typing import Any

import penman

from ccg.amr.graph import is_inverse


@dataclasses.dataclass(eq=False, slots=True)
class Edge:
    """A role as it is written, without its colon, under the node `parent`.

    Attributes:
      child: A variable or a constant.
      defines: Whether the child's node is written here, and not just its variable.
    """

    parent: str
    role: str
    child: str
    defines: bool

    @property
    def is_inverted(self) -> bool:
        return is_inverse(self.role)

    @property
    def relation(self) -> str:
        """The role from `source` to `target`: `ARG0` for both `ARG0` and `ARG0-of`."""
        return self.role[:-3] if self.is_inverted else self.role

    @property
    def source(self) -> str:
        return self.child if self.is_inverted else self.parent

    @property
    def target(self) -> str:
        return self.parent if self.is_inverted else self.child

    def relabel(self, relation: str) -> None:
        """Changes the relation, and keeps its direction. The inverse of `domain` is `mod`."""
        role = f"{relation}-of" if self.is_inverted else relation
        self.role = {"domain-of": "mod", "mod-of": "domain"}.get(role, role)


class Draft:
    """A graph's `concepts` by variable, its `edges`, and its `top` variable."""

    def __init__(self, tree: penman.Tree):
        self.top: str = tree.node[0]
        self.concepts: dict[str, str] = {}
        self.edges: list[Edge] = []
        self._read(tree.node)

    def _read(self, node: Any) -> None:
        variable, branches = node
        for role, target in branches:
            if role == "/":
                self.concepts[variable] = target
            elif isinstance(target, tuple):
                self.edges.append(Edge(variable, role[1:], target[0], True))
                self._read(target)
            else:
                self.edges.append(Edge(variable, role[1:], target, False))

    def new(self, concept: str) -> str:
        """The variable of a new node, which is not yet attached."""
        variable = next(v for n in itertools.count(1) if (v := f"x{n}") not in self.concepts)
        self.concepts[variable] = concept
        return variable

    def attach(self, parent: str, role: str, child: str, *, defines: bool = True) -> Edge:
        self.edges.append(edge := Edge(parent, role, child, defines and child in self.concepts))
        return edge

    def under(self, variable: str, *roles: str) -> list[Edge]:
        """The edges that are written under a node: all of them, or those with these roles."""
        return [e for e in self.edges if e.parent == variable and (not roles or e.role in roles)]

    def above(self, variable: str) -> Edge | None:
        """The edge at which a node is written; None for the top."""
        return next((e for e in self.edges if e.defines and e.child == variable), None)

    def put_in_place_of(self, old: str, new: str) -> None:
        """Writes the node `new` where `old` was. The caller attaches `old` again."""
        if edge := self.above(old):
            edge.child = new
        else:
            self.top = new

    def tree(self) -> penman.Tree:
        """What the top reaches. A node that lost its place is written where it is first named."""
        under: dict[str, list[Edge]] = {variable: [] for variable in self.concepts}
        for edge in self.edges:
            under[edge.parent].append(edge)
        placed, written = [self.top], {self.top}
        for variable in placed:
            placed += [edge.child for edge in under[variable] if edge.defines]

        def write(variable: str) -> Any:
            branches: list[Any] = [("/", self.concepts[variable])]
            for edge in under[variable]:
                child = edge.child
                is_here = child in under and (edge.defines or child not in placed)
                if is_new := is_here and child not in written:
                    written.add(child)
                branches.append((f":{edge.role}", write(child) if is_new else child))
            return variable, branches

        return penman.Tree(write(self.top))
