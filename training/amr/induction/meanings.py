r"""Writes a lexical template from a description of the graph that it builds.

A description is a small tree. Its leaves may be the entry's arguments, numbered from the outermost.
An argument that is itself a function says what the entry gives it. So "wants" passes its subject,
argument 1, on to its infinitive, argument 0:

>>> infinitive = Argument("/", S, (("\\", NP, 1),))
>>> wants = Meaning(Fragment(concept("want-01"), (("ARG0", 1), ("ARG1", 0))),
...                 (infinitive, Argument("\\", NP)), S)
>>> print(template(wants))  # doctest: +NORMALIZE_WHITESPACE
(S\NP)/(S\NP) : (lambda $0:<e,<e,t>> (lambda $1:e (lambda $2:e (and:<t*,t> (want-01:<e,t> $2)
  (c_ARG0:<e,<e,t>> $2 $1)
  (c_ARG1:<e,<e,t>> $2 (a:<id,<<e,t>,e>> na:id (lambda $3:e ($0 $1 $3))))))))
"""

from __future__ import annotations

import enum
import functools
from collections.abc import Sequence
from typing import NamedTuple

from ccg.amr.fillers import concept
from ccg.amr.grammar import NP, AmrGrammar, S  # noqa: F401 (the example uses them)
from ccg.amr.graph import Edge, Node
from ccg.amr.logical_form import ID, NOBODY, REFERENCE, entity_value, predicate_value
from ccg.categories import FORWARD, Atom, Category, Functor
from ccg.lexicon import Template
from ccg.semantics.grammar import UnaryRule
from ccg.semantics.reduction import Value, curry, evaluate, read_back, symbol
from ccg.terms import PREDICATE, Constant, Term

_GRAMMAR = AmrGrammar()


class Unsaid(enum.Enum):
    """An entity that no argument gives."""

    NOBODY = enum.auto()  # The subject of "to err" in "to err is human".
    REFERENCE = enum.auto()  # Another node of the graph, which stage two finds.
    YOU = enum.auto()  # The subject of a command.
    SELF = enum.auto()  # The node that the edge starts from: a relative clause's noun.


class Fragment(NamedTuple):
    """A node with its edges. It is a filler, an argument by its number, or has no concept."""

    filler: Term | int | None
    edges: tuple[tuple[str, Part], ...] = ()


Part = Fragment | Unsaid | int


class Argument(NamedTuple):
    """What an entry takes: a phrase that gives `atom` once it has been `given` its own arguments.

    Attributes:
      given: From the innermost, each one's slash, its atom, and what fills it.
    """

    slash: str
    atom: Atom
    given: tuple[tuple[str, Atom, Part], ...] = ()

    @property
    def category(self) -> Category:
        category: Category = self.atom
        for slash, atom, _ in self.given:
            category = Functor(category, slash, atom)
        return category


class Meaning(NamedTuple):
    """An entry that builds `graph` from its `arguments`, the outermost first."""

    graph: Part
    arguments: tuple[Argument, ...]
    result: Atom


def _is_predicate(atom: Atom) -> bool:
    return _GRAMMAR.semantic_type(atom) == PREDICATE


class _Evaluator(NamedTuple):
    arguments: Sequence[Argument]
    values: Sequence[Value]

    def argument(self, number: int, source: Value) -> Value:
        value = self.values[number]
        for _, atom, part in reversed(self.arguments[number].given):
            value = value(
                self.predicate(part) if _is_predicate(atom) else self.entity(part, source)
            )
        return value

    def predicate(self, part: Part) -> Value:
        if isinstance(part, int):
            return self.argument(part, None)
        assert isinstance(part, Fragment)
        filler = part.filler
        own = (
            self.argument(filler, None) if isinstance(filler, int) else filler and evaluate(filler)
        )

        def says(node: Value) -> Value:
            edges = [Edge(role, self.entity(target, node)) for role, target in part.edges]
            return predicate_value(Node(own, edges), {})(node)

        return says

    def entity(self, part: Part, source: Value) -> Value:
        match part:
            case Unsaid.SELF:
                return source
            case Unsaid.NOBODY:
                return symbol(NOBODY)
            case Unsaid.REFERENCE:
                return symbol(REFERENCE)(symbol(ID))
            case Unsaid.YOU:
                return self.entity(Fragment(concept("you")), source)
            case Fragment(Constant() as constant, _) if constant.type != PREDICATE:
                return symbol(constant)
            case int():
                value, atom = self.argument(part, source), self.arguments[part].atom
                return entity_value(Node(value), {}) if _is_predicate(atom) else value
        return entity_value(Node(self.predicate(part)), {})


@functools.lru_cache(maxsize=1 << 15)
def template(meaning: Meaning) -> Template:
    """The category and the lambda term of a meaning."""
    graph, arguments, result = meaning
    category: Category = result
    for argument in reversed(arguments):
        category = Functor(category, argument.slash, argument.category)

    def body(*values: Value) -> Value:
        evaluator = _Evaluator(arguments, values)
        is_open = _is_predicate(result)
        return evaluator.predicate(graph) if is_open else evaluator.entity(graph, None)

    value = curry(len(arguments), body)
    return Template(category, read_back(value, _GRAMMAR.semantic_type(category)))


def unary_rule(meaning: Meaning) -> UnaryRule:
    """The rule that changes a meaning's outermost argument into the rest of it."""
    category, form = template(meaning)
    assert isinstance(category, Functor) and category.slash == FORWARD and form is not None
    return UnaryRule(category.argument, category.result, form)
