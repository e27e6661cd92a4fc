"""Packs sentences into rows of a few fixed shapes, so that few programs are compiled."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple


class Layout(NamedTuple):
    """Where some sentences lie in `rows` rows of `length` tokens."""

    rows: int
    length: int
    members: list[int]
    origins: list[int]

    def shrunk(self, sizes: Iterable[int]) -> "Layout":
        """With the first of these numbers of rows that is enough, if one is."""
        used = max(self.origins) // self.length + 1
        return self._replace(rows=next((n for n in sizes if used <= n < self.rows), self.rows))


def lay_out(
    lengths: Sequence[int], order: Sequence[int], tokens: int, row_lengths: Sequence[int]
) -> Iterator[Layout]:
    """Packs sentences, in the given order, into batches of about `tokens` tokens.

    A sentence goes in the shortest kind of row that has room for it and a gap after it.
    """
    shortest = 0
    for length in row_lengths:
        rows = max(tokens // length, 1)
        layout, used, row, last = Layout(rows, length, [], []), [0] * rows, 0, 0
        for member in order:
            if not shortest <= (size := lengths[member]) < length:
                continue
            row, last = row if size >= last else 0, size  # Rows that were too full still are.
            while row < rows and used[row] + size >= length:
                row += 1
            if row == rows:
                yield layout
                layout, used, row = Layout(rows, length, [], []), [0] * rows, 0
            layout.members.append(member)
            layout.origins.append(row * length + used[row])
            used[row] += size + 1
        if layout.members:
            yield layout
        shortest = length
