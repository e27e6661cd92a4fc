"""Aligns the nodes of gold graphs to tokens, from the sentence and graph pairs alone.

Each token anchors at most one node. A node without an anchor joins a neighbour's fragment, as
`person` joins `teach-01` in "teacher". EM learns which words anchor which concepts; it starts from
spelling and prefers anchors near those of a node's neighbours.

Axes: N nodes, T tokens.
"""

import collections
import itertools
from collections.abc import Hashable, Iterator, Sequence

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.optimize import linear_sum_assignment

from ccg.amr.fillers import concept
from ccg.amr.logical_form import head_of
from ccg.amr.proposals import Proposer
from ccg.english import morphology as english
from training.amr.alignment.gold import Gold
from training.amr.alignment.lists import anchor_lists
from training.amr.alignment.spelling import Match, Speller
from training.core.loop import progress

_UNRELATED = 2e-4  # The prior of a concept given a word that does not resemble it.
_UNANCHORED = 6e-4  # The prior of a concept that no word anchors.
_CERTAIN = 1e9  # The odds that a stand-in anchors its own value.
_ENDS = ("source", "target")
_SPELLED_ONLY = {*english.PRONOUNS.values(), "<i>"}


class _Counts:
    """Expected counts of events. A sentence reads them without its own share of them."""

    def __init__(self) -> None:
        self._ids: dict[Hashable, int] = {}
        self.values: np.ndarray = np.zeros(0)

    def ids(self, events: Sequence[Hashable]) -> np.ndarray:
        return np.array([self._ids.setdefault(event, len(self._ids)) for event in events], int)

    def tally(self, ids: Sequence[np.ndarray], amounts: Sequence[np.ndarray]) -> None:
        flat = [np.concatenate([array.ravel() for array in arrays]) for arrays in (ids, amounts)]
        self.values = np.bincount(flat[0], flat[1], len(self._ids))


class _Problem:
    """One sentence: its events, and the present beliefs about its anchors."""

    def __init__(self, gold: Gold, matches: list[list[Match]], counts: _Counts):
        words = [token.lower() for token in gold.sentence.tokens]
        shape = len(gold.fillers), len(words)
        self.gold, self.spelling, self.lengths = gold, np.zeros(shape), np.ones(shape, int)
        self.open = np.array([0.05 if w in english.FUNCTION_WORDS else 1.0 for w in words])
        self.open[[english.is_punctuation(word) for word in words]] = 0.02
        self.open[[word in english.PRONOUNS or word in english.ARTICLES for word in words]] = 1e-6
        for node, found in enumerate(matches):
            for start, length, strength in found:
                self.spelling[node, start], self.lengths[node, start] = strength, length
                self.open[start + 1 : start + length] = 0
        lemmas = [english.analyze(word).lemmas[-1] for word in words]
        asks = {r.target for r in gold.relations if r.role == "polarity"}
        labels = [(filler, node in asks) for node, filler in enumerate(gold.fillers)]
        self.pairs = counts.ids([(label, w) for label in labels for w in lemmas]).reshape(shape)
        self.learnable = np.array([head_of(f) not in _SPELLED_ONLY for f in gold.fillers])[:, None]
        self.free_words = counts.ids([(None, lemma) for lemma in lemmas])
        self.free_nodes = counts.ids([(label, None) for label in labels])
        ends = [(r.source, r.target, r.role) for r in gold.relations if not r.reentrant]
        ends += [(target, source, f"{role}-of") for source, target, role in ends]
        self.near, self.far = (np.array([end[side] for end in ends], int) for side in (0, 1))
        self.free_beside = counts.ids([(labels[a], labels[b], role) for a, b, role in ends])
        self.labels = counts.ids(labels)
        self.adjacent = np.zeros((shape[0], shape[0]))
        for source, _, target, _, reentrant in gold.relations:
            self.adjacent[source, target] = self.adjacent[target, source] = 0.5 if reentrant else 1
        gaps = np.abs(np.arange(len(words))[:, None] - np.arange(len(words)))
        self.kernel = np.where(gaps == 0, 0.1, 1 / np.maximum(gaps, 1.5))  # [T, T]
        self.kernel /= self.kernel.mean(axis=1, keepdims=True)
        self.belief = np.zeros(shape)  # [N, T] The probability that a token anchors a node.
        self.odds = np.zeros(shape)

    def events(self) -> tuple[np.ndarray, np.ndarray]:
        ids = self.pairs.ravel(), self.free_words, self.free_nodes, self.labels, self.free_beside
        free = 1 - self.belief.sum(axis=1)
        beside = free[self.near] * (1 - 0.9 * free[self.far])
        amounts = self.belief.ravel(), 1 - self.belief.sum(axis=0), free, np.ones(len(free)), beside
        return np.concatenate(ids), np.concatenate(amounts).clip(0)

    def expect(self, counts: _Counts | None, total_nodes: int) -> None:
        """The odds of each anchor against leaving both its node and its token free."""
        nodes, tokens = self.belief.shape
        ids, own = self.events()
        seen = np.zeros(len(ids))
        if counts is not None:
            _, same = np.unique(ids, return_inverse=True)
            seen = (counts.values[ids] - np.bincount(same, own)[same]).clip(0)
        sizes = np.cumsum([nodes * tokens, tokens, nodes, nodes])
        pair, free_word, free_node, label, free_beside = np.split(seen, sizes)
        pair = pair.reshape(nodes, tokens)
        learned = pair * np.minimum(pair, 1)  # Discounts a chance meeting.
        # And a content word that is mostly free, which would collect whatever lies near it.
        learned *= np.minimum(2 * pair / (pair + (self.open == 1) * free_word + 1e-9), 1) ** 2
        learned *= np.sqrt(self.open) * self.learnable
        anchored = learned + 3 * self.spelling + _UNRELATED * self.open * self.learnable
        beside = np.bincount(self.near, free_beside / (label[self.far] + 1), nodes)
        unanchored = _UNANCHORED + 3 * free_node / total_nodes + beside
        self.odds = anchored / (free_word + 0.3) / unanchored[:, None]
        self.odds = np.where(self.spelling == 1, np.maximum(self.odds, 300), self.odds)
        for node, token in self.gold.values.items():
            self.odds[node], self.odds[:, token] = 0, 0
            self.odds[node, token] = _CERTAIN
        self.belief = _matching_marginals(self.odds * self.nearness(self.belief))

    def nearness(self, belief: np.ndarray) -> np.ndarray:
        """[N, T] How well each token suits the anchors of a node's neighbours."""
        beside = belief @ self.kernel
        free = (1 - belief.sum(axis=1, keepdims=True)).clip(0)
        # A neighbour without an anchor is wherever its own neighbours are.
        around = (self.adjacent @ (beside + free) + 1e-9) / (
            self.adjacent.sum(axis=1, keepdims=True) + 1e-9
        )
        return np.exp(self.adjacent @ np.log(beside + free * np.sqrt(around) + 1e-9))

    def decide(self) -> None:
        """Sets the gold graph's spans from the best matching."""
        belief = self.belief
        for _ in range(3):
            gain = np.log(self.odds * self.nearness(belief) + 1e-30)
            nodes, tokens = linear_sum_assignment(gain.clip(0), maximize=True)
            chosen = {int(n): int(t) for n, t in zip(nodes, tokens, strict=True) if gain[n, t] > 0}
            belief = 0.3 * belief
            belief[list(chosen), list(chosen.values())] += 0.7
        chosen |= self.gold.values
        chosen = chosen or {0: int(gain[0].argmax())}
        for node, start in chosen.items():
            end = start + int(self.lengths[node, start])
            taken = any(start < other < end for other in chosen.values())
            self.gold.spans[node] = start, start + 1 if taken else end


def _matching_marginals(odds: np.ndarray) -> np.ndarray:
    """Belief propagation over partial matchings (Williams and Lau, 2014)."""
    from_tokens = np.ones_like(odds)
    for _ in range(12):
        weights = odds * from_tokens
        from_nodes = odds / (1 + (weights.sum(axis=1, keepdims=True) - weights).clip(0))
        from_tokens = 1 / (1 + (from_nodes.sum(axis=0) - from_nodes).clip(0))
    weights = odds * from_tokens
    return weights / (1 + weights.sum(axis=1, keepdims=True))


def _joins(gold: Gold) -> list[tuple[int, int, tuple, float]]:
    """How nodes without an anchor can join a neighbour: node, neighbour, event, prior."""
    found = []
    for source, role, target, inverted, reentrant in gold.relations:
        for node, neighbour in ((source, target), (target, source)):
            if gold.anchor[node] < 0 <= gold.anchor[neighbour]:
                word = gold.sentence.tokens[gold.position(neighbour)].lower()
                is_child = (node == source) != inverted
                prior = 0.01 if reentrant or word in english.PRONOUNS else 0.2 if is_child else 0.1
                prior += 0.05 * (is_child and role in ("ARG2", "ARG3", "unit", "value"))
                prior -= role == "quant" and gold.is_constant(
                    neighbour
                )  # The unit's word is better.
                prior -= 10 * (gold.anchor[neighbour] in gold.values)  # A value is whole.
                event = word, head_of(gold.fillers[node]), role, node == source
                found.append((node, neighbour, event, prior))
    return found


def _grow_fragments(golds: Sequence[Gold]) -> None:
    """Gives each node without an anchor to the neighbour whose word most often has it."""
    words = collections.Counter(t.lower() for gold in golds for t in gold.sentence.tokens)
    for gold in golds:
        gold.anchor = [n if n in gold.spans else -1 for n in range(len(gold.fillers))]
    seen = collections.Counter(event for gold in golds for _, _, event, _ in _joins(gold))
    for gold in golds:
        while options := _joins(gold):
            node, neighbour, _, _ = max(
                options, key=lambda o: o[3] + max(seen[o[2]] - 1, 0) / (words[o[2][0]] + 2)
            )
            gold.anchor[node] = gold.anchor[neighbour]


def _is_bridge(gold: Gold, index: int) -> bool:
    """Whether the graph, or a word's fragment, falls apart without a relation."""
    source, _, target, _, _ = gold.relations[index]
    within = gold.anchor[source] == gold.anchor[target]
    joined = DisjointSet(range(len(gold.fillers)))
    for other in gold.relations[:index] + gold.relations[index + 1 :]:
        if not within or gold.anchor[other.source] == gold.anchor[other.target]:
            joined.merge(other.source, other.target)
    return joined.merge(source, target)


def _add_mentions(gold: Gold, spelling: np.ndarray) -> None:
    """Turns re-entrant edges into nodes of their own where a free word mentions the entity."""
    gold.entity = list(range(len(gold.fillers)))
    words = [token.lower() for token in gold.sentence.tokens]
    taken = {token for start, end in gold.spans.values() for token in range(start, end)}
    spare = collections.Counter(
        r.source if r.inverted else r.target for r in gold.relations if r.reentrant
    )

    def options() -> Iterator[tuple[float, int, str, int]]:
        for (index, relation), end in itertools.product(enumerate(gold.relations), _ENDS):
            node = getattr(relation, end)
            if spare[node] <= 0 or _is_bridge(gold, index):
                continue
            near = gold.position(relation.source + relation.target - node)
            for token in set(range(len(words))) - taken:
                refers = english.may_name(
                    english.PRONOUNS.get(words[token]), head_of(gold.fillers[node])
                )
                gap, old = (
                    abs(at - near) + 1.5 * (at > near and relation.role == "ARG0")
                    for at in (token, gold.position(node))
                )
                if gap < old and (spelling[node, token] == 1 or (refers and gap < 5)):
                    yield gap, index, end, token

    while best := min(options(), default=None):
        _, index, end, token = best
        node, mention = getattr(gold.relations[index], end), len(gold.fillers)
        pronoun = english.PRONOUNS.get(words[token])
        gold.fillers.append(concept(pronoun) if pronoun else gold.fillers[node])
        gold.anchor.append(mention)
        gold.entity.append(node)
        gold.spans[mention] = token, token + 1
        moved: dict = {end: mention, "reentrant": False}
        gold.relations[index] = gold.relations[index]._replace(**moved)
        spare[node] -= 1
        taken.add(token)


def align(golds: Sequence[Gold], proposer: Proposer, iterations: int) -> None:
    """Fills in the anchors, spans and mentions of each gold graph."""
    counts, speller = _Counts(), Speller(proposer)
    problems = [_Problem(gold, speller.matches(gold), counts) for gold in golds]
    total_nodes = max(sum(len(gold.fillers) for gold in golds), 2000)
    for iteration in progress(range(iterations), "align"):
        for problem in problems:
            problem.expect(counts if iteration else None, total_nodes)
        counts.tally(*zip(*[problem.events() for problem in problems], strict=True))
    for problem in problems:
        problem.decide()
        anchor_lists(problem.gold)
    _grow_fragments(golds)
    for problem in problems:
        _add_mentions(problem.gold, problem.spelling)
