"""Learning from partial derivations (Misra and Artzi, 2016, section 4.1).

Where a sentence has no exact derivation, the constrained chart still holds correct trees over parts
of it. The best of them that do not overlap are chosen, and each unbroken run becomes a sentence.
"""

from collections.abc import Sequence

import numpy as np

from ccg.search.cky.trees import best_cover
from ccg.semantics.proposals import Proposed
from training.shift_reduce.examples import Piece
from training.shift_reduce.recombination import Parsed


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
            [action for piece in run for action in piece.actions],  # type: ignore[misc]
        )
        for run in runs
    ]
