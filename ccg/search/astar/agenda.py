"""What the A* searches share: integer costs, pruned supertags and a heap of packed keys.

The searches minimise *cost*. A tag costs what its log probability lacks of the word's best tag's,
in millionths. The best tags outside a span then cost nothing, so a subtree's cost is its A*
priority under the heuristic of Lewis and Steedman (2014), and equal scores tie exactly.

>>> tags = prune(np.log([[0.2, 0.7, 0.1]], dtype=np.float32), np.array([1]), beta=0.2, limit=5)
>>> tags.ids[0, : tags.counts[0]].tolist(), round(tags.score(0, tags.costs[0, 1]), 4)
([1, 0], -1.6094)
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numba
import numpy as np

SCALE = 1_000_000  # Cost units in one nat.
INFINITE = 1 << 38
INDEX_BITS = 24  # A heap key is a priority, then an item's index: equals pop in creation order.
INDEX_MASK = (1 << INDEX_BITS) - 1
MAX_TAG_COST = 100.0  # Nats. No beta keeps a tag beyond this.

compiled = numba.njit(cache=True, nogil=True)
# For functions that allocate nothing: without reference counts, passing arrays on is free.
kernel = numba.njit(cache=True, nogil=True, _nrt=False)  # type: ignore[call-overload]


class Supertags(NamedTuple):
    """The unpruned tags of N tokens in S sentences, cheapest first, at most K for a token.

    Attributes:
      starts: int64 [S + 1] Each sentence's first token.
      counts: int32 [N] How many tags each token has.
      ids: int16 [N, K] The tags.
      costs: int32 [N, K] Their costs.
      best: float32 [N] The log probability of each token's best tag.
    """

    starts: np.ndarray
    counts: np.ndarray
    ids: np.ndarray
    costs: np.ndarray
    best: np.ndarray

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    def score(self, sentence: int, cost: int) -> float:
        """The log score of a whole parse that has this cost."""
        best = self.best[self.starts[sentence] : self.starts[sentence + 1]]
        return sum(best.tolist()) - int(cost) / SCALE

    def tokens(self, sentences: Sequence[int] | np.ndarray) -> np.ndarray:
        """The numbers of some sentences' tokens."""
        sentences = np.asarray(sentences, np.int64)
        lengths = self.lengths[sentences]
        offsets = starts(lengths)
        return np.repeat(self.starts[sentences] - offsets[:-1], lengths) + np.arange(offsets[-1])

    def select(self, sentences: Sequence[int] | np.ndarray) -> Supertags:
        """The tags of some sentences, in the given order."""
        tokens, sentences = self.tokens(sentences), np.asarray(sentences, np.int64)
        return Supertags(starts(self.lengths[sentences]), *(values[tokens] for values in self[1:]))

    @classmethod
    def concatenate(cls, parts: Sequence[Supertags]) -> Supertags:
        offsets = starts(np.concatenate([part.lengths for part in parts]))
        return cls(offsets, *map(np.concatenate, list(zip(*parts, strict=True))[1:]))


def starts(lengths: np.ndarray) -> np.ndarray:
    """The first token of each sentence, then the number of tokens: int64 [S + 1]."""
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


def prune(scores: np.ndarray, lengths: np.ndarray, *, beta: float, limit: int) -> Supertags:
    """Keeps each token's `limit` best tags that are at least `beta` times as likely as its best.

    Args:
      scores: [N, tags] Log probabilities, for the sentences end to end.
      lengths: [S] Tokens in each sentence.
    """
    scores = np.ascontiguousarray(scores, np.float32)
    width = min(-np.log(beta), MAX_TAG_COST) if beta > 0 else MAX_TAG_COST
    best = scores.max(axis=1)
    counts, ids, costs = _prune(scores, best, np.float32(width), limit)
    return Supertags(starts(lengths), counts, ids, costs, best)


@compiled
def _prune(scores: np.ndarray, best: np.ndarray, width: np.float32, limit: int) -> tuple:
    counts = np.zeros(len(scores), np.int32)
    ids = np.zeros((len(scores), limit), np.int16)
    costs = np.zeros((len(scores), limit), np.int32)
    kept = np.empty(scores.shape[1] + 1, np.int32)
    for token in range(len(scores)):
        floor, found, size = best[token] - width, 0, 0
        for tag in range(scores.shape[1]):  # Without a branch, which would be mispredicted.
            kept[found] = tag
            found += scores[token, tag] >= floor
        for tag in kept[:found]:
            cost = int((np.float64(best[token]) - scores[token, tag]) * SCALE + 0.5)
            if size == limit and cost >= costs[token, size - 1]:
                continue
            size = min(size + 1, limit)
            at = size - 1
            while at and costs[token, at - 1] > cost:
                ids[token, at], costs[token, at] = ids[token, at - 1], costs[token, at - 1]
                at -= 1
            ids[token, at], costs[token, at] = tag, cost
        counts[token] = size
    return counts, ids, costs


@kernel
def signature(start: int, end: int, category: int, form: int) -> int:
    """One positive integer for all that decides what a subtree combines with."""
    return ((category * 16 + form) << 16 | start) << 16 | end


@kernel
def push(heap: np.ndarray, size: int, priority: int, index: int) -> int:
    """Adds an item to a binary min-heap of `size` keys, and returns the new size."""
    key, at = priority << INDEX_BITS | index, size
    while at and heap[(at - 1) >> 1] > key:
        heap[at] = heap[(at - 1) >> 1]
        at = (at - 1) >> 1
    heap[at] = key
    return size + 1


@kernel
def pop(heap: np.ndarray, size: int) -> int:
    """Removes the key `heap[0]`, and returns the new size."""
    size -= 1
    key, at, child = heap[size], 0, 1
    while child < size:
        child += (
            heap[child + 1] < heap[child]
        )  # `heap[size]` is still `key`, so it is safe to read.
        if heap[child] >= key:
            break
        heap[at] = heap[child]
        at, child = child, 2 * child + 1
    heap[at] = key
    return size


@compiled
def spell(items: np.ndarray, top: int) -> np.ndarray:
    """The codes of the tree under an item. Items have a `code`, a `left` and a `right` child."""
    size = 6 * (items[top].end - items[top].start)  # At most two unary steps follow another.
    codes, pending = np.empty(size, np.int32), np.empty(size, np.int32)
    pending[0], waiting, at = top, 1, size
    while waiting:
        waiting, at = waiting - 1, at - 1
        item = items[pending[waiting]]
        codes[at] = item.code
        for child in (item.left, item.right):
            if child >= 0:
                pending[waiting] = child
                waiting += 1
    return codes[at:]
