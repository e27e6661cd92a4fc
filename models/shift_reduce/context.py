"""The arrays that go into the network, and what it makes of them before a search starts.

Axes: T tokens of a batch, M proposals, F fields, H the first hidden layer, O a configuration's
vector.
"""

from typing import NamedTuple

import jax

from ccg.search.shift_reduce.transitions import VISIBLE, Candidates
from models.shift_reduce.arcs import Arcs
from models.shift_reduce.lexical import Entries

VIEWS = 2 * VISIBLE + 1  # A token as a tree's head, as a tree's first word, and as the next word.


class Tokens(NamedTuple):
    """Sentences packed into rows, with padding between them.

    Attributes:
      ids: [rows, length, features] For the encoder.
      fields: [T, M, F] The proposals, where T = rows * length.
      tags: [T] Parts of speech; 0 for padding.
      vectors: [T, units] From a pretrained encoder's frozen layers, if there is one.
    """

    ids: jax.Array
    fields: jax.Array
    tags: jax.Array
    vectors: jax.Array | None = None


class Shifts(NamedTuple):
    """Some SHIFT actions: their vectors [..., O] and the rest of their logits [...]."""

    vector: jax.Array
    bias: jax.Array


class Context(NamedTuple):
    """What the search needs of a batch's tokens. The last candidate of a token skips it.

    Attributes:
      views: [T * VIEWS, H] What each token adds to the first hidden layer; None without context.
      arcs: The words' likely attachments, if the network scores them.
      states: [T, D] What stage two reads, if it is part of the network.
    """

    entries: Entries
    candidates: Candidates
    shifts: Shifts
    views: jax.Array | None
    tags: jax.Array
    arcs: Arcs | None
    states: jax.Array | None
