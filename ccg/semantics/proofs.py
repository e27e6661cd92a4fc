r"""Writes a parser's steps as a linguist would write the proof.

A search works with schemata, so that one entry serves in many places: `P\P` modifies any phrase,
and `X/X` adds nothing to it. A proof shows what each stood for, with its meaning at that type. The
modifier of a verb phrase is `(S\NP)\(S\NP)`, that of a noun phrase is `NP\NP`, and an auxiliary is
`(S\NP)/(S\NP)`. Type raising, which a search joins to composition, gets a step of its own.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from ccg import rules
from ccg.categories import Atom, Category, Functor, atoms, is_modifier, strip
from ccg.derivation import Derivation, branch
from ccg.semantics.combination import (
    ABSORB_LEFT,
    ANY_PREDICATE,
    BACKWARD_IDENTITY,
    COMBINATORS,
    FORWARD_IDENTITY,
    NOUN_PHRASE,
    OPEN,
    RULE_NAMES,
    VERB_PHRASE,
    Sign,
    predicate_taken,
    raised,
    specialize,
)
from ccg.semantics.reduction import Value, compose, evaluate, lift, read_back

if TYPE_CHECKING:
    from ccg.semantics.grammar import Grammar


def _modified(category: Category) -> Category:
    """What a modifier of this category is shown to modify: its verb phrase, or else its result."""
    while isinstance(category, Functor) and strip(category) is not VERB_PHRASE:
        if is_modifier(category) or category.argument.arity:
            break
        category = category.result
    return category


class ProofWriter:
    """Makes the steps of one grammar's derivations."""

    def __init__(self, grammar: Grammar):
        self.grammar = grammar

    def meaning(self, step: Derivation, value: Value) -> Derivation:
        """The step with a symbolic value as its logical form."""
        if value is None:
            return step
        form = read_back(value, self.grammar.semantic_type(step.category))
        return step._replace(semantics=self.grammar.shown(form))

    def unary(self, category: Category, child: Derivation) -> Derivation:
        """A unary step. It is type raising if its result takes a function of the child."""
        taken = category.argument if isinstance(category, Functor) else None
        raises = isinstance(taken, Functor) and taken.argument is strip(child.category)
        is_raising = raises and not is_modifier(category)
        return branch(category, rules.TYPE_RAISING if is_raising else rules.UNARY, child)

    def binary(
        self, rule: int, sign: Sign, head: int, left: Derivation, right: Derivation
    ) -> Derivation:
        """A binary step, over children whose schemata have become categories."""
        if rule == ABSORB_LEFT and left.category is FORWARD_IDENTITY:
            forward, left = True, self._identity(left, _modified(right.category))
        elif right.category is BACKWARD_IDENTITY:
            forward, right = False, self._identity(right, _modified(left.category))
        elif rule >= OPEN:
            return branch(sign.category, RULE_NAMES[rule], left, right, head=head)
        elif forward := COMBINATORS[rule].forward:
            left, right = self._prepared(left, right, forward=True)
        else:
            right, left = self._prepared(right, left, forward=False)
        primary, secondary = (left, right) if forward else (right, left)
        assert isinstance(primary.category, Functor)
        degree = secondary.category.arity - primary.category.argument.arity
        name = rules.Combinator(forward, degree).name(left.category, right.category)
        return branch(sign.category, name, left, right, head=head)

    def _prepared(
        self, primary: Derivation, secondary: Derivation, *, forward: bool
    ) -> tuple[Derivation, Derivation]:
        if isinstance(primary.category, Atom):
            if forward:
                return self._raised(primary, raised(True, NOUN_PHRASE, NOUN_PHRASE)[0]), secondary
            first, second = raised(False, secondary.category, primary.category)
            return self._raised(primary, second), self._raised(secondary, first)
        meant: Category | None = predicate_taken(primary.category, secondary.category)
        change: Callable[[Value], Value] | None = None
        is_verbal = strip(_modified(secondary.category)) is VERB_PHRASE
        if meant is NOUN_PHRASE and self.grammar.phrase_modifier:
            change = evaluate(self.grammar.phrase_modifier)
        elif meant and is_verbal and is_modifier(primary.category):
            meant, change = VERB_PHRASE, lambda own: lambda verb: compose(own, verb, 1)
        return self._specialized(primary, meant, change) if meant else primary, secondary

    def _raised(self, step: Derivation, category: Category) -> Derivation:
        above = branch(category, rules.TYPE_RAISING, step)
        return self.meaning(above, lift(evaluate(step.semantics)))

    def _specialized(
        self, step: Derivation, meant: Category, change: Callable[[Value], Value] | None
    ) -> Derivation:
        """A functor's tree with `meant` for P. `change` gives its modifier's meaning there."""
        if ANY_PREDICATE not in atoms(step.category):
            return step
        children = tuple(self._specialized(child, meant, change) for child in step.children)
        shown = step._replace(category=specialize(step.category, meant), children=children)
        if change is None:
            return shown
        if is_modifier(step.category) and step.category.depth > 1:  # It is a shown `X/X`.
            return self.meaning(shown, lambda value: value)
        return self.meaning(
            shown, compose(change, evaluate(step.semantics), step.category.arity - 1)
        )

    def _identity(self, step: Derivation, argument: Category) -> Derivation:
        """A tree whose category is an identity schema, as the identity at `argument`."""
        assert isinstance(step.category, Functor)
        category, children = Functor(argument, step.category.slash, argument), list(step.children)
        if children:
            children[step.head] = self._identity(children[step.head], argument)
        return self.meaning(step._replace(category=category, children=tuple(children)), lambda x: x)
