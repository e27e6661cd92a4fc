"""Makes training graphs well formed, so that a parser that writes only such graphs can learn them.

A graph is well formed if only frames have numbered roles, each frame has only the roles that
PropBank gives it, no node has a role such as `ARG0` or `:unit` twice, and no node is its own
argument. Dev and test graphs are never repaired.

Some faults have an obvious repair. The others need a guess, which is worth making in a gold graph;
a silver graph that needs one is probably wrong in other ways too, and is dropped.

>>> import penman
>>> draft = Draft(penman.parse("(j / jump-01 :ARG0 (d / dog :ARG1-of (b / brown-02)))"))
>>> Repairer({"jump-01": 0b110}).mend(draft)
<Repair.OBVIOUS: 1>
>>> penman.format(draft.tree(), indent=None)
'(j / jump-01 :ARG1 (d / dog :mod (b / brown)))'
"""

import collections
import enum
import re
from collections.abc import Iterable, Mapping

import penman
from penman.models.amr import model

from ccg.amr.fillers import FRAME
from ccg.formats.penman import AmrExample
from training.amr.corpora.draft import Draft, Edge
from training.amr.corpora.modernize import modernize

UNLISTED_ROLES = 0b111  # A verb that PropBank lacks is `lemma-00`, with ARG0 to ARG2.
_NUMBERED = re.compile(r"ARG\d")
_LISTED = re.compile(r"(op|snt)\d+")
_SINGLE = re.compile(
    r"ARG\d|(?:op|snt)\d+|value|unit|mode|year2?|month|day|weekday|dayperiod|season|quarter"
    r"|decade|century|era|timezone|calendar"
)
_DATE = "date-entity"


class Repair(enum.IntEnum):
    """The most that a graph needed."""

    NONE = 0
    OBVIOUS = 1
    GUESSED = 2


def _numbered(draft: Draft) -> dict[str, list[Edge]]:
    """The numbered roles of each node."""
    found: dict[str, list[Edge]] = {variable: [] for variable in draft.concepts}
    for edge in draft.edges:
        if edge.role[:3] == "ARG" and _NUMBERED.fullmatch(edge.relation) and edge.source in found:
            found[edge.source].append(edge)
    return found


def _bit(edge: Edge) -> int:
    return 1 << int(edge.role[3])


def _mask(edges: Iterable[Edge]) -> int:
    return sum({*map(_bit, edges)})


def _lemmas(word: str) -> Mapping[str, tuple[str, ...]]:
    """The word's lemmas, by part of speech."""
    import lemminflect

    return lemminflect.getAllLemmas(word)


def frames_used(examples: Iterable[AmrExample]) -> dict[str, int]:
    """The frames of some graphs, each with a mask in which bit n is set if it has an ARGn there."""
    found = collections.defaultdict[str, int](int)
    for example in examples:
        draft = Draft(example.tree)
        for variable, edges in _numbered(draft).items():
            if FRAME.fullmatch(concept := draft.concepts[variable]):
                found[concept] |= _mask(edges) | UNLISTED_ROLES * concept.endswith("-00")
    return dict(found)


def _join(draft: Draft, edges: list[Edge]) -> None:
    """Makes the targets of one repeated role the conjuncts of a single target."""
    first = edges[0]
    draft.edges.insert(
        draft.edges.index(first), Edge(first.parent, first.role, both := draft.new("and"), True)
    )
    for number, edge in enumerate(edges, 1):
        edge.parent, edge.role = both, f"op{number}"


def _mend_repeated(draft: Draft, edges: list[Edge]) -> Repair:
    """Leaves one of some edges that have the same source and relation."""
    source, relation = edges[0].source, edges[0].relation
    if listed := _LISTED.fullmatch(relation):
        items = [e for e in draft.edges if e.source == source and _LISTED.fullmatch(e.relation)]
        for number, edge in enumerate(items, 1):
            edge.relabel(f"{listed[1]}{number}")
        return Repair.GUESSED
    kept = [e for e in edges if e.defines or e.child not in draft.concepts] or edges[:1]
    draft.edges = [edge for edge in draft.edges if edge in kept or edge not in edges]
    if not kept[1:]:  # The others were only further mentions of nodes.
        return Repair.OBVIOUS
    if not _NUMBERED.fullmatch(relation):
        draft.edges = [edge for edge in draft.edges if edge not in kept[1:]]
    elif any(edge.is_inverted for edge in kept):
        for edge in kept[1:]:
            edge.relabel("mod")
    else:
        _join(draft, kept)
    return Repair.GUESSED


def _mend_edges(draft: Draft) -> Repair:
    """Removes loops and copies of edges, and mends repeated roles."""
    distinct: dict[tuple[str, str, str], Edge] = {}
    groups = collections.defaultdict[tuple[str, str], list[Edge]](list)
    for edge in draft.edges:
        key = edge.source, edge.relation, edge.target
        if edge.parent != edge.child and (edge.defines or key not in distinct):
            distinct[key] = edge
    worst = Repair.NONE
    if len(distinct) < len(draft.edges):
        kept = set(distinct.values())
        draft.edges, worst = [e for e in draft.edges if e in kept], Repair.OBVIOUS
    for (source, relation, _), edge in distinct.items():
        groups[source, relation].append(edge)
    for (source, relation), edges in groups.items():
        is_field = relation == "time" and draft.concepts.get(source) == _DATE
        if edges[1:] and (is_field or _SINGLE.fullmatch(relation)):
            worst = max(worst, _mend_repeated(draft, edges))
    return worst


class Repairer:
    """Repairs graphs, given `WordTable.frames`. With no frames, any frame may have any role."""

    def __init__(self, frames: Mapping[str, int]):
        self.frames = frames
        self._senses = collections.defaultdict[str, list[str]](list)
        for frame in sorted(frames):
            self._senses[frame.rpartition("-")[0]].append(frame)

    def _roles(self, concept: str) -> int | None:
        """The mask of a concept's numbered roles; None for a frame that should not exist."""
        if concept in self.frames:
            return self.frames[concept]
        if not FRAME.fullmatch(concept):
            return 0
        return UNLISTED_ROLES if concept.endswith("-00") else None if self.frames else -1

    def _listed(self, lemma: str, used: int) -> list[str]:
        """The frames of a word, or else of the verb that it is a form of, that have these roles."""
        spellings = lemma, *_lemmas(lemma).get("VERB", ()), lemma.replace("-", "")
        senses = next(filter(None, map(self._senses.get, spellings)), [])
        return [frame for frame in senses if not used & ~self.frames[frame]]

    def _mend_node(self, draft: Draft, node: str, edges: list[Edge]) -> Repair:
        """Gives a node a concept that exists, and only numbered roles that the concept has."""
        concept, used, worst = draft.concepts[node], _mask(edges), Repair.OBVIOUS
        if (roles := self._roles(concept)) is not None and not used & ~roles:
            return Repair.NONE
        frame = FRAME.fullmatch(concept)
        lemma = frame[1] if frame else concept
        if not roles:
            is_adjective = lemma in _lemmas(lemma).get("ADJ", ()) or "-and-" in lemma
            senses = self._listed(lemma, used)
            # An adjective's frame has no agent: `brown-01` is what a cook does.
            states = [sense for sense in senses if not self.frames[sense] & 1]
            if is_adjective and used in (0, 0b10) and not states:
                draft.concepts[node] = lemma
                for edge in edges:
                    edge.relabel("domain")
                return worst
            senses = states if is_adjective and states else senses
            if senses or frame:
                draft.concepts[node] = senses[0] if senses else f"{lemma}-00"
            if senses[1:] or not frame or (not senses and lemma in self._senses):
                worst = Repair.GUESSED
            roles = self._roles(draft.concepts[node]) or 0
        for edge in (edge for edge in edges if not roles & _bit(edge)):
            if edge.relation == "ARG0" and roles & ~used & 0b10:  # A subject that is no agent.
                edge.relabel("ARG1")
            else:
                edge.relabel("mod")
                worst = Repair.GUESSED
        return worst

    def mend(self, draft: Draft) -> Repair:
        """Makes the graph well formed."""
        worst = _mend_edges(draft)
        nodes = [self._mend_node(draft, *own) for own in _numbered(draft).items()]
        return max(worst, *nodes, _mend_edges(draft) if any(nodes) else worst)

    def gold(self, examples: Iterable[AmrExample], *, to_amr_3: bool) -> list[AmrExample]:
        """The examples with well-formed graphs, in their own conventions or in those of AMR 3."""
        found = []
        for example in examples:
            draft = Draft(example.tree)
            if to_amr_3:
                modernize(draft, example.text)
            self.mend(draft)
            if (tree := draft.tree()).node != example.tree.node:
                example = example._replace(tree=tree, graph=penman.interpret(tree, model))
            found.append(example)
        return found
