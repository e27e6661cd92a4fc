"""Starts a new run from the weights of a trained model, the one that `network.start_from` names.

The run has its own lexicon and vocabulary. A layer that does not depend on them is copied whole,
if it has the same name and shape in both networks. A table with a row for each word, concept or
other name is copied row by row, for the names that both have. All else stays as it was drawn.
"""

from collections.abc import Hashable, Sequence
from typing import Any

import jax
import numpy as np
from flax import nnx
from ml_collections import ConfigDict

from ccg.errors import CcgError
from models.layers.encoder import UNKNOWN
from models.runtime.storage import variables
from models.shift_reduce.network import Network
from models.shift_reduce.parser import ShiftReduce
from training.core.loop import report
from training.fine_tuning.growth import ZEROS, arrays_of, source_rows

_OUTPUTS = "decider.output."  # Its names are along the last axis.
_NOT_COPIED = "actions.tables."  # Their rows are numbered by a run's own rules and tags.


def _row_names(stage: ShiftReduce) -> dict[str, Sequence[Hashable]]:
    """What each row of a table stands for, by the last part of the table's path."""
    inventory, words, names = stage.inventory, stage.featurizer, stage.inventory.vocabularies
    values: dict[str, Any] = {"concept": [0, *names.concepts], "slot_type": inventory.filler_types}
    limits = inventory.field_limits._asdict().items()
    fields = [(field, value) for field, size in limits for value in values.get(field, range(size))]
    labels = stage.network.decider.labels[:2] if stage.network.decider else ()
    return {
        "words": [*range(UNKNOWN + 1), *words.words],
        "features": [*range(words.width), *words.features],
        **dict.fromkeys(("lexeme_fields", "template_fields"), fields),
        **dict.fromkeys(("parts", "shift_parts"), (0, *names.parts)),
        "syntax": [0, *names.syntax],
        "attributes": [0, *names.attributes],
        _OUTPUTS: [0, *((kind, name) for kind, own in enumerate(labels) for name in own)],
    }


class WarmStart:
    """Checks that a trained parser's encoder is the config's."""

    def __init__(self, config: ConfigDict, parser: Any):
        name, encoder = config.network.start_from, config.network.encoder
        if parser.kind != config.parser or not isinstance(parser.first_stages[0], ShiftReduce):
            raise CcgError(f"network.start_from: {name} is no shift-reduce {config.parser} model")
        saved = parser.config.network.encoder
        # An encoder that is not on the hub may have moved, and the hub's latest has no revision.
        is_local = saved.pretrained and encoder.pretrained and not saved.revision
        free = ("dropout", *["pretrained"] * bool(is_local), *["revision"] * (not encoder.revision))
        for field, value in saved.items():
            if not field.endswith(free) and encoder[field] != value:
                own = f"{name} has network.encoder.{field}={value!r}, not {encoder[field]!r}"
                raise CcgError(f"network.start_from needs a model with the same encoder: {own}")
        stage = parser.first_stages[0]
        self._arrays, self._names = arrays_of(stage.network), _row_names(stage)

    def weights(self, stage: ShiftReduce) -> Network:
        """The network of an untrained first stage, with the model's weights where they fit."""
        names, copied, total = _row_names(stage), 0, 0
        for path, variable in variables(stage.network).items():
            if not isinstance(variable, nnx.Param):
                continue
            new, old = np.array(variable[...]), self._arrays.get(path)
            total += new.size
            if old is None or path.startswith(_NOT_COPIED):
                continue
            table = _OUTPUTS if path.startswith(_OUTPUTS) else path.rpartition(".")[2]
            target, source = (new.T, old.T) if table == _OUTPUTS else (new, old)
            if table in names and target.shape[1:] == source.shape[1:]:
                rows = np.array(source_rows(self._names[table], names[table]))
                target[rows != ZEROS] = shared = source[rows[rows != ZEROS]]
                copied += shared.size
            elif table not in names and new.shape == old.shape:
                new, copied = old, copied + old.size
            variable.set_value(jax.device_put(new))
        report(f"start_from: {copied / total:.0%} of the weights are the trained model's")
        return stage.network
