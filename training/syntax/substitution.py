"""More training text for the tagger: a phrase is replaced by a like one from another sentence.

Phrases are alike if they share their category and their head word's part of speech, and both or
neither is a coordination. The new sentence is then as derivable as the old (Shi, Livescu and
Gimpel 2021), though it seldom makes sense.
"""

import collections
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ccg import rules
from ccg.derivation import Derivation
from ccg.search.astar.agenda import starts
from ccg.syntax.grammar import head_child

NO_HEAD = -1


class Phrase(NamedTuple):
    """A span and its head word."""

    start: int
    end: int
    head: int


def headed_steps(derivation: Derivation) -> Iterator[tuple[Derivation, int, int]]:
    """Each step with its head word, and the other child's head word or else the same again."""
    stack: list[int] = []
    for step in derivation.steps():
        if not step.children:
            stack.append(step.start)
        dependent = stack[-1]
        if len(step.children) == 2:
            words = stack[-2], stack.pop()
            side = head_child(step.rule, step.children[0].category, step.children[1].category)
            stack[-1], dependent = words[side], words[1 - side]
        yield step, stack[-1], dependent


class Substitution:
    """Draws variants of a corpus whose tokens are numbered end to end.

    Args:
      trees: Each sentence's derivation, or None to leave it alone.
      lengths: [S] The sentences' lengths.
      heads: [N] The place of each token's head word in its sentence, or NO_HEAD.
    """

    def __init__(self, trees: Sequence[Derivation | None], lengths: np.ndarray, heads: np.ndarray):
        self.starts, self.heads = starts(lengths).tolist(), heads.tolist()
        alike: dict[tuple, list[tuple[int, Phrase]]] = collections.defaultdict(list)
        self.choices: list[list[tuple[Phrase, list[tuple[int, Phrase]]]]] = []
        for sentence, tree in enumerate(trees):
            self.choices.append([])
            words = tree.leaves() if tree else []
            for step, head, _ in headed_steps(tree) if tree else ():
                absorbs = step.rule in (rules.LEFT_PUNCTUATION, rules.RIGHT_PUNCTUATION)
                if step.children and step.end - step.start < len(words) and not absorbs:
                    group = alike[
                        step.category, words[head].pos, step.rule == rules.CLOSE_COORDINATION
                    ]
                    group.append((sentence, Phrase(step.start, step.end, head)))
                    self.choices[-1].append((group[-1][1], group))

    def __call__(
        self, rate: float, max_length: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Lengths, tokens' numbers and heads, with a phrase replaced in `rate` of the sentences."""
        lengths, tokens, heads = [], [], []
        draws = rng.random((len(self.choices), 3)).tolist()
        for sentence, (choices, (chance, a, b)) in enumerate(zip(self.choices, draws, strict=True)):
            first, last = self.starts[sentence : sentence + 2]
            own, above = list(range(first, last)), self.heads[first:last]
            if choices and chance < rate:
                old, group = choices[int(a * len(choices))]
                donor, new = group[int(b * len(group))]
                growth, head = (
                    new.end - new.start - (old.end - old.start),
                    old.start + new.head - new.start,
                )
                if len(own) + growth <= max_length:
                    above = [
                        h if h < old.start else h + growth if h >= old.end else head for h in above
                    ]
                    moved = range(self.starts[donor] + new.start, self.starts[donor] + new.end)
                    inner = [self.heads[token] - new.start + old.start for token in moved]
                    inner[new.head - new.start] = above[old.head]
                    own[old.start : old.end], above[old.start : old.end] = moved, inner
            lengths.append(len(own))
            tokens += own
            heads += above
        return np.array(lengths), np.array(tokens), np.array(heads)
