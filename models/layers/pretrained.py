"""The frozen part of a pretrained encoder, which a model names and does not save.

Its lower layers read word pieces, so training runs them once and keeps the results. Its upper
layers read a word as the mean of its pieces, and learn through `models.layers.adapters`.

Axes: B rows, P pieces in a row, T words of a sentence, H hidden units.
"""

import dataclasses
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np

from ccg.errors import CcgError
from models.layers.batching import lay_out
from models.layers.encoder import EncoderConfig
from models.layers.frozen import SHORT_ROWS, Frozen
from models.layers.transformer import (
    DENSE_PARTS,
    PAD,
    Pieces,
    embed,
    locate,
    read_weights,
)
from models.runtime.compilation import program
from models.runtime.devices import batch_scale, replicate, shard
from models.runtime.storage import folder_to_save_in

FOLDER = "encoder"  # Where a model keeps its copy of an encoder that is not on the hub.
_ROW_LENGTHS = (128, 512)
_BATCH_PIECES = 1024

_embed = program(lambda *arrays, config: embed(config, *arrays), ["config"])
_turn = program(jnp.transpose)


class Pretrained:
    """Opens the encoder that a config names; `folder` is that of the model, if it is saved.

    Attributes:
      upper: The layers that the adapters change.
      revision: The hub's commit, or "" for a folder.
      identity: JSON that is equal for two encoders only if their lower layers are the same.
    """

    def __init__(self, config: EncoderConfig, folder: Path | None = None):
        is_copied = folder is not None and not config.revision
        name = str(Path(folder or "", FOLDER)) if is_copied else config.pretrained
        self._files = locate(name, config.revision)
        self.revision = (
            "" if os.path.isdir(os.path.expanduser(name)) else self._files[0].parent.name
        )
        described, inputs, layers = read_weights(self._files, config.pretrained_layers, _frozen)
        self._config = dataclasses.replace(described, exact=False)
        self._pieces = Pieces(self._files[1])
        if not 0 <= (lower := len(layers) - config.adapted_layers) <= len(layers):
            raise CcgError(f"adapted_layers must be from 0 to {len(layers)} with {name}")
        stamps = [(str(f.resolve()), f.stat().st_mtime_ns) for f in self._files]
        self.identity = [self.revision or stamps, lower]
        size = inputs["pieces"].shape[1]
        self._inputs = replicate(jax.device_put(inputs))
        self._lower = replicate(Frozen(self._config, size, layers[:lower]))
        self.upper = Frozen(self._config, size, layers[lower:])

    def save(self, folder: Path) -> None:
        """Copies the encoder into a model's folder, unless the hub keeps it."""
        copied = () if self.revision else self._files
        folder = folder_to_save_in(folder, [f"{FOLDER}/{file.name}" for file in copied])
        for file in copied:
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
            rows, length, members, origins, _ = layout.shrunk((1, 2, 4), SHORT_ROWS)
            inputs = np.zeros((2, rows * length), np.int32)  # Pieces and their positions.
            for member, origin in zip(members, origins, strict=True):
                own = split[member][0]
                inputs[:, origin : origin + len(own)] = own, np.arange(len(own))
            pieces, positions = inputs.reshape(2, rows, length)
            x = _embed(self._inputs, *shard((pieces, positions)), config=self._config)
            states = np.asarray(self._lower(x, positions == 0)).reshape(rows * length, -1)
            for member, origin in zip(members, origins, strict=True):
                found[member] = _means(states[origin:], split[member][1]).astype(jnp.bfloat16)
        return [found[number] for number in range(len(sentences))]


def _means(states: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """[T + 1, H] The mean of each word's pieces, then the marker, with which `states` begins.

    As a matrix product this would wake BLAS's threads, which then spin on XLA's cores.
    """
    ends = 1 + np.cumsum(counts)
    means = states[np.append(ends - counts, 0)]
    for word in np.flatnonzero(counts > 1).tolist():
        means[word] = states[ends[word] - counts[word] : ends[word]].mean(axis=0)
    return means


def _frozen(name: str, array: np.ndarray) -> jax.Array:
    is_matrix = name.removesuffix("_weight") in DENSE_PARTS
    return _turn(array.astype(jnp.bfloat16)) if is_matrix else jax.device_put(array)
