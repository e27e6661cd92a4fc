"""The frozen part of a pretrained encoder, which a model names and does not save.

Its lower layers read word pieces, so training runs them once and keeps the results. Its upper
layers read a word as the mean of its pieces, and learn through `models.layers.adapters`.

Axes: B rows, P pieces in a row, T words of a sentence, H hidden units.
"""

import dataclasses
import functools
import os
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np

from ccg.errors import CcgError
from models.layers.adapters import Adapters
from models.layers.batching import lay_out
from models.layers.encoder import EncoderConfig
from models.layers.frozen import SHORT_ROWS, Frozen
from models.layers.transformer import (
    DENSE_PARTS,
    PAD,
    Pieces,
    Weights,
    embed,
    locate,
    read_weights,
)
from models.runtime.compilation import program
from models.runtime.devices import batch_scale, device_count, replicate, shard
from models.runtime.storage import folder_to_save_in

FOLDER = "encoder"  # Where a model keeps its copy of an encoder that is not on the hub.
_ROW_LENGTHS = (128, 512)
_BATCH_PIECES = 1024

Reader = Callable[[Sequence[Sequence[str]]], list[np.ndarray]]  # From tokens to vectors.

_embed = program(lambda *arrays, config: embed(config, *arrays), ["config"])
_turn = program(jnp.transpose)


class Pretrained:
    """Opens the encoder that a config names; `folder` is that of the model, if it is saved.

    Attributes:
      outline: The layers that the adapters change, with only the shapes of their matrices.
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
        described, self._inputs, layers = read_weights(self._files, config.pretrained_layers)
        self._config = dataclasses.replace(described, exact=False)
        self._pieces = Pieces(self._files[1])
        if not 0 <= (lower := len(layers) - config.adapted_layers) <= len(layers):
            raise CcgError(f"adapted_layers must be from 0 to {len(layers)} with {name}")
        stamps = [(str(f.resolve()), f.stat().st_mtime_ns) for f in self._files]
        self.identity = [self.revision or stamps, lower]
        self._read_lower, self._read_upper = layers[:lower], layers[lower:]
        shapes = {n: jax.ShapeDtypeStruct(a.T.shape, a.dtype) for n, a in layers[-1]().items()}
        self._sizes = shapes["expand_weight"].shape  # H, and the size of the wide layer.
        self.outline = Frozen(self._config, self._sizes[0], [shapes] * config.adapted_layers)

    def _frozen(self, layers: Sequence[Callable[[], Weights]]) -> Frozen:
        weights = [{name: _on_device(name, a) for name, a in read().items()} for read in layers]
        return self.outline.replace(layers=weights)  # type: ignore[attr-defined]

    @functools.cached_property
    def upper(self) -> Frozen:
        """The layers that the adapters change."""
        return self._frozen(self._read_upper)

    @functools.cached_property
    def _lower(self) -> tuple[Weights, Frozen]:
        return replicate((jax.device_put(self._inputs), self._frozen(self._read_lower)))

    def save(self, folder: Path) -> None:
        """Copies the encoder into a model's folder, unless the hub keeps it."""
        copied = () if self.revision else self._files
        folder = folder_to_save_in(folder, [f"{FOLDER}/{file.name}" for file in copied])
        for file in copied:
            (target := folder / FOLDER / file.name).parent.mkdir(parents=True, exist_ok=True)
            if not (target.exists() and target.samefile(file)):
                shutil.copyfile(file, target)

    def _split(self, sentences: Sequence[Sequence[str]]) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each sentence's pieces between their markers, and how many each word has."""
        whole, found = self._pieces([word for sentence in sentences for word in sentence]), []
        start, end = [self._pieces.start], [self._pieces.end]
        for ids in np.split(whole, np.cumsum([*map(len, sentences)])[:-1]):
            if np.count_nonzero(ids) + 2 > _ROW_LENGTHS[-1]:
                ids = ids[:, :2]
            found.append((np.concatenate([start, ids[ids != PAD] - 1, end]), (ids != PAD).sum(1)))
        return found

    def __call__(self, sentences: Sequence[Sequence[str]]) -> list[np.ndarray]:
        """Each sentence's vectors [T + 1, H] in bfloat16: its words', then its start marker's."""
        split, (weights, lower) = self._split(sentences), self._lower
        sizes = [len(pieces) - 1 for pieces, _ in split]  # The end marker takes the gap.
        order, found = np.argsort(sizes)[::-1].tolist(), {}
        for layout in lay_out(sizes, order, batch_scale() * _BATCH_PIECES, _ROW_LENGTHS):
            rows, length, members, origins, _ = layout.shrunk((1, 2, 4), SHORT_ROWS)
            inputs = np.zeros((2, rows * length), np.int32)  # Pieces and their positions.
            for member, origin in zip(members, origins, strict=True):
                own = split[member][0]
                inputs[:, origin : origin + len(own)] = own, np.arange(len(own))
            pieces, positions = inputs.reshape(2, rows, length)
            x = _embed(weights, *shard((pieces, positions)), config=self._config)
            states = np.asarray(lower(x, positions == 0)).reshape(rows * length, -1)
            for member, origin in zip(members, origins, strict=True):
                found[member] = _means(states[origin:], split[member][1]).astype(jnp.bfloat16)
        return [found[number] for number in range(len(sentences))]

    def for_parsing(self, adapters: Adapters) -> tuple[Reader, Frozen | None]:
        """What gives each sentence's vectors, and any layers that must still `read` them.

        Where the CPU has fast 8-bit products, the first runs all the layers with those.
        """
        if jax.default_backend() == "cpu" and device_count() == 1:
            from models.layers import int8  # It imports Numba.

            if int8.is_available() and not any(size % int8.BLOCK for size in self._sizes):
                return self._int8_reader(adapters), None
        return self, replicate(adapters.merged(self.upper))

    def _int8_reader(self, adapters: Adapters) -> Reader:
        from models.layers import int8_layers

        changed = (adapters.merged_into(n, read()) for n, read in enumerate(self._read_upper))
        lower = int8_layers.Int8Layers(self._config, (read() for read in self._read_lower))
        upper = int8_layers.Int8Layers(self._config, changed)

        def read(sentences: Sequence[Sequence[str]]) -> list[np.ndarray]:
            pieces, counts = zip(*self._split(sentences), strict=True)
            below = [
                *map(_means, lower(int8_layers.embed(self._config, self._inputs, pieces)), counts)
            ]
            return (
                [*map(np.hstack, zip(below, upper(below), strict=True))]
                if self._read_upper
                else below
            )

        return read


def _means(states: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """[T + 1, H] The mean of each word's pieces, then the marker, with which `states` begins.

    As a matrix product this would wake BLAS's threads, which then spin on XLA's cores.
    """
    ends = 1 + np.cumsum(counts)
    means = states[np.append(ends - counts, 0)]
    for word in np.flatnonzero(counts > 1).tolist():
        means[word] = states[ends[word] - counts[word] : ends[word]].mean(axis=0)
    return means


def _on_device(name: str, array: np.ndarray) -> jax.Array:
    is_matrix = name.removesuffix("_weight") in DENSE_PARTS
    return _turn(array.astype(jnp.bfloat16)) if is_matrix else jax.device_put(array)
