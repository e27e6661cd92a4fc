"""A sparse log-linear scorer over rows of integers, with hashed features and AdaGrad.

A row holds atoms, such as the hash of a word. A feature is a conjunction of some columns, and owns
`width` consecutive weights, one for each outcome.

Axes: R rows, A atoms, F features, W outcomes.

>>> model = LogLinear.create(["word", "tag"], "word; word tag", bits=8)
>>> rows = np.array([[atom("fox"), atom("N")]])
>>> update(model, np.zeros_like(model.weights), rows, np.array([[1.0, -1.0]]), 0.5)
>>> np.sign(score(model, rows, 2)).astype(int).tolist()
[[1, -1]]
"""

import functools
import zlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numba
import numpy as np

MAX_WIDTH = 1 << 14
# Compiles a function that allocates nothing. Without `_nrt=False`, Numba counts references to each
# array that it is passed, which takes longer than its work.
inner_loop = numba.njit(cache=True, forceinline=True, _nrt=False)  # type: ignore[call-overload]
_NEGLIGIBLE = 0.01  # A smaller gradient or weight is dropped, which keeps the weights sparse.


@functools.lru_cache(maxsize=1 << 17)
def atom(value: str) -> int:
    """A hash that is the same in every process."""
    return zlib.crc32(value.encode(errors="replace"))


class LogLinear(NamedTuple):
    """Weights, and the features that index them.

    Attributes:
      weights: [2 ** bits + MAX_WIDTH]
      features: [F, 5] The columns of each conjunction, padded with -1.
      dropout: In training, how many features in 256 are left out.
      seed: Picks those features.
    """

    weights: np.ndarray
    features: np.ndarray
    dropout: int = 0
    seed: int = 0

    @classmethod
    def create(cls, columns: Sequence[str], features: str, bits: int) -> "LogLinear":
        """Zero weights for conjunctions of column names, separated by semicolons."""
        named = [[columns.index(name) for name in part.split()] for part in features.split(";")]
        padded = np.array([(row + [-1] * 5)[:5] for row in named], np.int64)
        return cls(np.zeros((1 << bits) + MAX_WIDTH, np.float32), padded)

    def to_arrays(self, name: str) -> dict[str, np.ndarray]:
        """The features and the weights that are not near zero, in half precision."""
        (used,) = np.nonzero(np.abs(self.weights) > _NEGLIGIBLE)
        arrays: tuple = self.features, np.array([len(self.weights)]), used.astype(np.int32)
        stored = (*arrays, self.weights[used].astype(np.float16))
        return {f"{name}.{part}": array for part, array in zip(_PARTS, stored, strict=True)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], name: str) -> "LogLinear":
        features, size, used, values = (arrays[f"{name}.{part}"] for part in _PARTS)
        weights = np.zeros(size[0], np.float32)
        weights[used] = values
        return cls(weights, np.array(features))


_PARTS = ("features", "size", "indices", "values")


@inner_loop
def _offset(model: LogLinear, feature: int, row: np.ndarray) -> int:
    """Where a feature's weights start, or -1 if it is dropped."""
    code = feature + 1
    for at in range(5):
        column = model.features[feature, at]
        if column < 0:
            break
        code = (code ^ row[column]) * 0x2545F4914F6CDD1D
        code ^= code >> 29
    code *= 0x2545F4914F6CDD1D
    if model.dropout and ((code + model.seed) * 0x2545F4914F6CDD1D >> 40) & 255 < model.dropout:
        return -1
    return (code >> 24) & (len(model.weights) - MAX_WIDTH - 1)


@inner_loop
def score_row(model: LogLinear, row: np.ndarray) -> float:
    """The score of a row [A] with one outcome."""
    total = 0.0
    for feature in range(len(model.features)):
        start = _offset(model, feature, row)
        if start >= 0:
            total += model.weights[start]
    return total * 256 / (256 - model.dropout)


@numba.njit(cache=True, nogil=True)
def score(model: LogLinear, rows: np.ndarray, width: int) -> np.ndarray:
    """The scores [R, W] of rows [R, A]."""
    scores = np.zeros((len(rows), width), np.float32)
    for number in range(len(rows)):
        for feature in range(len(model.features)):
            start = _offset(model, feature, rows[number])
            if start >= 0:
                total, weights = scores[number], model.weights[start : start + width]
                for outcome in range(width):
                    total[outcome] += weights[outcome]
    return scores * np.float32(256 / (256 - model.dropout))


@numba.njit(cache=True)
def update(
    model: LogLinear, squares: np.ndarray, rows: np.ndarray, gradients: np.ndarray, rate: float
) -> None:
    """One AdaGrad step up the gradients [R, W] of the rows' scores. `squares` is its state."""
    for number in range(len(rows)):
        (outcomes,) = np.nonzero(np.abs(gradients[number]) > _NEGLIGIBLE)
        for feature in range(len(model.features) if len(outcomes) else 0):
            start = _offset(model, feature, rows[number])
            if start >= 0:
                for outcome in outcomes:
                    at, gradient = start + outcome, gradients[number, outcome]
                    squares[at] += gradient * gradient
                    model.weights[at] += rate * gradient / np.sqrt(squares[at] + 1.0)
