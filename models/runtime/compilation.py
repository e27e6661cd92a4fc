"""Jitted functions whose programs are kept on disk, so that only the first run of a shape compiles.

JAX's own cache is a setting of the whole process, which a library may not change. Where the process
has turned that cache on, as the command does, or has forbidden it, `program` is just `jax.jit`.
"""

import contextlib
import functools
import hashlib
import os
import threading
import zlib
from collections.abc import Callable, Sequence
from typing import Any

import jax
from jax.experimental import serialize_executable

from ccg.caches import cache_folder
from ccg.errors import CcgError
from ccg.textio import write_atomically
from models.runtime.calls import give_way


def _compile(lowered: jax.stages.Lowered) -> jax.stages.Compiled:
    """The program from the disk. One that is missing or damaged is compiled and saved."""
    from llvmlite.binding import get_host_cpu_features

    if (folder := cache_folder("programs")) is None:
        return lowered.compile()
    device = jax.devices()[0]
    machine = device.device_kind, device.client.platform_version, get_host_cpu_features().flatten()
    versions = jax.__version__, jax.lib.__version__, os.environ.get("XLA_FLAGS")
    key = machine, versions, str(lowered.args_info), lowered.as_text()
    path = folder / hashlib.sha256(repr(key).encode()).hexdigest()
    with contextlib.suppress(Exception):  # Decompressing checks that the file is whole.
        saved = zlib.decompress(path.read_bytes())
        return serialize_executable.deserialize_and_load(saved, lowered.in_tree, lowered.out_tree)
    compiled = lowered.compile()
    with contextlib.suppress(CcgError, ValueError, NotImplementedError):  # It only costs time.
        write_atomically(path, zlib.compress(serialize_executable.serialize(compiled)[0], 1))
    return compiled


def program(
    function: Callable, static_argnames: Sequence[str] = (), donate_argnums: Sequence[int] = ()
) -> Callable:
    """Like `jax.jit`. Pass the static arguments by keyword, and the others by position."""
    jit = functools.partial(jax.jit, donate_argnums=donate_argnums)
    jitted, lock = jit(function, static_argnames=static_argnames), threading.Lock()
    compiled: dict[Any, jax.stages.Compiled] = {}

    @functools.wraps(function)
    def call(*args: Any, **static: Any) -> Any:
        give_way()
        if not _keeps_own_programs():
            return jitted(*args, **static)
        leaves, trees = zip(*map(jax.tree.flatten, args), strict=True)
        types = tuple([_type_of(leaf) for own in leaves for leaf in own])
        if (found := compiled.get(key := (trees, types, *static.items()))) is None:
            if jax.core.Tracer in types:  # It is being called inside another jitted function.
                return jitted(*args, **static)
            flat = jit(lambda *own: function(*map(jax.tree.unflatten, trees, own), **static))
            with lock:
                found = compiled[key] = compiled.get(key) or _compile(flat.lower(*leaves))
        return found(*leaves)

    return call


def _type_of(leaf: Any) -> Any:
    if isinstance(leaf, jax.core.Tracer):
        return jax.core.Tracer
    return (leaf.shape, leaf.dtype) if hasattr(leaf, "shape") else type(leaf)


def _keeps_own_programs() -> bool:
    """Whether JAX's cache is allowed but not in use, with all the arrays on one device."""
    config: Any = jax.config
    unused = config.jax_enable_compilation_cache and not config.jax_compilation_cache_dir
    return unused and jax.device_count() == 1
