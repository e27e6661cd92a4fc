"""Packs sentences into rows of a few fixed shapes, so that few programs are compiled."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ccg.amr.proposals import MAX_PROPOSALS, Fields
from models.amr.network import Tokens
from models.amr.stage_one import Proposed
from models.encoder import Featurizer

BATCH_TOKENS = 2048
ROW_LENGTHS = (64, 256)  # A sentence goes in the shortest row that has room for it and a gap.


class Layout(NamedTuple):
    """Where some sentences lie in `rows` rows of `length` tokens."""

    rows: int
    length: int
    members: list[int]
    origins: list[int]


def lay_out(lengths: Sequence[int], order: Sequence[int], tokens: int) -> Iterator[Layout]:
    """Packs sentences, in the given order, into batches of about `tokens` tokens."""
    shortest = 0
    for length in ROW_LENGTHS:
        rows = max(tokens // length, 1)
        layout, used = Layout(rows, length, [], []), [0] * rows
        for member in order:
            if not shortest <= lengths[member] < length:
                continue
            if min(used) + lengths[member] >= length:
                yield layout
                layout, used = Layout(rows, length, [], []), [0] * rows
            row = next(row for row, size in enumerate(used) if size + lengths[member] < length)
            layout.members.append(member)
            layout.origins.append(row * length + used[row])
            used[row] += lengths[member] + 1
        if layout.members:
            yield layout
        shortest = length


def by_length(lengths: Sequence[int]) -> Iterator[Layout]:
    """Batches for parsing, in which sentences of like length search together."""
    return lay_out(lengths, np.argsort(lengths, kind="stable").tolist(), BATCH_TOKENS)


def pack(layout: Layout, sentences: Sequence[Proposed], featurizer: Featurizer) -> Tokens:
    """The arrays of a layout's sentences."""
    size = layout.rows * layout.length
    ids, tags = np.zeros((size, featurizer.width), np.int32), np.zeros(size, np.int32)
    fields = np.zeros((size, MAX_PROPOSALS, len(Fields._fields)), np.int32)
    for origin, sentence in zip(layout.origins, sentences, strict=True):
        span = slice(origin, origin + len(sentence.tokens))
        ids[span], fields[span] = featurizer(sentence.tokens), sentence.fields
        tags[span] = sentence.tags
    return Tokens(ids.reshape(layout.rows, layout.length, -1), fields, tags)  # type: ignore[arg-type]
