"""The simply typed lambda calculus, read and printed in Cornell SPF's syntax.

Variables are de Bruijn indices and conjuncts are kept sorted, so `==` ignores the names of
variables and the order of conjuncts.

>>> term = parse_term("(lambda $7:e (and:<t*,t> (red:<e,t> $7) (fox:<e,t> $7)))")
>>> print(term)
(lambda $0:e (and:<t*,t> (fox:<e,t> $0) (red:<e,t> $0)))
>>> print(type_of(term))
<e,t>
"""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ccg.errors import FormatError

MAX_NESTING = 180  # Brackets in the text of a term or a type.


class Arrow(NamedTuple):
    """A function type. A primitive type is its name; `t*` takes any number of `t`."""

    argument: Type
    result: Type

    def __str__(self) -> str:
        return f"<{self.argument},{self.result}>"


class Constant(NamedTuple):
    name: str
    type: Type

    def __str__(self) -> str:
        plain = _PLAIN_NAME.fullmatch(self.name)
        return f"{self.name if plain else json.dumps(self.name, ensure_ascii=False)}:{self.type}"


class Variable(NamedTuple):
    """A bound variable: 0 belongs to the nearest enclosing lambda."""

    distance: int


class Lambda(NamedTuple):
    type: Type  # Of the variable.
    body: Term

    def __str__(self) -> str:
        return _write(self, 0)


class Literal(NamedTuple):
    """A function applied to one or more arguments."""

    predicate: Term
    arguments: tuple[Term, ...]

    def __str__(self) -> str:
        return _write(self, 0)


Type = str | Arrow
Term = Constant | Variable | Lambda | Literal

PREDICATE = Arrow("e", "t")
AND = Constant("and", Arrow("t*", "t"))
OR = Constant("or", Arrow("t*", "t"))

_PLAIN_NAME = re.compile(r'(?!\$|.*//)[^\s():"]+')
_TOKEN = re.compile(r'\s*([()]|"(?:[^"\\]|\\.)*"[^\s()]*|[^\s()]+)')


def literal(predicate: Term, arguments: Iterable[Term]) -> Term:
    """A literal in canonical form: `and` and `or` are flat and sorted."""
    if predicate != AND and predicate != OR:
        if isinstance(predicate, Literal):
            return Literal(predicate.predicate, (*predicate.arguments, *arguments))
        return Literal(predicate, tuple(arguments))
    parts = [part for argument in arguments for part in operands(argument, predicate)]
    # The number of arguments often settles the order, and `repr` is slow.
    key: Callable = _arity if len({*map(_arity, parts)}) == len(parts) else _order
    return parts[0] if len(parts) == 1 else Literal(predicate, tuple(sorted(parts, key=key)))


def operands(term: Term, connective: Term = AND) -> tuple[Term, ...]:
    """The conjuncts of a conjunction; any other term is its own only conjunct."""
    return term.arguments if isinstance(term, Literal) and term.predicate == connective else (term,)


def _arity(term: Term) -> int:
    return len(term.arguments) if isinstance(term, Literal) else 0


def _order(term: Term) -> tuple[int, str]:
    return _arity(term), repr(term)


def subterms(term: Term) -> Iterator[Term]:
    """The term and everything in it, in written order."""
    pending = [term]
    while pending:
        yield (term := pending.pop())
        if isinstance(term, Lambda):
            pending.append(term.body)
        elif isinstance(term, Literal):
            pending.extend((*reversed(term.arguments), term.predicate))


def map_constants(term: Term, change: Callable[[Constant], Term]) -> Term:
    """The term with each constant replaced by the closed term `change(constant)`."""
    if isinstance(term, Constant):
        return change(term)
    if isinstance(term, Lambda):
        return Lambda(term.type, map_constants(term.body, change))
    if isinstance(term, Literal):
        arguments = [map_constants(argument, change) for argument in term.arguments]
        return literal(map_constants(term.predicate, change), arguments)
    return term


def applied(function: Type, argument: Type | None = None) -> Type:
    """The type left when a function takes one argument, whose type is checked if it is given."""
    if not isinstance(function, Arrow):
        raise FormatError(f"a term of type {function} takes no argument")
    if argument is not None and argument != expected(function):
        raise FormatError(f"a function of type {function} cannot take a term of type {argument}")
    return function if function.argument == "t*" else function.result


def expected(function: Arrow) -> Type:
    """The type of a function's next argument."""
    return "t" if function.argument == "t*" else function.argument


def type_of(term: Term, scope: tuple[Type, ...] = ()) -> Type:
    """The term's type. Raises `FormatError` if it has none."""
    if isinstance(term, Constant):
        return term.type
    if isinstance(term, Variable):
        return scope[term.distance]
    if isinstance(term, Lambda):
        return Arrow(term.type, type_of(term.body, (term.type, *scope)))
    found = type_of(term.predicate, scope)
    for argument in term.arguments:
        found = applied(found, type_of(argument, scope))
    return found.result if isinstance(found, Arrow) and found.argument == "t*" else found


def declared_type(term: Term, scope: tuple[Type, ...] = ()) -> Type:
    """The type that the term has if it is well typed. Its arguments are not looked at."""
    if isinstance(term, Lambda):
        return Arrow(term.type, declared_type(term.body, (term.type, *scope)))
    if not isinstance(term, Literal):
        return type_of(term, scope)
    found = declared_type(term.predicate, scope)
    for _ in term.arguments:
        found = applied(found)
    return found.result if isinstance(found, Arrow) and found.argument == "t*" else found


def _write(term: Term, depth: int) -> str:
    if isinstance(term, Constant):
        return str(term)
    if isinstance(term, Variable):
        return f"${depth - 1 - term.distance}"
    if isinstance(term, Lambda):
        return f"(lambda ${depth}:{term.type} {_write(term.body, depth + 1)})"
    return f"({' '.join([_write(part, depth) for part in (term.predicate, *term.arguments)])})"


@functools.lru_cache(maxsize=1024)
def parse_type(text: str) -> Type:
    """Reads a type, such as `<e,<e,t>>`."""
    if re.fullmatch(r"\w+\*?", text):
        return text
    if text.startswith("<") and text.endswith(">") and text.count("<") <= MAX_NESTING:
        depth = 0
        for at, mark in enumerate(text):
            depth += (mark == "<") - (mark == ">")
            if mark == "," and depth == 1:
                return Arrow(parse_type(text[1:at]), parse_type(text[at + 1 : -1]))
    raise FormatError(f"{text!r} is not a type")


def _parse_constant(token: str) -> Constant:
    name, colon, written_type = token.rpartition(":")
    if not name or not colon:
        raise FormatError(f"the constant {token!r} has no type")
    try:
        return Constant(json.loads(name) if name[0] == '"' else name, parse_type(written_type))
    except json.JSONDecodeError:
        raise FormatError(f"{name} is not a quoted name") from None


def parse_term(text: str, check_fn: Callable[[Term], object] = type_of) -> Term:
    """Reads a closed term, and checks its types with `check_fn`.

    By default an argument must have exactly the type that its function takes. For terms with
    subtypes, pass the `check` of a `ccg.logic.types.Types`.
    """
    tokens = _TOKEN.findall(text)[::-1]

    def take() -> str:
        if not tokens:
            raise FormatError("the term ends too early")
        return tokens.pop()

    def read(scope: tuple[str, ...], depth: int) -> Term:
        if depth > MAX_NESTING:
            raise FormatError(f"the term is nested more than {MAX_NESTING} deep")
        token = take()
        if token in scope:
            return Variable(scope.index(token))
        if token.startswith("$"):
            raise FormatError(f"the variable {token} is not bound")
        if token != "(":
            return _parse_constant(token)
        term: Term
        if tokens and tokens[-1] == "lambda":
            take()
            variable = _parse_constant(take())
            term = Lambda(variable.type, read((variable.name, *scope), depth + 1))
        else:
            predicate, arguments = read(scope, depth + 1), [read(scope, depth + 1)]
            while tokens and tokens[-1] != ")":
                arguments.append(read(scope, depth + 1))
            term = literal(predicate, arguments)
        if take() != ")":
            raise FormatError("a lambda has more than one body")
        return term

    term = read((), 0)
    if tokens:
        raise FormatError(f"{tokens[-1]!r} follows the end of the term")
    check_fn(term)
    return term
