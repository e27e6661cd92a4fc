"""What a corpus's forms have in common beyond their types, learned by counting.

A type says that anything can be in any place. The training forms say that rivers are in states,
and never states in rivers. `Conventions` keeps such *selections*, a constant with the narrowest
types of its arguments, and makes a form pay for a new one.

>>> from ccg.terms import parse_term
>>> types = Types({"lo": "e", "river": "lo", "state": "lo"})
>>> usual = parse_term("(in:<lo,<lo,t>> red:river texas:state)", types.check)
>>> odd = parse_term("(in:<lo,<lo,t>> texas:state red:river)", types.check)
>>> conventions = Conventions().extended([usual] * 9, types)
>>> conventions.score(usual, types), round(conventions.score(odd, types))
(0.0, -3)
"""

import collections
import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

from ccg.logic.forms import normal_form, same_form
from ccg.logic.types import Types, erase
from ccg.terms import AND, Arrow, Constant, Lambda, Literal, Term, Type, Variable, literal

# A variable may have the type that its function takes, `e`, or the narrowest that its uses allow.
BINDINGS = ("taken", "widest", "narrowest")


@functools.cache
def _signature(constant: Constant, count: int) -> tuple[str, list[Type], Type]:
    """A constant's text, the types of its first `count` arguments, and the type that is left."""
    taken, rest = [], constant.type
    for _ in range(count):
        assert isinstance(rest, Arrow)
        taken.append("t" if rest.argument == "t*" else rest.argument)
        rest = rest if rest.argument == "t*" else rest.result
    return str(constant), taken, "t" if isinstance(rest, Arrow) else rest


def selections(form: Term, types: Types) -> list[tuple[str, str]]:
    """Each constant of a well-typed, normal form, with the narrowest types of its arguments.

    The functions that one constant takes range over the same things, as in `argmax`, and so does
    its result if it has their variable's type. Anything can be counted or picked, so all that is
    kept of such a constant is whether the form says exactly what kind of thing it ranges over.
    """
    found: list[tuple[str, list[list]]] = []

    def visit(term: Term, scope: tuple[list, ...]) -> list:
        # A type is held in a list of one, so that a later use can narrow it.
        if isinstance(term, Variable):
            return scope[term.distance]
        if isinstance(term, Lambda):
            return visit(term.body, ([term.type], *scope))
        if isinstance(term, Constant) or not isinstance(term.predicate, Constant):
            return [getattr(term, "type", "t")]
        name, taken, result = _signature(term.predicate, len(term.arguments))
        cells, shared, made = [], list[Type](), [result]
        for argument, wanted in zip(term.arguments, taken, strict=True):
            if isinstance(argument, Lambda):
                shared = shared or [argument.type]
                made = shared if argument.type == result else made
                visit(argument.body, (shared, *scope))
            else:
                cells.append(cell := visit(argument, scope))
                cell[0] = types.meet(cell[0], wanted) or cell[0]
        if shared:
            found.append((name, [[shared[0] in types.narrowest]]))
        elif term.predicate != AND:
            found.append((name, cells))
        else:  # What matters of a conjunction is whether it says something twice.
            found.append((name, [[len(set(term.arguments)) < len(term.arguments)]]))
        return made

    visit(form, ())
    return [(name, " ".join([str(cell[0]) for cell in cells])) for name, cells in found]


def rebound(form: Term, binding: str, types: Types, scope: tuple[Type, ...] = ()) -> Term:
    """A normal form with its variables' types written in one of the `BINDINGS`."""
    if binding == "taken":
        return form
    if isinstance(form, Literal):
        return literal(form.predicate, [rebound(a, binding, types, scope) for a in form.arguments])
    if not isinstance(form, Lambda):
        return form
    own = erase(form.type) if binding == "widest" else types.check(form, list(scope))[0]
    return Lambda(own, rebound(form.body, binding, types, (*scope, own)))


class Conventions(NamedTuple):
    """The habits of a corpus.

    Attributes:
      selections: For each constant, how often it had each list of argument types.
      binding: How the corpus types its variables: one of `BINDINGS`.
    """

    selections: dict[str, dict[str, int]] = {}  # noqa: RUF012
    binding: str = BINDINGS[0]

    def extended(self, forms: Sequence[Term], types: Types) -> "Conventions":
        """With the habits of more forms. The first forms settle the `binding`."""
        counts = collections.defaultdict[str, collections.Counter](collections.Counter)
        counts.update({name: collections.Counter(own) for name, own in self.selections.items()})
        normal = [(normal_form(form), form) for form in forms]
        for name, arguments in (s for form, _ in normal for s in selections(form, types)):
            counts[name][arguments] += 1

        def fit(binding: str) -> int:
            return sum(same_form(rebound(own, binding, types), form) for own, form in normal)

        binding = self.binding if self.selections else max(BINDINGS, key=fit)
        return Conventions({name: dict(own) for name, own in counts.items()}, binding)

    def score(self, form: Term, types: Types) -> float:
        """The log probability of the form's new selections, by Good and Turing's estimate."""
        total = 0.0
        for name, arguments in selections(form, types):
            if (seen := self.selections.get(name)) and arguments not in seen:
                counts = list(seen.values())
                total += math.log((counts.count(1) + 0.5) / (sum(counts) + 1))
        return total
