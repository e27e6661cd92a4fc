r"""Explains the steps of treebank derivations, which give categories but no rule names.

>>> from ccg.categories import parse_category as c
>>> name_binary(c(r"S/(S\NP)"), c(r"(S[dcl]\NP)/NP"), c("S[dcl]/NP"))
'fc'
"""

import functools
from collections.abc import Callable, Sequence

from ccg import rules
from ccg.categories import BACKWARD, FORWARD, Atom, Category, Conjunct, Functor, strip
from ccg.derivation import FRAGMENT, Derivation

BINARY_CHANGE = "tc"  # A binary step that no combinator explains.
CONJ = Atom("conj", "")
PUNCTUATION = frozenset(Atom(name, "") for name in ", . : ; LRB RRB LQU RQU".split())  # noqa: SIM905
MARKS = PUNCTUATION | {CONJ}
COMBINATORS = tuple(
    rules.Combinator(forward, degree) for degree in range(4) for forward in (True, False)
)


def is_raised(category: Category) -> bool:
    r"""Whether the category is `T/(T\X)` or `T\(T/X)`."""
    return (
        isinstance(category, Functor)
        and isinstance(category.argument, Functor)
        and category.argument.result is category.result
        and category.argument.slash != category.slash
    )


def is_topic(category: Category) -> bool:
    """Whether the category is `S/(S/X)`, which "Beans" has in "Beans, I like"."""
    if not isinstance(category, Functor) or not isinstance(clause := category.argument, Functor):
        return False
    forward = category.slash == clause.slash == FORWARD
    return forward and clause.result is category.result and strip(clause.result).text == "S"


def is_cluster(category: Category) -> bool:
    r"""Whether the category is `T\(T/X)`, `T\((T/X)/Y)` and so on: arguments that seek a verb."""
    if not isinstance(category, Functor) or category.slash != BACKWARD:
        return False
    verb = category.argument
    while isinstance(verb, Functor) and verb.slash == FORWARD:
        if (verb := verb.result) is category.result:
            return True
    return False


def name_unary(child: Category, parent: Category) -> str:
    """The name of the step `child => parent`."""
    raises = is_raised(parent) or is_topic(parent)
    inner = parent.argument if isinstance(parent, Functor) and raises else None
    raised = isinstance(inner, Functor) and strip(inner.argument) is strip(child)
    return rules.TYPE_RAISING if raised else rules.UNARY


@functools.lru_cache(maxsize=1 << 16)
def find_combinator(left: Category, right: Category, parent: Category) -> rules.Combinator | None:
    """The simplest combinator that gives `parent`. Treebanks are loose with attributes."""
    left, right, parent = strip(left), strip(right), strip(parent)
    return next((rule for rule in COMBINATORS if rule(left, right) is parent), None)


@functools.lru_cache(maxsize=1 << 16)
def name_binary(left: Category, right: Category, parent: Category) -> str:
    """The name of the step `left right => parent`."""
    if parent is FRAGMENT:
        return rules.FRAGMENTS
    if combinator := find_combinator(left, right, parent):
        return combinator.name(left, right)
    if right in PUNCTUATION and strip(left) is strip(parent):
        return rules.RIGHT_PUNCTUATION
    if left in MARKS and strip(right) is strip(parent):
        return rules.LEFT_PUNCTUATION
    if left in MARKS and isinstance(parent, Conjunct) and strip(parent.category) is strip(right):
        return rules.OPEN_COORDINATION
    if isinstance(right, Conjunct) and strip(left) is strip(right.category) is strip(parent):
        return rules.CLOSE_COORDINATION
    return BINARY_CHANGE


def rebuild(derivation: Derivation, change: Callable[[Derivation], Derivation]) -> Derivation:
    """The tree with `change` applied to each step, children first."""
    done: list[Derivation] = []
    for step in derivation.steps():
        if step.children:
            children = tuple(done[-len(step.children) :])
            del done[-len(children) :]
            step = step._replace(children=children)
        done.append(change(step))
    return done[0]


def name_step(category: Category, children: Sequence[Derivation]) -> str:
    """The name of the step that gives `category` from one or two children."""
    if len(children) == 1:
        return name_unary(children[0].category, category)
    return name_binary(children[0].category, children[1].category, category)


def mark_coordination(derivation: Derivation) -> Derivation:
    r"""Rewrites other treebanks' coordination as `conj X => X[conj]`, `X X[conj] => X`.

    Converted treebanks write `conj X => X` and then `X X => X`; Boxer and EasyCCG write
    `conj X => X\X` and then apply it.
    """

    def close(step: Derivation) -> Derivation:
        if len(step.children) != 2 or strip(step.children[0].category) is not strip(step.category):
            return step
        left, right = step.children
        opened = (
            _open(right, step.category) if step.rule in ("ba", BINARY_CHANGE, "bc", "fc") else None
        )
        if opened is None:
            return step
        return step._replace(rule=rules.CLOSE_COORDINATION, children=(left, opened), head=0)

    return rebuild(derivation, close)


def _open(step: Derivation, category: Category) -> Derivation | None:
    """The step as an open coordination of `category`, if it starts with a coordinator."""
    path = []  # Steps that absorb a mark, outermost first, each with the child that it keeps.
    while len(step.children) == 2:
        if step.rule == rules.RIGHT_PUNCTUATION:
            path.append((step, 0))
        elif step.children[0].category in MARKS:
            path.append((step, 1))
        else:
            break
        step = step.children[path[-1][1]]
    marks = [at for at, (_, kept) in enumerate(path) if kept]
    if not marks or strip(step.category) is not strip(category):
        return None
    words = [at for at in marks if path[at][0].children[0].category is CONJ]
    at = (words or marks)[0]
    conjunct = Conjunct(path[at][0].children[1].category)
    opened = path[at][0]._replace(category=conjunct, rule=rules.OPEN_COORDINATION, head=1)
    for outer, kept in reversed(path[:at]):
        children = (outer.children[0], opened) if kept else (opened, outer.children[1])
        rule = rules.LEFT_PUNCTUATION if kept else rules.RIGHT_PUNCTUATION
        opened = outer._replace(category=conjunct, rule=rule, children=children, head=kept)
    return opened
