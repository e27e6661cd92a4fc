"""Frozen transformer layers for parsing on a CPU, with the 8-bit products of `models.layers.int8`.

They compute what `models.layers.transformer.layer` does, but on sentences laid end to end with no
padding. Each sentence is summed in its own order, so its vectors are the same in any batch.

Axes: N tokens of all the sentences, T those of one, H hidden units, A attention heads.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from models.layers import int8
from models.layers.batching import split
from models.layers.int8 import Linear, compiled
from models.layers.transformer import TransformerConfig, Weights
from models.runtime.calls import giving_way

_CHUNK_TOKENS = 120  # So many tokens' vectors stay in the cache while a layer works on them.
_F = np.float32


class _Layer(NamedTuple):
    """The `LAYER_PARTS`. `projections` has the query, the key and the value side by side."""

    projections: Linear
    attended: Linear
    attended_norm: np.ndarray  # [2, H] The weight and the bias.
    expand: Linear
    contract: Linear
    output_norm: np.ndarray

    @classmethod
    def of(cls, weights: Weights) -> "_Layer":
        def joined(names: Sequence[str], kind: str) -> np.ndarray:
            arrays = [weights[f"{name}_{kind}"] for name in names]
            return np.concatenate(arrays) if arrays[1:] else arrays[0]

        def part(*names: str) -> Linear | np.ndarray:
            both = joined(names, "weight"), joined(names, "bias")
            return np.stack(both) if names[0].endswith("norm") else Linear.of(*both)

        return cls(part("query", "key", "value"), *map(part, cls._fields[1:]))  # type: ignore[arg-type]


@compiled
def _normalize(x: np.ndarray, change: np.ndarray, norm: np.ndarray, epsilon: float) -> None:
    """Adds `change` to `x` [N, H], and applies layer normalisation in place."""
    size = x.shape[1]
    for row in range(len(x)):
        total = squares = _F(0)
        for at in range(size):
            x[row, at] += change[row, at]
        for at in range(size):
            total += x[row, at]
            squares += x[row, at] * x[row, at]
        mean = total / _F(size)
        scale = _F(1 / np.sqrt(max(squares / size - mean * mean, 0) + epsilon))
        for at in range(size):
            x[row, at] = (x[row, at] - mean) * scale * norm[0, at] + norm[1, at]


@compiled
def _gelu(x: np.ndarray) -> None:
    """GELU in place, by way of a Padé approximant of tanh, which the compiler can vectorise."""
    for row in range(len(x)):
        for at in range(x.shape[1]):
            value = x[row, at]
            u = value * (_F(0.7978846) + _F(0.0356774) * value * value)
            u = min(max(u, _F(-4.9718)), _F(4.9718))  # There the approximant reaches 1.
            square = u * u
            above = u * (_F(135135) + square * (_F(17325) + square * (_F(378) + square)))
            below = _F(135135) + square * (_F(62370) + square * (_F(3150) + square * _F(28)))
            x[row, at] = _F(0.5) * value * (_F(1) + above / below)


@compiled
def _attend(projected: np.ndarray, mixed: np.ndarray) -> None:
    """Adds to `mixed` [T, A, H / A] the attention over one sentence's `projected` [T, 3, ...]."""
    length, heads, size = mixed.shape
    scores, scale = np.empty(length, np.float32), _F(size**-0.5)
    for head in range(heads):
        for token in range(length):
            best, total = _F(-1e30), _F(0)
            for other in range(length):
                score = _F(0)
                for at in range(size):
                    score += projected[token, 0, head, at] * projected[other, 1, head, at]
                scores[other], best = score, max(best, score)
            for other in range(length):
                scores[other] = np.exp((scores[other] - best) * scale)
                total += scores[other]
            for other in range(length):
                share = scores[other] / total
                for at in range(size):
                    mixed[token, head, at] += share * projected[other, 2, head, at]


@compiled
def _layer(
    layer: _Layer, whole: np.ndarray, starts: np.ndarray, chunks: np.ndarray, sizes: tuple
) -> None:
    """Replaces `whole` [N, H] by the layer's output.

    Args:
      starts: The first token of each sentence, and then N.
      chunks: The first sentence of each chunk, and then the number of sentences.
      sizes: The `heads` and the `epsilon` of the config.
    """
    heads, epsilon = sizes
    for chunk in range(len(chunks) - 1):
        own = starts[chunks[chunk] : chunks[chunk + 1] + 1]
        x = whole[own[0] : own[-1]]
        projected = int8.apply(layer.projections, x).reshape(len(x), 3, heads, -1)
        mixed = np.zeros((len(x), heads, x.shape[1] // heads), np.float32)
        for sentence in range(len(own) - 1):
            first, stop = own[sentence] - own[0], own[sentence + 1] - own[0]
            _attend(projected[first:stop], mixed[first:stop])
        attended = int8.apply(layer.attended, mixed.reshape(x.shape))
        _normalize(x, attended, layer.attended_norm, epsilon)
        wide = int8.apply(layer.expand, x)
        _gelu(wide)
        _normalize(x, int8.apply(layer.contract, wide), layer.output_norm, epsilon)


def embed(
    config: TransformerConfig, weights: Weights, sentences: Sequence[np.ndarray]
) -> list[np.ndarray]:
    """The first layer's input [T, H] for each sentence's pieces, as `transformer.embed` has it."""
    positions = np.concatenate([np.arange(len(pieces)) for pieces in sentences])
    x = weights["pieces"][np.concatenate(sentences)]
    norm = np.stack([weights["input_norm_weight"], weights["input_norm_bias"]])
    _normalize(x, weights["positions"].take(positions, 0, mode="clip"), norm, config.epsilon)
    return np.split(x, np.flatnonzero(positions == 0)[1:])


class Int8Layers:
    """Some layers, from their float32 weights as `read_weights` gives them."""

    def __init__(self, config: TransformerConfig, layers: Iterable[Weights]):
        self._sizes, self._layers = (config.heads, config.epsilon), [*map(_Layer.of, layers)]

    def __call__(self, sentences: Sequence[np.ndarray]) -> list[np.ndarray]:
        """The top layer's output [T, H] for each sentence's vectors [T, H]."""
        x, lengths = np.concatenate(sentences, dtype=np.float32), np.array([*map(len, sentences)])
        starts = np.cumsum([0, *lengths])
        chunks = np.cumsum([0, *map(len, split(np.arange(len(lengths)), lengths, _CHUNK_TOKENS))])
        for layer in giving_way(self._layers):
            _layer(layer, x, starts, chunks, self._sizes)
        return np.split(x, starts[1:-1])
