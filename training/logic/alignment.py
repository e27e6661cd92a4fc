"""Learns which words say which constants, from sentences paired with bags of constants.

This is IBM Model 1 without its rule that a word's probabilities sum to one. Each word has a rate
for each constant: how many of it one use of the word brings, on average. So "largest" can bring
both `argmax` and `size`, while "the" brings almost nothing.

>>> from ccg.terms import Constant
>>> cat, dog = Constant("cat", "e"), Constant("dog", "e")
>>> rates = align([(["el", "gato"], [cat]), (["el", "perro"], [dog]), (["el", "gato"], [cat])])
>>> rates.of("gato", cat) > 0.5 > rates.of("el", cat)
True
"""

import collections
import os
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ccg.logic.tokens import fold
from ccg.terms import Constant

NO_WORD = ""  # Every sentence has this word once. It brings the constants that nothing says.
_FLOOR = 1e-4
_SMOOTHING = 0.02  # Any word brings a constant at this share of the rate at which sentences do.
_UNSEEN_USES = 0.5  # Added to each word's uses, so that a rare word does not explain everything.
_SPELLING_USES = 0.5  # What it is worth that a word is spelled like a constant.


class Rates(NamedTuple):
    """The rate of each word and constant that occur together, and each word's sum of them."""

    pairs: dict[tuple[str, Constant], float]
    totals: dict[str, float]
    floors: dict[Constant, float]  # Added to every word's rate, since EM drives true rates to 0.

    def of(self, word: str, constant: Constant) -> float:
        return self.pairs.get((word, constant), 0.0) + self.floors.get(constant, 0.0) + _FLOOR


def _spells(word: str, constant: Constant) -> bool:
    """Whether a word and a part of a constant's name are equal, or begin with four like letters."""
    parts = fold(constant.name).split("_")
    return any(word == part or len(os.path.commonprefix([word, part])) > 3 for part in parts)


def align(pairs: Sequence[tuple[Sequence[str], Sequence[Constant]]], iterations: int = 30) -> Rates:
    """Estimates the rates by EM."""
    numbers = dict[tuple[str, Constant], int]()
    uses, links, occurrence = collections.Counter[str](), [], 0
    for words, constants in pairs:
        uses.update(words := [NO_WORD, *words])
        for constant in constants:
            links += [(numbers.setdefault((w, constant), len(numbers)), occurrence) for w in words]
            occurrence += 1
    pair, owner = np.array(links, np.int64).reshape(-1, 2).T
    prior = _SPELLING_USES * np.array([bool(word) and _spells(word, c) for word, c in numbers])
    exposure = np.array([uses[word] for word, _ in numbers]) + _UNSEEN_USES + prior
    rates = np.ones(len(numbers))
    for _ in range(iterations):
        shares = rates[pair] / np.bincount(owner, rates[pair])[owner]
        rates = (np.bincount(pair, shares, len(numbers)) + prior + 1e-9) / exposure
    totals = collections.defaultdict[str, float](float)
    for (word, _), rate in zip(numbers, rates.tolist(), strict=True):
        totals[word] += rate
    counts = collections.Counter(constant for _, constants in pairs for constant in constants)
    floors = {constant: _SMOOTHING * count / len(pairs) for constant, count in counts.items()}
    return Rates(dict(zip(numbers, rates.tolist(), strict=True)), dict(totals), floors)
