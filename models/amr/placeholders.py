"""Finds what stage one leaves open in a graph, and describes each choice to stage two's scorers.

There are three kinds of placeholder: an edge's role, a name's type, and the node that a reference
or a pronoun stands for. Each is described by a row of integers, and each candidate node by a row
of its own. A row has `ATOMS` hashed features, whose meaning depends on its kind; then its `Kind`;
then the three tokens whose vectors a neural scorer reads.

>>> from ccg.amr.graph import Edge, Node
>>> top = Node("sleep-01", [Edge("REL", Node("cat"), token=1)])
>>> top.start, top.edges[0].target.start = 1, 0
>>> found = PlaceholderFinder({}, joint=True)(top, ["Cats", "sleep"])
>>> [edge.role for _, edge in found.edges], as_rows(found.edge_rows)[:, TOKENS].tolist()
(['REL'], [[1, 0, 0]])
"""

import enum
import functools
import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ccg.amr.conventions import SENTENCES
from ccg.amr.fillers import FRAME
from ccg.amr.graph import Edge, Node
from ccg.amr.logical_form import ANY_ROLE, NAMED, REL, REL_OF, constant_term
from ccg.english import morphology as english
from ccg.english.tokenizer import MAX_TOKENS
from ccg.search.cky.loglinear import atom
from models.layers.encoder import word_shape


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
)
LINK_COLUMNS = (
    *("query", "path", "distance", "rank", "same", "role", "above", "own_role", "own_above"),
    *NODE_COLUMNS,
    *(f"other_{name}" for name in NODE_COLUMNS),
)
ATOMS = KIND = len(ROLE_COLUMNS)
TOKENS, WIDTH = slice(KIND + 1, KIND + 4), KIND + 4

_PRONOUNS = english.PRONOUN_CONCEPTS
_NO_NODE = (0,) * len(NODE_COLUMNS)
_KINDS = {REL: int(Kind.ROLE), REL_OF: int(Kind.INVERSE_ROLE), ANY_ROLE: int(Kind.ANY_ROLE)}
_CORE_BITS = {"ARG0": 1, "ARG1": 2, "op1": 4}
_SIZES = [0, 1, 2, 3, 4, 4, 4, 5, 5, 5, 5, 5] + [6] * 500
_SIGNED = _SIZES + [-size for size in _SIZES[:0:-1]]  # A gap's size in classes, by the gap.

Row = tuple[int, ...]


class Placeholders(NamedTuple):
    """The open decisions of one graph, with a row for each edge, each option and each name.

    Attributes:
      edges: The edges whose role is a placeholder, each with its source.
      links: References, and nodes that may be further mentions, each with its options. A node
        that is no mention is its own option.
      names: The named entities that have no type.
    """

    edges: list[tuple[Node, Edge]]
    edge_rows: list[Row]
    links: list[tuple[Edge | Node, list[Node]]]
    link_rows: list[Row]
    names: list[Node]
    name_rows: list[Row]


def as_rows(rows: Sequence[Row]) -> np.ndarray:
    """Rows as an array [R, WIDTH]."""
    flat = np.fromiter(itertools.chain.from_iterable(rows), np.int64, WIDTH * len(rows))
    return flat.reshape(-1, WIDTH)


class _Place(NamedTuple):
    """A node's atoms, its parent, the role between them, and its ancestors from the root."""

    atoms: Row
    parent: Node | None
    role: int
    parent_concept: int
    path: tuple[Node, ...]


def _spells(edge: Edge) -> bool:
    """Whether an edge leads to a node that holds the words of a name, and nothing that is open."""
    return edge.role == "name" and all(
        type(part.target) is str and part.role[:2] == "op" for part in edge.target.edges
    )


def _name(node: Node) -> str:
    """A named entity's name; "" for another node."""
    for edge in node.edges:
        if type(edge.target) is Node and _spells(edge):
            return " ".join([part.target.strip('"') for part in edge.target.edges])
    return ""


def _core_roles(node: Node) -> int:
    bits = 0
    for edge in node.edges:
        bits |= _CORE_BITS.get(edge.role, 0)
    return bits


class PlaceholderFinder:
    """Finds the open decisions of graphs.

    Args:
      frames: The roles of each frame.
      joint: Describe them for a joint model, in which `ARG0` and `ARG1` are open too.
    """

    def __init__(self, frames: Mapping[str, int], *, joint: bool):
        self._frames, self._joint = frames, joint
        # How many of the nearest nodes a reference or a pronoun may name, and how many times
        # further away a later node counts than an earlier one.
        self._candidates = 12 if joint else 10
        self._ahead = 2.5 if joint else float(MAX_TOKENS)
        self._atoms = functools.lru_cache(maxsize=1 << 16)(self._node_atoms)

    def _node_atoms(self, concept: str, token: str) -> Row:
        word = token.lower()
        found = english.analyze(word)
        if FRAME.fullmatch(concept):
            kind = f"frame {self._frames.get(concept, 0)}"
        else:
            kind = (
                "pronoun" if concept in _PRONOUNS else f"{found.plural} {concept[-6:] == 'entity'}"
            )
        return tuple(map(atom, (concept, word, kind, " ".join(found.classes), word[-3:])))

    def _role(self, node: Node, edge: Edge) -> int:
        if not self._joint or edge.role != REL:
            return atom(edge.role)
        # The core roles are open too, so these tell a subject from an object or a modifier.
        return atom(REL) + (edge.token == node.start) + 2 * (edge.target.start < node.start)

    def _places(self, root: Node, tokens: Sequence[str]) -> dict[Node, _Place]:
        """Every node but those that spell a name, parents first."""
        places: dict[Node, _Place] = {}
        pending: list[tuple] = [(root, None, 0, 0, ())]
        while pending:
            node, parent, role, above, path = pending.pop()
            atoms, path = self._atoms(node.concept, tokens[node.start]), (*path, node)
            places[node] = _Place(atoms, parent, role, above, path)
            for edge in node.edges[::-1]:
                if type(edge.target) is Node and not _spells(edge):
                    pending.append((edge.target, node, self._role(node, edge), atoms[0], path))
        return places

    def __call__(
        self, root: Node, tokens: Sequence[str], *, every_edge: bool = False
    ) -> Placeholders:
        """What is open in a graph. With `every_edge`: its edges, as if recovery made them."""
        found, places = Placeholders([], [], [], [], [], []), self._places(root, tokens)
        words = [atom(token.lower()) for token in tokens] + [0]
        alike: dict[str, list[Node]] = {}
        queries: list[tuple[Edge | Node, Node, list[Node]]] = []
        for node in places:
            name = _name(node) if node.edges else ""
            (same := alike.setdefault(name.lower() + "/" if name else node.concept, [])).append(
                node
            )
            queries.append((node, node, same))
            if node.concept == NAMED:
                found.names.append(node)
                found.name_rows.append(self._name_row(node, name, places, words))
            for edge in node.edges:
                target = edge.target
                if every_edge:
                    is_asked = target in places and target.start != node.start
                    asked = Edge(ANY_ROLE, target) if is_asked else None
                else:
                    asked = edge if edge.role in _KINDS else None
                if asked is not None:
                    found.edges.append((node, edge))
                    found.edge_rows.append(self._edge_row(node, asked, places, words))
                if type(target) is not Node and type(target) is not str:
                    queries.append((edge, node, same))
        for query, node, same in () if every_edge else queries:
            may_repeat = len(same) > 1 and node.concept != SENTENCES
            if query is not node or may_repeat or node.concept in _PRONOUNS:
                self._add_link(found, query, node, same, places)
        return found

    def _name_row(self, node: Node, name: str, places: dict[Node, _Place], words: list[int]) -> Row:
        place, parts = places[node], name.lower().split(" ")
        texts = name.lower(), parts[0], parts[-1], word_shape(name), parts[0][:3], parts[-1][-3:]
        context = *map(atom, texts), words[node.start - 1], words[node.end], place.role
        above = place.parent or node
        tokens = node.start, node.end - 1, above.start
        return context + place.atoms + places[above].atoms + (Kind.TYPE, *tokens)

    def _edge_row(
        self, node: Node, edge: Edge, places: dict[Node, _Place], words: list[int]
    ) -> Row:
        target, token, start, place = edge.target, edge.token, node.start, places[node]
        if type(target) is Node:
            child, has = places[target].atoms, _core_roles(target)
            first = at = target.start
            for below in target.edges:
                if type(below.target) is Node and below.target.start < first:
                    first = below.target.start
        else:
            name = _constant_atom(target if type(target) is str else None)
            child, first, at, has = (name, words[token], name, 0, 0), token, token, 0
        maker = 0 if token < 0 else 1 if token == start else 2 if token == at else 3
        return (
            atom(edge.role),
            maker,
            words[token] if maker == 3 else 0,
            max(-2, min(2, at - start)),
            words[first - 1],
            words[at + 1],
            0 if edge.role == ANY_ROLE else _core_roles(node),
            has,
            place.role,
            *place.atoms,
            *child,
            _KINDS[edge.role],
            start,
            at if at >= 0 else start,
            token if maker == 3 else max(first - 1, 0),
        )

    def _add_link(
        self,
        found: Placeholders,
        query: Edge | Node,
        node: Node,
        same: list[Node],
        places: dict[Node, _Place],
    ) -> None:
        start, concept, ahead = node.start, node.concept, self._ahead
        if isinstance(query, Edge):
            name, options = (
                query.role,
                [o for o in places if o is not node and o.concept != SENTENCES],
            )
        else:
            name = concept if concept in _PRONOUNS else ""
            options = [other for other in same if other.start < start]
            if name:
                options += [other for other in places if english.may_name(name, other.concept)]
        if not options:
            return
        options.sort(
            key=lambda o: start - o.start if o.start <= start else (o.start - start) * ahead
        )
        del options[self._candidates :]
        place, kind = places[node], atom(name)
        own, ups = (place.role, place.parent_concept, *place.atoms), place.path
        above = (place.parent or node).start
        for rank, other in enumerate(options):
            atoms, _, role, parent_concept, downs = places[other]
            shared = min(len(ups), len(downs))
            while ups[shared - 1] is not downs[shared - 1]:
                shared -= 1
            up, down = len(ups) - shared, len(downs) - shared
            found.link_rows.append(
                (
                    kind,
                    4 * (up if up < 4 else 4) + (down if down < 3 else 3),
                    _SIGNED[other.start - start],
                    rank if rank < 4 else 4,
                    other.concept == concept,
                    role,
                    parent_concept,
                    *own,
                    *atoms,
                    0,
                    start,
                    other.start,
                    above,
                )
            )
        if query is node:
            options.append(node)
            found.link_rows.append(
                (kind, -1, 0, -1, 2, 0, 0, *own, *_NO_NODE, 0, start, start, above)
            )
        found.links.append((query, options))


@functools.lru_cache(maxsize=1 << 12)
def _constant_atom(value: str | None) -> int:
    """Of a constant's class, or with None, of a reference."""
    if value is None:
        return atom("<ref>")
    constant = constant_term(value)
    return atom(f"<{constant.name if constant.type == 'e' else constant.type}>")
