"""Finds what stage one leaves open in a graph, and describes each choice to stage two's scorers.

There are three kinds of placeholder: an edge's role, a name's type, and the node that a reference
or a pronoun stands for. Each is described by a row of integers (see `models.amr.places`), and each
candidate node by a row of its own. A reference that the grammar has bound needs only its role.

>>> from ccg.amr.graph import Edge, Node
>>> from models.amr.places import TOKENS, as_rows
>>> top = Node("sleep-01", [Edge("REL", Node("cat"), token=1)])
>>> top.start, top.edges[0].target.start = 1, 0
>>> found = PlaceholderFinder({}, joint=True)(top, ["Cats", "sleep"])
>>> [edge.role for _, edge in found.edges], as_rows(found.edge_rows)[:, TOKENS].tolist()
(['REL'], [[1, 0, 0]])
"""

import functools
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from ccg.amr.constraints.agreement import Traits, name_traits
from ccg.amr.conventions import SENTENCES
from ccg.amr.fillers import FRAME
from ccg.amr.graph import Edge, Node, Reference, is_inverse
from ccg.amr.logical_form import (
    ANY_ROLE,
    NAMED,
    OBJECT,
    OPEN_ROLES,
    REL,
    REL_OF,
    SECOND_OBJECT,
    SUBJECT,
    SUCH_THAT,
    constant_term,
)
from ccg.english import morphology as english
from ccg.english.tokenizer import MAX_TOKENS
from ccg.search.cky.loglinear import atom
from models.amr.antecedents import Antecedents, NameType
from models.amr.places import Kind, Place, Row, far_end, name_of, spells
from models.layers.encoder import word_shape

# The kind of each placeholder for a role.
ROLE_KINDS = dict.fromkeys(OPEN_ROLES, int(Kind.ROLE)) | {
    REL_OF: int(Kind.INVERSE_ROLE),
    ANY_ROLE: int(Kind.ANY_ROLE),
}
_PRONOUNS = english.PRONOUN_CONCEPTS
_SLOTS = OPEN_ROLES - {REL}
_CORE_BITS = {"ARG0": 1, "ARG1": 2, "op1": 4, SUBJECT: 8, OBJECT: 16, SECOND_OBJECT: 32}
_MARKERS = english.PREPOSITIONS | {"that"}
_AUXILIARIES = english.COPULAS | english.word_set("get gets got gotten getting")
_PERFECT = english.word_set("have has had having 've 'd")


class Placeholders(NamedTuple):
    """The open decisions of one graph, with a row for each edge, each option and each name.

    Attributes:
      edges: The edges whose role is a placeholder, each with its source.
      links: References, and nodes that may be further mentions, each with its options. A node
        that is no mention is its own option.
      names: The named entities that have no type.
      traits: The pronouns that agree with each node, if there are links.
      apart: Pairs of nodes that no links may make one entity.
      starts: The tokens that have made a node, if there are names.
    """

    edges: list[tuple[Node, Edge]]
    edge_rows: list[Row]
    links: list[tuple[Edge | Node, list[Node]]]
    link_rows: list[Row]
    names: list[Node]
    name_rows: list[Row]
    traits: dict[Node, Traits]
    apart: list[tuple[Node, Node]]
    starts: set[int]


def _core_roles(node: Node) -> int:
    bits = 0
    for edge in node.edges:
        bits |= _CORE_BITS.get(edge.role, 0)
    return bits


@functools.lru_cache(maxsize=16)
def _has_symbol(words: tuple[str, ...]) -> bool:
    """Whether a sentence has a word such as "p53"."""
    return any(word[:1].isalpha() and word[-1].isdigit() for word in words)


def _voice(words: Sequence[str], at: int) -> str:
    """What the auxiliary and the ending of a verb say of its voice."""
    word = words[at]
    form = "ing" if word.endswith("ing") else "base" if word in english.analyze(word).lemmas else ""
    form = form or ("s" if word.endswith("s") else "past")
    for before in words[max(at - 3, 0) : at][::-1]:
        if before in _AUXILIARIES:
            return f"be {form}"
        if before in _PERFECT or not before.endswith(("ly", "not", "n't", "never", "also")):
            break
    return form


def _preposition(words: Sequence[str], first: int, head: int) -> str:
    """The preposition before a phrase's first concept and its determiner, unless it is the head."""
    at = first - 1 - (first > 1 and words[first - 1] in english.DETERMINERS - _MARKERS)
    return words[at] if at >= 0 and at != head and words[at] in _MARKERS else ""


class PlaceholderFinder:
    """Finds the open decisions of graphs.

    Args:
      frames: The roles of each frame.
      joint: Describe them for a joint model, in which `ARG0` and `ARG1` are open too.
      name_type: Tells people from other named entities, where a word list can.
    """

    def __init__(
        self, frames: Mapping[str, int], *, joint: bool, name_type: NameType | None = None
    ):
        self._frames, self._joint = frames, joint
        self._name_type = name_type or (lambda _: None)
        # How many of the nearest nodes a reference or a pronoun may name, and how many times
        # further away a later node counts than an earlier one.
        self._reach = (12, 2.5) if joint else (10, float(MAX_TOKENS))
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

    def _places(self, root: Node, tokens: Sequence[str]) -> dict[Node, Place]:
        """Every node but those that spell a name, parents first."""
        places: dict[Node, Place] = {}
        pending: list[tuple] = [(root, None, 0, 0, (), None)]
        while pending:
            node, parent, role, above, path, into = pending.pop()
            atoms, path = self._atoms(node.concept, tokens[node.start]), (*path, node)
            name = name_of(node) if node.edges else ()
            places[node] = Place(atoms, parent, role, above, path, into, name)
            for edge in node.edges[::-1]:
                if type(child := edge.target) is Node and not spells(edge):
                    pending.append((child, node, self._role(node, edge), atoms[0], path, edge))
        return places

    def __call__(
        self,
        root: Node,
        tokens: Sequence[str],
        *,
        every_edge: bool = False,
        reopened: Container[Edge] = (),
    ) -> Placeholders:
        """What is open in a graph.

        Args:
          every_edge: Find only its edges, as if recovery had made them.
          reopened: Edges whose roles are to be chosen although an entry has given them one.
        """
        found, places = (
            Placeholders([], [], [], [], [], [], {}, [], set()),
            self._places(root, tokens),
        )
        words = [*map(str.lower, tokens), ""]
        atoms = [*map(atom, words)]  # The atom of the empty word, at -1 and at the end, is 0.
        alike: dict[object, list[Node]] = {}
        queries: list[tuple[Edge | Node, Node, list[Node]]] = []
        for node, place in places.items():
            key = (" ".join(place.name).lower(),) if place.name else node.concept
            (same := alike.setdefault(key, [])).append(node)
            queries.append((node, node, same))
            if node.concept == NAMED:
                found.names.append(node)
                found.name_rows.append(self._name_row(node, places, words))
            for edge in node.edges:
                target, role = edge.target, edge.role
                if type(target) is Reference:
                    if target.node is None:
                        queries.append((edge, node, same))
                    elif target.node not in places:  # It names an argument that is missing.
                        continue
                if every_edge:
                    is_asked = target in places and target.start != node.start and role != SUCH_THAT
                    asked = Edge(ANY_ROLE, target) if is_asked else None
                elif role in ROLE_KINDS and (role != REL_OF or type(target) is not str):
                    asked = edge
                elif role == REL_OF or edge in reopened:
                    is_inverted = is_inverse(role) and type(target) is not str
                    asked = Edge(REL_OF if is_inverted else REL, target, edge.token)
                else:
                    continue
                if asked is not None:
                    found.edges.append((node, edge))
                    found.edge_rows.append(self._edge_row(node, asked, places, words, atoms))
        found.starts.update([node.start for node in places] if found.names else ())
        antecedents = None
        for query, node, same in () if every_edge else queries:
            may_repeat = same[0] is not same[-1] and node.concept != SENTENCES
            if query is not node or may_repeat or node.concept in _PRONOUNS:
                antecedents = antecedents or Antecedents(
                    places, words[:-1], *self._reach, self._name_type
                )
                if options := antecedents.options(query, node, same):
                    found.links.append((query, options))
                    found.link_rows.extend(antecedents.rows(query, node, options))
        if antecedents and found.links:
            found.traits.update(antecedents.traits)
            found.apart.extend(antecedents.apart)
        return found

    def _name_row(self, node: Node, places: dict[Node, Place], words: list[str]) -> Row:
        place, before = places[node], words[node.start - 1]
        name = " ".join(place.name)
        parts = name.lower().split(" ")
        texts = name.lower(), parts[0], parts[-1], word_shape(name), parts[0][:3], parts[-1][-3:]
        context = *map(atom, (*texts, before, words[node.end])), place.role
        above = place.parent or node
        known = (
            name_traits(parts, "", before).kind,
            " ".join(english.analyze(parts[-1]).classes) + f" {min(len(parts), 3)}",
            str(_has_symbol(tuple(words))),
        )
        tokens = node.start, node.end - 1, above.start
        return (*context, *place.atoms, *places[above].atoms, *map(atom, known), Kind.TYPE, *tokens)

    def _edge_row(
        self, node: Node, edge: Edge, places: dict[Node, Place], words: list[str], atoms: list[int]
    ) -> Row:
        target, token, start, place = far_end(edge), edge.token, node.start, places[node]
        if target is not None:
            child, has = places[target].atoms, _core_roles(target)
            first = at = target.start
            for below in target.edges:
                if type(below.target) is Node and below.target.start < first:
                    first = below.target.start
        else:
            name = _constant_atom(edge.target if type(edge.target) is str else None)
            child, first, at, has = (name, atoms[token], name, 0, 0), token, token, 0
        maker = 0 if token < 0 else 1 if token == start else 2 if token == at else 3
        role, own = atom(edge.role), 0 if edge.role == ANY_ROLE else _core_roles(node)
        side, before, after = max(-2, min(2, at - start)), atoms[first - 1], atoms[at + 1]
        marker = token if maker == 3 else max(first - 1, 0)
        preposition = words[token] if maker == 3 else _preposition(words, first, start)
        voice = ""
        if edge.role in _SLOTS:
            # A slot is described from its verb, so that its filler may stand anywhere.
            side, before, after, voice = 0, atoms[start - 1], atoms[start + 1], _voice(words, start)
            if maker != 3 and (type(edge.target) is not Node or edge.role == SUBJECT or at < start):
                is_stranded = edge.role != SUBJECT and words[start + 1] in _MARKERS
                preposition = words[start + 1] if is_stranded else ""
                marker = start + 1 if is_stranded else max(start - 1, 0)
        slot = atom(f"{edge.role} {voice} {preposition}")
        return (
            role,
            maker,
            atoms[token] if maker == 3 else 0,
            side,
            before,
            after,
            own,
            has,
            place.role,
            *place.atoms,
            *child,
            slot,
            slot ^ place.atoms[0],
            slot ^ place.atoms[2] ^ own << 8,
            ROLE_KINDS[edge.role],
            start,
            at if at >= 0 else start,
            marker,
        )


@functools.lru_cache(maxsize=1 << 12)
def _constant_atom(value: str | None) -> int:
    """Of a constant's class, or with None, of a reference."""
    if value is None:
        return atom("<ref>")
    constant = constant_term(value)
    return atom(f"<{constant.name if constant.type == 'e' else constant.type}>")
