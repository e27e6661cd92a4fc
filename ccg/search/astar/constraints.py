r"""Keeps A* to the parses of one sentence that have a user's supertags and brackets.

Constraints only take subtrees away. Every cost stays as it was, so the heuristics stay admissible
and the first parse found is the best of those that obey.

A binary tree has a bracket as a constituent exactly when none of its subtrees crosses it. With the
bracket `[a b] c`, the only span that is ruled out is `b c`:

>>> [(s, e) for s, e in np.argwhere(~allowed_spans([(0, 2)], 3)).tolist() if s < e]
[(1, 3)]
"""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral

import numpy as np

from ccg.categories import Category, parse_category, unify
from ccg.errors import FormatError
from ccg.search.astar.agenda import Supertags


def allowed_spans(brackets: Iterable[Sequence[int]], length: int) -> np.ndarray:
    """`Rules.spans` for a sentence. Raises `FormatError` if no tree can have all the brackets."""
    start, end = np.ogrid[: length + 1, : length + 1]
    allowed = np.ones((length + 1, length + 1), bool)
    for bracket in brackets:
        is_pair = isinstance(bracket, tuple | list) and len(bracket) == 2
        if not (is_pair and all(isinstance(edge, Integral) for edge in bracket)):
            raise FormatError(f"a bracket is (start, end) in tokens, and not {bracket!r:.40}")
        a, b = bracket
        if not 0 <= a < b <= length:
            raise FormatError(f"the bracket ({a}, {b}) is not a span of the {length} tokens")
        if not allowed[a, b]:
            raise FormatError(f"the bracket ({a}, {b}) crosses another")
        allowed &= ~((a < start) & (start < b) & (b < end) | (start < a) & (a < end) & (end < b))
    return allowed


def allowed_tags(wanted: Mapping[int, str], tags: Sequence[Category], length: int) -> dict:
    r"""For each fixed token, the numbers of the `tags` that it may have.

    A category that is not a tag stands for those that it matches: `S\NP` for `S[dcl]\NP` and
    `S[b]\NP`. Raises `FormatError` if there are none.
    """
    found: dict[int, list[int]] = {}
    for token, text in wanted.items():
        if not (isinstance(token, Integral) and 0 <= int(token) < length):
            raise FormatError(
                f"there is no token {token!r:.40} among the {length}, counting from 0"
            )
        category = parse_category(str(text))
        fits = [n for n, tag in enumerate(tags) if tag is category]
        found[token] = fits or [n for n, tag in enumerate(tags) if unify(category, tag) is not None]
        if not found[token]:
            raise FormatError(f"the model has no supertag {category}")
    return found


def restrict(every: Supertags, counts: np.ndarray, fixed: Mapping[int, Sequence[int]]) -> Supertags:
    """One sentence's tags: of `every` tag, a token's `fixed` ones, or its `counts` [T] best."""
    ids, costs, counts = every.ids.copy(), every.costs.copy(), counts.copy()
    for token, tags in fixed.items():
        (kept,) = np.nonzero(np.isin(ids[token, : every.counts[token]], tags))
        if not len(kept):
            raise FormatError(f"the model gives token {token} no chance of having that supertag")
        counts[token] = len(kept)
        for row in ids[token], costs[token]:
            row[: len(kept)] = row[kept]
    costs[np.arange(costs.shape[1]) >= counts[:, None]] = 0
    return every._replace(counts=counts, ids=ids, costs=costs)
