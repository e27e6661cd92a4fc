"""Learning from partial derivations (Misra and Artzi, 2016, section 4.1).

Where a sentence has no exact derivation, the constrained chart still holds correct trees over parts
of it. The best of them that do not overlap are chosen, and each unbroken run becomes a sentence.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ccg.categories import FORWARD, Atom, Category, Conjunct, Functor, is_modifier, strip
from ccg.derivation import Derivation
from ccg.search.cky.trees import best_cover
from ccg.semantics.grammar import SILENT, Action
from models.stage_one import Proposed
from training.shift_reduce.recombination import Parsed


class Piece(NamedTuple):
    """A correct tree over the tokens `start` to `end`, with the teacher's score."""

    start: int
    end: int
    category: Category
    score: float
    actions: Sequence[Action]


def coarse(category: Category) -> str:
    r"""What must agree between our categories and CCGbank's. Subjects and attributes need not.

    >>> from ccg.categories import parse_category
    >>> [coarse(parse_category(text)) for text in (r"(S[dcl]\NP)/NP", "S/N", "PP", r"N\N")]
    ['S/NP', 'S/NP', 'modifier', 'modifier']
    """
    category = strip(category)
    if isinstance(category, Conjunct):
        return f"{coarse(category.category)}[conj]"
    if isinstance(category, Atom):
        return {"N": "NP", "I": "NP", "PP": "modifier", "C": "conj"}.get(
            category.name, category.name
        )
    if is_modifier(category):
        return "modifier"
    assert isinstance(category, Functor)
    rest = f"/{coarse(category.argument)}" if category.slash == FORWARD else ""
    return coarse(category.result) + rest


def agreeing(pieces: Sequence[Piece], parses: Sequence[Derivation]) -> list[Piece]:
    """The pieces that agree with a constituent of some parse, and those with no meaning."""
    found = {(s.start, s.end, coarse(s.category)) for parse in parses for s in parse.steps()}
    return [
        p for p in pieces if p.category in SILENT or (p.start, p.end, coarse(p.category)) in found
    ]


def select(pieces: Sequence[Piece], length: int, reward: float) -> list[Piece]:
    """The disjoint pieces with the highest total score, where empty trees fill the gaps at 0.

    The teacher's scores are log probabilities, so each token of a piece earns `reward`.
    """
    spans = np.array([piece[:2] for piece in pieces], int).reshape(-1, 2)
    scores = np.array([piece.score for piece in pieces]) + reward * (spans[:, 1] - spans[:, 0])
    return [pieces[number] for number in best_cover(spans, scores, length, gap=0.0)]


def synthetic_sentences(sentence: Proposed, chosen: Sequence[Piece]) -> list[Parsed]:
    """A sentence for each run of adjacent pieces, with the actions that stack them up."""
    runs: list[list[Piece]] = []
    for piece in chosen:
        if not runs or runs[-1][-1].end != piece.start:
            runs.append([])
        runs[-1].append(piece)
    return [
        Parsed(
            Proposed(*(field[run[0].start : run[-1].end] for field in sentence[:4])),  # type: ignore[arg-type]
            [action for piece in run for action in piece.actions],
        )
        for run in runs
    ]
