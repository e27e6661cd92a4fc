"""How sure the network was of the entries that a search shifted, for a parse's confidence.

Axes: T tokens of a batch, N those of a sentence, K candidate entries, M proposals, F their fields.
"""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ccg.lexicon import Entry
from ccg.semantics.grammar import Action
from ccg.semantics.proposals import FIELD_LIMITS, SEEN_EVIDENCE, Fields
from models.shift_reduce.lexical import Entries

_LEAST = 1e-3  # A smaller probability counts as this.


class Certainty:
    """Describes a batch's candidate `entries` [T, K], given its proposals' `fields` [T, M, F]."""

    def __init__(self, entries: Entries, fields: Any):
        self._entries, self._fields = entries, fields

    @functools.cached_property
    def _table(self) -> np.ndarray:
        """[T, K, 5] The `WORD_FEATURES` of `ccg.amr.results.confidence`."""
        fields = np.asarray(self._fields)
        proposals, _, scores = (np.asarray(array)[: len(fields)] for array in self._entries)
        chances = np.exp(scores.clip(-50, 50))
        chances[:, -1] = 0  # The last candidate skips the token.
        chances /= chances.sum(axis=1, keepdims=True)
        places = proposals + fields.shape[1] * np.arange(len(fields))[:, None]  # Among T * M.
        lexeme = np.bincount(places.ravel(), chances.ravel())[places]
        evidence, frequency = (
            fields[..., Fields._fields.index(name)].take(places)
            for name in ("word_evidence", "frequency")
        )
        is_seen = evidence >= SEEN_EVIDENCE
        columns = (
            np.log((lexeme + _LEAST) / (1 + _LEAST - lexeme)),
            np.log(chances + _LEAST),
            is_seen,
            is_seen * (evidence % SEEN_EVIDENCE) / (SEEN_EVIDENCE - 1),
            frequency / (FIELD_LIMITS.frequency - 1),
        )
        return np.stack(columns, axis=-1, dtype=np.float32)

    def of(self, origin: int, actions: Sequence[Action], choices: Sequence[int]) -> np.ndarray:
        """[N, 5] For each token of the sentence at `origin`, the row of its entry."""
        count, places = self._table.shape[1], list[int]()
        for action, choice in zip(actions, choices, strict=True):
            if type(action) is Entry:
                places += [(origin + len(places)) * count + choice] * len(action.lexeme.tokens)
        return self._table.reshape(-1, self._table.shape[2]).take(places, axis=0)
