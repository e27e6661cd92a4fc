"""Stage two: a log-linear model of the relations and references that stage one leaves open.

Given an underspecified graph, its decisions are independent, so `p(z | u, x)` is their product.
"""

import functools
import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ccg.amr import english
from ccg.amr.graph import Edge, Node, invert, nodes
from ccg.amr.logical_form import REL, REL_OF, constant_term, placeholder
from ccg.amr.proposals import FRAME
from ccg.amr.resolution import Resolution
from ccg.search import loglinear
from ccg.search.loglinear import LogLinear, atom

MAX_CANDIDATES = 10  # The nearest nodes that a reference or a pronoun may name.

_NODE = ("concept", "word", "kind", "classes", "ending")
_ROLE_COLUMNS = (
    *("role", "maker", "marker", "side", "before", "after", "has", "child_has", "parent_role"),
    *_NODE,
    *(f"child_{name}" for name in _NODE),
)
_ROLE_FEATURES = """
    role; role maker side; role marker; role marker side; role concept; role child_concept;
    role concept child_concept; role concept marker; role child_concept marker;
    role kind marker; role child_kind marker; role kind child_kind maker side;
    role child_word; role word; role child_ending side; role child_classes side classes;
    role before; role before child_kind; role after child_kind; role before concept;
    role concept has; role kind has marker; role child_has child_kind; role child_concept child_has;
    role concept maker side; role child_concept kind; role concept child_kind;
    role marker child_has; role child_concept side maker; role parent_role kind side"""
_LINK_COLUMNS = (
    *("query", "path", "distance", "rank", "same", "role", "above", "own_role", "own_above"),
    *_NODE,
    *(f"other_{name}" for name in _NODE),
)
_LINK_FEATURES = """
    query; query path; query path role; query distance; query rank; query same; query role;
    query other_concept; query other_kind; query other_kind role; query concept other_concept;
    query path role own_role; query path role above; query same distance; query same concept;
    query word rank; query word path; query word other_kind; query other_ending;
    query own_role rank; query path other_kind; query concept path; query rank role;
    query other_classes; query own_above path role; query own_role other_concept;
    query above role path; query above role; query word other_concept"""
_PRONOUNS = english.PRONOUN_CONCEPTS
_SELF = (0,) * len(_NODE)


class Questions(NamedTuple):
    """The open decisions of one graph, with a row of atoms for each edge and for each option.

    Attributes:
      edges: The edges whose role is a placeholder, each with its source.
      links: References, and nodes that may be further mentions, each with its options. A node
        that is no mention is its own option.
    """

    edges: list[tuple[Node, Edge]]
    edge_rows: list[tuple[int, ...]]
    links: list[tuple[Edge | Node, list[Node]]]
    link_rows: list[tuple[int, ...]]


def _signed(gap: int) -> int:
    size = abs(gap)
    size = size if size < 4 else 4 if size < 7 else 5 if size < 12 else 6
    return size if gap > 0 else -size


class StageTwo:
    """Chooses among `roles` for each placeholder, and a node for each reference and mention."""

    def __init__(
        self,
        roles: Sequence[str],
        frames: Mapping[str, int],
        arrays: Mapping[str, np.ndarray] | None = None,
    ):
        self.roles, self._frames = list(roles), frames
        if arrays is None:
            self.role_model = LogLinear.create(_ROLE_COLUMNS, _ROLE_FEATURES, bits=21)
            self.link_model = LogLinear.create(_LINK_COLUMNS, _LINK_FEATURES, bits=19)
        else:
            self.role_model = LogLinear.from_arrays(arrays, "roles")
            self.link_model = LogLinear.from_arrays(arrays, "links")
        self._is_inverse = np.array([placeholder(role) == REL_OF for role in self.roles])
        self._atoms = functools.lru_cache(maxsize=1 << 16)(self._node_atoms)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return self.role_model.to_arrays("roles") | self.link_model.to_arrays("links")

    def _node_atoms(self, concept: str, token: str) -> tuple[int, ...]:
        word = token.lower()
        found = english.analyze(word)
        if FRAME.fullmatch(concept):
            kind = f"frame {self._frames.get(concept, 0)}"
        else:
            kind = (
                "pronoun" if concept in _PRONOUNS else f"{found.plural} {concept[-6:] == 'entity'}"
            )
        return tuple(map(atom, (concept, word, kind, " ".join(found.classes), word[-3:])))

    def ask(self, root: Node, tokens: Sequence[str]) -> Questions:
        """What is open in a graph."""
        found = Questions([], [], [], [])
        order, words = nodes(root), [atom(token.lower()) for token in tokens] + [0]
        seen = {node: self._atoms(node.concept, tokens[node.start]) for node in order}
        parents: dict[Node, tuple[Node | None, int]] = {root: (None, 0)}
        queries: list[tuple[Edge | Node, Node]] = []
        concepts = [node.concept for node in order]
        for node in order:
            if node.concept in _PRONOUNS or concepts.count(node.concept) > 1:
                queries.append((node, node))
            for edge in node.edges:
                target = edge.target
                if type(target) is Node:
                    parents[target] = node, atom(edge.role)
                elif type(target) is not str:
                    queries.append((edge, node))
                if edge.role in (REL, REL_OF):
                    found.edges.append((node, edge))
                    row = self._edge_row(node, edge, seen, words, parents[node][1])
                    found.edge_rows.append(row)
        for query, node in queries:
            self._ask_link(found, query, node, order, seen, parents)
        return found

    def _edge_row(
        self, node: Node, edge: Edge, seen: dict[Node, tuple], words: list[int], parent_role: int
    ) -> tuple[int, ...]:
        target, token = edge.target, edge.token
        if type(target) is Node:
            child, at, has = seen[target], target.start, _core_roles(target)
            first = min([at] + [e.target.start for e in target.edges if type(e.target) is Node])
        else:
            constant = constant_term(target) if type(target) is str else None
            name = (
                "ref"
                if constant is None
                else constant.name
                if constant.type == "e"
                else constant.type
            )
            child = (atom(f"<{name}>"), words[token], atom(f"<{name}>"), 0, 0)
            first, at, has = token, token, 0
        maker = 0 if token < 0 else 1 if token == node.start else 2 if token == at else 3
        side = max(-2, min(2, at - node.start))
        marker = words[token] if maker == 3 else 0
        around = words[first - 1], words[min(at + 1, len(words) - 1)]
        context = atom(edge.role), maker, marker, side, *around, _core_roles(node), has, parent_role
        return context + seen[node] + child

    def _ask_link(
        self,
        found: Questions,
        query: Edge | Node,
        node: Node,
        order: list[Node],
        seen: dict[Node, tuple],
        parents: dict[Node, tuple[Node | None, int]],
    ) -> None:
        if isinstance(query, Edge):
            name, options = query.role, [other for other in order if other is not node]
        else:
            name = node.concept if node.concept in _PRONOUNS else ""
            options = [
                other
                for other in order
                if (other.concept == node.concept and other.start < node.start)
                or english.may_name(name, other.concept)
            ]
        if not options:
            return
        options.sort(key=lambda other: (other.start > node.start, abs(other.start - node.start)))
        del options[MAX_CANDIDATES:]
        ups: dict[Node | None, int] = {}
        step: Node | None = node
        while step is not None:
            ups[step], step = len(ups), parents[step][0]
        kind, (own_above, own_role) = atom(name), parents[node]
        own = (own_role, seen[own_above][0] if own_above else 0, *seen[node])
        for rank, other in enumerate(options):
            downs, step = 0, other
            while step not in ups:
                downs, step = downs + 1, parents[step][0]  # type: ignore[index]
            above, role = parents[other]
            path, distance = (
                4 * min(ups[step], 4) + min(downs, 3),
                _signed(other.start - node.start),
            )
            same = other.concept == node.concept
            context = kind, path, distance, min(rank, 4), same, role, seen[above][0] if above else 0
            found.link_rows.append(context + own + seen[other])
        if query is node:
            options.append(node)
            found.link_rows.append((kind, -1, 0, -1, 2, 0, 0) + own + _SELF)
        found.links.append((query, options))

    def role_log_probabilities(
        self, rows: np.ndarray, model: LogLinear | None = None
    ) -> np.ndarray:
        """[R, roles] for the rows [R, A] of some edges."""
        scores = loglinear.score(model or self.role_model, rows, len(self.roles))
        scores[(rows[:, :1] == atom(REL_OF)) != self._is_inverse] = -1e9
        scores -= scores.max(axis=1, keepdims=True)
        return scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))

    def link_log_probabilities(
        self, rows: np.ndarray, sizes: Sequence[int], model: LogLinear | None = None
    ) -> np.ndarray:
        """[R] for the rows [R, A] of all options, in groups of the given sizes."""
        scores = loglinear.score(model or self.link_model, rows, 1)[:, 0]
        firsts = np.cumsum([0, *sizes], dtype=int)[:-1]
        return scores - np.repeat(np.logaddexp.reduceat(scores, firsts), sizes)

    def answer(self, asked: Sequence[Questions]) -> list[Resolution]:
        """The best resolution of each graph in which no node has a core role twice."""
        edge_rows = as_rows([row for q in asked for row in q.edge_rows], _ROLE_COLUMNS)
        link_rows = as_rows([row for q in asked for row in q.link_rows], _LINK_COLUMNS)
        sizes = [len(options) for q in asked for _, options in q.links]
        role_scores = self.role_log_probabilities(edge_rows)
        ranked = np.argsort(-role_scores, axis=1)[:, :3]
        best = np.take_along_axis(role_scores, ranked, axis=1)
        roles = zip(ranked.tolist(), best.tolist(), strict=True)
        links = iter(self.link_log_probabilities(link_rows, sizes).tolist())
        resolutions = []
        for questions in asked:
            resolution, used = Resolution(), set[tuple[object, str]]()
            choices = zip(
                questions.edges, itertools.islice(roles, len(questions.edges)), strict=True
            )
            for (node, edge), (numbers, scores) in sorted(choices, key=lambda c: -c[1][1][0]):
                rank = next(
                    (
                        rank
                        for rank, number in enumerate(numbers)
                        if scores[rank] > -1e8 and _claim(node, edge, self.roles[number], used)
                    ),
                    0,
                )
                resolution.roles[edge] = self.roles[numbers[rank]]
                resolution.log_probability += scores[rank]
            for query, options in questions.links:
                scores = list(itertools.islice(links, len(options)))
                choice = options[scores.index(top := max(scores))]
                resolution.log_probability += top
                if isinstance(query, Edge):
                    resolution.referents[query] = choice
                elif choice is not query:
                    resolution.mentions[query] = choice
            resolutions.append(resolution)
        return resolutions


def as_rows(rows: Sequence[tuple[int, ...]], columns: Sequence[str] = ()) -> np.ndarray:
    """Tuples of atoms as an array [R, A]."""
    width = len(rows[0]) if rows else len(columns)
    return np.fromiter(itertools.chain.from_iterable(rows), np.int64).reshape(-1, max(width, 1))


def _core_roles(node: Node) -> int:
    roles = [edge.role for edge in node.edges]
    return ("ARG0" in roles) + 2 * ("ARG1" in roles) + 4 * ("op1" in roles)


def _claim(node: Node, edge: Edge, role: str, used: set[tuple[object, str]]) -> bool:
    """Takes a core role for its frame, unless the frame has it already."""
    if not role.startswith("ARG"):
        return True
    frame, role = (edge.target, invert(role)) if role.endswith("-of") else (node, role)
    if (frame, role) in used or any(e.role == role for e in getattr(frame, "edges", ())):
        return False
    used.add((frame, role))
    return True
