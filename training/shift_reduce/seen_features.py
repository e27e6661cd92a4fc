"""The action features that get an embedding: those of the training trees."""

from collections.abc import Iterator, Sequence
from typing import Any

import jax
import numpy as np

from ccg.search.shift_reduce.transitions import SHIFT, Frontier
from ccg.semantics.proposals import Fields
from ccg.semantics.signs import RULES_PER_PAIR
from models.shift_reduce.action_embedding import feature_keys
from models.shift_reduce.action_features import (
    Constants,
    binary_features,
    shift_features,
    unary_features,
)
from models.shift_reduce.lexical import unpack_fields
from training.shift_reduce.confgen import Configurations, Decisions, join

_CHUNK = 1 << 15  # Decisions at a time. Each has a key for every action, which takes much memory.


def _chunks(examples: Sequence[Configurations]) -> Iterator[Sequence[Configurations]]:
    first = size = 0
    for number, example in enumerate(examples):
        if size and size + len(example.decisions) > _CHUNK:
            yield examples[first:number]
            first, size = number, 0
        size += len(example.decisions)
    yield examples[first:]


def _arrays(examples: Sequence[Configurations], size: int) -> tuple[np.ndarray, Decisions, Fields]:
    """The tags, the decisions and their proposals. The last is repeated up to a common `size`."""
    sentences = [example.sentence for example in examples]
    origins = np.cumsum([0] + [len(sentence.tags) + 1 for sentence in sentences])[:-1].tolist()
    tags = np.concatenate([[*sentence.tags, 0] for sentence in sentences])
    rows = join([example.decisions for example in examples], origins)
    tags, rows = (own.take(range(max(size, len(own))), 0, mode="clip") for own in (tags, rows))
    gap = np.zeros((1, *sentences[0].fields.shape[1:]), np.int32)
    proposals = np.concatenate([part for s in sentences for part in (s.fields, gap)])
    decisions = Decisions.unpack(rows)
    chosen = proposals[decisions.frontier.position, decisions.proposal]
    return tags, decisions, unpack_fields(chosen[:, None])


def seen_features(
    constants: Constants, examples: Sequence[Configurations], groups: Sequence[str]
) -> dict[str, np.ndarray]:
    """For each group, the sorted keys of the features of the actions in some trees."""

    @jax.jit
    def keys(tags: jax.Array, frontier: Frontier, fields: Fields, template: jax.Array) -> Any:
        kinds = (
            shift_features(constants, tags, frontier.position[:, None], fields, template[:, None]),
            binary_features(constants, tags, frontier),
            unary_features(constants, tags, frontier),
        )
        return [{group: feature_keys(features, group) for group in groups} for features in kinds]

    found: dict[str, list] = {group: [[0]] for group in groups}
    firsts = SHIFT, 0, RULES_PER_PAIR, RULES_PER_PAIR + constants.tables.unary.shape[1]
    chunks = list(_chunks(examples))
    for chunk in chunks:
        tags, (frontier, _, action, _, template), fields = _arrays(chunk, _CHUNK * bool(chunks[1:]))
        kinds = keys(tags, frontier, fields, template)
        for kind, first, end in zip(kinds, firsts, firsts[1:], strict=False):
            (rows,) = np.nonzero((first <= action) & (action < end))
            for group, arrays in kind.items():
                every = (np.broadcast_to(array, (len(action), end - first)) for array in arrays)
                found[group] += [np.unique(array[rows, action[rows] - first]) for array in every]
    return {
        group: np.unique(np.concatenate(parts)).astype(np.int32) for group, parts in found.items()
    }
