"""The shapes and batches in which the syntax networks read sentences."""

import numpy as np

from models.layers.batching import Layout, pack

ROW = 64  # Tokens in a row, unless a sentence is longer.


def round_up(size: int, smallest: int = 1, factor: int = 2) -> int:
    """The first of `smallest`, `smallest * factor`, ... that holds `size`."""
    while smallest < size:
        smallest *= factor
    return smallest


def layout_for(lengths: np.ndarray, row: int = ROW, min_rows: int = 1) -> Layout:
    """A layout in one of few shapes, so that few programs are compiled."""
    layout = pack(lengths, round_up(int(lengths.max()), row, 4))
    return layout._replace(rows=round_up(layout.rows, min_rows, 2 if layout.rows > 16 else 4))


def split(order: np.ndarray, sizes: np.ndarray, budget: float) -> list[np.ndarray]:
    """`order` in runs whose `sizes` sum to at most `budget`, or that have one member.

    >>> [run.tolist() for run in split(np.arange(4), np.array([1, 2, 9, 1]), 3)]
    [[0, 1], [2], [3]]
    """
    cuts, total = [], 0
    for at, size in enumerate(sizes[order].tolist()):
        if total and total + size > budget:
            cuts.append(at)
            total = 0
        total += size
    return np.split(order, cuts) if len(order) else []


def batches(lengths: np.ndarray, tokens: int) -> list[np.ndarray]:
    """The sentences' numbers in batches that nearly fill `tokens` places. Long ones go apart."""
    groups = np.flatnonzero(lengths <= ROW), np.flatnonzero(lengths > ROW)
    return [batch for group in groups for batch in split(group, lengths + 1, 0.97 * tokens)]
