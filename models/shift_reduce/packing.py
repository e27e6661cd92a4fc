"""Batches of sentences, as the arrays that the network reads."""

from collections.abc import Iterator, Sequence

import numpy as np

from ccg.semantics.proposals import MAX_PROPOSALS, Fields, Proposed
from models.layers.batching import ROW_LENGTHS, Layout, lay_out
from models.layers.encoder import Featurizer
from models.runtime.devices import batch_scale
from models.shift_reduce.context import Tokens

BATCH_TOKENS = 1024


def by_length(lengths: Sequence[int]) -> Iterator[Layout]:
    """Batches for parsing, in which sentences of like length search together."""
    order = np.argsort(lengths, kind="stable").tolist()
    return lay_out(lengths, order, batch_scale() * BATCH_TOKENS, ROW_LENGTHS)


def pack(layout: Layout, sentences: Sequence[Proposed], featurizer: Featurizer) -> Tokens:
    """The arrays of a layout's sentences."""
    size = layout.rows * layout.length
    ids, tags = np.zeros((size, featurizer.width), np.int32), np.zeros(size, np.int32)
    fields = np.zeros((size, MAX_PROPOSALS, len(Fields._fields)), np.int32)
    first = sentences[0].vectors
    vectors = None if first is None else np.zeros((size, first.shape[1]), first.dtype)
    for origin, sentence in zip(layout.origins, sentences, strict=True):
        span = slice(origin, origin + len(sentence.tokens))
        ids[span], fields[span] = featurizer(sentence.tokens), sentence.fields
        tags[span] = sentence.tags
        if vectors is not None:
            vectors[origin : span.stop + 1] = sentence.vectors
    return Tokens(ids.reshape(layout.rows, layout.length, -1), fields, tags, vectors)  # type: ignore[arg-type]
