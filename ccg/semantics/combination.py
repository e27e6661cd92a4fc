r"""What each binary rule makes of two signs, and which of them holds the head word.

Type raising is always followed by composition, so the two are one step: composition whose primary
is an atom. Its result has a *gap*, which a relative pronoun, a question word or a coordinator must
take. It cannot be applied, since application alone gives the same meaning. That is the normal form.

>>> subject, verb = Sign(parse_category("NP")), Sign(parse_category(r"(S\NP)/NP"))
>>> clause, head = combine(combinator(forward=True, degree=1), subject, verb)
>>> clause
Sign(category=S/NP, passes=0, gap=True)
>>> combine(combinator(forward=True), clause, subject) is None
True
"""

from typing import NamedTuple

from ccg import rules
from ccg.categories import (
    BACKWARD,
    FORWARD,
    Atom,
    Category,
    Conjunct,
    Functor,
    is_modifier,
    map_atoms,
    parse_category,
    strip,
)

COORDINATOR = Atom("C", "")
PUNCTUATION = Atom("PUNCT", "")
SKIPPED = Atom("EMPTY", "")  # A word that the second pass leaves out.
# Schemata for a word that adds no meaning, such as an auxiliary: the identity at any category X.
FORWARD_IDENTITY, BACKWARD_IDENTITY = parse_category("X/X"), parse_category("X\\X")
SILENT = (PUNCTUATION, SKIPPED, FORWARD_IDENTITY, BACKWARD_IDENTITY)  # These have no form.
_MARKS = (PUNCTUATION, SKIPPED)
_BEFORE, _AFTER = (*_MARKS, FORWARD_IDENTITY), (*_MARKS, BACKWARD_IDENTITY)
# In a functor, P stands for either kind of predicate, so one entry modifies nouns and clauses.
# In a modifier it also stands for a noun phrase.
ANY_PREDICATE, PREDICATES = Atom("P", ""), ("N", "S")
NOUN_PHRASE, MARKED, VERB_PHRASE = Atom("NP", ""), Atom("PP", ""), parse_category(r"S\NP")
PREPOSITION = Functor(MARKED, FORWARD, NOUN_PHRASE)

# A rule is an index: the combinators, five more binary rules, then a grammar's unary rules.
MAX_DEGREE = 3
COMBINATORS = tuple(
    rules.Combinator(forward, degree)
    for degree in range(MAX_DEGREE + 1)
    for forward in (True, False)
)
OPEN, EXTEND, CLOSE, ABSORB_RIGHT, ABSORB_LEFT, FIRST_UNARY = range(
    len(COMBINATORS), len(COMBINATORS) + 6
)
RULE_NAMES = {
    OPEN: rules.OPEN_COORDINATION,
    EXTEND: rules.EXTEND_COORDINATION,
    CLOSE: rules.CLOSE_COORDINATION,
    ABSORB_RIGHT: rules.RIGHT_PUNCTUATION,
    ABSORB_LEFT: rules.LEFT_PUNCTUATION,
}


def combinator(*, forward: bool, degree: int = 0) -> int:
    """The index of application (degree 0) or composition."""
    return 2 * degree + (not forward)


CLUSTER = combinator(forward=False, degree=1)  # Of two arguments, both raised.


class Sign(NamedTuple):
    """All that the rules need to know of a tree.

    Attributes:
      passes: Bit n is set if the nth argument, counted from the outermost, supplies the head word,
        as the argument of a modifier, a determiner or a preposition does.
      gap: Whether its outermost argument is a gap, which no neighbour may fill.
    """

    category: Category
    passes: int = 0
    gap: bool = False


def innermost(category: Category) -> str:
    """The name of the atom that a category gives in the end."""
    while isinstance(category, Functor):
        category = category.result
    return category.name if isinstance(category, Atom) else ""


def specialize(category: Category, meant: Category) -> Category:
    """The category with `meant` in place of each `P`."""
    return map_atoms(category, lambda atom: meant if atom is ANY_PREDICATE else atom)


def predicate_taken(primary: Category, secondary: Category) -> Atom | None:
    """The atom that P stands for when a functor takes it as its next argument."""
    if not isinstance(primary, Functor) or primary.argument is not ANY_PREDICATE:
        return None
    name = innermost(secondary)
    fits = name in PREDICATES or (name == NOUN_PHRASE.text and is_modifier(primary))
    return Atom(name, "") if fits else None


def raised(forward: bool, left: Category, right: Category) -> tuple[Category, Category]:
    r"""Two categories as they compose: a subject is raised, and so are both parts of a cluster.

    >>> raised(False, NOUN_PHRASE, MARKED)[1]
    (S\NP)\((S\NP)/PP)
    """
    if forward:
        return Functor(Atom("S", ""), FORWARD, VERB_PHRASE), right
    verb = Functor(VERB_PHRASE, FORWARD, strip(right))
    first = Functor(verb, BACKWARD, Functor(verb, FORWARD, strip(left)))
    return first, Functor(VERB_PHRASE, BACKWARD, verb)


def _raise_and_compose(rule: int, left: Sign, right: Sign) -> tuple[Sign, int] | None:
    step = COMBINATORS[rule]
    is_cluster = rule == CLUSTER and strip(right.category) in (NOUN_PHRASE, MARKED)
    if strip(left.category) is not NOUN_PHRASE or right.passes or not (step.forward or is_cluster):
        return None
    category = step(*raised(step.forward, left.category, right.category))
    if not isinstance(category, Functor):
        return None
    # A subject's gap needs no mark: no other derivation puts a subject before two clauses.
    return Sign(category, int(is_cluster), is_cluster or category.slash == FORWARD), 1


def _apply_or_compose(rule: int, left: Sign, right: Sign) -> tuple[Sign, int] | None:
    step = COMBINATORS[rule]
    primary, secondary = (left, right) if step.forward else (right, left)
    if left.category in SILENT or right.category in SILENT or primary.gap:
        return None
    if step.degree and isinstance(primary.category, Atom):
        return _raise_and_compose(rule, left, right)
    # Composing with a modifier or a function word only re-brackets another derivation, unless the
    # word is a stranded preposition.
    strands = step.forward and secondary.category is PREPOSITION
    if step.degree and secondary.passes and not strands:
        return None
    functor = primary.category
    if meant := predicate_taken(functor, secondary.category):
        functor = specialize(functor, meant)
    pair = (functor, right.category) if step.forward else (left.category, functor)
    if (category := step(*pair)) is None:
        return None
    passes, gap = primary.passes >> 1 << step.degree, step.degree > 0 and (strands or secondary.gap)
    return Sign(category, passes, gap), int(step.forward == bool(primary.passes & 1))


def combine(rule: int, left: Sign, right: Sign) -> tuple[Sign, int] | None:
    """What a binary rule makes of two signs, and which of them (0 or 1) holds the head word."""
    if rule < OPEN:
        return _apply_or_compose(rule, left, right)
    if rule == ABSORB_RIGHT:
        takes = _MARKS if left.category in SILENT or isinstance(left.category, Conjunct) else _AFTER
        return (left, 0) if rules.absorb(left.category, right.category, takes) else None
    if rule == ABSORB_LEFT:
        kept = right.category not in (*SILENT, COORDINATOR) and not isinstance(
            right.category, Conjunct
        )
        return (right, 1) if kept and rules.absorb(right.category, left.category, _BEFORE) else None
    if rule == OPEN:
        opened = rules.open_coordination(left.category, strip(right.category), (COORDINATOR,))
        return (Sign(opened, right.passes), 0) if opened and right.category not in SILENT else None
    closed = rules.close_coordination(strip(left.category), right.category)
    if closed is None or left.passes != right.passes:
        return None
    return (right if rule == EXTEND else Sign(closed, right.passes)), 1
