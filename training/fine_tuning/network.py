"""Grows a trained shift-reduce network to fit a larger inventory and vocabulary."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from flax import nnx

from ccg.semantics.inventory import Inventory
from models.layers.encoder import Featurizer
from models.shift_reduce.action_embedding import hash_table
from models.shift_reduce.network import Heads, Network
from models.shift_reduce.parser import ShiftReduce
from training.fine_tuning.growth import (
    ZEROS,
    Arrays,
    arrays_of,
    embedding_rows,
    filled,
    merged_words,
    take,
)


def _known_features(network: Network, group: str) -> list[int]:
    """The keys of a group's action features, in the order of their rows."""
    keys, rows = np.asarray(network.actions.keys[group][...]).reshape(-1, 2).T
    found = np.full(network.actions.tables[group].shape[0] - 1, -1)
    found[rows[rows >= 0]] = keys[rows >= 0]
    return found.tolist()


def merged_vocabulary(base: ShiftReduce, more: Mapping[str, Any]) -> dict[str, Any]:
    """What `read_vocabulary` found in a new corpus, after the words and features of a model."""
    features = {}
    for group, keys in more["action_features"].items():
        known = _known_features(base.network, group)
        features[group] = known + sorted({*keys} - {*known})
    return {"words": merged_words(base.featurizer, more["words"]), "action_features": features}


def _field_rows(old: Inventory, new: Inventory) -> list[int]:
    """The source of each row of a table that has a block of rows for each field of a proposal."""
    rows, first = [], 0
    for name, before, after in zip(
        old.field_limits._fields, old.field_limits, new.field_limits, strict=True
    ):
        own = [number if number < before else 0 for number in range(after)]
        if name == "slot_type":
            numbers = {kind: number for number, kind in enumerate(old.filler_types)}
            own = [numbers.get(kind, 0) for kind in new.filler_types]
        rows += [first + number for number in own]
        first += before
    return rows


def grown_network(
    base: ShiftReduce,
    inventory: Inventory,
    vocabulary: Mapping[str, Any],
    settings: Any,
    heads: Heads,
    grow_heads_fn: Callable[[Arrays], Arrays],
) -> Network:
    """A network with the weights of `base`, and with room for more.

    Args:
      base: The trained first stage.
      inventory: From `Inventory.grown`.
      vocabulary: From `merged_vocabulary`.
      settings: The config's `network` section.
      heads: The task's heads, at their new sizes.
      grow_heads_fn: Given the old arrays, returns those of the heads that have grown.
    """
    words = Featurizer.from_json(vocabulary["words"], inventory.task.word_features)
    seen = {group: np.array(k, np.int32) for group, k in vocabulary["action_features"].items()}
    parts: Any = {"heads": heads, "frozen": base.pretrained and base.pretrained.upper}
    network = nnx.eval_shape(
        lambda: Network(inventory, words, seen, settings, **parts, rngs=nnx.Rngs(0))
    )
    arrays = arrays_of(base.network)
    arrays |= grow_heads_fn(arrays)
    for group, keys in seen.items():
        known = len(table := arrays[f"actions.tables.{group}"]) - 1  # Its placeholder stays last.
        rows = [*range(known), *[ZEROS] * (len(keys) - known), known]
        arrays[f"actions.tables.{group}"] = take(table, rows)
        arrays[f"actions.keys.{group}"] = hash_table(keys)
    fields = _field_rows(base.inventory, inventory)
    sources = embedding_rows(base.featurizer, words)
    sources |= {"lexeme_fields": fields, "template_fields": fields}
    return filled(network, arrays, sources)
