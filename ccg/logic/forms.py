"""What the lambda-calculus task needs to know of a logical form: equality, constants, categories.

>>> from ccg.terms import parse_term
>>> print(category_of(parse_term("border:<e,<e,t>>").type))
N|NP
>>> short = parse_term("(count:<<e,t>,e> cat:<e,t>)")
>>> same_form(short, parse_term("(count:<<e,t>,e> (lambda $5:e (cat:<e,t> $5)))"))
True
"""

import functools
from typing import TypeGuard

from ccg.categories import EITHER, Atom, Category, Functor
from ccg.logic.tokens import tokenize
from ccg.logic.types import ENTITY, TRUTH, erase
from ccg.semantics.reduction import evaluate, read_back
from ccg.terms import (
    AND,
    PREDICATE,
    Arrow,
    Constant,
    Lambda,
    Literal,
    Term,
    Type,
    applied,
    declared_type,
    expected,
    literal,
    subterms,
)

NOUN, NOUN_PHRASE, SENTENCE = Atom("N", ""), Atom("NP", ""), Atom("S", "")
ATOMS: dict[Type, Atom] = {PREDICATE: NOUN, ENTITY: NOUN_PHRASE, TRUTH: SENTENCE}


@functools.cache
def category_of(of_type: Type, slash: str = EITHER) -> Category:
    """The category of the phrases with some type. It seeks its arguments on the side of `slash`."""
    of_type = erase(of_type)
    if of_type in ATOMS:
        return ATOMS[of_type]
    assert isinstance(of_type, Arrow)
    return Functor(category_of(of_type.result, slash), slash, category_of(expected(of_type)))


def constants_of(form: Term) -> list[Constant]:
    """The constants that words must account for, in written order: all but `and`."""
    return [part for part in subterms(form) if isinstance(part, Constant) and part != AND]


def is_name(form: Term | None) -> TypeGuard[Constant]:
    """Whether a form is one constant that names an entity."""
    return isinstance(form, Constant) and erase(form.type) == ENTITY


def spelling(constant: Constant) -> tuple[str, ...]:
    """The tokens of a constant's own name: `new_york:s` has two."""
    return tokenize(constant.name.replace("_", " ")).tokens


def normal_form(form: Term) -> Term:
    """The beta-normal, eta-long form. Its variables take their types from their functions."""
    return read_back(evaluate(form), erase(declared_type(form)))


def expanded(form: Term, wanted: Type | None = None) -> Term:
    """The form with `(lambda $0 (f $0))` for each constant `f` that is passed as a function."""
    if isinstance(form, Constant) and isinstance(form.type, Arrow):
        return read_back(evaluate(form), wanted if isinstance(wanted, Arrow) else erase(form.type))
    if isinstance(form, Lambda):
        return Lambda(form.type, expanded(form.body))
    if not isinstance(form, Literal):
        return form
    function, arguments = getattr(form.predicate, "type", None), []
    for argument in form.arguments:
        takes = isinstance(form.predicate, Constant) and isinstance(function, Arrow)
        arguments.append(expanded(argument, expected(function) if takes else None))  # type: ignore[arg-type]
        function = applied(function) if takes else None  # type: ignore[arg-type]
    return literal(form.predicate, arguments)


def same_form(first: Term | None, second: Term | None) -> bool:
    """Whether two forms are equal up to the names of variables and the order of conjuncts."""
    if first is None or second is None:
        return False
    return first == second or expanded(first) == expanded(second)
