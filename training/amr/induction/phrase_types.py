"""Tells which words of a dependency tree head clauses, noun phrases and coordinations."""

import re

from ccg.amr.fillers import FRAME
from ccg.amr.grammar import N, S
from ccg.amr.logical_form import head_of
from ccg.categories import Atom
from ccg.english import morphology as english
from training.amr.alignment.gold import Gold
from training.amr.induction.dependency_tree import DependencyTree, Word

CORE = re.compile(r"ARG\d|op\d+|snt\d+|domain")
ORDERED = re.compile(r"op\d+|snt\d+")


class PhraseTypes:
    """For each word: the words that it has `hosted` and `governed`, its kind and its conjuncts."""

    def __init__(self, gold: Gold, tree: DependencyTree):
        self.gold, self.tree = gold, tree
        self.words = [token.lower() for token in gold.sentence.tokens]
        self.taken = {t for word in tree.words for t in range(word.start, word.end)}
        self.hosted = {w: [d for d in tree.words if d.host is w] for w in tree.words}
        self.governed = {w: [d for d in tree.words if d.governor is w] for w in tree.words}
        self.kinds: dict[Word, Atom] = {}
        self.conjuncts = {word: self._conjuncts(word) for word in tree.words}
        for word in tree.words:
            self.kind(word)

    def kind(self, word: Word) -> Atom:
        if word not in self.kinds:
            conjuncts = [d for d in self.governed[word] if ORDERED.fullmatch(d.role)]
            if conjuncts and head_of(self.gold.fillers[word.root]) in (
                "and",
                "or",
                "multi-sentence",
            ):
                kind = S if S in [self.kind(conjunct) for conjunct in conjuncts] else N
                self.kinds |= dict.fromkeys(self.conjuncts[word], kind)
            else:
                kind = S if self._is_clause(word) else N
            self.kinds[word] = kind
        return self.kinds[word]

    def _is_clause(self, word: Word) -> bool:
        text, edge = self.words[word.start], word.start
        for other in reversed([d for d in self.hosted[word] if d.start < word.start]):
            if self.words[other.start] in english.POSSESSIVES:
                return False
            if other.end != edge or CORE.fullmatch(other.role) or self.hosted[other]:
                break
            edge = other.start
        if edge and self.words[edge - 1] in english.ARTICLES and edge - 1 not in self.taken:
            return False
        classes, head = english.analyze(text).classes, head_of(self.gold.fillers[word.root])
        if FRAME.fullmatch(head):
            return classes != ("NOUN",) and (bool(classes) or not english.analyze(text).plural)
        return "ADJ" in classes and any(d.role == "domain" for d in self.governed[word])

    def _conjuncts(self, word: Word) -> list[Word]:
        """The word's conjuncts, if the coordination rules can make its part of the graph."""
        found = [d for d in self.governed[word] if ORDERED.fullmatch(d.role)]
        if len(found) < 2 or self.tree.inside[word.root] or self.tree.references[word.root]:
            return []
        between = [d for d in self.hosted[word] if found[0].start <= d.start <= found[-1].start]
        fits = (
            [d.role for d in found] == [f"op{n + 1}" for n in range(len(found))]
            and found[-2].start < word.start < found[-1].start
            and between == found
            and self.governed[word] == self.hosted[word]
            and not any(CORE.fullmatch(d.role) for d in self.hosted[word] if d not in found)
            and not any(self.gold.is_constant(d.root) or self.escapes(d) for d in self.hosted[word])
        )
        return found if fits else []

    def escapes(self, word: Word) -> bool:
        """Whether something in the word's phrase governs a word outside it."""
        inside = [word]
        for member in inside:
            inside += self.hosted[member]
        return any(d not in inside for member in inside for d in self.governed[member])

    def stands_alone(self, word: Word) -> bool:
        return not self.hosted[word] and not self.governed[word]

    def edges(self, word: Word) -> tuple[int, int]:
        below = [self.edges(other) for other in self.hosted[word]] + [(word.start, word.end)]
        return min(below)[0], max(below)[1]
