"""Makes new training sentences by swapping subtrees between derivations (Jia and Liang, 2016).

A subtree may replace any other with the same sign, so the result is again a derivation. On a small
corpus this keeps the network from learning sentences by heart.
"""

import collections
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ccg.lexicon import Entry
from ccg.semantics.grammar import Action, replay
from ccg.semantics.inventory import Inventory
from ccg.semantics.proposals import Proposed

MAX_TOKENS = 60  # A swap may not make a longer sentence.


class Parsed(NamedTuple):
    """A sentence with one derivation, or with a stack of them."""

    sentence: Proposed
    actions: Sequence[Action]


class _Subtree(NamedTuple):
    """Part of a derivation: a range of actions over a range of tokens."""

    source: Parsed
    actions: slice
    tokens: slice


def _subtrees(parsed: Parsed, inventory: Inventory) -> list[tuple[tuple, _Subtree]]:
    """The phrases and words of a derivation, each with what a replacement must share with it."""
    found, tokens = [], parsed.sentence.tokens
    heads: list[tuple[int, Entry]] = []  # For each step, its tree's first action and head entry.
    for step, (sign, head) in zip(
        replay(parsed.actions), inventory.grammar.signs(parsed.actions), strict=True
    ):
        children = [heads[child] for child in (step.left, step.right) if child >= 0]
        first, entry = (
            (children[0][0], children[head][1]) if children else (len(heads), step.action)
        )
        heads.append((first, entry))
        if entry.lexeme.filler is not None and sign.category is not inventory.grammar.root:
            edges = step.start == 0, tokens[step.end - 1].isalnum()
            subtree = _Subtree(parsed, slice(first, len(heads)), slice(step.start, step.end))
            found.append(
                ((sign, len(children) == 1, inventory.task.swap_class(entry), edges), subtree)
            )
    return found


def _replace(old: _Subtree, new: _Subtree) -> Parsed:
    def splice(outer: Any, inner: Any, gap: slice, part: slice) -> Any:
        parts = outer[: gap.start], inner[part], outer[gap.stop :]
        if isinstance(outer, np.ndarray):
            return np.concatenate(parts)
        return type(outer)(itertools.chain(*parts))

    outer, inner, spans = old.source.sentence, new.source.sentence, (old.tokens, new.tokens)
    fields: Any = (
        None if own is None else splice(own, other, *spans)
        for own, other in zip(outer, inner, strict=True)
    )
    actions = splice(old.source.actions, new.source.actions, old.actions, new.actions)
    return Parsed(Proposed(*fields), actions)


def recombine(
    trees: Sequence[Parsed], inventory: Inventory, rate: float, rng: np.random.Generator
) -> list[Parsed]:
    """Each derivation, with `rate` of its subtrees on average replaced by others'."""
    subtrees, pool = (
        [_subtrees(parsed, inventory) for parsed in trees],
        collections.defaultdict(list),
    )
    for own in subtrees:
        for key, subtree in own:
            pool[key].append(subtree)
    result = []
    for parsed, own in zip(trees, subtrees, strict=True):
        chosen: list[tuple[_Subtree, _Subtree]] = []
        for index in rng.permutation(len(own))[: rng.poisson(rate)]:
            key, old = own[index]
            if all(
                old.tokens.stop <= o.tokens.start or o.tokens.stop <= old.tokens.start
                for o, _ in chosen
            ):
                chosen.append((old, pool[key][rng.integers(len(pool[key]))]))
        for old, new in sorted(chosen, key=lambda pair: -pair[0].tokens.start):
            changed = _replace(old._replace(source=parsed), new)
            parsed = changed if len(changed.sentence.tokens) <= MAX_TOKENS else parsed
        result.append(parsed)
    return result
