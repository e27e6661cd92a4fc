"""Packs sentences end to end into rows of a few fixed shapes, so that few programs are compiled.

One padding token separates the sentences of a row.

>>> pack([2, 3, 1], 4).spread(np.array([1, 2, 3, 4, 5, 6])).tolist()
[[3, 4, 5, 0], [1, 2, 0, 6]]

Axes: B rows, T tokens of a row, N tokens of the sentences end to end.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

ROW = 64  # Tokens in a row, unless a sentence is longer.
ROW_LENGTHS = (ROW, 256)  # The second holds the longest sentence that is parsed.


def first_fit(size: int, options: Iterable[int]) -> int:
    """The first of the options that holds `size`, or else `size`."""
    return next((option for option in options if option >= size), size)


class Layout(NamedTuple):
    """Where some sentences lie in `rows` rows of `length` tokens.

    Attributes:
      members: The sentences' numbers.
      origins: The place of each one's first token, counting through the rows.
      sizes: How many tokens each has.
    """

    rows: int
    length: int
    members: list[int]
    origins: list[int]
    sizes: list[int]

    @property
    def slots(self) -> np.ndarray:
        """[N] The place of each token."""
        ends = np.cumsum(self.sizes)
        return np.repeat(self.origins - ends + self.sizes, self.sizes) + np.arange(ends[-1])

    @property
    def extent(self) -> int:
        """How many places are in use, with the gap after the last sentence."""
        return max(map(sum, zip(self.origins, self.sizes, strict=True))) + 1

    def spread(self, values: np.ndarray, fill: int = 0) -> np.ndarray:
        """Token values [N, ...] as rows [B, T, ...]."""
        grid = np.full((self.rows * self.length, *values.shape[1:]), fill, values.dtype)
        grid[self.slots] = values
        return grid.reshape(self.rows, self.length, *values.shape[1:])

    def shrunk(self, rows: Iterable[int], lengths: Iterable[int] = ()) -> "Layout":
        """With the first of these numbers of rows that is enough, and for one row, of lengths."""
        used = first_fit(-(-self.extent // self.length), (*rows, self.rows))
        length = first_fit(self.extent, (*lengths, self.length)) if used == 1 else self.length
        return self._replace(rows=min(used, self.rows), length=min(length, self.length))


def _places(sizes: Iterable[int], length: int) -> Iterator[tuple[int, int]]:
    """The row and first column of each sentence in turn: the fullest row that has room for it."""
    with_room: list[list[int]] = [[] for _ in range(length)]  # Rows by their free tokens.
    rows = 0
    for size in sizes:
        room = next((room for room in range(size, length) if with_room[room]), length)
        row = with_room[room].pop() if room < length else rows
        rows += room == length
        if room > size + 1:
            with_room[room - size - 1].append(row)
        yield row, length - room


def pack(
    lengths: Sequence[int] | np.ndarray, length: int, rng: np.random.Generator | None = None
) -> Layout:
    """All the sentences, in rows of `length` tokens: shuffled given `rng`, else longest first."""
    sizes, origins = np.asarray(lengths), np.zeros(len(lengths), int)
    order = np.argsort(-sizes, kind="stable") if rng is None else rng.permutation(len(sizes))
    origins[order] = [row * length + at for row, at in _places(sizes[order].tolist(), length)]
    rows = int(origins.max()) // length + 1
    return Layout(rows, length, [*range(len(sizes))], origins.tolist(), sizes.tolist())


def lay_out(
    lengths: Sequence[int], order: Sequence[int], tokens: int, row_lengths: Sequence[int]
) -> Iterator[Layout]:
    """Packs sentences, in the given order, into batches of about `tokens` tokens.

    A sentence goes in the shortest kind of row that has room for it and a gap after it.

    >>> [batch.members for batch in lay_out([2, 5, 3, 1, 3], range(5), 8, (4, 8))]
    [[0, 2], [3, 4], [1]]
    """
    for shortest, length in zip((0, *row_lengths), row_lengths, strict=False):
        members = [member for member in order if shortest <= lengths[member] < length]
        rows, batches = max(tokens // length, 1), list[Layout]()
        places = _places((lengths[member] for member in members), length - 1)
        for member, (row, at) in zip(members, places, strict=True):
            if row == rows * len(batches):
                batches.append(Layout(rows, length, [], [], []))
            batch = batches[row // rows]
            batch.members.append(member)
            batch.origins.append(row % rows * length + at)
            batch.sizes.append(lengths[member])
        yield from batches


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
