"""The derivation tree that both parsers return."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ccg.categories import Atom, Category
from ccg.rules import FRAGMENTS, LEXICAL

FRAGMENT = Atom("FRAG", "")  # The category of the steps that join a partial analysis.


class Derivation(NamedTuple):
    """One step of a derivation, over the tokens `start` to `end` (exclusive).

    Attributes:
      category: The syntactic category that the step gives.
      rule: The step's name, from `ccg.rules`.
      children: None at a leaf, one under a unary rule, two under a binary rule.
      word: A leaf's text. A leaf of several tokens has them joined by spaces.
      pos: A leaf's part of speech, where known.
      head: Which child holds the head word.
      semantics: The step's logical form, a `ccg.terms.Term`, in a semantic parse.
    """

    category: Category
    rule: str
    start: int
    end: int
    children: tuple[Derivation, ...] = ()
    word: str = ""
    pos: str = ""
    head: int = 0
    semantics: Any = None

    def steps(self) -> Iterator[Derivation]:
        """Every step, children before parents and left before right: shift-reduce order."""
        pending, found = [self], []
        while pending:
            found.append(pending.pop())
            pending.extend(found[-1].children)
        return reversed(found)

    def leaves(self) -> list[Derivation]:
        """The lexical steps, in sentence order."""
        return [step for step in self.steps() if not step.children]


def leaf(category: Category, word: str, position: int, pos: str = "") -> Derivation:
    """The lexical step of one token."""
    return Derivation(category, LEXICAL, position, position + 1, word=word, pos=pos)


def branch(category: Category, rule: str, *children: Derivation, head: int = 0) -> Derivation:
    """The step that a unary or binary rule makes from adjacent children."""
    return Derivation(category, rule, children[0].start, children[-1].end, children, head=head)


def join_fragments(pieces: Sequence[Derivation]) -> Derivation:
    """One tree over adjacent pieces that no rule combines."""
    joined = pieces[0]
    for piece in pieces[1:]:
        joined = branch(FRAGMENT, FRAGMENTS, joined, piece)
    return joined
