"""Aligns the nodes of gold graphs to tokens, from the sentence and graph pairs alone.

Each token anchors at most one node, and `em` learns which, starting from the matches that
`spelling` finds. A node without an anchor then joins a neighbour's fragment, as `person` joins
`teach-01` in "teacher". Last, a pronoun that mentions an entity again gets a node of its own.
"""

import array
import collections
import itertools
from collections.abc import Hashable, Sequence

import numpy as np

from ccg.amr.logical_form import constant_term, head_of
from ccg.amr.proposals import Proposer
from ccg.english import morphology as english
from training.amr.alignment import em
from training.amr.alignment.fragments import (
    CARRIERS,
    anchor_links,
    anchor_question_words,
    grow_fragments,
)
from training.amr.alignment.gold import Gold, Relation
from training.amr.alignment.lists import anchor_lists
from training.amr.alignment.mentions import add_mentions
from training.amr.alignment.spelling import Match, Speller
from training.core.loop import progress

# No word is learnt for these. Where none spells one, the word of a neighbour makes it.
_SPELLED_ONLY = english.PRONOUN_CONCEPTS.union(
    CARRIERS, english.word_set("<i> imperative expressive more most - +")
)
_NEVER_LEARNT = english.ARTICLES.union(english.PRONOUNS, english.word_set("who whom which that"))
_IN_ORDER = 3.0  # Favours giving the n-th of several like nodes the n-th of their words.
_LARGE_CORPUS, _LARGE_CORPUS_ITERATIONS = 20_000, 5  # So much evidence needs fewer passes.


def _openness(word: str) -> float:
    """How readily a word anchors a node that it does not spell."""
    if word in _NEVER_LEARNT:
        return 1e-6
    return 0.02 if english.is_punctuation(word) else 0.05 if word in english.FUNCTION_WORDS else 1


class _Numbering(dict[Hashable, int]):
    """Gives each new key the next number."""

    def __missing__(self, key: Hashable) -> int:
        self[key] = number = len(self)
        return number


class _CorpusBuilder:
    """Collects the arrays of an `em.Corpus`, and the length of each match."""

    def __init__(self) -> None:
        self._label_ids, self._lemma_ids = _Numbering(), _Numbering()
        self._role_ids, self._edge_ids = _Numbering(), _Numbering()
        self._words: dict[str, tuple[int, float]] = {}
        self._starts = array.array("q", [0] * 5)
        self._labels, self._lemmas, self._ends, self._matches, self.lengths = (
            array.array("i") for _ in range(5)
        )
        self._learnable, self._openness, self._strengths = (array.array("f") for _ in range(3))

    def add(self, gold: Gold, matches: list[list[Match]]) -> None:
        asks = {r.target for r in gold.relations if r.role == "polarity"}
        labels = [self._label_ids[filler, n in asks] for n, filler in enumerate(gold.fillers)]
        self._labels.extend(labels)
        self._learnable.extend(
            head_of(filler) not in _SPELLED_ONLY and n not in gold.values
            for n, filler in enumerate(gold.fillers)
        )
        self._add_words(gold, matches)
        for source, role, target, inverted, reentrant in gold.relations:
            for near, far in ((source, target), (target, source)):
                side = self._role_ids[role, inverted, near == source]
                edge = self._edge_ids[labels[near], labels[far], role, near == source]
                self._ends.extend((near, far, side, edge, reentrant))
        self._add_matches(gold, labels, matches)
        cells = self._starts[-1] + len(labels) * len(gold.sentence.tokens)
        sizes = len(self._labels), len(self._lemmas), len(self._ends) // 5, len(self.lengths)
        self._starts.extend((*sizes, cells))

    def _add_words(self, gold: Gold, matches: list[list[Match]]) -> None:
        first = len(self._lemmas)
        for token in gold.sentence.tokens:
            if token not in self._words:
                word = token.lower()
                lemma = self._lemma_ids[english.analyze(word).lemmas[-1]]
                self._words[token] = lemma, _openness(word)
            lemma, openness = self._words[token]
            self._lemmas.append(lemma)
            self._openness.append(openness)
        for start, length, _ in itertools.chain.from_iterable(matches):
            for at in range(start + 1, start + length):
                self._openness[first + at] = 0
        for at in gold.values.values():
            self._openness[first + at] = 0

    def _add_matches(self, gold: Gold, labels: list[int], matches: list[list[Match]]) -> None:
        like, earlier = collections.Counter(labels), collections.Counter[int]()
        for node, (label, found) in enumerate(zip(labels, matches, strict=True)):
            if node in gold.values:
                found = [Match(gold.values[node], 1, em.VALUE)]
            sure = (
                [match.start for match in found if match.strength == 1] if like[label] > 1 else []
            )
            in_order = sure[earlier[label]] if len(sure) == like[label] else -1
            earlier[label] += 1
            for start, length, strength in found:
                self._matches.extend((node, start))
                self._strengths.extend((strength, _IN_ORDER if start == in_order else 1))
                self.lengths.append(length)

    def corpus(self) -> em.Corpus:
        return em.Corpus(
            starts=np.asarray(self._starts).reshape(-1, 5),
            labels=np.asarray(self._labels),
            learnable=np.asarray(self._learnable),
            lemmas=np.asarray(self._lemmas),
            openness=np.asarray(self._openness),
            ends=np.asarray(self._ends).reshape(-1, 5),
            matches=np.asarray(self._matches).reshape(-1, 2),
            strengths=np.asarray(self._strengths).reshape(-1, 2),
        )


def _sure_and_long(
    corpus: em.Corpus, lengths: Sequence[int], s: int
) -> tuple[set[tuple[int, int]], dict[tuple[int, int], int]]:
    """A sentence's pairs of node and token that surely match, and the length of every match."""
    own = slice(*corpus.starts[s : s + 2, 3])
    pairs = list(map(tuple, corpus.matches[own].tolist()))
    sure = itertools.compress(pairs, (corpus.strengths[own, 0] == 1).tolist())
    return set(sure), dict(zip(pairs, lengths[own], strict=True))


def _set_spans(gold: Gold, anchors: dict[int, int], lengths: dict[tuple[int, int], int]) -> None:
    for node, start in anchors.items():
        end = start + lengths.get((node, start), 1)
        is_taken = end > start + 1 and any(start < other < end for other in anchors.values())
        gold.spans[node] = start, start + 1 if is_taken else end


def _keep_negations(gold: Gold, speller: Speller) -> None:
    """Negates the stem of a word such as "unsafe", if the graph has lost that negation.

    Silver graphs sometimes do, and a lexicon would learn from them to drop the prefix.
    """
    words = [token.lower() for token in gold.sentence.tokens]
    if not any(map(speller.is_negated, words)):
        return
    unspoken = (f for node, f in enumerate(gold.fillers) if node not in gold.spans)
    if "-" in map(head_of, unspoken):
        return
    for node, (start, _) in gold.spans.items():
        if speller.is_stem(gold.fillers[node], words[start]):
            gold.relations.append(Relation(node, "polarity", len(gold.fillers)))
            gold.fillers.append(constant_term("-"))


def align(golds: Sequence[Gold], proposer: Proposer, iterations: int) -> None:
    """Fills in the anchors, spans and mentions of each gold graph."""
    if not golds:
        return
    speller, builder = Speller(proposer), _CorpusBuilder()
    for gold in golds:
        builder.add(gold, speller.matches(gold))
    model = em.Model(builder.corpus())
    if len(golds) > _LARGE_CORPUS:
        iterations = min(iterations, _LARGE_CORPUS_ITERATIONS)
    for _ in progress(range(iterations), "align"):
        model.step()
    for s, gold in enumerate(golds):
        _, lengths = _sure_and_long(model.corpus, builder.lengths, s)
        _set_spans(gold, model.anchors(s) | gold.values, lengths)
        anchor_lists(gold)
        anchor_links(gold)
        anchor_question_words(gold)
        _keep_negations(gold, speller)
    grow_fragments(golds)
    for s, gold in enumerate(golds):
        add_mentions(gold, _sure_and_long(model.corpus, builder.lengths, s)[0])
