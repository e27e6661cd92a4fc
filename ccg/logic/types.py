"""A hierarchy of primitive types, and type checking under it.

As in Cornell SPF, an argument fits a function if its type is a subtype or a supertype of the one
that the function takes. Each use of a variable narrows its type, so nothing is both a cat and a
dog.

>>> from ccg.terms import parse_term
>>> types = Types({"pet": "e", "cat": "pet", "dog": "pet"})
>>> print(parse_term("(age:<pet,e> tom:cat)", types.check))
(age:<pet,e> tom:cat)
>>> parse_term("(lambda $0:e (and:<t*,t> (cat:<cat,t> $0) (dog:<dog,t> $0)))", types.check)
Traceback (most recent call last):
ccg.errors.FormatError: dog:<dog,t> takes a term of type dog, not cat
"""

import functools
from collections.abc import Mapping

from ccg.errors import FormatError
from ccg.terms import (
    AND,
    OR,
    Arrow,
    Constant,
    Lambda,
    Literal,
    Term,
    Type,
    Variable,
    applied,
    expected,
)

ENTITY, TRUTH = "e", "t"
NOT = Constant("not", Arrow(TRUTH, TRUTH))


def erase(of_type: Type) -> Type:
    """The type with `e` for every kind of entity. The searches know only these types."""
    if isinstance(of_type, Arrow):
        return Arrow(erase(of_type.argument), erase(of_type.result))
    return of_type if of_type in (TRUTH, "t*") else ENTITY


def _is_local(term: Term) -> bool:
    return isinstance(term, Literal) and term.predicate in (OR, NOT)


class Types:
    """The primitive types: truth values `t`, entities `e`, and the subtypes of `e`.

    Attributes:
      parents: The supertype of each subtype. If it is None there is no hierarchy: any name but `t`
        is a kind of entity, and any kind of entity fits where another is wanted.
      narrowest: The subtypes that have none of their own.
    """

    def __init__(self, parents: Mapping[str, str] | None = None):
        self.parents = None if parents is None else dict(parents)
        self.narrowest = {*(parents or {})} - {*(parents or {}).values()}
        self.meet = functools.cache(self._meet)

    def lineage(self, name: str) -> list[str]:
        """A primitive type, then its supertypes up to `e`."""
        names = [name]
        while names[-1] not in (ENTITY, TRUTH, "t*"):
            parent = ENTITY if self.parents is None else self.parents.get(names[-1])
            if parent is None:
                raise FormatError(f"the type {names[-1]} is not in the type hierarchy")
            if parent in names:
                raise FormatError(f"the type {parent} is its own supertype")
            names.append(parent)
        return names

    def _meet(self, first: Type, second: Type) -> Type | None:
        """The narrower of two types, or None if neither fits where the other is wanted."""
        if isinstance(first, Arrow) and isinstance(second, Arrow):
            argument, result = map(self.meet, first, second)
            return Arrow(argument, result) if argument and result else None
        if isinstance(first, Arrow) or isinstance(second, Arrow):
            return None
        above_first, above_second = self.lineage(first), self.lineage(second)
        if first in above_second:
            return second
        is_loose = self.parents is None and above_first[-1] == above_second[-1]
        return first if second in above_first or is_loose else None

    def check(self, term: Term, scope: list[Type] | None = None) -> Type:
        """The term's narrowest type. Raises `FormatError` if it has none.

        `scope` holds the types of the free variables, the innermost last. It is narrowed in place.
        """
        scope = [] if scope is None else scope
        if isinstance(term, Variable):
            return scope[-1 - term.distance]
        if not isinstance(term, Literal):
            self.meet(term.type, term.type)  # Refuses an unknown type.
        if isinstance(term, Constant):
            return term.type
        if isinstance(term, Lambda):
            scope.append(term.type)
            result = self.check(term.body, scope)
            return Arrow(scope.pop(), result)
        function = self.check(term.predicate, scope)
        # What is said of a variable in one alternative, or denied of it, does not hold elsewhere.
        # So those are checked last, against all that the other conjuncts say.
        is_local, is_conjunction = _is_local(term), term.predicate == AND
        for argument in sorted(term.arguments, key=_is_local) if is_conjunction else term.arguments:
            name = term.predicate if isinstance(term.predicate, Constant) else "a function"
            if not isinstance(function, Arrow):
                raise FormatError(f"{name} has too many arguments")
            found = self.check(argument, scope.copy() if is_local else scope)
            if (narrowed := self.meet(found, expected(function))) is None:
                raise FormatError(f"{name} takes a term of type {expected(function)}, not {found}")
            if isinstance(argument, Variable):
                scope[-1 - argument.distance] = narrowed
            function = applied(function)
        takes_any_number = isinstance(function, Arrow) and function.argument == "t*"
        return function.result if takes_any_number else function  # type: ignore[union-attr]
