"""Packs sentences end to end into rows, so that a few shapes serve every input.

Token arrays are flat, [N, ...], with the sentences in order. The encoder reads rows [B, T, ...]
in which one padding token separates neighbours.

>>> layout = pack(np.array([2, 3, 1]), 4)
>>> layout.spread(np.array([1, 2, 3, 4, 5, 6])).tolist()
[[3, 4, 5, 0], [1, 2, 0, 6]]
"""

from typing import NamedTuple

import numpy as np

from ccg.search.agenda import starts

ROW = 64  # Tokens in a row, unless a sentence is longer.


class Layout(NamedTuple):
    """Where each token lies: `slots` [N] indexes the flattened `rows` x `length` grid."""

    slots: np.ndarray
    rows: int
    length: int

    def spread(self, values: np.ndarray, fill: int = 0) -> np.ndarray:
        """Token values [N, ...] as rows [B, T, ...]."""
        grid = np.full((self.rows * self.length, *values.shape[1:]), fill, values.dtype)
        grid[self.slots] = values
        return grid.reshape(self.rows, self.length, *values.shape[1:])


def round_up(size: int, smallest: int = 1, factor: int = 2) -> int:
    """The first of `smallest`, `smallest * factor`, ... that holds `size`."""
    while smallest < size:
        smallest *= factor
    return smallest


def pack(lengths: np.ndarray, length: int, rng: np.random.Generator | None = None) -> Layout:
    """Fills rows of `length` tokens: in order given `rng`, which shuffles, else longest first."""
    order = np.argsort(-lengths, kind="stable") if rng is None else rng.permutation(len(lengths))
    with_room: list[list[int]] = [[] for _ in range(length + 1)]  # Rows by their free tokens.
    first, rows = np.zeros(len(lengths), np.int64), 0
    for sentence, size in zip(order.tolist(), lengths[order].tolist(), strict=True):
        room = next((room for room in range(size, length) if with_room[room]), length)
        row = with_room[room].pop() if room < length else rows
        rows += room == length
        first[sentence] = (row + 1) * length - room
        if room > size + 1:
            with_room[room - size - 1].append(row)
    offsets = starts(lengths)
    return Layout(np.repeat(first - offsets[:-1], lengths) + np.arange(offsets[-1]), rows, length)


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
