"""The frozen part of a pretrained encoder, which a model names and does not save.

Its lower layers read word pieces, so training runs them once and keeps the results. Its upper
layers read a word as the mean of its pieces, and learn through `models.adapters`.

Axes: B rows, P pieces in a row, T words of a sentence, H hidden units.
"""

import dataclasses
import functools
import shutil
from collections.abc import Sequence
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np

from ccg.errors import CcgError
from models.adapters import Frozen
from models.devices import batch_scale, replicate, shard
from models.encoder import EncoderConfig
from models.layout import lay_out
from models.transformer import (
    DENSE_PARTS,
    LAYER_PARTS,
    PAD,
    Pieces,
    TransformerConfig,
    Weights,
    embed,
    layer,
    locate,
    read_weights,
    visibility,
)

FOLDER = "encoder"  # Where a model keeps its copy of an encoder that is not on the hub.
_ROW_LENGTHS = (128, 512)
_BATCH_PIECES = 1024

_embed = jax.jit(embed, static_argnums=0)


@functools.partial(jax.jit, static_argnums=0)
def _layer(config: TransformerConfig, weights: Weights, x: jax.Array, at: jax.Array) -> jax.Array:
    return layer(config, weights, x, visibility(at == 0), Frozen.dense)


class Pretrained:
    """Opens the encoder that a config names; `folder` is that of the model, if it is saved.

    Attributes:
      upper: The layers that the adapters change.
      revision: The hub's commit, or "" for a folder.
    """

    def __init__(self, config: EncoderConfig, folder: Path | None = None):
        is_copied = folder is not None and not config.revision
        name = str(Path(folder or "", FOLDER)) if is_copied else config.pretrained
        self._files = locate(name, config.revision)
        self.revision = "" if Path(name).is_dir() else self._files[0].parent.name
        described, weights = read_weights(self._files, config.pretrained_layers)
        self._config = dataclasses.replace(described, exact=False)
        self._pieces = Pieces(self._files[1])
        stacked = {n: weights.pop(n) for n in list(weights) if n.rpartition("_")[0] in LAYER_PARTS}
        layers = [
            {name: _frozen(name, stack[number]) for name, stack in stacked.items()}
            for number in range(len(stacked["key_bias"]))
        ]
        if not 0 <= (lower := len(layers) - config.adapted_layers) <= len(layers):
            raise CcgError(f"adapted_layers must be from 0 to {len(layers)} with {name}")
        self._inputs, self._lower = replicate((jax.device_put(weights), layers[:lower]))
        self.upper = Frozen(self._config, weights["pieces"].shape[1], layers[lower:])

    def save(self, folder: Path) -> None:
        """Copies the encoder into a model's folder, unless the hub keeps it."""
        for file in () if self.revision else self._files:
            (target := folder / FOLDER / file.name).parent.mkdir(parents=True, exist_ok=True)
            if not (target.exists() and target.samefile(file)):
                shutil.copyfile(file, target)

    def _split(self, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A sentence's pieces between their markers, and how many each word has."""
        if np.count_nonzero(ids) + 2 > _ROW_LENGTHS[-1]:
            ids = ids[:, :2]
        pieces = np.concatenate([[self._pieces.start], ids[ids != PAD] - 1, [self._pieces.end]])
        return pieces, np.count_nonzero(ids, axis=1)

    def __call__(self, sentences: Sequence[Sequence[str]]) -> list[np.ndarray]:
        """Each sentence's vectors [T + 1, H] in bfloat16: its words', then its start marker's."""
        ids = self._pieces([word for sentence in sentences for word in sentence])
        split = [self._split(own) for own in np.split(ids, np.cumsum([*map(len, sentences)])[:-1])]
        sizes = [len(pieces) - 1 for pieces, _ in split]  # The end marker takes the gap.
        order, found = np.argsort(sizes)[::-1].tolist(), {}
        for layout in lay_out(sizes, order, batch_scale() * _BATCH_PIECES, _ROW_LENGTHS):
            rows, length, members, origins = layout.shrunk((1, 2, 4))
            inputs = np.zeros((2, rows * length), np.int32)  # Pieces and their positions.
            for member, origin in zip(members, origins, strict=True):
                own = split[member][0]
                inputs[:, origin : origin + len(own)] = own, np.arange(len(own))
            pieces, positions = shard(tuple(inputs.reshape(2, rows, length)))
            x = _embed(self._config, self._inputs, pieces, positions)
            for weights in self._lower:
                x = _layer(self._config, weights, x, positions)
            states = np.asarray(x).reshape(rows * length, -1)
            for member, origin in zip(members, origins, strict=True):
                counts = np.append(1, split[member][1])
                shares = np.repeat(np.diag(1 / counts).astype(np.float32), counts, axis=1)
                means = np.roll(shares, -1, axis=0) @ states[origin : origin + sizes[member]]
                found[member] = means.astype(jnp.bfloat16)
        return [found[number] for number in range(len(sentences))]


def _frozen(name: str, array: np.ndarray) -> jax.Array:
    is_matrix = name.removesuffix("_weight") in DENSE_PARTS
    return jax.device_put(
        np.ascontiguousarray(array.astype(jnp.bfloat16).T) if is_matrix else array
    )
