"""Where each node of an underspecified graph stands, and how stage two's rows describe it.

A row of integers has `ATOMS` hashed features, whose meaning depends on its `Kind`; then that kind;
then the three tokens whose vectors a neural scorer reads. Saved models have weights for columns
by their number, so a new column goes after the others, and an old one keeps its meaning.
"""

import enum
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ccg.amr.graph import Edge, Node, Reference


class Kind(enum.IntEnum):
    LINK = 0  # One option of a reference or a mention.
    ROLE = 1
    INVERSE_ROLE = 2
    ANY_ROLE = 3
    TYPE = 4  # Of a named entity.


NODE_COLUMNS = ("concept", "word", "kind", "classes", "ending")
ROLE_COLUMNS = (
    *("role", "maker", "marker", "side", "before", "after", "has", "child_has", "parent_role"),
    *NODE_COLUMNS,
    *(f"child_{name}" for name in NODE_COLUMNS),
    *("preposition", "slot_of_concept", "slot_of_frame"),
)
LINK_COLUMNS = (
    *("query", "path", "distance", "rank", "same", "role", "above", "own_role", "own_above"),
    *NODE_COLUMNS,
    *(f"other_{name}" for name in NODE_COLUMNS),
    *("agreement", "command", "rivals"),
)
FORMAT_2_ATOMS = ROLE_COLUMNS.index("preposition")  # The columns that older models read.
ATOMS = KIND = len(ROLE_COLUMNS)
TOKENS, WIDTH = slice(KIND + 1, KIND + 4), KIND + 4

Row = tuple[int, ...]


def as_rows(rows: Sequence[Row]) -> np.ndarray:
    """Rows as an array [R, WIDTH]."""
    flat = np.fromiter(itertools.chain.from_iterable(rows), np.int64, WIDTH * len(rows))
    return flat.reshape(-1, WIDTH)


class Place(NamedTuple):
    """A node's atoms, its parent, the edge between them, and its ancestors from the root.

    Attributes:
      role, parent_concept: The atoms of that edge's role and of the parent's concept.
      name: The words of its name, if it is a named entity.
    """

    atoms: Row
    parent: Node | None
    role: int
    parent_concept: int
    path: tuple[Node, ...]
    edge: Edge | None
    name: tuple[str, ...]


def spells(edge: Edge) -> bool:
    """Whether an edge leads to a node that holds the words of a name, and nothing that is open."""
    return edge.role == "name" and all(
        type(part.target) is str and part.role[:2] == "op" for part in edge.target.edges
    )


def name_of(node: Node) -> tuple[str, ...]:
    """The words of a named entity's name; none for another node."""
    for edge in node.edges:
        if edge.role == "name" and type(edge.target) is Node and spells(edge):
            return tuple([part.target.strip('"') for part in edge.target.edges])
    return ()


def far_end(edge: Edge) -> Node | None:
    """The node that an edge leads to, as a child or by a reference that the grammar has bound."""
    target = edge.target
    return target if type(target) is Node else target.node if type(target) is Reference else None
