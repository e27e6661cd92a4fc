r"""The rule engine: what each CCG rule does to categories.

A grammar picks its rules from here and adds its own conditions.

>>> from ccg.categories import parse_category as c
>>> print(FORWARD_APPLICATION(c(r"(S\NP)/NP"), c("NP[pl]")))
S\NP
>>> print(Combinator(forward=False, degree=1)(c(r"(S\NP)/NP"), c(r"(S\NP)\(S\NP)")))
(S\NP)/NP
"""

import dataclasses
from collections.abc import Container

from ccg.categories import (
    BACKWARD,
    EITHER,
    FORWARD,
    Category,
    Conjunct,
    Functor,
    is_modifier,
    strip,
    substitute,
    unify,
)

# Names of derivation steps. Combinators name themselves: fa, ba, fc, bc, fx, bx, gfc, gbx, ...
LEXICAL = "lex"
UNARY = "un"  # Type changing.
TYPE_RAISING = "tr"
OPEN_COORDINATION = "conj"
EXTEND_COORDINATION = "list"
CLOSE_COORDINATION = "coord"
LEFT_PUNCTUATION = "lp"
RIGHT_PUNCTUATION = "rp"
FRAGMENTS = "frag"  # Joins the pieces of a partial analysis; no grammar derives it.


@dataclasses.dataclass(frozen=True)
class Combinator:
    """Application (degree 0), or composition that passes on `degree` arguments of the secondary.

    Attributes:
      forward: The primary functor is on the left.
      degree: How many outer arguments of the secondary category the result inherits.
    """

    forward: bool
    degree: int = 0

    def __call__(self, left: Category, right: Category) -> Category | None:
        primary, secondary = (left, right) if self.forward else (right, left)
        slash = FORWARD if self.forward else BACKWARD
        if not isinstance(primary, Functor) or primary.slash not in (slash, EITHER):
            return None
        passed, core = [], secondary
        for _ in range(self.degree):
            if not isinstance(core, Functor):
                return None
            passed.append(core)
            core = core.result
        bindings, returned = unify(primary.argument, core), unify(core, primary.argument)
        if bindings is None or returned is None:
            return None
        if is_modifier(primary):  # Attributes pass through a modifier.
            return substitute(secondary, returned)
        result = substitute(primary.result, bindings)
        for outer in reversed(passed):
            result = Functor(result, outer.slash, substitute(outer.argument, returned))
        return result

    def crosses(self, left: Category, right: Category) -> bool:
        """Whether the innermost inherited argument lies on the primary functor's side."""
        secondary = right if self.forward else left
        for _ in range(self.degree - 1):
            assert isinstance(secondary, Functor)
            secondary = secondary.result
        against = BACKWARD if self.forward else FORWARD
        return self.degree > 0 and isinstance(secondary, Functor) and secondary.slash == against

    def name(self, left: Category, right: Category) -> str:
        """The name of this step between two categories that it combines."""
        kind = "a" if not self.degree else "x" if self.crosses(left, right) else "c"
        return ("g" if self.degree > 1 else "") + ("f" if self.forward else "b") + kind


FORWARD_APPLICATION = Combinator(forward=True)
BACKWARD_APPLICATION = Combinator(forward=False)


def open_coordination(
    left: Category, right: Category, coordinators: Container[Category]
) -> Conjunct | None:
    """`conj X => X[conj]`."""
    if left not in coordinators or right in coordinators or isinstance(right, Conjunct):
        return None
    return Conjunct(right)


def close_coordination(left: Category, right: Category) -> Category | None:
    """`X X[conj] => X`. Conjuncts whose attributes clash do not coordinate."""
    if not isinstance(right, Conjunct) or unify(left, right.category) is None:
        return None
    return left if left is not strip(left) else right.category


def absorb(kept: Category, mark: Category, punctuation: Container[Category]) -> Category | None:
    """`X punctuation => X`, on either side."""
    return kept if mark in punctuation else None


def change_type(source: Category, target: Category, given: Category) -> Category | None:
    """The unary rule `source => target`, applied to `given`."""
    bindings = unify(source, given)
    return None if bindings is None else substitute(target, bindings)
