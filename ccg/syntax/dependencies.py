r"""Predicate-argument dependencies, by unifying head variables (Clark et al. 2002).

A word's category has numbered slots, innermost first. A dependency says that a word fills one.

>>> from ccg.formats.auto import parse_auto
>>> tree = parse_auto(
...     r"(<T S[dcl] 1 2> (<L NP X X I NP>) (<T S[dcl]\NP 0 2>"
...     r" (<L (S[dcl]\NP)/(S[b]\NP) X X can _>) (<L S[b]\NP X X swim _>) ) )"
... )
>>> [(d.predicate, d.slot, d.argument) for d in dependencies(tree)]
[(1, 1, 0), (1, 2, 2), (2, 1, 0)]
"""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ccg import rules
from ccg.categories import Category, Conjunct, Functor, is_modifier, strip
from ccg.derivation import Derivation
from ccg.syntax.coindexation import SELF, Shape, coindex, fresh, is_noun, lacks_phrase, rename
from ccg.syntax.treebank import MARKS, find_combinator

# The slot of the links that CCGbank leaves out: from a coordinator to its conjuncts, and from an
# adjunct that a type-changing rule made to what it modifies.
LINK = 0
_SUBJECT_CONTROL = frozenset({"promise", "promises", "promised", "promising"})

Arc = tuple[int, int, int]  # Predicate, slot, argument.
Slot = tuple[int, int]  # Predicate, slot.


class Dependency(NamedTuple):
    """The word at `argument` fills `slot` of the `category` of the word at `predicate`."""

    predicate: int
    category: Category
    slot: int
    argument: int


class Sign(NamedTuple):
    """What a constituent passes on. Equal signs give equal dependencies in any context.

    Attributes:
      shape: The variable of each part of its category, numbered from 0.
      heads: For each variable, its words: several under coordination, none while it is open.
      waiting: For each variable, the slots that its words will fill.
      coordinator: In an open coordination, the position of the coordinator.
    """

    shape: Shape
    heads: tuple[tuple[int, ...], ...]
    waiting: tuple[tuple[Slot, ...], ...]
    coordinator: tuple[int, ...] = ()


class _Plan(NamedTuple):
    """A rule's effect on variables: the result's shape, and the old variables of each new one.

    The groups after the first `kept` are not in the result.
    """

    shape: Shape
    groups: tuple[tuple[int, ...], ...]
    kept: int


def _variables(shape: Shape) -> Iterator[int]:
    yield shape[0]
    for part in shape[1:]:
        yield from _variables(part)


def _plan(result: Shape, size: int, equal: Sequence[tuple[Shape, Shape]] = ()) -> _Plan:
    """Unifies each pair of shapes, over the old variables 0 to `size`."""
    parents: dict[int, int] = {}

    def find(variable: int) -> int:
        while variable in parents:
            variable = parents[variable]
        return variable

    pending = list(equal)
    while pending:
        a, b = pending.pop()
        if find(a[0]) != find(b[0]):
            parents[find(a[0])] = find(b[0])
        pending += zip(a[1:], b[1:], strict=False)
    kept = dict.fromkeys(map(find, _variables(result)))
    order = {root: at for at, root in enumerate(kept | dict.fromkeys(map(find, range(size))))}
    groups = tuple(tuple(v for v in range(size) if find(v) == root) for root in order)
    return _Plan(rename(result, {v: order[find(v)] for v in _variables(result)}), groups, len(kept))


def _run(plan: _Plan, heads: Sequence[tuple], waiting: Sequence[tuple]) -> tuple[Sign, list[Arc]]:
    new_heads, new_waiting, arcs = [], [], []
    for group in plan.groups:
        words: tuple[int, ...] = ()
        slots: tuple[Slot, ...] = ()
        for variable in group:
            words += heads[variable]
            slots += waiting[variable]
        if words and slots:
            arcs += [(head, slot, word) for head, slot in slots for word in words if word != head]
            slots = ()
        new_heads.append(words)
        new_waiting.append(slots)
    return Sign(plan.shape, tuple(new_heads[: plan.kept]), tuple(new_waiting[: plan.kept])), arcs


@functools.cache
def _lexical_plan(category: Category, subject_control: bool) -> tuple[Shape, tuple[tuple, ...]]:
    shape, slots = coindex(category, subject_control)
    order = {variable: at for at, variable in enumerate(dict.fromkeys(_variables(shape)))}
    return rename(shape, order), tuple(tuple(n for n, v in slots if v == old) for old in order)


def lexical_sign(category: Category, position: int, word: str = "") -> Sign:
    """The sign of the word at `position`."""
    shape, slots = _lexical_plan(category, word.lower() in _SUBJECT_CONTROL)
    heads = tuple((position,) if variable == SELF else () for variable in range(len(slots)))
    return Sign(shape, heads, tuple(tuple((position, n) for n in numbers) for numbers in slots))


@functools.lru_cache(maxsize=1 << 14)
def _change_plan(
    raises: bool, result: Category, given: Category, shape: Shape
) -> tuple[_Plan, int]:
    """The plan of a unary step, and the new variable that the head links to, or -1."""
    size = max(_variables(shape)) + 1
    variables = itertools.count(size)
    if raises and isinstance(result, Functor):
        inner = fresh(result.result, next(variables), variables)
        if isinstance(result.argument, Functor) and is_modifier(result.argument):
            inner = shape  # A noun phrase that seeks its own modifier stays the head.
        return _plan((shape[0], inner, (inner[0], inner, shape)), size), -1
    if strip(result) is strip(given):
        return _plan(shape, size), -1
    made = fresh(result, shape[0], variables)
    if not isinstance(result, Functor) or not is_modifier(result):
        return _plan(made, size), -1
    modified, equal = made[2], []
    if lacks_phrase(given) and len(shape) == 3:
        if is_noun(result.argument):  # A reduced relative: the noun fills the gap.
            equal = [(shape[2], modified)]
        elif lacks_phrase(result.argument):  # An adjunct shares the subject.
            equal = [(shape[2], modified[2])]
    plan = _plan(made, size, equal)
    return plan, plan.shape[2][0]


def unary_sign(rule: str, result: Category, given: Category, sign: Sign) -> Sign:
    """The sign of the step `given => result`."""
    plan, link = _change_plan(rule == rules.TYPE_RAISING, result, given, sign.shape)
    changed, _ = _run(plan, sign.heads, sign.waiting)
    if link < 0:
        return changed
    waiting = list(changed.waiting)
    waiting[link] += tuple((head, LINK) for head in sign.heads[sign.shape[0]])
    return changed._replace(waiting=tuple(waiting))


@functools.lru_cache(maxsize=1 << 16)
def _binary_plan(combinator: rules.Combinator | None, left: Shape, right: Shape) -> _Plan | None:
    """The plan of a combinator, or of coordination for None. None if the shapes do not fit."""
    offset = max(_variables(left)) + 1
    right = rename(right, {variable: variable + offset for variable in _variables(right)})
    size = max(_variables(right)) + 1
    if combinator is None:
        return _plan(left, size, [(left, right)])
    primary, core = (left, right) if combinator.forward else (right, left)
    passed = []
    for _ in range(combinator.degree):
        if len(core) < 3:
            return None
        passed.append(core)
        core = core[1]
    if len(primary) < 3:
        return None
    result = primary[1]
    keeps_head = result[0] == primary[2][0]
    for outer in reversed(passed):
        result = (outer[0] if keeps_head else primary[0], result, outer[2])
    return _plan(result, size, [(primary[2], core)])


def binary_sign(
    rule: str, result: Category, first: Category, second: Category, left: Sign, right: Sign
) -> tuple[Sign, list[Arc]]:
    """The sign of the step `first second => result`, and the dependencies that it completes."""
    if rule in (rules.RIGHT_PUNCTUATION, rules.FRAGMENTS):
        return left, []
    if rule == rules.LEFT_PUNCTUATION:
        return right, []
    if rule == rules.OPEN_COORDINATION:
        return right._replace(coordinator=left.heads[left.shape[0]]), []
    combinator = (
        None if rule == rules.CLOSE_COORDINATION else find_combinator(first, second, result)
    )
    coordinates = isinstance(second, Conjunct) or strip(first) is strip(second) is strip(result)
    plan = _binary_plan(combinator, left.shape, right.shape) if combinator or coordinates else None
    if plan is None:  # A treebank's own rule changes the type of one child.
        if first not in MARKS:
            return unary_sign(rules.UNARY, result, first, left), []
        changed = unary_sign(rules.UNARY, result, second, right)
        opens = isinstance(result, Conjunct)
        return changed._replace(coordinator=left.heads[left.shape[0]] if opens else ()), []
    sign, arcs = _run(plan, left.heads + right.heads, left.waiting + right.waiting)
    if combinator is None:
        conjuncts = sign.heads[sign.shape[0]]
        arcs += [(mark, LINK, word) for mark in right.coordinator for word in conjuncts]
    return sign, arcs


def dependencies(derivation: Derivation, *, links: bool = False) -> list[Dependency]:
    """The derivation's dependencies, ordered by predicate, slot and argument.

    Args:
      derivation: A complete or partial analysis.
      links: Also give the `LINK` dependencies, which CCGbank does not have.
    """
    signs: list[Sign] = []
    arcs: set[Arc] = set()
    categories = {}
    for step in derivation.steps():
        given = [child.category for child in step.children]
        if not given:
            categories[step.start] = step.category
            signs.append(lexical_sign(step.category, step.start, step.word))
        elif len(given) == 1:
            signs.append(unary_sign(step.rule, step.category, given[0], signs.pop()))
        else:
            right, left = signs.pop(), signs.pop()
            sign, found = binary_sign(step.rule, step.category, given[0], given[1], left, right)
            signs.append(sign)
            arcs.update(found)
    return [
        Dependency(predicate, categories[predicate], slot, argument)
        for predicate, slot, argument in sorted(arcs)
        if links or slot != LINK
    ]
