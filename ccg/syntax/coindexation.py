r"""Says which parts of a lexical category share a head word, as CCGbank's indices do.

Each part of a category gets a variable. Variable 0 is the word itself.

>>> from ccg.categories import parse_category
>>> def show(text):
...     category = parse_category(text)
...     print(describe(category, coindex(category)[0]))
>>> show(r"((S[dcl]\NP)/(S[to]\NP))/NP")  # Object control: "persuade".
((S[dcl]_0\NP_1)/(S[to]_2\NP_4))/NP_4
>>> show(r"(NP\NP)/(S[dcl]/NP)")  # A relative pronoun.
(NP_1\NP_1)/(S[dcl]_2/NP_1)
>>> show(r"((S[dcl]\NP)/NP)/(S[dcl]\NP)")  # "The man who I *think* left."
((S[dcl]_0\NP_1)/NP_2)/(S[dcl]_3\NP_2)
"""

import functools
import itertools
from collections.abc import Iterator, Mapping

from ccg.categories import BACKWARD, Atom, Category, Conjunct, Functor, is_modifier, strip
from ccg.syntax.grammar import is_determiner
from ccg.syntax.treebank import is_raised

# An atom is `(variable,)`, and a functor `(variable, result, argument)`.
Shape = tuple

SELF = 0
_NOUNS = ("N", "NP")
_VERB_FORMS = ("dcl", "b", "ng", "pt", "pss", "to")


def fresh(category: Category, head: int, variables: Iterator[int]) -> Shape:
    """A shape headed by `head`, with new variables for its arguments. Modifiers keep heads."""
    if isinstance(category, Conjunct):
        return fresh(category.category, head, variables)
    if isinstance(category, Atom):
        return (head,)
    if modifies(category):
        modified = fresh(category.argument, next(variables), variables)
        return head, modified, modified
    result = fresh(category.result, head, variables)
    return head, result, fresh(category.argument, next(variables), variables)


def rename(shape: Shape, names: Mapping[int, int]) -> Shape:
    """The shape with some of its variables replaced."""
    return (names.get(shape[0], shape[0]), *(rename(part, names) for part in shape[1:]))


def target(category: Category) -> Category:
    """What the category gives once it has all its arguments."""
    while isinstance(category, Functor):
        category = category.result
    return category


def is_noun(category: Category) -> bool:
    """Whether the category is an `N` or `NP` that refers to something."""
    return (
        isinstance(category, Atom)
        and category.name in _NOUNS
        and category.attribute not in ("expl", "thr")
    )


def lacks_phrase(category: Category) -> bool:
    """Whether the category is a clause whose outermost missing argument is an `NP` or a `PP`."""
    return (
        isinstance(category, Functor)
        and strip(target(category)).text == "S"
        and strip(category.argument).text in ("NP", "PP")
    )


def modifies(category: Category) -> bool:
    r"""Whether the category is a modifier. `(S[b]\NP)/(S[b]\NP)` is a verb that looks like one."""
    if not isinstance(category, Functor) or not is_modifier(category):
        return False
    clause = target(category)
    verbal = isinstance(clause, Atom) and clause.attribute in _VERB_FORMS
    return not (verbal and category.slash != BACKWARD and lacks_phrase(category.result))


@functools.cache
def coindex(
    category: Category, subject_control: bool = False
) -> tuple[Shape, tuple[tuple[int, int], ...]]:
    """A lexical category's shape, and each argument's slot number and variable.

    Args:
      category: The word's category.
      subject_control: The subject controls a complement even past an object, as for "promise".
    """
    variables = itertools.count(1)
    spine: list[Functor] = []  # The functors that have a slot, innermost first.
    core = category
    while isinstance(core, Functor) and not _passes_head(core, spine):
        spine.insert(0, core)
        core = core.result
    shape, slots, nouns = _core(core, variables)
    gaps: list[tuple[int, int]] = []  # A missing phrase's variable, and the nouns seen before it.
    for functor in spine:
        argument = fresh(functor.argument, next(variables), variables)
        if nouns and _is_pied_piped(functor):
            argument = (argument[0], argument[1], (nouns[0],))
            if strip(functor.argument).text == "NP/NP":  # "Some of whom left": some left.
                argument = (argument[0], (argument[0],), (nouns[0],))
                nouns.append(argument[0])
        elif nouns and is_determiner(functor.argument):  # "How many books": many books.
            argument = (argument[0], (nouns[-1],), (nouns[-1],))
        elif _asks_degree(functor):  # "How deep is it?": the adjective fills the gap.
            argument = shape[2][2]
        shape = (SELF, shape, argument)
        slots.append((functor.arity, argument[0]))
        if strip(functor.argument).text == "NP\\NP":  # A cleft's clause modifies its focus.
            gaps.append((argument[2][0], len(nouns)))
        elif is_noun(functor.argument):
            nouns.append(argument[0])
        elif lacks_phrase(functor.argument) and not _asks_degree(functor):
            gaps.append((argument[2][0], len(nouns)))
    extracts = strip(target(category)).text == "NP" or target(category).text in ("S[wq]", "S[qem]")
    names = {}
    for gap, before in gaps:
        if before < len(nouns) and not (subject_control and before):
            names[gap] = nouns[before]  # An object, or the noun of "which book" or "whose book".
        elif before:  # The subject, or the noun that a relative clause modifies.
            names[gap] = nouns[0 if subject_control else before - 1]
        elif extracts:
            names[gap] = SELF
    if target(category).text == "S[to]":
        slots = [slot for slot in slots if slot[0] != 1]  # CCGbank gives "to" no subject.
    return rename(shape, names), tuple(slots)


def _asks_degree(functor: Functor) -> bool:
    """Whether the word takes an adjective, and then a clause that lacks one."""
    clause = functor.result.argument if isinstance(functor.result, Functor) else None
    lacks = isinstance(clause, Functor) and clause.argument is functor.argument
    return lacks and functor.argument.text == r"S[adj]\NP"


def _is_pied_piped(functor: Functor) -> bool:
    """Whether a relative pronoun takes this argument, as "which" takes "in" or "some of"."""
    phrases = ("NP/NP", r"(NP\NP)/NP")
    return functor.slash == BACKWARD and strip(functor.argument).text in phrases


def _passes_head(category: Functor, outer: list[Functor]) -> bool:
    """Whether the category's result has its argument's head. `outer` are the slots around it."""
    if outer and category.result.text == "S[dcl]" and is_noun(outer[0].argument):
        return False  # A verb of saying, after its quotation.
    return modifies(category) or is_determiner(category) or is_raised(category)


def _core(core: Category, variables: Iterator[int]) -> tuple[Shape, list, list[int]]:
    """The shape, slots and nouns of the part of a category that has no ordinary arguments."""
    if not isinstance(core, Functor):
        return fresh(core, SELF, variables), [], []
    inner = fresh(core.result, next(variables), variables)
    if is_raised(core) and not is_modifier(core) and isinstance(core.argument, Functor):
        argument = (inner[0], inner, fresh(core.argument.argument, SELF, variables))
        return (SELF, inner, argument), [], []
    nouns = [inner[0]] if is_noun(core.result) else []
    if isinstance(core.result, Functor) and lacks_phrase(core.result):
        nouns = [inner[2][0]]
    return (SELF, inner, inner), [(core.arity, inner[0])], nouns


def describe(category: Category, shape: Shape) -> str:
    """The category with each atom's variable."""
    if not isinstance(category, Functor):
        return f"{category}_{shape[0]}"
    parts = zip((category.result, category.argument), shape[1:], strict=True)
    return category.slash.join(
        f"({describe(*part)})" if isinstance(part[0], Functor) else describe(*part)
        for part in parts
    )
