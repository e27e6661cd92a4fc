"""Derivations under construction, and how words that make no part of the graph join them."""

from __future__ import annotations

import dataclasses
from collections.abc import Container, Sequence
from typing import NamedTuple

from ccg.amr.grammar import S
from ccg.categories import Atom
from ccg.english import morphology as english
from ccg.lexicon import Entry, Lexeme, Template
from ccg.semantics.grammar import (
    ABSORB_LEFT,
    ABSORB_RIGHT,
    BACKWARD_IDENTITY,
    FORWARD_IDENTITY,
    MAX_DEGREE,
    PUNCTUATION,
    UnaryRule,
    combinator,
)
from training.amr.induction.dependency_tree import Word

MARK, _BEFORE, _AFTER = (
    Template(c, None) for c in (PUNCTUATION, FORWARD_IDENTITY, BACKWARD_IDENTITY)
)


class Leaf(NamedTuple):
    """An entry in place.

    Attributes:
      wants: For each argument from the outermost, the first token of its head word; -1 for any.
      conjuncts: For a coordinator, the first token of each conjunct's head word.
      wrong_head: The first token of the word that it attaches to, if that is not its governor.
    """

    start: int
    entry: Entry
    wants: tuple[int, ...]
    conjuncts: tuple[int, ...] = ()
    wrong_head: int = -1


class Change(NamedTuple):
    """A unary rule over the phrase whose head starts at `head`; a modifier of `wants` if set."""

    rule: UnaryRule
    head: int = -1
    wants: int = -1


Step = Leaf | Change | int


@dataclasses.dataclass
class Phrase:
    """Steps over `start` to `end` that give `atom` once the `pending` words are supplied."""

    steps: list[Step]
    start: int
    end: int
    atom: Atom
    pending: list[Word] = dataclasses.field(default_factory=list)  # The outermost is last.

    def join(self, other: Phrase, rule: int) -> None:
        left, right = (self, other) if self.start < other.start else (other, self)
        assert left.end == right.start
        self.steps, self.start, self.end = (
            [*left.steps, *right.steps, rule],
            left.start,
            right.end,
        )

    def modify(self, functor: Phrase) -> None:
        """Applies a neighbouring functor to the phrase, by composition if it lacks arguments."""
        if len(self.pending) > MAX_DEGREE:
            raise Unplaceable(self.pending[0])
        rule = combinator(forward=functor.start < self.start, degree=len(self.pending))
        self.join(functor, rule)


class Unplaceable(Exception):
    """No derivation attaches this word to its governor."""

    def __init__(self, word: Word):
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

    def last(self, tokens: range, among: frozenset[str]) -> int | None:
        return next((t for t in reversed(tokens) if self.words[t] in among), None)

    def function_word(self, at: int, template: Template, wants: Sequence[int] = ()) -> Phrase:
        """The entry at a free token, with the punctuation after it."""
        self.taken.add(at)
        entry = Entry(Lexeme((self.words[at],)), template)
        phrase = Phrase(
            [Leaf(at, entry, (*wants,) or (-1,) * template.category.arity)], at, at + 1, S
        )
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

    def prefix(
        self, phrase: Phrase, at: int, template: Template, wants: Sequence[int] = ()
    ) -> None:
        """Makes the phrase the argument of the function word at a token before it."""
        self.absorb_left(phrase, at + 1)
        phrase.modify(self.function_word(at, template, wants))
