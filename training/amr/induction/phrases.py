"""Derivations under construction, and how words that make no part of the graph join them."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Container, Sequence

from ccg.amr.grammar import AmrGrammar, S
from ccg.categories import Atom
from ccg.english import morphology as english
from ccg.errors import FormatError
from ccg.lexicon import Entry, Lexeme, Template
from ccg.semantics.combination import (
    ABSORB_LEFT,
    ABSORB_RIGHT,
    BACKWARD_IDENTITY,
    FORWARD_IDENTITY,
    MAX_DEGREE,
    PUNCTUATION,
    Sign,
    combinator,
    combine,
    innermost,
)
from ccg.semantics.grammar import Operation, UnaryRule
from training.amr.induction.dependency_tree import Slot, Word
from training.amr.induction.meanings import Meaning

MARK, _BEFORE, _AFTER = (
    Template(c, None) for c in (PUNCTUATION, FORWARD_IDENTITY, BACKWARD_IDENTITY)
)
_BASIC = AmrGrammar()
_combine = functools.lru_cache(maxsize=1 << 14)(combine)


@dataclasses.dataclass
class Phrase:
    """Steps over `start` to `end` that give `atom` once the `pending` slots are filled.

    Attributes:
      pending: The outermost is last.
      meaning: That of its head word's entry, for as long as it has only taken its arguments.
      modified: For a modifier, how many arguments the phrase that it modifies must still lack.
    """

    steps: list[Operation]
    start: int
    end: int
    atom: Atom
    pending: list[Slot] = dataclasses.field(default_factory=list)
    meaning: Meaning | None = None
    modified: int = 0
    _sign: Sign | None = None

    @property
    def sign(self) -> Sign:
        if self._sign is None:
            rules = [step for step in self.steps if isinstance(step, UnaryRule)]
            grammar = AmrGrammar(rules) if rules else _BASIC
            try:
                self._sign = grammar.signs(grammar.actions(self.steps))[-1][0]
            except FormatError:
                raise Unplaceable(None) from None
        return self._sign

    def replace(self, steps: list[Operation], atom: Atom) -> None:
        """Gives the same tokens another derivation."""
        self.steps, self.atom, self._sign = steps, atom, None

    def join(self, other: Phrase, rule: int) -> None:
        left, right = (self, other) if self.start < other.start else (other, self)
        if left.end != right.start or (made := _combine(rule, left.sign, right.sign)) is None:
            raise Unplaceable(None)
        self._sign = made[0]
        self.steps, self.start, self.end = (
            [*left.steps, *right.steps, rule],
            left.start,
            right.end,
        )

    def _compose(self, other: Phrase, *, forward: bool, degree: int) -> None:
        if degree > MAX_DEGREE:
            raise Unplaceable(None)
        self.join(other, combinator(forward=forward, degree=degree))

    def modify(self, functor: Phrase) -> None:
        """Applies a neighbouring functor to the phrase, by composition if it lacks arguments."""
        degree, self.meaning = len(self.pending) - functor.modified, None
        self._compose(functor, forward=functor.start < self.start, degree=degree)

    def take(self, argument: Phrase) -> None:
        """Fills its outermost slot, and takes over the slots that the argument still has."""
        self._compose(argument, forward=self.start < argument.start, degree=len(argument.pending))
        self.pending = self.pending[:-1] + argument.pending
        self.meaning = None if argument.pending else self.meaning

    def change(self, rule: UnaryRule, atom: Atom) -> None:
        """Applies a unary rule."""
        if isinstance(self.steps[-1], UnaryRule):
            raise Unplaceable(None)
        self.replace([*self.steps, rule], atom)

    def undo_change(self, rule: UnaryRule) -> Atom:
        """Takes back its last step if that is this rule. Returns what it then gives."""
        if self.steps[-1] is rule:
            self.replace(self.steps[:-1], Atom(innermost(rule.source), ""))
        return self.atom


class Unplaceable(Exception):
    """No derivation gives this word its place in the graph. None stands for any word."""

    def __init__(self, word: Word | None):
        self.word = word


class FreeWords:
    """A sentence's lower-cased `words`, and the tokens that some entry has `taken`."""

    def __init__(self, words: list[str], taken: set[int]):
        self.words, self.taken = words, taken

    def free_before(self, start: int) -> range:
        first = start
        while first and first - 1 not in self.taken:
            first -= 1
        return range(first, start)

    def free_after(self, end: int) -> range:
        last = end
        while last < len(self.words) and last not in self.taken:
            last += 1
        return range(end, last)

    def last(self, tokens: Sequence[int], among: frozenset[str]) -> int | None:
        return next((t for t in reversed(tokens) if self.words[t] in among), None)

    def function_word(self, at: int, template: Template, atom: Atom = S) -> Phrase:
        """The entry at a free token, with the punctuation after it."""
        self.taken.add(at)
        phrase = Phrase([Entry(Lexeme((self.words[at],)), template)], at, at + 1, atom)
        if template is not MARK:
            self.absorb_right(phrase, ())
        return phrase

    def absorb_right(self, phrase: Phrase, among: Container[str] | None = None) -> None:
        """Extends a phrase over free punctuation, and over the free words `among`, or any."""
        while self.free_after(phrase.end):
            if english.is_punctuation(word := self.words[phrase.end]):
                phrase.join(self.function_word(phrase.end, MARK), ABSORB_RIGHT)
            elif among is None or word in among:
                phrase.join(self.function_word(phrase.end, _AFTER), ABSORB_RIGHT)
            else:
                break

    def absorb_left(self, phrase: Phrase, first: int = 0) -> None:
        """Extends a phrase over the free words from `first`, but not over leading punctuation."""
        for at in reversed(self.free_before(phrase.start)):
            if at >= first and not english.is_punctuation(self.words[at]):
                phrase.join(self.function_word(at, _BEFORE), ABSORB_LEFT)

    def absorb_auxiliaries(self, phrase: Phrase) -> None:
        """Extends a clause over the free words before it, back to a particle or a mark."""
        if phrase.atom is not S:
            return
        before = self.free_before(phrase.start)
        ends = (at for at in before if english.is_punctuation(self.words[at]))
        last = self.last(before, english.PARTICLES)
        self.absorb_left(phrase, max(*ends, -1, -1 if last is None else last) + 1)

    def prefix(self, phrase: Phrase, at: int, template: Template) -> None:
        """Makes the phrase the argument of the function word at a token before it."""
        self.absorb_left(phrase, at + 1)
        phrase.modify(self.function_word(at, template))
