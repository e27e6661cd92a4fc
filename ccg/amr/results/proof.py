"""Writes stage two's decisions into the logical forms of a derivation.

Stage two decides about a graph, but a proof shows terms, in which one constant appears at every
step from its word up to the root. So each placeholder of each entry first gets a name of its own.
The root's term then shows which edge or node each has become, and that decides what it is called
in every step. Skolem terms get the identifiers that `Parse.logical_form` gives them.

An argument for which the graph has no edge, such as the unsaid subject of an infinitive, has no
role to show, and is left out.
"""

import collections
import copy
import functools
from collections.abc import Iterator, Sequence
from typing import Any

from ccg.amr.binding import simplified
from ccg.amr.graph import Edge, Node, nodes
from ccg.amr.logical_form import (
    ID,
    IS,
    NAME_PARTS,
    NAMED,
    NOBODY,
    OPEN_ROLES,
    REFERENCE,
    REL_OF,
    ROLE_PREFIX,
    SKOLEM,
    SUCH_THAT,
)
from ccg.amr.resolution import Resolution
from ccg.amr.results.draft import Draft
from ccg.derivation import Derivation
from ccg.lexicon import Entry
from ccg.rules import FRAGMENTS
from ccg.semantics.grammar import Grammar, UnaryRule, replay
from ccg.semantics.task import Source
from ccg.terms import (
    AND,
    PREDICATE,
    Constant,
    Lambda,
    Literal,
    Term,
    Variable,
    literal,
    map_constants,
    operands,
    subterms,
)

_FIXED = {ROLE_PREFIX + role for role in (IS, SUCH_THAT, NAME_PARTS)}
_OPEN = {ROLE_PREFIX + role for role in (*OPEN_ROLES, REL_OF)}
_SIMPLIFIED = frozenset({ROLE_PREFIX + IS, NOBODY.name})
_AGAIN = "'"  # After the identifier of a further mention, until it is written as a reference.


@functools.lru_cache(maxsize=8)
def _unsimplified(grammar: Grammar) -> Grammar:
    own: Any = copy.copy(grammar)
    own.shown = lambda form: form
    return own


def _is_skolem(term: Term) -> bool:
    return isinstance(term, Literal) and term.predicate == SKOLEM


def _is_unsaid(term: Term) -> bool:
    """Whether a conjunct still has a placeholder for its role, and no entity of its own."""
    is_open = isinstance(term, Literal) and getattr(term.predicate, "name", "") in _OPEN
    return is_open and not any(map(_is_skolem, subterms(term)))


def _pieces(tree: Derivation) -> Iterator[Term]:
    """The meaning of a whole derivation, or those of its fragments."""
    pending = [tree]
    while pending:
        step = pending.pop()
        if step.rule == FRAGMENTS:
            pending += step.children
        elif step.semantics is not None:
            yield step.semantics


def _with_references(term: Term) -> Term:
    """A further mention becomes a reference, unless it says something new of its entity."""
    if isinstance(term, Lambda):
        return Lambda(term.type, _with_references(term.body))
    if isinstance(term, Constant) and term.type == ID.type:
        return Constant(term.name.partition(_AGAIN)[0], term.type)
    if not isinstance(term, Literal):
        return term
    arguments: list[Any] = [*map(_with_references, term.arguments)]
    if _is_skolem(term) and arguments[0] != term.arguments[0]:
        said = [getattr(part, "predicate", part) for part in operands(arguments[1].body)]
        if sum(getattr(own, "name", "") != ROLE_PREFIX + "name" for own in said) == 1:
            return Literal(REFERENCE, (arguments[0],))
    return literal(term.predicate, arguments)


def _shown(form: Term) -> Term:
    """A resolved form as a proof shows it. Most forms need no change, which is quick to see."""
    constants = [term for term in subterms(form) if type(term) is Constant]
    names = [own.name for own in constants if own.type == ID.type and own != ID]
    if len(set(names)) < len(names) or not _SIMPLIFIED.isdisjoint(own.name for own in constants):
        form = simplified(form)
    return _with_references(form) if any(_AGAIN in name for name in names) else form


class _Proof:
    """The placeholders of one derivation. A *tag* is a constant that was renamed to stand out."""

    def __init__(self, root: Node, draft: Draft, resolution: Resolution):
        whole = getattr(resolution.sentence, "starts", None)

        def place(token: int) -> int:
            return whole[token] if whole and token >= 0 else token

        self._resolution, self._tags = resolution, dict[Term, tuple[Constant, int]]()
        self._starts = {node: place(start) for node, (start, _) in draft.nodes.items()}
        self._drafted = {(place(at), name): node for node, (at, name) in draft.nodes.items()}
        self._edges = collections.defaultdict[tuple[int, str], list](list)
        for edge, (source, role, target) in draft.edges.items():
            self._edges[place(edge.token), ROLE_PREFIX + role].append((edge, source, target))
        self._ids = {node: f"!{number}" for number, node in enumerate(nodes(root), start=1)}
        self._written = collections.defaultdict[tuple[int, str], list[Node]](list)
        for node in self._ids:
            self._written[node.start, node.concept].append(node)
        self._roles: dict[Term, Edge] = {}
        self._resolved = functools.cache(self._resolve)  # A phrase recurs in every step above it.
        self._entities = collections.defaultdict[Term, set[Constant]](set)  # Each id tag's values.

    def tagged(self, form: Term, token: int) -> Term:
        """The form of an entry that starts at a token, with a tag for each open constant."""

        def tag(constant: Constant) -> Constant:
            is_role = constant.name.startswith(ROLE_PREFIX) and constant.name not in _FIXED
            if not (constant == ID or constant.type == PREDICATE or is_role):
                return constant
            own = Constant(f"{constant.name}#{len(self._tags)}", constant.type)
            self._tags[own] = constant, token
            return own

        return map_constants(form, tag)

    def _concept(self, term: Any) -> tuple[int, str] | None:
        """The token and the concept of a Skolem term's node, or of a lambda's variable."""
        term = term.arguments[1] if _is_skolem(term) else term
        for part in operands(term.body) if isinstance(term, Lambda) else ():
            if getattr(part, "arguments", ()) == (Variable(0),) and part.predicate in self._tags:  # type: ignore[union-attr]
                constant, token = self._tags[part.predicate]  # type: ignore[union-attr]
                return token, constant.name
        return None

    def _identifier(self, concept: tuple[int, str] | None) -> Constant:
        if concept is None:
            return ID
        drafted = self._drafted.get(concept)
        stays = self._resolution.kept.get(drafted, drafted)  # type: ignore[arg-type]
        if stays in self._resolution.merged and stays in self._ids:
            again = "" if stays.start == concept[0] else f"{_AGAIN}{concept[0]}"
            return Constant(self._ids[stays] + again, ID.type)
        found = self._written[concept[0], self._type(*concept)]
        found = found or [node for node in self._ids if concept == (-1, node.concept)]
        return Constant(self._ids[found[0]], ID.type) if len(found) == 1 else ID

    def _type(self, token: int, concept: str) -> str:
        named = self._drafted.get((token, concept)) if concept == NAMED else None
        return named.concept if named else concept

    def _find_edge(self, tag: Term, value: Term, source: int | None, far: int | None) -> None:
        """Finds the edge that a role has made, by as much as is known of its two ends."""
        constant, token = self._tags[tag]

        def fit(own: tuple[Edge, Node, Any]) -> tuple[bool, ...]:
            edge, node, target = own
            return (
                self._starts[node] == source,
                self._starts.get(getattr(target, "node", target)) == far,
                str(target).strip('"') == getattr(value, "name", None),
                edge not in self._roles.values(),
            )

        if candidates := self._edges[token, constant.name]:
            self._roles[tag] = edge = max(candidates, key=fit)[0]
            referent = self._resolution.referents.get(edge)
            stays = self._resolution.kept.get(referent, referent)  # type: ignore[arg-type]
            if stays in self._ids and getattr(value, "predicate", None) == REFERENCE:
                self._entities[value.arguments[0]].add(Constant(self._ids[stays], ID.type))  # type: ignore[union-attr]

    def _token(self, term: Term, scope: tuple[int | None, ...]) -> int | None:
        """Where the node of a variable, a Skolem term or a lambda starts, if that is known."""
        if isinstance(term, Variable):
            return scope[term.distance]
        return (self._concept(term) or (None,))[0]

    def _find_edges(self, term: Term, scope: tuple[int | None, ...] = ()) -> None:
        """`scope` has the token of each bound variable's node, the innermost first."""
        if isinstance(term, Lambda):
            self._find_edges(term.body, (self._token(term, scope), *scope))
        elif isinstance(term, Literal):
            is_new = term.predicate in self._tags and term.predicate not in self._roles
            if is_new and len(term.arguments) == 2:
                ends = (self._token(end, scope) for end in term.arguments)
                self._find_edge(term.predicate, term.arguments[1], *ends)
            for argument in term.arguments:
                self._find_edges(argument, scope)

    def read(self, meaning: Term) -> None:
        """Learns from a finished meaning what its tags have become."""
        skolems: list[Any] = [*filter(_is_skolem, subterms(meaning))]
        for term in skolems:
            if concept := self._concept(term):
                self._entities[term.arguments[0]].add(self._identifier(concept))
        own = {term.arguments[0] for term in skolems}
        self._find_edges(simplified(map_constants(meaning, lambda c: ID if c in own else c)))

    def _resolve(self, term: Term) -> Term:
        if isinstance(term, Lambda):
            return Lambda(term.type, self._resolved(term.body))
        if isinstance(term, Literal):
            arguments = [*map(self._resolved, term.arguments)]
            if term.predicate == AND:
                arguments = [own for own in arguments if not _is_unsaid(own)] or arguments
            if _is_skolem(term) and (concept := self._concept(term)):
                arguments[0] = self._identifier(concept)
            return literal(self._resolved(term.predicate), arguments)
        if term not in self._tags:
            return term
        constant, token = self._tags[term]
        if constant == ID:
            return next(iter(found)) if len(found := self._entities[term]) == 1 else ID
        if term in self._roles and self._roles[term].role:
            return Constant(ROLE_PREFIX + self._roles[term].role, constant.type)
        return Constant(self._type(token, constant.name), constant.type)

    def shown(self, tree: Derivation) -> Derivation:
        """A derivation with its tags resolved."""
        stack: list[Derivation] = []
        for step in tree.steps():
            first, form = len(stack) - len(step.children), step.semantics
            form = form and _shown(self._resolved(form))
            stack[first:] = [step._replace(children=tuple(stack[first:]), semantics=form)]
        return stack[0]


def resolved_derivation(
    source: Source, root: Node, draft: Draft, resolution: Resolution
) -> Derivation:
    """The derivation of a graph, with the roles, types and references that stage two gave it."""
    grammar, actions, tokens = source
    proof, forms = _Proof(root, draft, resolution), {}
    steps: Sequence[Any] = replay(grammar.operations(actions))
    for number, (action, start, *_) in enumerate(steps):
        if isinstance(action, (Entry, UnaryRule)) and action.form is not None:
            forms[number] = proof.tagged(action.form, start if isinstance(action, Entry) else -1)
    tree = _unsimplified(grammar).derivation(actions, tokens, forms)
    for meaning in _pieces(tree):
        proof.read(meaning)
    return proof.shown(tree)
