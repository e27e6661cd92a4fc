"""Spreads batches over the machine's devices with JAX's own sharding.

With one device, or where `jax_default_device` names one, nothing here moves any array.
"""

import contextvars
import functools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from ccg.errors import CcgError
from models.runtime.calls import give_way

Tree = TypeVar("Tree")
Batch = TypeVar("Batch")
Result = TypeVar("Result")

_AXIS = "batch"

_first_process = functools.cache(os.getpid)  # The first to ask. A fork inherits its answer.


def refuse_after_fork() -> None:
    """Raises in a fork of a process that has used a parser, where JAX would hang."""
    if _first_process() != os.getpid():
        raise CcgError(
            "a parser cannot run in a process that was forked after one was loaded; use "
            'multiprocessing.get_context("spawn"), load only in the children, or use parse_stream'
        )


def _mesh() -> Mesh | None:
    if jax.local_device_count() == 1 or jax.config.values["jax_default_device"] is not None:
        return None
    return Mesh(jax.local_devices(), (_AXIS,))


def device_count() -> int:
    """How many devices share a batch."""
    return 1 if (mesh := _mesh()) is None else mesh.size


def batch_scale() -> int:
    """How many times larger batches are than on a CPU, where small ones stay in its cache."""
    return device_count() * (1 if jax.default_backend() == "cpu" else 8)


def replicate(tree: Tree) -> Tree:
    """The arrays, whole on every device."""
    mesh = _mesh()
    return tree if mesh is None else jax.device_put(tree, NamedSharding(mesh, PartitionSpec()))


def shard(tree: Tree, axis: int = 0) -> Tree:
    """The arrays, split between the devices along an axis. One that does not divide stays whole."""
    if (mesh := _mesh()) is None:
        return tree

    def place(array: Any) -> jax.Array:
        parts = [None] * axis + [_AXIS] if np.shape(array)[axis] % mesh.size == 0 else []
        return jax.device_put(array, NamedSharding(mesh, PartitionSpec(*parts)))

    return jax.tree.map(place, tree)


def in_threads(
    function: Callable[[Batch], Result], batches: Sequence[Batch], threads: int
) -> list[Result]:
    """Each batch's result. Programs that span devices must start in one order, so in one thread."""
    if len(batches) == 1 or device_count() > 1:
        return [*map(function, batches)]
    context = contextvars.copy_context()  # It tells `give_way` whose work this is.

    def run(batch: Batch) -> Result:
        give_way()
        return function(batch)

    with ThreadPoolExecutor(threads) as pool:
        return [*pool.map(lambda batch: context.copy().run(run, batch), batches)]
