"""Tells which words of a dependency tree head clauses, noun phrases and coordinations."""

import re

from ccg.amr.fillers import FRAME
from ccg.amr.logical_form import head_of
from ccg.english import morphology as english
from training.amr.induction.dependency_tree import DependencyTree, Word
from training.amr.induction.guide import Guide
from training.amr.induction.phrases import FreeWords

CORE = re.compile(r"ARG\d|op\d+|snt\d+|domain")
ORDERED = re.compile(r"op\d+|snt\d+")


class PhraseTypes:
    """A sentence's dependency tree, its guide, and the words that are still free."""

    def __init__(self, tree: DependencyTree, guide: Guide):
        self.gold, self.tree, self.guide = tree.gold, tree, guide
        self.words = [token.lower() for token in self.gold.sentence.tokens]
        self.taken = {t for word in tree.words for t in range(word.start, word.end)} | tree.taken
        self.free = FreeWords(self.words, self.taken)

    def entity(self, word: Word) -> int:
        """The node that a word stands for, which is the same for all its mentions."""
        return self.gold.entity[word.root]

    def is_clause(self, word: Word) -> bool:
        """Whether a word's phrase is an `S`. A predicate noun's is, with its copula."""
        if word.subject or word.copula is not None:
            return True
        if self.gold.is_constant(word.root):
            return False
        head, at = head_of(self.gold.fillers[word.root]), word.start
        if head in english.SEPARATORS:
            return any(self.is_clause(d) for d in word.dependents if ORDERED.fullmatch(d.role))
        if self.guide.is_verb(at) or self.guide.has_subject(at):
            return True
        if self.guide.is_nominal(at) or not FRAME.fullmatch(head):
            return False
        return any(CORE.fullmatch(d.role) for d in word.dependents)

    def conjuncts(self, word: Word) -> list[Word]:
        """The word's conjuncts, if the coordination rules can make its part of the graph."""
        found = [d for d in word.dependents if ORDERED.fullmatch(d.role)]
        if len(found) < 2 or self.tree.inside[word.root] or word.references:
            return []
        shared = [slot.filler for slot in word.slots]
        between = [d for d in word.hosted if found[0].start <= d.start <= found[-1].start]
        others = [d for d in word.dependents if d not in found and d not in shared]
        fits = (
            [d.role for d in found] == [f"op{n + 1}" for n in range(len(found))]
            and found[-2].start < word.start < found[-1].start
            and between == found
            and word.anchor not in self.tree.plain
            and all(d.host is word and not CORE.fullmatch(d.role) for d in others)
            and not any(self.gold.is_constant(d.root) for d in found)
            and (word.copula is not None or not any(slot.role for slot in word.slots))
        )
        return found if fits else []

    def edges(self, word: Word) -> tuple[int, int]:
        """The first token of a word's phrase, and the one after its last."""
        below = [self.edges(other) for other in word.hosted] + [(word.start, word.end)]
        below += [(word.copula, word.end)] if word.copula is not None else []
        below += [(s.dummy, word.end) for s in word.slots if s.dummy is not None]
        return min(start for start, _ in below), max(end for _, end in below)

    def marker(self, word: Word, among: frozenset[str] = english.PREPOSITIONS) -> int | None:
        """The free preposition before a word's phrase, unless that is an infinitive's "to"."""
        at = self.free.last(self.free.free_before(self.edges(word)[0]), among)
        if at is None or not self.is_clause(word):
            is_subordinator = at is not None and self.guide.tags[at].text.endswith("/S[dcl]")
            return None if is_subordinator else at
        return None if self.words[at] == english.INFINITIVE_MARK else at
