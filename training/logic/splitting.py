r"""Splits a logical form into the meanings that its sentence's phrases and words may have.

A *phrase* is a subterm, or some of a conjunction's conjuncts, as a function of its free variables.
A *split* writes a phrase as a small function applied to smaller phrases, its *holes*. That function
is the meaning of a word, or of a unary rule. This is the higher-order splitting of Kwiatkowski et
al. (2010), with all of a word's arguments taken out at once.

>>> from ccg.terms import parse_term
>>> form = Splitter(parse_term("(size:<e,e> (capital:<e,e> peru:e))"))
>>> for split in form.splits(form.whole):
...     print(form.function(form.whole, split.holes))
(lambda $0:e (size:<e,e> $0))
(lambda $0:e (size:<e,e> (capital:<e,e> $0)))
(size:<e,e> (capital:<e,e> peru:e))

Subterms are numbered, and a set of them is an integer with one bit for each.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ccg.logic.types import ENTITY, erase
from ccg.terms import (
    AND,
    Arrow,
    Constant,
    Lambda,
    Literal,
    Term,
    Type,
    Variable,
    declared_type,
    literal,
    operands,
)

MAX_HOLES = 3
MAX_VARIABLES = 3  # Free in one phrase.
UNSAID = 1  # In a set of anchors, the bit that stands for a unary rule.


class Node(NamedTuple):
    """A subterm that is not a function or a conjunction.

    Attributes:
      head: Its constant, or the depth of the lambda that binds its variable.
      arguments: For each, the types of the variables that it binds and the set of its conjuncts.
      scope: The types of the variables that are bound around it, the outermost first.
      free: The depths of those that it uses.
      size: How many constants it holds.
    """

    head: Constant | int
    type: Type
    arguments: tuple[tuple[tuple[Type, ...], int], ...]
    scope: tuple[Type, ...]
    free: frozenset[int]
    size: int


class Split(NamedTuple):
    """The nodes whose constants a function keeps, its holes, and the anchors that could say it."""

    kept: int
    holes: tuple[int, ...]
    anchors: int


@functools.lru_cache(maxsize=1 << 16)
def members(nodes: int) -> tuple[int, ...]:
    """The numbers in a set."""
    return tuple(number for number in range(nodes.bit_length()) if nodes >> number & 1)


def _subsets(nodes: int) -> Iterator[int]:
    """The subsets that are not empty."""
    subset = nodes
    while subset:
        yield subset
        subset = subset - 1 & nodes


class Splitter:
    """The phrases and splits of one form, which must be in normal form.

    Args:
      form: The form.
      anchors_fn: The set of anchors that may say a constant. A split's constants must share one.
      max_constants: The most constants in a split.
      max_conjuncts: A conjunction of n has about 3 ** n splits. So in a longer one, a phrase
        must be a run of conjuncts whose words are neighbours.
      place_fn: Where in the sentence a conjunct's words probably are.
    """

    def __init__(
        self,
        form: Term,
        anchors_fn: Callable[[Constant], int] = lambda _: -1,
        max_constants: int = 3,
        max_conjuncts: int = 4,
        place_fn: Callable[[Term], float] = lambda _: 0,
    ):
        self.max_conjuncts, self._place_fn = max_conjuncts, place_fn
        self.nodes: list[Node] = []
        self.max_constants, self._conjunctions = max_constants, dict[int, int]()
        _, self.whole = self._index(form, ())
        self._anchors = [-1 if isinstance(n.head, int) else anchors_fn(n.head) for n in self.nodes]
        self._cuts, self.free = functools.cache(self._cut), functools.cache(self._free)

    def _index(self, term: Term, scope: tuple[Type, ...]) -> tuple[tuple[Type, ...], int]:
        bound, conjuncts = tuple[Type, ...](), 0
        while isinstance(term, Lambda):
            bound, term = (*bound, term.type), term.body
        scope += bound
        parts = operands(term)
        for part in sorted(parts, key=self._place_fn) if parts[self.max_conjuncts :] else parts:
            head, terms = part if isinstance(part, Literal) else (part, ())
            arguments = tuple([self._index(argument, scope) for argument in terms])
            own = len(scope) - 1 - head.distance if isinstance(head, Variable) else head
            assert isinstance(own, int | Constant)
            below = [self.nodes[number] for _, inner in arguments for number in members(inner)]
            free = {depth for node in below for depth in node.free if depth < len(scope)}
            free |= {own} if isinstance(own, int) else set()
            size = sum(node.size for node in below) + isinstance(own, Constant)
            of_type = erase(declared_type(part, scope[::-1]))
            conjuncts |= 1 << len(self.nodes)
            self.nodes.append(Node(own, of_type, arguments, scope, frozenset(free), size))
        self._conjunctions.update(dict.fromkeys(members(conjuncts), conjuncts))
        return bound, conjuncts

    def conjunction(self, phrase: int) -> int:
        """All the conjuncts of the conjunction that a phrase is taken from."""
        return self._conjunctions[phrase.bit_length() - 1]

    def _free(self, phrase: int) -> tuple[int, ...]:
        """A phrase's free variables, in the order in which it takes them: the innermost first."""
        return tuple(sorted({d for n in members(phrase) for d in self.nodes[n].free}, reverse=True))

    def size(self, phrase: int) -> int:
        """How many constants a phrase holds."""
        return sum(self.nodes[number].size for number in members(phrase))

    def type(self, phrase: int) -> Type:
        """The type of a phrase, without subtypes."""
        found = self.nodes[members(phrase)[0]].type
        for _ in self.free(phrase):
            found = Arrow(ENTITY, found)
        return found

    def constants(self, kept: int) -> tuple[Constant, ...]:
        """The constants of some nodes, the outermost first."""
        return tuple(self.nodes[number].head for number in reversed(members(kept)))  # type: ignore[misc]

    def is_phrase(self, nodes: int) -> bool:
        """Whether some conjuncts can be the meaning of a constituent."""
        free, scope = self.free(nodes), self.nodes[members(nodes)[0]].scope
        are_entities = all(erase(scope[depth]) == ENTITY for depth in free)
        return are_entities and len(free) <= MAX_VARIABLES and self.size(nodes) > 0

    def _join(self, first: Sequence[Split], second: Sequence[Split]) -> list[Split]:
        return [
            Split(kept | other, holes + more, anchors & theirs)
            for kept, holes, anchors in first
            for other, more, theirs in second
            if anchors & theirs
            and len(holes) + len(more) <= MAX_HOLES
            and (kept | other).bit_count() <= self.max_constants
        ]

    def _with_first(self, nodes: int) -> Iterator[int]:
        """The sets of these conjuncts that hold the first. In a long conjunction, only runs."""
        first, whole = nodes & -nodes, self.conjunction(nodes)
        if whole.bit_count() <= self.max_conjuncts:
            yield from (first | subset for subset in (*_subsets(nodes ^ first), 0))
            return
        run = 0
        for number in members(whole & -first):
            if not nodes >> number & 1:
                return
            yield (run := run | 1 << number)

    def _cut(self, nodes: int, holes: int) -> list[Split]:
        """The ways to cut some conjuncts, with at most `holes` holes among them."""
        if not nodes:
            return [Split(0, (), -1)]
        first, found = nodes & -nodes, []
        for hole in filter(self.is_phrase, self._with_first(nodes)) if holes else ():
            found += self._join([Split(0, (hole,), -1)], self._cuts(nodes ^ hole, holes - 1))
        node = self.nodes[number := first.bit_length() - 1]
        kept = [Split(first * isinstance(node.head, Constant), (), self._anchors[number])]
        for _, argument in node.arguments:
            kept = self._join(kept, self._cuts(argument, 2))
        return found + self._join(kept, self._cuts(nodes ^ first, holes))

    def splits(self, phrase: int) -> list[Split]:
        """The ways to write a phrase as a function of smaller ones."""
        return [split for split in self._cuts(phrase, 2) if split.holes != (phrase,)]

    def function(self, phrase: int, holes: Sequence[int]) -> Term:
        """The closed term that gives the phrase when it is applied to the holes in this order."""

        def write(nodes: int, bound: tuple) -> Term:
            # `bound` names the variables in scope, the innermost first: a depth, or a hole's tuple.
            parts = []
            for hole in holes:
                if hole & nodes:
                    variable, nodes = Variable(bound.index((hole,))), nodes ^ hole
                    taken = [Variable(bound.index(depth)) for depth in self.free(hole)]
                    parts.append(literal(variable, taken) if taken else variable)
            for node in map(self.nodes.__getitem__, members(nodes)):
                head = Variable(bound.index(node.head)) if isinstance(node.head, int) else node.head
                arguments = []
                for types, inner in node.arguments:
                    depths = range(len(node.scope), len(node.scope) + len(types))
                    arguments.append(_abstract(types, write(inner, (*depths[::-1], *bound))))
                parts.append(literal(head, arguments) if arguments else head)
            return literal(AND, parts)

        names = *[(hole,) for hole in holes], *self.free(phrase)
        types = *map(self.type, holes), *[ENTITY] * len(self.free(phrase))
        return _abstract(types, write(phrase, names[::-1]))


def _abstract(types: Sequence[Type], body: Term) -> Term:
    for of_type in reversed(types):
        body = Lambda(of_type, body)
    return body
