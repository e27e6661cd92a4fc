import random

import pytest

from ccg.errors import FormatError
from ccg.semantics.reduction import apply, compose, evaluate, normalize, read_back
from ccg.terms import (
    AND,
    PREDICATE,
    Arrow,
    Constant,
    Lambda,
    Literal,
    Variable,
    literal,
    parse_term,
    type_of,
)

TYPES = ["e", "t", PREDICATE, Arrow("e", "e"), Arrow(PREDICATE, PREDICATE)]


def random_term(rng, wanted, scope=(), depth=4):
    """A well-typed term with redexes, conjunctions and partial applications."""
    kind = rng.randrange(4) if depth else None
    if kind == 0 and isinstance(wanted, Arrow):
        return Lambda(
            wanted.argument, random_term(rng, wanted.result, (wanted.argument, *scope), depth - 1)
        )
    if kind == 1 and wanted == "t":
        return literal(AND, [random_term(rng, "t", scope, depth - 1) for _ in range(2)])
    if kind is not None and kind < 3:
        taken = rng.choice(TYPES)
        function = Lambda(taken, random_term(rng, wanted, (taken, *scope), depth - 1))
        function = rng.choice([function, random_term(rng, Arrow(taken, wanted), scope, depth - 1)])
        return literal(function, [random_term(rng, taken, scope, depth - 1)])
    bound = [Variable(n) for n, known in enumerate(scope) if known == wanted]
    return rng.choice(
        [*bound, *bound, Constant(rng.choice(["p", "q", 'a "b" (c):', "$0", "x//y"]), wanted)]
    )


def shifted(term, by, cutoff=0):
    return replaced(
        term, lambda v, depth: Variable(v.distance + by * (v.distance >= depth)), cutoff
    )


def replaced(term, change, depth=0):
    if isinstance(term, Variable):
        return change(term, depth)
    if isinstance(term, Lambda):
        return Lambda(term.type, replaced(term.body, change, depth + 1))
    if isinstance(term, Literal):
        return literal(
            replaced(term.predicate, change, depth),
            [replaced(a, change, depth) for a in term.arguments],
        )
    return term


def by_substitution(term):
    """The beta-normal form, the textbook way."""
    if isinstance(term, Lambda):
        return Lambda(term.type, by_substitution(term.body))
    if not isinstance(term, Literal):
        return term
    function, (first, *rest) = by_substitution(term.predicate), term.arguments
    if not isinstance(function, Lambda):
        return literal(function, map(by_substitution, term.arguments))
    body = replaced(
        function.body,
        lambda v, depth: (
            shifted(first, depth)
            if v.distance == depth
            else Variable(v.distance - (v.distance > depth))
        ),
    )
    return by_substitution(literal(body, rest) if rest else body)


def test_evaluation_agrees_with_substitution_keeps_types_and_is_idempotent():
    rng, reduced = random.Random(0), 0
    for _ in range(300):
        wanted = rng.choice(TYPES)
        term = random_term(rng, wanted)
        normal = normalize(term)
        assert type_of(term) == type_of(normal) == wanted
        assert normalize(normal) == normal == normalize(by_substitution(term))
        assert parse_term(str(term)) == term
        reduced += by_substitution(term) != term
    assert reduced > 50


def test_composition_is_application_in_turn():
    rng = random.Random(1)
    for _ in range(100):
        f, g, x = (random_term(rng, t) for t in (Arrow(PREDICATE, "e"), Arrow("e", PREDICATE), "e"))
        composed = read_back(compose(evaluate(f), evaluate(g), 1), Arrow("e", "e"))
        assert apply(composed, x) == apply(f, apply(g, x))


def test_equality_ignores_variable_names_and_the_order_and_nesting_of_conjuncts():
    a = "(lambda $0:e (and:<t*,t> (p:<e,t> $0) (and:<t*,t> (q:<e,t> $0) r:t)))"
    b = "(lambda $5:e (and:<t*,t> r:t (q:<e,t> $5) (p:<e,t> $5)))"
    assert parse_term(a) == parse_term(b) != parse_term(b.replace("q:", "s:"))


@pytest.mark.parametrize(
    "text",
    [
        "",
        "fox",
        "fox:<e",
        "(p:<e,t>)",
        "(p:<e,t> a:t)",
        "(p:<e,t> $0)",
        "a:e b:e",
        "(lambda $0:e $0 $0)",
        "(f:<e,e> " * 500,
        '"a:e',
    ],
)
def test_a_malformed_or_ill_typed_term_is_refused(text):
    with pytest.raises(FormatError):
        parse_term(text)
