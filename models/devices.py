"""Spreads batches over the machine's devices with JAX's own sharding.

With one device, or where `jax_default_device` names one, nothing here moves any array.
"""

import os
from typing import Any, TypeVar

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

Tree = TypeVar("Tree")

_AXIS = "batch"
_MAX_WORKERS = 16


def _mesh() -> Mesh | None:
    if jax.local_device_count() == 1 or jax.config.values["jax_default_device"] is not None:
        return None
    return Mesh(jax.local_devices(), (_AXIS,))


def is_sharded() -> bool:
    return _mesh() is not None


def batch_scale() -> int:
    """How many times larger batches are than on a CPU, where small ones stay in its cache."""
    devices = jax.local_device_count() if is_sharded() else 1
    return devices * (1 if jax.default_backend() == "cpu" else 8)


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


def _cores() -> list[int]:
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


def default_workers() -> int:
    """How many processes should parse a long input.

    Threads already fill two or three cores, and a TPU belongs to one process.
    """
    count, backend = len(_cores()), jax.default_backend()
    return 1 if backend == "tpu" or (backend == "cpu" and count < 4) else min(count, _MAX_WORKERS)


def take_share(number: int, count: int) -> None:
    """Keeps a new process, one of `count`, to its own cores and to one device."""
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    if hasattr(os, "sched_setaffinity") and (own := _cores()[number::count]):
        os.sched_setaffinity(0, own)  # XLA starts a thread for each core that it may use.
    devices = jax.local_devices()
    jax.config.update("jax_default_device", devices[number % len(devices)])
