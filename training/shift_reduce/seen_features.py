"""The action features that get an embedding: those of the training trees."""

from collections.abc import Sequence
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


def seen_features(
    constants: Constants, examples: Sequence[Configurations], groups: Sequence[str]
) -> dict[str, np.ndarray]:
    """For each group, the sorted keys of the features of the actions in some trees."""
    sentences = [example.sentence for example in examples]
    origins = np.cumsum([0] + [len(sentence.tags) + 1 for sentence in sentences])[:-1].tolist()
    tags = np.concatenate([[*sentence.tags, 0] for sentence in sentences])
    proposals = np.concatenate([np.pad(s.fields, ((0, 1), (0, 0), (0, 0))) for s in sentences])
    decisions = Decisions.unpack(join([example.decisions for example in examples], origins))
    frontier, _, action, proposal, template = decisions
    fields = unpack_fields(proposals[frontier.position, proposal][:, None])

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
    for kind, first, end in zip(
        keys(tags, frontier, fields, template), firsts, firsts[1:], strict=False
    ):
        (rows,) = np.nonzero((first <= action) & (action < end))
        for group, arrays in kind.items():
            every = (np.broadcast_to(array, (len(action), end - first)) for array in arrays)
            found[group] += [array[rows, action[rows] - first] for array in every]
    return {
        group: np.unique(np.concatenate(parts)).astype(np.int32) for group, parts in found.items()
    }
