"""Learns by EM which tokens anchor which nodes, in compiled loops over a whole corpus.

A sentence's beliefs are the marginals of a partial matching of its nodes to its tokens. The odds of
a pair come from spelling, from how often the other sentences paired that concept with that word,
and from how near the token is to the anchors of the node's neighbours, on the side that their roles
usually take.

Here "the dog" has the nodes `dog` and `big`. Only `dog` has a match, and `big` stays free:

>>> corpus = Corpus(
...     starts=np.array([[0, 0, 0, 0, 0], [2, 2, 2, 1, 4]]),
...     labels=np.int32([0, 1]),
...     learnable=np.float32([1, 1]),
...     lemmas=np.int32([0, 1]),
...     openness=np.float32([1e-6, 1]),
...     ends=np.int32([[0, 1, 0, 0, 0], [1, 0, 1, 1, 0]]),
...     matches=np.int32([[0, 1]]),
...     strengths=np.float32([[1, 1]]),
... )
>>> model = Model(corpus)
>>> model.step()
>>> model.anchors(0)
{0: 1}

Axes: S sentences; within one, N nodes, T tokens, E ends of edges and M matches.
"""

from typing import NamedTuple

import numba
import numpy as np
from scipy.optimize import linear_sum_assignment

_UNRELATED = 2e-4  # The prior of a concept given a word that does not resemble it.
_UNANCHORED = 6e-4  # The prior of a concept that no word anchors.
_SPELLED = 300  # The least odds of a word that spells its concept.
_NEGLIGIBLE = 1e-3  # A smaller belief is not counted.
_ROUNDS = 10  # Of belief propagation.
VALUE = 1e9  # The strength, and the odds, with which a stand-in matches its own value.

_compiled = numba.njit(cache=True, error_model="numpy")


class Corpus(NamedTuple):
    """The sentences' graphs and words as numbers. Each array runs through all the sentences.

    Attributes:
      starts: [S + 1, 5] Each sentence's first node, token, end, match, and pair of node and token.
      labels: [N] Each node's concept.
      learnable: [N] 0 for a node that only a match can anchor, and otherwise 1.
      lemmas: [T] Each token's lemma.
      openness: [T] How readily it anchors a node that it does not spell, from 0 to 1.
      ends: [E, 5] Each edge from each of its nodes: that node, the other, the role as seen from
        there, the role with both concepts, and 1 if the edge is re-entrant.
      matches: [M, 2] A node and a token that may spell it.
      strengths: [M, 2] How surely it does, and a factor that prefers one order of repeated words.
    """

    starts: np.ndarray
    labels: np.ndarray
    learnable: np.ndarray
    lemmas: np.ndarray
    openness: np.ndarray
    ends: np.ndarray
    matches: np.ndarray
    strengths: np.ndarray


class Counts(NamedTuple):
    """Expected counts under the beliefs.

    Attributes:
      pair_starts, pair_lemmas, pairs: How often each label is anchored by each lemma, as a
        compressed sparse row matrix.
      free_words, free_nodes: How often each lemma anchors nothing, and each label has no anchor.
      labels: How often each label occurs.
      free_beside: How often a node has no anchor beside a neighbour that has one.
      sides: [roles, 2] How often a node is to the left and to the right of its neighbour.
    """

    pair_starts: np.ndarray
    pair_lemmas: np.ndarray
    pairs: np.ndarray
    free_words: np.ndarray
    free_nodes: np.ndarray
    labels: np.ndarray
    free_beside: np.ndarray
    sides: np.ndarray


@_compiled
def _sums(belief: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The probability that each node [N] and each token [T] is left free."""
    nodes, tokens = np.ones(belief.shape[0]), np.ones(belief.shape[1])
    for n in range(len(nodes)):
        for t in range(len(tokens)):
            nodes[n] = max(nodes[n] - belief[n, t], 0)
            tokens[t] = max(tokens[t] - belief[n, t], 0)
    return nodes, tokens


@_compiled
def _others(counts: np.ndarray, keys: np.ndarray, own: np.ndarray) -> np.ndarray:
    """The counts of some keys without one sentence's `own` share of them."""
    found = np.empty(len(keys))
    for i in range(len(keys)):
        total = counts[keys[i]]
        for j in range(len(keys)):
            if keys[j] == keys[i]:
                total -= own[j]
        found[i] = max(total, 0)
    return found


@_compiled
def _free_beside(ends: np.ndarray, free: np.ndarray) -> np.ndarray:
    """[E] The share of each end in `Counts.free_beside`."""
    found = np.empty(len(ends))
    for e in range(len(ends)):
        found[e] = free[ends[e, 0]] * (1 - 0.9 * free[ends[e, 1]]) * (1 - ends[e, 4])
    return found


@_compiled
def _pair_counts(
    counts: Counts, labels: np.ndarray, lemmas: np.ndarray, belief: np.ndarray
) -> np.ndarray:
    """[N, T] How often the other sentences anchor each node's concept by each token's lemma."""
    found = np.zeros(belief.shape)
    for n in range(len(labels)):
        first, last = counts.pair_starts[labels[n]], counts.pair_starts[labels[n] + 1]
        for t in range(len(lemmas)):
            low, high = first, last
            while low < high:
                middle = (low + high) // 2
                if counts.pair_lemmas[middle] < lemmas[t]:
                    low = middle + 1
                else:
                    high = middle
            if low < last and counts.pair_lemmas[low] == lemmas[t]:
                total = counts.pairs[low]
                for m in range(len(labels)):
                    if labels[m] == labels[n]:
                        for u in range(len(lemmas)):
                            if lemmas[u] == lemmas[t] and belief[m, u] > _NEGLIGIBLE:
                                total -= belief[m, u]
                found[n, t] = max(total, 0)
    return found


@_compiled
def _odds(corpus: Corpus, s: int, counts: Counts, belief: np.ndarray) -> np.ndarray:
    """[N, T] The odds of each anchor against leaving both its node and its token free."""
    first, last = corpus.starts[s], corpus.starts[s + 1]
    labels, learnable = corpus.labels[first[0] : last[0]], corpus.learnable[first[0] : last[0]]
    lemmas, openness = corpus.lemmas[first[1] : last[1]], corpus.openness[first[1] : last[1]]
    ends = corpus.ends[first[2] : last[2]]
    own_nodes, own_words = _sums(belief)
    free_words = _others(counts.free_words, lemmas, own_words)
    unanchored = _others(counts.free_nodes, labels, own_nodes)
    for n in range(len(labels)):
        unanchored[n] = _UNANCHORED + 3 * unanchored[n] / max(len(corpus.labels), 2000)
    seen = _others(counts.labels, labels, np.ones(len(labels)))
    beside = _others(counts.free_beside, ends[:, 3].copy(), _free_beside(ends, own_nodes))
    for e in range(len(ends)):
        unanchored[ends[e, 0]] += (1 - ends[e, 4]) * beside[e] / (seen[ends[e, 1]] + 1)
    odds = _pair_counts(counts, labels, lemmas, belief)
    for n in range(len(labels)):
        for t in range(len(lemmas)):
            pair = odds[n, t]
            learned = pair * min(pair, 1)  # Discounts a chance meeting.
            if openness[t] == 1:  # And a mostly free content word, which collects what is near it.
                learned *= min(2 * pair / (pair + free_words[t] + 1e-9), 1) ** 2
            anchored = learnable[n] * (learned * np.sqrt(openness[t]) + _UNRELATED * openness[t])
            odds[n, t] = anchored / (free_words[t] + 0.3) / unanchored[n]
    for m in range(first[3], last[3]):
        n, t, strength = corpus.matches[m, 0], corpus.matches[m, 1], corpus.strengths[m, 0]
        odds[n, t] += 3 * strength / (free_words[t] + 0.3) / unanchored[n]
        odds[n, t] = max(odds[n, t], _SPELLED if strength == 1 else 0) * corpus.strengths[m, 1]
        if strength > 1:
            odds[n, t] = VALUE
    return odds


@_compiled
def _beside(belief: np.ndarray) -> np.ndarray:
    """[2, N, T] How near each token is to each node's anchor, if to its left and to its right."""
    nodes, tokens = belief.shape
    kernel, found = np.empty(tokens), np.zeros((2, nodes, tokens))
    for gap in range(tokens):
        kernel[gap] = 1 / max(gap, 1.5) if gap else 0.05
    for at in range(tokens):
        total = 0.05
        for t in range(tokens):
            total += kernel[abs(t - at)]
        for n in range(nodes):
            if belief[n, at] > _NEGLIGIBLE:
                weight = belief[n, at] * tokens / total
                for t in range(at + 1):
                    found[0, n, t] += weight * kernel[at - t]
                for t in range(at, tokens):
                    found[1, n, t] += weight * kernel[t - at]
    return found


@_compiled
def _weigh(odds: np.ndarray, belief: np.ndarray, ends: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """[N, T] The odds, times how well each token suits the anchors of a node's neighbours."""
    nodes, tokens = belief.shape
    beside, (free, _) = _beside(belief), _sums(belief)
    around, degree = np.zeros((nodes, tokens)), np.zeros(nodes)
    for e in range(len(ends)):  # A neighbour without an anchor is wherever its own neighbours are.
        near, far, weight = ends[e, 0], ends[e, 1], 1 - ends[e, 4] / 2
        degree[near] += weight
        for t in range(tokens):
            around[near, t] += weight * (beside[0, far, t] + beside[1, far, t] + free[far])
    found = odds.copy()
    for e in range(len(ends)):
        near, far, role = ends[e, 0], ends[e, 1], ends[e, 2]
        left = 0.3 + 1.4 * (sides[role, 0] + 5) / (sides[role, 0] + sides[role, 1] + 10)
        for t in range(tokens):
            fit = left * beside[0, far, t] + (2 - left) * beside[1, far, t] + 1e-9
            fit += free[far] * np.sqrt(around[far, t] / degree[far])
            found[near, t] *= np.sqrt(fit) if ends[e, 4] else fit
    return found


@_compiled
def _match(odds: np.ndarray, belief: np.ndarray) -> None:
    """Sets `belief` by belief propagation over partial matchings (Williams and Lau, 2014)."""
    nodes, tokens = odds.shape
    from_tokens, from_nodes = np.ones((nodes, tokens)), np.empty((nodes, tokens))
    for step in range(_ROUNDS + 1):
        totals = np.zeros(tokens)
        for n in range(nodes):
            total = 0.0
            for t in range(tokens):
                total += odds[n, t] * from_tokens[n, t]
            if step == _ROUNDS:
                for t in range(tokens):
                    belief[n, t] = odds[n, t] * from_tokens[n, t] / (1 + total)
            for t in range(tokens):
                from_nodes[n, t] = odds[n, t] / (1 + max(total - odds[n, t] * from_tokens[n, t], 0))
                totals[t] += from_nodes[n, t]
        for n in range(nodes):
            for t in range(tokens):
                from_tokens[n, t] = 1 / (1 + max(totals[t] - from_nodes[n, t], 0))


@_compiled
def _expect(
    corpus: Corpus,
    counts: Counts,
    beliefs: np.ndarray,
    free_nodes: np.ndarray,
    free_words: np.ndarray,
    free_beside: np.ndarray,
    sides: np.ndarray,
) -> None:
    """Updates all beliefs, and writes each node's, token's and end's share of the next counts."""
    for s in range(len(corpus.starts) - 1):
        first, last = corpus.starts[s], corpus.starts[s + 1]
        belief = beliefs[first[4] : last[4]].reshape(last[0] - first[0], last[1] - first[1])
        ends = corpus.ends[first[2] : last[2]]
        _match(_weigh(_odds(corpus, s, counts, belief), belief, ends, counts.sides), belief)
        nodes, words = _sums(belief)
        beside = _free_beside(ends, nodes)
        for n in range(len(nodes)):
            free_nodes[corpus.labels[first[0] + n]] += nodes[n]
        for t in range(len(words)):
            free_words[corpus.lemmas[first[1] + t]] += words[t]
        for e in range(len(ends)):
            free_beside[ends[e, 3]] += beside[e]
            near_before, far_before = 0.0, 0.0
            for t in range(len(words)):
                sides[ends[e, 2], 0] += belief[ends[e, 1], t] * near_before
                sides[ends[e, 2], 1] += belief[ends[e, 0], t] * far_before
                near_before += belief[ends[e, 0], t]
                far_before += belief[ends[e, 1], t]


class Model:
    """The beliefs about a corpus's anchors, and the counts under them."""

    def __init__(self, corpus: Corpus):
        self.corpus = corpus
        self._beliefs = np.zeros(corpus.starts[-1, 4], np.float32)  # Each sentence's [N, T].
        labels, lemmas = corpus.labels.max() + 1, corpus.lemmas.max() + 1
        roles, edges = corpus.ends[:, 2:4].max(axis=0, initial=0) + 1
        pairs = np.zeros(labels + 1, np.int64), np.zeros(0, np.int64), np.zeros(0)
        sizes = lemmas, labels, labels, edges, (roles, 2)
        self._counts = Counts(*pairs, *map(np.zeros, sizes))

    def _pairs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The first three fields of `Counts`."""
        starts, size = self.corpus.starts, len(self._counts.free_words)
        cells = np.flatnonzero(self._beliefs > _NEGLIGIBLE)
        s = np.searchsorted(starts[:, 4], cells, side="right") - 1
        node, token = np.divmod(cells - starts[s, 4], np.diff(starts[:, 1])[s])
        labels = self.corpus.labels[starts[s, 0] + node].astype(np.int64)
        keys = labels * size + self.corpus.lemmas[starts[s, 1] + token]
        keys, same = np.unique(keys, return_inverse=True)
        rows = np.searchsorted(keys, size * np.arange(len(self._counts.pair_starts)))
        return rows, keys % size, np.bincount(same, self._beliefs[cells]).astype(float)

    def step(self) -> None:
        """One pass of EM over the corpus."""
        old = self._counts
        new = map(np.zeros_like, (old.free_nodes, old.free_words, old.free_beside, old.sides))
        free_nodes, free_words, free_beside, sides = new
        _expect(self.corpus, old, self._beliefs, free_nodes, free_words, free_beside, sides)
        labels = np.bincount(self.corpus.labels).astype(float)
        self._counts = Counts(*self._pairs(), free_words, free_nodes, labels, free_beside, sides)

    def anchors(self, s: int) -> dict[int, int]:
        """The token of each node in a sentence's best matching. At least one node has a token."""
        first, last = self.corpus.starts[s : s + 2].tolist()
        belief = self._beliefs[first[4] : last[4]].reshape(last[0] - first[0], -1)
        odds, ends = (
            _odds(self.corpus, s, self._counts, belief),
            self.corpus.ends[first[2] : last[2]],
        )
        chosen: dict[int, int] = {}
        for _ in range(3):
            gain = np.log(_weigh(odds, belief, ends, self._counts.sides) + 1e-30)
            nodes, tokens = linear_sum_assignment(np.maximum(gain, 0), maximize=True)
            kept = gain[nodes, tokens] > 0
            nodes, tokens = nodes[kept], tokens[kept]
            before, chosen = chosen, dict(zip(nodes.tolist(), tokens.tolist(), strict=True))
            if chosen == before:
                break
            belief = 0.3 * belief
            belief[nodes, tokens] += 0.7
        return chosen or {0: int(gain[0].argmax())}
