import itertools
import random

import numpy as np
import pytest

from ccg.categories import parse_category
from ccg.derivation import branch, leaf
from ccg.semantics.proposals import Proposed
from training.amr.syntax_filter import agreeing
from training.shift_reduce.examples import Piece
from training.shift_reduce.partial import select, synthetic_sentences


def piece(start, end, category="NP", score=0.0):
    return Piece(start, end, parse_category(category), score, [start])


def test_selection_matches_brute_force():
    rng = random.Random(0)
    for _ in range(200):
        pieces = [
            piece(*sorted(rng.sample(range(7), 2)), score=rng.uniform(-4, 0))
            for _ in range(rng.randrange(8))
        ]

        def total(chosen):
            return sum(p.score + 0.8 * (p.end - p.start) for p in chosen)

        def is_disjoint(chosen):
            return all(a.end <= b.start for a, b in itertools.pairwise(chosen))

        ordered = sorted(pieces, key=lambda p: p.start)
        subsets = (s for n in range(len(pieces) + 1) for s in itertools.combinations(ordered, n))
        chosen = select(pieces, 6, 0.8)
        assert is_disjoint(chosen)
        assert total(chosen) == pytest.approx(max(map(total, filter(is_disjoint, subsets))))


def test_an_empty_tree_splits_the_sentence():
    sentence = Proposed(tuple("abcdef"), [[]] * 6, np.zeros((6, 1, 1)), range(6))
    found = synthetic_sentences(sentence, [piece(0, 2), piece(2, 3), piece(4, 6)])
    assert [(one.sentence.tokens, one.actions) for one in found] == [
        (("a", "b", "c"), [0, 2]),
        (("e", "f"), [4]),
    ]


def test_the_filter_keeps_what_a_syntactic_parse_agrees_with():
    c = parse_category
    parse = branch(
        c(r"S[dcl]\NP"), "fa", leaf(c(r"(S[dcl]\NP)/NP"), "saw", 0), leaf(c("NP"), "it", 1)
    )
    kept = [piece(0, 2, "S"), piece(1, 2, "N[sg]"), piece(0, 1, "X/X")]
    assert (
        agreeing([*kept, piece(0, 2, "NP"), piece(1, 3, "NP"), piece(0, 1, "P/P")], [parse]) == kept
    )
