"""Linear layers in 8-bit integers, for CPUs with the AVX-512 VNNI instructions.

Weights are rounded once, and stored in the order in which the product reads them. Inputs are
rounded as they come. Both have a scale for each `BLOCK` of inputs, so a few very large units, which
BERT and RoBERTa have, cost precision only in their own blocks. A row's result depends on no other
row, to the last bit.

Axes: N rows, I inputs, O outputs, K = I / BLOCK blocks, P = O / PANEL panels.
"""

import functools
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, codegen
from numba.extending import intrinsic

BLOCK = 128
# The sums of a tile of outputs stay in 24 of the 32 vector registers, which have 16 lanes each.
TILE_ROWS, PANEL, _LANES = 6, 64, 16
_GROUP = 4  # How many inputs one instruction multiplies and adds in each lane.
_FIXED_POINT = np.float32(1 << 16)  # The compiler finds the extremes of integers in vectors.

compiled: Any = functools.partial(
    numba.njit, cache=True, nogil=True, fastmath=True, error_model="numpy"
)


def is_available() -> bool:
    """Whether Numba compiles for a CPU that has the instructions."""
    return not vars(numba.config)["CPU_NAME"] and "+avx512vnni" in codegen.get_host_cpu_features()


class Linear(NamedTuple):
    """A layer with rounded weights.

    Attributes:
      weights: [P, K, BLOCK / 4, PANEL] Each int32 holds the int8 weights of four inputs.
      scales: [P, K, 2, PANEL] What a weight of 1 stands for, and the sum of the block's weights.
      bias: [O]
    """

    weights: np.ndarray
    scales: np.ndarray
    bias: np.ndarray

    @classmethod
    def of(cls, matrix: np.ndarray, bias: np.ndarray) -> "Linear":
        """The layer of a float32 `matrix` [O, I]."""
        shape = len(matrix) // PANEL, matrix.shape[1] // BLOCK
        weights = _aligned((*shape, BLOCK // _GROUP, PANEL), np.int32)
        layer = cls(weights, _aligned((*shape, 2, PANEL), np.float32), bias)
        _round_weights(matrix.reshape(len(matrix), -1, BLOCK), layer)
        return layer


def _aligned(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """An array of four-byte numbers, none of whose vectors straddles two lines of the cache."""
    spare = np.empty(np.prod(shape) + _LANES, dtype)
    first = -spare.ctypes.data // spare.itemsize % _LANES
    return spare[first : first + np.prod(shape)].reshape(shape)


@compiled(inline="always")
def _extremes(blocks: np.ndarray, row: int, block: int) -> tuple[Any, Any]:
    """Bounds below and above one block of `blocks` [N, K, BLOCK]."""
    low, high = np.int32(2**31 - 1), np.int32(-(2**31))
    for at in range(BLOCK):
        value = np.int32(blocks[row, block, at] * _FIXED_POINT)
        low, high = min(low, value), max(high, value)
    return np.float32(low - 1) / _FIXED_POINT, np.float32(high + 1) / _FIXED_POINT


@compiled
def _round_weights(blocks: np.ndarray, layer: Linear) -> None:
    rounded = np.empty(BLOCK, np.int8)
    groups = rounded.view(np.int32)
    for output in range(len(blocks)):
        panel, column = divmod(output, PANEL)
        for block in range(blocks.shape[1]):
            low, high = _extremes(blocks, output, block)
            scale, total = max(-low, high) / np.float32(127), 0
            for at in range(BLOCK):
                rounded[at] = value = np.int32(np.rint(blocks[output, block, at] / scale))
                total += value  # type: ignore[assignment]
            for at in range(len(groups)):
                layer.weights[panel, block, at, column] = groups[at]
            layer.scales[panel, block, 0, column] = scale
            layer.scales[panel, block, 1, column] = total


@intrinsic
def _add_tile(_, outputs, inputs, ranges, weights, scales, row, panel, block):  # type: ignore[no-untyped-def]
    """Adds one block's products to a tile of `outputs` [N, P, PANEL]. The rest are as in `apply`.

    Numba has no vector types, so this writes the instructions for its compiler.
    """
    signature = numba.void(outputs, inputs, ranges, weights, scales, row, panel, block)
    integers, floats = (ir.VectorType(kind, _LANES) for kind in (ir.IntType(32), ir.FloatType()))

    def write(context: Any, code: Any, signature: Any, arguments: Any) -> None:
        row, panel, block = arguments[5:]
        rows = [code.add(row, row.type(n)) for n in range(TILE_ROWS)]
        columns = range(0, PANEL, _LANES)

        def address(number: int, kind: Any, *index: Any) -> Any:
            array = context.make_array(signature.args[number])(context, code, arguments[number])
            index = tuple(row.type(n) if isinstance(n, int) else n for n in index)
            found = cgutils.get_item_pointer(context, code, signature.args[number], array, index)
            return code.bitcast(found, kind.as_pointer())

        def load(number: int, kind: Any, *index: Any) -> Any:
            return code.load(address(number, kind, *index), align=4)

        def repeated(number: int, kind: Any, *index: Any) -> Any:
            value = code.insert_element(kind(None), load(number, kind.element, *index), row.type(0))
            return code.shuffle_vector(value, value, integers(None))

        def call(name: str, *values: Any) -> Any:
            kind = ir.FunctionType(values[0].type, [value.type for value in values])
            return code.call(cgutils.get_or_insert_function(code.module, kind, name), values)

        tile = [[cgutils.alloca_once_value(code, integers(None)) for _ in columns] for _ in rows]
        with cgutils.for_range(code, row.type(BLOCK // _GROUP)) as loop:
            vectors = [load(3, integers, panel, block, loop.index, column) for column in columns]
            for own, sums in zip(rows, tile, strict=True):
                group = repeated(1, integers, own, block, loop.index)
                for total, vector in zip(sums, vectors, strict=True):
                    added = call("llvm.x86.avx512.vpdpbusd.512", code.load(total), group, vector)
                    code.store(added, total)
        for own, sums in zip(rows, tile, strict=True):
            low, step = (repeated(2, floats, own, block, n) for n in range(2))
            for total, column in zip(sums, columns, strict=True):
                scale, summed = (load(4, floats, panel, block, n, column) for n in range(2))
                exact = code.sitofp(code.load(total), floats)
                value = call("llvm.fma.v16f32", exact, step, code.fmul(low, summed))
                value = call("llvm.fma.v16f32", value, scale, load(0, floats, own, panel, column))
                code.store(value, address(0, floats, own, panel, column), align=4)

    return signature, write


@compiled
def apply(layer: Linear, x: np.ndarray) -> np.ndarray:
    """[N, O] The layer's outputs for `x` [N, I].

    Each block of a row becomes bytes, which count equal steps from its lowest value to its highest.
    """
    weights, scales, bias = layer
    (panels, count), rows = weights.shape[:2], -(-len(x) // TILE_ROWS) * TILE_ROWS
    blocks, rounded = x.reshape(len(x), count, BLOCK), np.zeros((rows, count, BLOCK), np.uint8)
    ranges = np.zeros((rows, count, 2), np.float32)  # The lowest value, and the step.
    for row in range(len(x)):
        for block in range(count):
            low, high = _extremes(blocks, row, block)
            step = (high - low) / np.float32(255)
            ranges[row, block, 0], ranges[row, block, 1] = low, step
            for at in range(BLOCK):
                steps = (blocks[row, block, at] - low) / step
                rounded[row, block, at] = np.int32(steps + np.float32(0.5))
    inputs, outputs = rounded.view(np.int32), np.empty((rows, panels, PANEL), np.float32)
    biases = bias.reshape(panels, PANEL)
    for panel in range(panels):
        for row in range(rows):
            for column in range(PANEL):
                outputs[row, panel, column] = biases[panel, column]
        for row in range(0, rows, TILE_ROWS):
            for block in range(count):
                _add_tile(outputs, inputs, ranges, weights, scales, row, panel, block)  # type: ignore[call-arg]
    return outputs.reshape(rows, len(bias))[: len(x)]
