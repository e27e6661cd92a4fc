"""Evaluates lambda terms as Python closures, and reads the results back as terms.

An interpretation gives each constant a Python value. Under `symbol`, constants stand for
themselves, and reading back gives the normal form. `ccg.amr.graph` has another, which builds a
graph directly.

>>> from ccg.terms import parse_term
>>> twice = parse_term("(lambda $0:<e,e> (lambda $1:e ($0 ($0 $1))))")
>>> print(apply(twice, parse_term("father:<e,e>")))
(lambda $0:e (father:<e,e> (father:<e,e> $0)))
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from ccg.terms import (
    Arrow,
    Constant,
    Lambda,
    Literal,
    Term,
    Type,
    Variable,
    applied,
    expected,
    literal,
    type_of,
)

Value = Any  # A curried function, or whatever the interpretation makes of a primitive type.
Interpretation = Callable[[Constant], Value]


class Symbol:
    """A constant, or the variable of the lambda at some depth, with its arguments so far."""

    __slots__ = ("head", "type", "arguments")

    def __init__(self, head: Constant | int, head_type: Type, arguments: tuple[Value, ...] = ()):
        self.head, self.type, self.arguments = head, head_type, arguments

    def __call__(self, *arguments: Value) -> Symbol:
        return Symbol(self.head, self.type, self.arguments + arguments)


def symbol(constant: Constant) -> Symbol:
    """The interpretation under which each constant stands for itself."""
    return Symbol(constant, constant.type)


@functools.lru_cache(maxsize=1 << 15)
def compile_term(term: Term) -> tuple[Callable[..., Value], tuple[Constant, ...]]:
    """A function from the values of the term's constants to its value, and those constants.

    A constant receives all its arguments in one call; other functions take them one at a time.
    """
    constants: dict[Constant, str] = {}

    def source(part: Term, depth: int) -> str:
        if isinstance(part, Constant):
            return constants.setdefault(part, f"c{len(constants)}")
        if isinstance(part, Variable):
            return f"v{depth - 1 - part.distance}"
        if isinstance(part, Lambda):
            return f"(lambda v{depth}: {source(part.body, depth + 1)})"
        separator = ", " if isinstance(part.predicate, Constant) else ")("
        arguments = separator.join([source(argument, depth) for argument in part.arguments])
        return f"{source(part.predicate, depth)}({arguments})"

    # The source holds only names made above: no text of the term reaches it.
    body = source(term, 0)
    return _function(f"lambda {', '.join(constants.values())}: {body}"), tuple(constants)


@functools.lru_cache(maxsize=1 << 12)
def _function(source: str) -> Callable[..., Value]:
    """Terms that differ only in their constants, as all names do, are compiled once."""
    return eval(source, {})


def evaluate(term: Term, interpretation: Interpretation = symbol) -> Value:
    """The value of a closed term."""
    build, constants = compile_term(term)
    return build(*[interpretation(constant) for constant in constants])


def read_back(value: Value, of_type: Type, depth: int = 0) -> Term:
    """The beta-normal, eta-long term of a value made under `symbol`."""
    if isinstance(of_type, Arrow):
        body = value(Symbol(depth, of_type.argument))
        return Lambda(of_type.argument, read_back(body, of_type.result, depth + 1))
    head = Variable(depth - 1 - value.head) if isinstance(value.head, int) else value.head
    arguments, remaining = [], value.type
    for argument in value.arguments:
        arguments.append(read_back(argument, expected(remaining), depth))
        remaining = applied(remaining)
    return literal(head, arguments) if arguments else head


def normalize(term: Term) -> Term:
    """The beta-normal, eta-long form of a closed term."""
    return read_back(evaluate(term), type_of(term))


def apply(function: Term, *arguments: Term) -> Term:
    """The normal form of a function applied to arguments."""
    return normalize(Literal(function, arguments))


def curry(count: int, function: Callable[..., Value]) -> Value:
    """`function` as a value that takes its `count` arguments one at a time."""
    if count == 0:
        return function()
    return lambda argument: curry(count - 1, functools.partial(function, argument))


def lift(value: Value) -> Value:
    """Type raising: the function that gives the value to any function."""
    return lambda function: function(value)


def compose(primary: Value, secondary: Value, degree: int) -> Value:
    """Application (degree 0) or generalised composition of two values."""
    if degree == 0:
        return primary(secondary)
    return lambda argument: compose(primary, secondary(argument), degree - 1)
